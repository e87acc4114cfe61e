"""Metric multidimensional scaling by stress majorisation (SMACOF), from the classical solution."""

import numpy as np

from simstore.types import FloatArray

_MAX_ITERATION_COUNT = 300
_TOLERANCE = 1e-4


def embed_distances(distances: FloatArray) -> FloatArray:
    """Return points of shape (point_count, 2) that approximate the symmetric matrix `distances`.

    A pair's error is divided by its distance, so that close pairs matter most. The result is deterministic.
    """
    point_count = len(distances)
    distances = np.where(np.eye(point_count), 0, distances)
    stress_weights = np.divide(1, distances**2, where=distances > 0, out=np.zeros_like(distances))
    centering = np.eye(point_count) - 1 / point_count
    eigenvalues, eigenvectors = np.linalg.eigh(-centering @ distances**2 @ centering / 2)
    points: FloatArray = eigenvectors[:, :-3:-1] * np.sqrt(np.abs(eigenvalues[:-3:-1]))
    points *= np.where(points[0] > 0, -1, 1)  # An eigenvector's sign depends on the LAPACK build.
    # Points with equal distances start at one point, where their gradients would stay equal.
    points += np.random.default_rng(0).normal(scale=1e-3, size=points.shape)
    inverse_laplacian = np.linalg.pinv(np.diag(stress_weights.sum(axis=1)) - stress_weights, hermitian=True)
    for _ in range(_MAX_ITERATION_COUNT):
        actual_distances = np.hypot(*(axis[:, None] - axis for axis in points.T))
        ratios = stress_weights * distances / np.maximum(actual_distances, 1e-12)
        previous_points = points
        points = inverse_laplacian @ (ratios.sum(axis=1)[:, None] * points - ratios @ points)
        if np.abs(points - previous_points).max() < _TOLERANCE:
            break
    return points
