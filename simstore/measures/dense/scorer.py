"""Scores the words of a dense model and, if the model has an encoder, any other string."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from simstore.measures.base import LabeledMatrix, Neighbors, Scorer
from simstore.measures.dense.vectors import (
    DenseVectors,
    compute_cosine,
    compute_cosines,
    make_dimension_labels,
)
from simstore.numeric.dense import convert_to_csr, normalize_dense_rows
from simstore.numeric.pairs import IdPairs
from simstore.parallel import WorkerPool
from simstore.sources.encoder.encoder import load_encoder
from simstore.types import BoolArray, Float32Array, FloatArray, IntArray

_PAIRS_PER_TASK = 2**18


class DenseScorer(Scorer):
    """`details` is `Model.details`. Its optional keys define the vector of an out-of-vocabulary string.

    `encoder` holds the arguments of `load_encoder`. The encoder's vector is centred on `center`, and then
    multiplied by `factors`.
    """

    def __init__(
        self, words: pa.Array, in_vocabulary: BoolArray, vectors: DenseVectors, details: Mapping[str, Any]
    ) -> None:
        super().__init__(words, in_vocabulary)
        self.vectors, self._details = vectors, details
        self.open_vocabulary = "encoder" in details

    def score_ids(self, query_ids: IntArray, target_ids: IntArray, workers: WorkerPool) -> FloatArray:
        if len(query_ids) == 1:
            return compute_cosine(self.vectors, query_ids[0], target_ids[0])
        blocks = [
            IdPairs(query_ids[start : start + _PAIRS_PER_TASK], target_ids[start : start + _PAIRS_PER_TASK])
            for start in range(0, len(query_ids), _PAIRS_PER_TASK)
        ]
        # Sending the vectors to a cluster would take longer than scoring.
        scores = workers.without_cluster().map(_score_block, self.vectors, blocks, "Scoring pairs")
        return np.concatenate([np.empty(0), *scores])

    def score_words(
        self,
        query_words: pa.Array | Sequence[str],
        target_words: pa.Array | Sequence[str],
        workers: WorkerPool,
    ) -> FloatArray:
        if not self.open_vocabulary:
            return super().score_words(query_words, target_words, workers)
        sides = [pa.array(words, pa.string()) for words in (query_words, target_words)]
        word_ids = np.array([self.lookup_ids(side) for side in sides])  # Shape (2, pair_count).
        oov_words = pa.concat_arrays(
            [side.filter(ids < 0) for side, ids in zip(sides, word_ids, strict=True)]
        )
        oov_words = oov_words.drop_null().unique()
        oov_ids = np.array([pc.index_in(side, oov_words).fill_null(-1).to_numpy() for side in sides])
        tables = [(self.vectors, word_ids)]
        if len(oov_words):
            tables.append((self._encode_words(oov_words.to_pylist(), workers), oov_ids))
        scores = np.full(len(sides[0]), np.nan)
        for left, (left_ids, _) in tables:
            for right, (_, right_ids) in tables:
                mask = (left_ids >= 0) & (right_ids >= 0)
                scores[mask] = compute_cosines(left, left_ids[mask], right, right_ids[mask])
        return scores

    def find_top_k(self, query_ids: IntArray, k: int, workers: WorkerPool) -> Neighbors:
        from simstore.measures.dense.search import find_top_k  # Loads numba.

        lists = find_top_k(self.vectors, query_ids, k, workers)
        return Neighbors(lists.ids, lists.scores, self.score_ids(query_ids, query_ids, workers))

    def get_vector(self, word_id: int) -> FloatArray:
        return np.array(self.vectors.rows[word_id], np.float64)

    def build_matrices(self, workers: WorkerPool) -> Mapping[str, LabeledMatrix]:
        if self.open_vocabulary:  # As triples, an encoder's vocabulary would take hundreds of megabytes.
            return {}
        rows = self.vectors.rows
        return {"A": LabeledMatrix(convert_to_csr(rows), make_dimension_labels(rows.shape[1]))}

    def _encode_words(self, words: Sequence[str], workers: WorkerPool) -> DenseVectors:
        rows = load_encoder(**self._details["encoder"]).encode_texts(words, workers)
        if "center" in self._details:
            rows = normalize_dense_rows(subtract_center(rows, np.array(self._details["center"], np.float32)))
        if "factors" in self._details:
            return DenseVectors.from_rows(rows * np.array(self._details["factors"]))
        return DenseVectors.from_rows(rows)


def subtract_center(rows: Float32Array, center: Float32Array) -> Float32Array:
    """Subtract `center` from the nonzero `rows` in place, and return them."""
    return np.subtract(rows, center, out=rows, where=rows.any(axis=1, keepdims=True))


def _score_block(vectors: DenseVectors, pairs: IdPairs) -> FloatArray:
    return compute_cosines(vectors, pairs.query_ids, vectors, pairs.target_ids)
