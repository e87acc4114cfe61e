"""A sparse matrix as plain arrays of fixed dtypes, so that numba compiles each kernel once."""

from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from simstore.types import CsrArray, FloatArray


class SparseArrays(NamedTuple):
    """The arrays of a CSR or CSC matrix. Indices are unsigned, so numba omits its negative-index check."""

    indptr: NDArray[np.uint64]
    indices: NDArray[np.uint32]
    weights: FloatArray

    @classmethod
    def from_matrix(cls, matrix: CsrArray) -> Self:
        indices = matrix.indices.astype(np.int32, copy=False).view(np.uint32)
        return cls(matrix.indptr.astype(np.uint64), indices, matrix.data)
