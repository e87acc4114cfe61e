"""Weighting schemes that convert a count matrix, shape (word_count, context_count), to weights."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from simstore.types import CsrArray, FloatArray, IntArray

WEIGHTS = ("count", "binary", "log", "tfidf", "ppmi", "probability")
_MIN_PMI = 1e-12  # A smaller PMI is zero, up to rounding error.


@dataclass(frozen=True)
class Margins:
    """Marginal statistics of a whole count matrix. With them, a subset of its entries can be weighted."""

    word_totals: FloatArray  # Shape (word_count,).
    context_totals: FloatArray  # Shape (context_count,).
    document_frequencies: FloatArray  # Shape (context_count,): the number of words with each context.

    @classmethod
    def from_counts(cls, counts: CsrArray) -> Self:
        return cls(counts.sum(axis=1), counts.sum(axis=0), count_column_entries(counts).astype(np.float64))

    def compute_factors(self, weight: str, smoothing: float) -> FloatArray:
        """Return a factor for each context. Within a word, `weight` is non-decreasing in count * factor.

        The factor is the IDF for tfidf, the inverse smoothed context probability for ppmi, and otherwise 1.
        It is 0 for a context with no counts.
        """
        with np.errstate(divide="ignore", invalid="ignore"):
            if weight == "tfidf":
                factors = np.log(np.count_nonzero(self.word_totals) / self.document_frequencies)
            elif weight == "ppmi":
                smoothed_totals = np.where(self.context_totals > 0, self.context_totals**smoothing, 0)
                factors = smoothed_totals.sum() / smoothed_totals
            else:
                factors = np.ones(len(self.context_totals))
        return np.where(self.context_totals > 0, factors, 0)


def apply_weighting(counts: CsrArray, weight: str, smoothing: float, margins: Margins) -> CsrArray:
    """Return `counts` under the scheme `weight`, with no stored zero. The result may share its arrays.

    `smoothing` is ppmi's exponent on the context totals. For `probability` the result is `counts`, and the
    caller applies `normalize_rows`.
    """
    if weight in ("count", "probability"):
        return counts
    if weight == "binary":
        return _replace_data(counts, np.ones(counts.nnz))
    if weight == "log":
        return _replace_data(counts, np.log1p(counts.data))
    weights = margins.compute_factors(weight, smoothing)[counts.indices]
    weights *= counts.data
    if weight == "ppmi":
        weights /= np.repeat(margins.word_totals, np.diff(counts.indptr))
        np.log(weights, out=weights)
        weights *= weights > _MIN_PMI
    matrix = type(counts)((weights, counts.indices.copy(), counts.indptr.copy()), shape=counts.shape)
    matrix.eliminate_zeros()
    return matrix


def normalize_rows(matrix: CsrArray) -> CsrArray:
    """Return `matrix` with each non-empty row scaled to sum to 1. The result shares its index arrays."""
    row_totals = np.repeat(matrix.sum(axis=1), np.diff(matrix.indptr))
    return _replace_data(matrix, np.divide(matrix.data, row_totals, out=row_totals))


def count_column_entries(matrix: CsrArray) -> IntArray:
    """Return the number of stored entries in each column."""
    chunks = np.array_split(matrix.indices, 1 + matrix.nnz // 2**21)  # `bincount` copies its input.
    return np.asarray(sum(np.bincount(chunk, minlength=matrix.shape[1]) for chunk in chunks))


def _replace_data(matrix: CsrArray, data: FloatArray) -> CsrArray:
    return type(matrix)((data, matrix.indices, matrix.indptr), shape=matrix.shape)
