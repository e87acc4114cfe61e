"""Scores variants, inflected forms and phrases under any model, through the `Scorer` contract."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from simstore.measures.base import Neighbors, Scorer
from simstore.measures.resolution import ModelVocabulary
from simstore.numeric.ragged import expand_spans
from simstore.parallel import WorkerPool
from simstore.storage.database import Database
from simstore.storage.records import Model
from simstore.text.resolution import Vocabulary, resolve_texts
from simstore.types import FloatArray, IntArray


class _Parts(NamedTuple):
    """The parts of some texts. A word is its own only part, and an unresolved text has one null part."""

    starts: IntArray  # Shape (text_count,): indices into `words` and `weights`.
    counts: IntArray  # Shape (text_count,).
    words: pa.Array
    weights: FloatArray


class TextScorer(Scorer):
    """Extends `scorer.score_words` to every text that resolves in `vocabulary`.

    For two phrases, each part takes its best score with a part of the other phrase. That gives a weighted
    mean for each phrase, and the score is the lower of the two. With a single word, it is the weighted mean
    of the parts' scores. The result is on the model's own scale, and symmetric if the model is.
    """

    def __init__(self, scorer: Scorer, vocabulary: Vocabulary) -> None:
        super().__init__(scorer.words, scorer.in_vocabulary)
        self._scorer, self._vocabulary = scorer, vocabulary

    @classmethod
    def from_model(cls, database: Database, model: Model, scorer: Scorer) -> TextScorer:
        return cls(scorer, ModelVocabulary(database, model))

    def score_ids(self, query_ids: IntArray, target_ids: IntArray, workers: WorkerPool) -> FloatArray:
        return self._scorer.score_ids(query_ids, target_ids, workers)

    def find_top_k(self, query_ids: IntArray, k: int, workers: WorkerPool) -> Neighbors:
        return self._scorer.find_top_k(query_ids, k, workers)

    def compute_tie_keys(self, query_ids: IntArray, target_ids: IntArray) -> IntArray:
        """A phrase has the id -1, and its ties are in code-point order."""
        keys, mask = np.maximum(target_ids, 0).astype(np.int64), (query_ids >= 0) & (target_ids >= 0)
        if mask.any():
            keys[mask] = self._scorer.compute_tie_keys(query_ids[mask], target_ids[mask])
        return keys

    def score_words(
        self,
        query_words: pa.Array | Sequence[str],
        target_words: pa.Array | Sequence[str],
        workers: WorkerPool,
    ) -> FloatArray:
        pair_count = len(query_words)
        texts = pa.concat_arrays([pa.array(side, pa.string()) for side in (query_words, target_words)])
        oov_texts = texts.filter(self.lookup_ids(texts) < 0).drop_null().unique()
        if not len(oov_texts):
            return self._scorer.score_words(query_words, target_words, workers)
        parts = self._split_texts(texts, oov_texts)
        query_counts, target_counts = parts.counts[:pair_count], parts.counts[pair_count:]
        # A cell is a query part with a target part. Each pair has a row-major block of cells.
        block_sizes = query_counts * target_counts
        pair_indices, offsets = expand_spans(np.zeros(pair_count, np.intp), block_sizes)
        rows, columns = np.divmod(offsets, target_counts[pair_indices])
        cell_scores = self._scorer.score_words(
            parts.words.take(parts.starts[pair_indices] + rows),
            parts.words.take(parts.starts[pair_count + pair_indices] + columns),
            workers,
        )
        query_means, target_means = (
            _average_best_scores(cell_scores, pair_indices, part_indices, parts, side)
            for part_indices, side in ((rows, slice(pair_count)), (columns, slice(pair_count, None)))
        )
        return np.minimum(query_means, target_means)

    def _split_texts(self, texts: pa.Array, oov_texts: pa.Array) -> _Parts:
        resolutions = resolve_texts(self._vocabulary, oov_list := oov_texts.to_pylist())
        part_lists = [
            resolutions[text].list_parts() if text in resolutions else [(None, 1.0)] for text in oov_list
        ]
        oov_counts = np.array(list(map(len, part_lists)))
        oov_starts = len(texts) + np.cumsum(oov_counts) - oov_counts
        oov_words, oov_weights = zip(*(part for parts in part_lists for part in parts), strict=True)
        indices = pc.index_in(texts, oov_texts).fill_null(-1).to_numpy()
        return _Parts(
            np.where(indices < 0, np.arange(len(texts)), oov_starts[indices]),
            np.where(indices < 0, 1, oov_counts[indices]),
            pa.concat_arrays([texts, pa.array(oov_words, pa.string())]),
            np.append(np.ones(len(texts)), oov_weights),
        )


def _average_best_scores(
    cell_scores: FloatArray, pair_indices: IntArray, part_indices: IntArray, parts: _Parts, side: slice
) -> FloatArray:
    """Return each pair's weighted mean, over the parts of one `side`, of the part's best cell score."""
    starts, counts = parts.starts[side], parts.counts[side]
    first_indices = np.cumsum(counts) - counts
    best_scores = np.full(counts.sum(), np.nan)
    np.fmax.at(best_scores, first_indices[pair_indices] + part_indices, cell_scores)
    return np.add.reduceat(best_scores * parts.weights[expand_spans(starts, counts)[1]], first_indices)
