"""Operations on the rows of dense matrices. Norms are summed in float64, so no float32 input overflows."""

import numpy as np

from simstore.types import CsrArray, Float32Array, FloatArray


def compute_row_norms(rows: Float32Array | FloatArray) -> FloatArray:
    """Return the L2 norm of each row."""
    norms: FloatArray = np.sqrt(np.einsum("ij,ij->i", rows, rows, dtype=np.float64))
    return norms


def normalize_dense_rows(rows: Float32Array | FloatArray) -> Float32Array:
    """Return a float32 copy of `rows` in which each nonzero row has unit length."""
    norms = compute_row_norms(rows)[:, None]
    unit_rows = np.empty(rows.shape, np.float32)
    np.divide(rows, np.where(norms > 0, norms, 1), out=unit_rows, casting="same_kind")
    return unit_rows


def convert_to_csr(rows: Float32Array | FloatArray) -> CsrArray:
    """Return `rows` as float64 with no stored zero, without the coordinate arrays that SciPy would build."""
    from scipy.sparse import csr_array

    word_count, dimension_count = rows.shape
    index_dtype = np.int32 if rows.size < 2**31 else np.int64
    indices = np.tile(np.arange(dimension_count, dtype=index_dtype), word_count)
    indptr = np.arange(word_count + 1, dtype=index_dtype) * dimension_count
    matrix = csr_array((rows.astype(np.float64).ravel(), indices, indptr), shape=rows.shape)
    matrix.eliminate_zeros()
    return matrix
