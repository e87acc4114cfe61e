"""The scorer of a vector model: it maps word ids to matrix rows, and delegates to a search."""

from collections.abc import Mapping
from typing import Protocol

import numpy as np

from simstore.formula.score import Formula
from simstore.measures.base import LabeledMatrix, Neighbors, Scorer
from simstore.measures.vector.search.formula_search import FormulaSearch
from simstore.measures.vector.search.index import TopK, VectorIndex
from simstore.measures.vector.vectors import WordVectors
from simstore.parallel import WorkerPool
from simstore.types import BoolArray, FloatArray, IntArray


class Search(Protocol):
    """Exact scores over the in-vocabulary words. An id here is a word's index among those words."""

    def score_pairs(self, query_ids: IntArray, target_ids: IntArray, workers: WorkerPool) -> FloatArray: ...

    def find_top_k(self, query_ids: IntArray, k: int, workers: WorkerPool) -> TopK: ...


class VectorScorer(Scorer):
    def __init__(self, vectors: WordVectors, in_vocabulary: BoolArray, search: Search) -> None:
        super().__init__(vectors.words, in_vocabulary)
        self.vectors, self.search = vectors, search
        self._row_by_id = np.cumsum(in_vocabulary) - 1

    def score_ids(self, query_ids: IntArray, target_ids: IntArray, workers: WorkerPool) -> FloatArray:
        return self.search.score_pairs(self._row_by_id[query_ids], self._row_by_id[target_ids], workers)

    def find_top_k(self, query_ids: IntArray, k: int, workers: WorkerPool) -> Neighbors:
        rows, scores = self.search.find_top_k(self._row_by_id[query_ids], k, workers)
        id_by_row = np.append(np.flatnonzero(self.in_vocabulary), -1).astype(np.int32)  # -1 maps to itself.
        return Neighbors(id_by_row[rows], scores, self.score_ids(query_ids, query_ids, workers))

    def get_vector(self, word_id: int) -> FloatArray:
        return np.asarray(self.vectors.matrix[[word_id]].toarray()[0])

    def build_matrices(self, workers: WorkerPool) -> Mapping[str, LabeledMatrix]:
        return {"A": LabeledMatrix(self.vectors.matrix, self.vectors.contexts)}


def make_index(
    vectors: WordVectors, formula: Formula, statistics: FloatArray, *, is_direct: bool = False
) -> VectorIndex:
    """Return an index of the in-vocabulary words: those with a vector, or all words if `is_direct`.

    `statistics` has one column for each of those words.
    """
    matrix = vectors.matrix if is_direct else vectors.drop_empty_rows()
    return VectorIndex(matrix, formula, statistics, vectors.context_statistics, is_direct)


def make_scorer(vectors: WordVectors, search: FormulaSearch) -> VectorScorer:
    """Return the scorer for a `search` whose index is from `make_index(vectors, ...)`."""
    return VectorScorer(vectors, vectors.has_vector | search.index.is_direct, search)
