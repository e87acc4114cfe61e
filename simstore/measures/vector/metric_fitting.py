"""Fits a diagonal metric, so that the weighted cosines of pairs correlate with their ratings.

`x` and `y` have shape (pair_count, dimension_count), and `weights` has shape (dimension_count,). Every
choice, including the number of steps, is made from the pairs that are passed in.
"""

import numpy as np

from simstore.numeric.statistics import compute_pearson, compute_ranks
from simstore.types import FloatArray

_MAX_STEPS = 40
_STEP_SIZE = 0.05  # The root mean square change of the log weights in one step.
_INNER_FOLD_COUNT = 4


def compute_weighted_cosines(x: FloatArray, y: FloatArray, weights: FloatArray) -> FloatArray:
    return np.asarray((x * y) @ weights / np.sqrt(((x * x) @ weights) * ((y * y) @ weights)))


def fit_dimension_weights(x: FloatArray, y: FloatArray, ratings: FloatArray) -> FloatArray:
    """Return positive weights that increase the correlation of the cosines with the ranks of `ratings`.

    One weight for each dimension overfits quickly, so an inner cross-validation chooses the number of steps.
    """
    ranks, folds = compute_ranks(ratings), np.arange(len(ratings)) % _INNER_FOLD_COUNT
    correlation_sums = np.zeros(_MAX_STEPS + 1)
    for fold in np.unique(folds):
        is_test = folds == fold
        trajectory = _run_gradient_ascent(x[~is_test], y[~is_test], ranks[~is_test])
        correlation_sums += np.nan_to_num(
            [
                compute_pearson(compute_weighted_cosines(x[is_test], y[is_test], weights), ranks[is_test])
                for weights in trajectory
            ]
        )
    return _run_gradient_ascent(x, y, ranks)[int(correlation_sums.argmax())]


def _run_gradient_ascent(x: FloatArray, y: FloatArray, targets: FloatArray) -> list[FloatArray]:
    """Return all-one weights, then the weights after each step. Steps are taken in the log weights."""
    xy, xx, yy = x * y, x * x, y * y
    trajectory = [np.ones(x.shape[1])]
    for _ in range(_MAX_STEPS):
        weights = trajectory[-1]
        x_squared_norms, y_squared_norms = xx @ weights, yy @ weights
        inverse_norms = 1 / np.sqrt(x_squared_norms * y_squared_norms)
        cosines = xy @ weights * inverse_norms
        # The gradient of Pearson's r with respect to the cosines is proportional to these residuals.
        design_matrix = np.column_stack([np.ones(len(x)), cosines])
        residuals = targets - design_matrix @ np.linalg.lstsq(design_matrix, targets)[0]
        norm_factors = residuals * cosines / 2
        gradient = weights * (
            (residuals * inverse_norms) @ xy
            - (norm_factors / x_squared_norms) @ xx
            - (norm_factors / y_squared_norms) @ yy
        )
        trajectory.append(weights * np.exp(_STEP_SIZE * gradient / (np.sqrt(np.mean(gradient**2)) + 1e-9)))
    return trajectory
