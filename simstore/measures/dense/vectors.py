"""`DenseVectors`, and the exact cosine of two of them."""

from typing import Any, NamedTuple, Self

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from simstore.formula.expression import round_significant
from simstore.numeric.dense import compute_row_norms
from simstore.types import Float32Array, FloatArray, IntArray


class DenseVectors(NamedTuple):
    rows: Float32Array | FloatArray  # Shape (word_count, dimension_count). A zero row means no vector.
    norms: FloatArray  # Shape (word_count,).

    @classmethod
    def from_rows(cls, rows: Float32Array | FloatArray) -> Self:
        view: NDArray[Any] = np.ascontiguousarray(rows).view()
        view.flags.writeable = False  # Arrow's buffers are read-only, and numba compiles for each variant.
        return cls(view, compute_row_norms(rows))


def compute_cosines(
    left: DenseVectors, left_ids: IntArray, right: DenseVectors, right_ids: IntArray
) -> FloatArray:
    """Return the float64 cosine of each pair, rounded as in SQL, or NaN where either vector is zero."""
    from simstore.measures.dense.kernels import compute_dot_products  # Loads numba.

    products = compute_dot_products(
        left.rows, left_ids.astype(np.int32), right.rows, right_ids.astype(np.int32)
    )
    with np.errstate(invalid="ignore"):
        cosines = products / (left.norms[left_ids] * right.norms[right_ids])
    rounded: FloatArray = round_significant(np.clip(cosines, -1, 1))
    return rounded


def compute_cosine(vectors: DenseVectors, query_id: int, target_id: int) -> FloatArray:
    """Like `compute_cosines` for one pair of nonzero rows, without loading numba. The shape is (1,)."""
    rows, norms = vectors
    cosine = rows[query_id].astype(np.float64).dot(rows[target_id]) / (norms[query_id] * norms[target_id])
    return np.array([round_significant(min(max(cosine, -1.0), 1.0))])


def make_dimension_labels(dimension_count: int) -> pa.Array:
    """Return dim01, dim02 and so on, padded so that they sort in order."""
    digit_count = len(str(dimension_count))
    return pa.array([f"dim{number:0{digit_count}}" for number in range(1, dimension_count + 1)])
