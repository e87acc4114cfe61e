"""Dimensionality reduction of a sparse matrix by truncated singular value decomposition."""

import numpy as np
from scipy.linalg import eigh
from scipy.sparse.linalg import svds

from simstore.parallel import WorkerPool
from simstore.types import CsrArray, FloatArray, IntArray

_MAX_DENSE_SIZE = 1500  # The longest short side of a matrix that is always decomposed densely.
# A component whose squared singular value is below this fraction of the largest is rounding noise.
_MIN_RELATIVE_VARIANCE = 1e-12


def reduce_rows(matrix: CsrArray, dimension_count: int, workers: WorkerPool) -> FloatArray:
    """Return U Σ for the largest singular values of `matrix`, in descending order.

    The shape is (row_count, min(`dimension_count`, rank)). Equal rows get identical vectors, and the result
    is deterministic. Raises `SimstoreError` if the memory limit of `workers` is too low.
    """
    short_side = min(matrix.shape)
    dimension_count = min(dimension_count, short_side)
    is_dense = short_side <= max(_MAX_DENSE_SIZE, 3 * dimension_count)
    basis_size = short_side if is_dense else dimension_count
    required_bytes = 40 * dimension_count * matrix.shape[0] + 24 * short_side * basis_size
    workers.require_memory(required_bytes, f"dim={dimension_count}", "Use a smaller dim")
    axes = (_compute_axes_densely if is_dense else _compute_axes_iteratively)(matrix, dimension_count)
    # Singular vectors have arbitrary signs, so make each axis's largest loading positive.
    axes *= np.sign(axes[np.abs(axes).argmax(axis=0), np.arange(axes.shape[1])])
    rows: FloatArray = matrix @ axes
    # The projection of a row that is orthogonal to all the axes is rounding noise.
    rows[np.abs(rows) < 1e-10 * np.sqrt(matrix.power(2).sum(axis=1))[:, None]] = 0
    return rows


def _compute_axes_iteratively(matrix: CsrArray, dimension_count: int) -> FloatArray:
    """Return the leading right singular vectors, as the columns of a (column_count, rank) array."""
    start_vector = np.random.default_rng(0).normal(size=min(matrix.shape))
    _, singular_values, axes = svds(
        matrix.astype(np.float64, copy=False),
        dimension_count,
        tol=1e-5,  # `svds` squares this for the eigensolver.
        v0=start_vector,
        return_singular_vectors="vh",
    )
    return np.ascontiguousarray(axes[_order_components(singular_values**2)].T)


def _compute_axes_densely(matrix: CsrArray, dimension_count: int) -> FloatArray:
    """Return the same as `_compute_axes_iteratively`, from the eigenvectors of the smaller Gram matrix.

    `svds` cannot return every component, and takes twice as long for 300 components of 1,200.
    """
    is_wide = matrix.shape[0] < matrix.shape[1]
    gram = (matrix @ matrix.T if is_wide else matrix.T @ matrix).toarray()
    variances, eigenvectors = eigh(gram, subset_by_index=(len(gram) - dimension_count, len(gram) - 1))
    order = _order_components(variances)
    axes: FloatArray = eigenvectors[:, order]
    return matrix.T @ axes / np.sqrt(variances[order]) if is_wide else axes


def _order_components(variances: FloatArray) -> IntArray:
    """Return the indices of the non-negligible `variances`, largest first."""
    order = np.argsort(-variances, kind="stable")
    return order[variances[order] > _MIN_RELATIVE_VARIANCE * variances.max()]
