"""The input and output types of a search: word vectors with a formula, and top-k lists."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from simstore.formula.expression import round_significant
from simstore.formula.score import Formula
from simstore.measures.weighting import count_column_entries
from simstore.types import CsrArray, FloatArray, Int32Array, IntArray


class TopK(NamedTuple):
    """Each query's neighbours, by descending score and then ascending id. An id is a row of the matrix."""

    ids: Int32Array  # Shape (query_count, k); a short list is padded with -1.
    scores: FloatArray  # Shape (query_count, k); a short list is padded with the floor.


@dataclass(frozen=True, eq=False)
class VectorIndex:
    """Word vectors and the formula that scores them. A word's id is its row in `matrix`."""

    matrix: CsrArray  # Shape (word_count, context_count); float64, with sorted indices and no stored zero.
    formula: Formula
    statistics: FloatArray  # Shape (statistic_count, word_count); row n is the variables `xn` and `yn`.
    context_statistics: FloatArray  # Shape (2, context_count): the variables `total` and `share`.
    # True for a direct measure: the contexts are the words, and a pair's sum is `matrix[query, target]`.
    is_direct: bool = False

    @cached_property
    def target_matrix(self) -> CsrArray:
        """The vectors of target words: `matrix`, or the identity matrix for a direct measure."""
        from scipy.sparse import eye_array

        return eye_array(self.word_count, format="csr") if self.is_direct else self.matrix

    @cached_property
    def posting_counts(self) -> IntArray:
        """Shape (context_count,): the number of rows of `target_matrix` that have each context."""
        return count_column_entries(self.target_matrix)

    @cached_property
    def has_negative_weights(self) -> bool:
        return bool(self.matrix.data.min() < 0)

    @property
    def word_count(self) -> int:
        return int(self.matrix.shape[0])

    @property
    def size_bytes(self) -> int:
        """The estimated size of `matrix` and of the count matrix that it was computed from."""
        return int(24 * self.matrix.nnz)

    def compute_terms(self, x: FloatArray, y: FloatArray, context_ids: IntArray) -> FloatArray:
        """Return `formula.term` for weights `x` and `y` in the contexts `context_ids`, all of one shape."""
        total, share = self.context_statistics[:, context_ids]
        terms = self.formula.term.evaluate({"x": x, "y": y, "total": total, "share": share})
        return np.broadcast_to(terms, x.shape)

    def compute_scores(self, sums: FloatArray, query_ids: IntArray, target_ids: IntArray) -> FloatArray:
        """Return the rounded `formula.finish`, or the floor where it is NaN. The ids broadcast to `sums`."""
        variables = {"shared": sums}
        for number, statistic in enumerate(self.statistics):
            variables |= {f"x{number}": statistic[query_ids], f"y{number}": statistic[target_ids]}
        scores = np.broadcast_to(self.formula.finish.evaluate(variables), sums.shape)
        return np.where(np.isnan(scores), self.formula.floor, round_significant(scores))
