"""Neighbours of a weighted sum of words, as in king - man + woman."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from simstore.errors import SimstoreError
from simstore.io.frames import flatten_values
from simstore.measures import registry
from simstore.measures.base import Scorer
from simstore.parallel import WorkerPool
from simstore.query.brute_force import compute_score_matrix
from simstore.query.neighbors import DEFAULT_K, load_candidate_words
from simstore.query.resolver import resolve_words, spell_words
from simstore.query.scorers import load_text_scorer
from simstore.query.validation import check_positive
from simstore.storage.database import Database
from simstore.storage.records import Model
from simstore.types import Rows, Texts, WordList

_MIN_SQUARED_NORM = 1e-9


class WeightedWord(NamedTuple):
    word: str  # Resolved.
    weight: float


def find_analogies(
    database: Database,
    *words: Texts,
    plus: str | Sequence[str],
    minus: str | Sequence[str],
    model: str | None = None,
    k: int | None = None,
    min_score: float | None = None,
    among: WordList | None = None,
    exact: bool = False,
) -> Rows:
    """Return `word, rank, neighbor, score` for each of `words`, with `plus` added and `minus` subtracted."""
    k = DEFAULT_K if k is None else k
    check_positive("k", k)
    with database.open_connection():
        record, scorer = load_text_scorer(database, model)
        query_words, added_words, subtracted_words = (
            resolve_words(database, record, [word or "" for word in flatten_values(items)], exact=exact)
            for items in (words, [plus], [minus])
        )
        candidates = None
        if among is not None:
            spellings = spell_words(database, record, list(load_candidate_words(database, among)))
            candidates = pa.array(sorted(set(spellings)), pa.string())
        terms = [WeightedWord(word, 1) for word in added_words]
        terms += [WeightedWord(word, -1) for word in subtracted_words]
        workers = WorkerPool.from_options()
        rows = [
            (word, rank, neighbor, score)
            for word in query_words
            for rank, (neighbor, score) in enumerate(
                rank_analogy(scorer, record, [WeightedWord(word, 1), *terms], k, workers, candidates), 1
            )
            if min_score is None or score >= min_score
        ]
    return Rows({"word": "string", "rank": "int32", "neighbor": "string", "score": "double"}, rows)


def rank_analogy(
    scorer: Scorer,
    model: Model,
    terms: Sequence[WeightedWord],
    k: int,
    workers: WorkerPool,
    candidates: pa.Array | None = None,
) -> list[tuple[str, float]]:
    """Return the top `k` of the sorted `candidates` (by default the vocabulary), excluding `terms`.

    A candidate's score is the weighted sum of its scores with `terms`. Under a cosine, that is divided by
    the norm of the weighted sum of unit vectors, which gives the cosine with that sum, as in gensim. Under
    another measure it is divided by the total positive weight. A candidate that has nothing in common with
    any added word is omitted.
    """
    words, weights = [term.word for term in terms], np.array([term.weight for term in terms], float)
    if registry.get_family(model.family).is_cosine(model):
        squared_norm = weights @ compute_score_matrix(scorer, words, words, workers) @ weights
        if squared_norm < _MIN_SQUARED_NORM:
            raise SimstoreError(f"The vectors of {', '.join(words)} sum to zero. Subtract another word.")
        divisor = np.sqrt(squared_norm)
    else:
        divisor = weights[weights > 0].sum() or 1
    if candidates is None:
        candidates = scorer.words.filter(scorer.in_vocabulary)
    candidates = candidates.filter(pc.invert(pc.is_in(candidates, pa.array(words, pa.string()))))
    term_scores = compute_score_matrix(scorer, words, candidates, workers)
    with np.errstate(invalid="ignore"):  # A distance may be infinite.
        scores = (weights[:, None] * term_scores).sum(axis=0) / divisor
    mask = np.isfinite(scores)
    if (weights > 0).any():
        mask &= (term_scores[weights > 0] != model.floor).any(axis=0)
    indices = np.flatnonzero(mask)
    indices = indices[np.argsort(-scores[indices], kind="stable")[:k]]
    return list(zip(candidates.take(indices).to_pylist(), scores[indices].tolist(), strict=True))
