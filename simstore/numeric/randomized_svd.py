"""Approximate dimensionality reduction of a large sparse matrix by randomized subspace iteration.

This takes seconds on matrices for which the converged SVD of `svd.py` takes minutes.
"""

import numpy as np
from scipy.linalg import eigh

from simstore.types import CsrArray, Float32Array


def sketch_rows(matrix: CsrArray, dimension_count: int, iteration_count: int) -> Float32Array:
    """Project the rows of `matrix` onto `dimension_count` axes. Returns shape (row_count, dimension_count).

    The axes start random, with a fixed seed. Each iteration rotates them towards the leading right singular
    vectors and orthonormalises them.
    """
    matrix = matrix.astype(np.float32)
    axes = np.random.default_rng(0).standard_normal((matrix.shape[1], dimension_count), np.float32)
    rows: Float32Array = matrix @ axes
    for _ in range(iteration_count):
        axes = matrix.T @ rows
        eigenvalues, rotation = eigh((axes.T @ axes).astype(np.float64))
        # Axes outside the matrix's row space are rounding noise, and must not be scaled up.
        scales = 1 / np.sqrt(np.maximum(eigenvalues, 1e-6 * eigenvalues.max()))
        rows = matrix @ (axes @ (rotation * scales).astype(np.float32))
    return rows
