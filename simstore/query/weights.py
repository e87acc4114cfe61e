"""A model's scores as weights in [0, 1], which are comparable between measures and between query words."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from simstore.errors import SimstoreError, format_option
from simstore.measures.base import Scorer
from simstore.parallel import WorkerPool
from simstore.query.brute_force import compute_score_matrix
from simstore.query.scorers import load_text_scorer
from simstore.storage.database import Database
from simstore.storage.neighbors import ScoreRange, get_score_ranges, load_neighbor_weights
from simstore.storage.records import Model
from simstore.storage.vocabulary import count_model_words, load_model_words
from simstore.types import CsrArray, FloatArray, IntArray


class _ScoreRanges(NamedTuple):
    """The `ScoreRange` of each query word. Both arrays have shape (query_count,)."""

    max_scores: FloatArray
    min_scores: FloatArray


def compute_weights(
    database: Database, model: Model, query_words: Sequence[str], scores: Sequence[float]
) -> list[float]:
    """Return the weight of each `scores[n]`, which is the score of some neighbour of `query_words[n]`."""
    score_ranges = _load_score_ranges(database, model, query_words)
    return list(_scale_scores(np.array(scores, float), *score_ranges, model.floor).tolist())


def compute_weight_matrix(
    database: Database,
    model: Model,
    query_words: Sequence[str],
    target_words: Sequence[str],
    workers: WorkerPool,
    scorer: Scorer | None = None,
) -> FloatArray:
    """Return weights of shape (query_count, target_count). `target_words` must be distinct.

    Identical words have weight 1 even if they are out of the vocabulary. Other unscorable pairs have 0.
    `scorer` is the model's scorer, if the caller has already loaded it.
    """
    with database.open_connection():
        scorer = scorer or load_text_scorer(database, model.name)[1]
        score_ranges = _load_score_ranges(database, model, query_words, scorer)
    matrix = compute_score_matrix(scorer, query_words, target_words, workers)
    target_indices = {word: index for index, word in enumerate(target_words)}
    for row, word, max_score, min_score in zip(matrix, query_words, *score_ranges, strict=True):
        row[:] = np.nan_to_num(_scale_scores(row, max_score, min_score, model.floor))
        if word in target_indices:
            row[target_indices[word]] = 1
    return matrix


def load_neighbor_graph(database: Database, model: Model, k: int) -> CsrArray:
    """Return the weights of each word's first `k` stored neighbours.

    The shape is (word_count, word_count), and `lookup_word_ids` gives a word's row and column.
    """
    from scipy.sparse import csr_array

    if not model.top:
        raise SimstoreError(
            f"{model.name} has no stored neighbours: it was solved with {format_option('top', 0)}. "
            f"Solve it again with a positive {format_option('top')}."
        )
    with database.open_connection():
        word_count = count_model_words(database, model.id)
        edges = load_neighbor_weights(database, model, k)
    weights, *coordinates = (column.to_numpy() for column in edges.columns)
    return csr_array((weights, coordinates), shape=(word_count, word_count))


def lookup_word_ids(database: Database, model: Model, words: Sequence[str]) -> IntArray:
    """Return the id of each normalised word, or -1 if it is out of the vocabulary. No scorer is loaded."""
    model_words = load_model_words(database, model.id)
    vocabulary = pc.if_else(model_words["in_vocabulary"], model_words["word"], None)
    word_ids: IntArray = pc.index_in(pa.array(words, pa.string()), vocabulary).fill_null(-1).to_numpy()
    return word_ids


def _scale_scores(
    scores: FloatArray, max_scores: FloatArray, min_scores: FloatArray, floor: float
) -> FloatArray:
    """Map `scores` linearly from [`floor`, `max_scores`] to [0, 1], with clipping. NaN stays NaN.

    If `floor` is infinite, the weight decays exponentially instead, and is 1/e at `min_scores`. The macro
    `_score_weight` in sql/word_search.sql is the same function in SQL.
    """
    with np.errstate(all="ignore"):
        if np.isfinite(floor):
            weights = (scores - floor) / (max_scores - floor)
        else:
            decay_scales = np.where(min_scores < max_scores, max_scores - min_scores, 1)
            weights = np.exp((scores - max_scores) / decay_scales)
    return np.where(scores <= floor, 0.0, np.where(scores >= max_scores, 1.0, weights))


def _load_score_ranges(
    database: Database, model: Model, words: Sequence[str], scorer: Scorer | None = None
) -> _ScoreRanges:
    """Return each word's stored score range. Without a stored list, both ends are the word's self-score."""
    score_ranges = get_score_ranges(database, model.id, words)
    if unindexed_words := sorted(set(words) - score_ranges.keys()):
        scorer = scorer or load_text_scorer(database, model.name)[1]
        self_scores = scorer.score_words(unindexed_words, unindexed_words, WorkerPool.from_options())
        for word, self_score in zip(unindexed_words, self_scores, strict=True):
            score_ranges[word] = ScoreRange(self_score, self_score)
    return _ScoreRanges(*np.array([score_ranges[word] for word in words], float).reshape(-1, 2).T)
