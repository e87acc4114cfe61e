"""A sparse matrix of word vectors with its labels."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pyarrow as pa

from simstore.measures.dense.vectors import make_dimension_labels
from simstore.numeric.dense import convert_to_csr
from simstore.types import BoolArray, CsrArray, Float32Array, FloatArray


@dataclass(frozen=True, eq=False)
class WordVectors:
    """Builds share an instance through their cache, so its arrays must not be modified."""

    words: pa.Array  # Shape (word_count,).
    contexts: pa.Array  # Shape (context_count,).
    matrix: CsrArray  # Shape (word_count, context_count); float64, with sorted indices and no stored zero.
    context_statistics: FloatArray  # Shape (2, context_count): `Context.total` and `Context.share`.

    @classmethod
    def from_sparse(cls, words: pa.Array, contexts: pa.Array, matrix: CsrArray) -> Self:
        totals = matrix.sum(axis=0)
        return cls(words, contexts, matrix, np.array([totals, totals / (totals.sum() or 1)]))

    @classmethod
    def from_dense(cls, words: pa.Array, rows: FloatArray | Float32Array) -> Self:
        """Convert `rows`, shape (word_count, dimension_count). The contexts are dim01, dim02 and so on."""
        return cls.from_sparse(words, make_dimension_labels(rows.shape[1]), convert_to_csr(rows))

    @property
    def has_vector(self) -> BoolArray:
        """Shape (word_count,): whether each row has an entry."""
        return np.asarray(np.diff(self.matrix.indptr) > 0)

    def drop_empty_rows(self) -> CsrArray:
        """Return the rows of `matrix` that have an entry, without copying the entries."""
        matrix = self.matrix
        indptr = matrix.indptr[np.append(self.has_vector, True)]
        return type(matrix)((matrix.data, matrix.indices, indptr), shape=(len(indptr) - 1, matrix.shape[1]))
