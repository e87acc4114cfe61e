"""Correlations, confidence intervals and the paired bootstrap.

These use NumPy alone, because importing scipy.stats would add about 0.5 s to a command and its `bootstrap` is
five times slower. The bootstrap here sorts the data once, and represents a resample by the number of times
that it draws each item.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from simstore.types import FloatArray, IntArray

RESAMPLE_COUNT = 1000
_BATCH_CELL_COUNT = 1 << 16  # Resamples times items in one batch, so that it fits the CPU cache.
_NORMAL_QUANTILE = 1.959963984540054  # The 97.5% quantile of the standard normal distribution.


class Interval(NamedTuple):
    """A 95% confidence interval."""

    low: float
    high: float


def explain_undefined_correlation(
    scores: FloatArray, ratings: FloatArray, *, by_rank: bool = True
) -> str | None:
    """Return why Spearman's correlation (Pearson's unless `by_rank`) is undefined, or None if it is not."""
    if len(scores) < 2:
        return "fewer than two pairs are covered"
    if (scores == scores[0]).all():
        return "all scores are equal"
    if (ratings == ratings[0]).all():
        return "all ratings are equal"
    return None if by_rank or np.isfinite(scores).all() else "some scores are infinite"


def compute_ranks(values: FloatArray, draw_counts: FloatArray | None = None) -> FloatArray:
    """Return the 1-based ranks of `values`. Tied values get the mean of their ranks.

    With `draw_counts` of shape (resample_count, item_count), the result has that shape too, and holds each
    item's rank within each resample.
    """
    _, group_indices, group_sizes = np.unique(values, return_inverse=True, return_counts=True)
    tie_counts: IntArray | FloatArray = group_sizes
    if draw_counts is not None:
        group_starts = group_sizes.cumsum() - group_sizes
        tie_counts = np.add.reduceat(draw_counts[:, np.argsort(group_indices)], group_starts, axis=1)
    return np.asarray((tie_counts.cumsum(axis=-1) - (tie_counts - 1) / 2)[..., group_indices])


def compute_pearson(x: FloatArray, y: FloatArray, draw_counts: FloatArray | None = None) -> FloatArray:
    """Return Pearson's correlation along the last axis, or NaN where `x` or `y` is constant.

    With `draw_counts` of shape (resample_count, item_count), return one correlation for each resample.
    """
    weights = np.ones(x.shape[-1]) if draw_counts is None else draw_counts
    weights = weights / weights.sum(axis=-1, keepdims=True)
    x, y = (values / (np.abs(values).max() or 1) for values in (x, y))  # Prevents overflow and underflow.
    x, y = (values - np.vecdot(values, weights)[..., None] for values in (x, y))
    weighted_x = x * weights
    x_variance, y_variance = np.vecdot(weighted_x, x), np.vecdot(y * weights, y)
    is_defined = np.minimum(x_variance, y_variance) > 1e-28  # Rounding gives a constant a tiny variance.
    denominator = np.sqrt(np.where(is_defined, x_variance * y_variance, np.nan))
    return np.asarray(np.clip(np.vecdot(weighted_x, y) / denominator, -1, 1))


def compute_spearman(x: FloatArray, y: FloatArray) -> float:
    """Return Spearman's correlation over the items where `x` is not NaN, or NaN if it is undefined."""
    mask = ~np.isnan(x)
    x, y = x[mask], y[mask]
    if explain_undefined_correlation(x, y):
        return np.nan
    return float(compute_pearson(compute_ranks(x), compute_ranks(y)))


def draw_resamples(item_count: int, seed: int) -> Iterator[FloatArray]:
    """Yield the draw counts of `RESAMPLES` resamples, in batches of shape (batch_size, `item_count`)."""
    rng, batch_size = np.random.default_rng(seed), max(1, _BATCH_CELL_COUNT // item_count)
    for start in range(0, RESAMPLE_COUNT, batch_size):
        draws = rng.integers(item_count, size=(min(batch_size, RESAMPLE_COUNT - start), item_count))
        draws += item_count * np.arange(len(draws))[:, None]  # One `bincount` then counts every row.
        yield np.bincount(draws.ravel(), minlength=draws.size).reshape(draws.shape).astype(np.float64)


def bootstrap_correlations(
    scores: FloatArray, ratings: FloatArray, seed: int, *, by_rank: bool = True
) -> FloatArray:
    """Correlate each row of `scores`, of shape (model_count, item_count), with `ratings` in each resample.

    Returns shape (model_count, `RESAMPLES`). All rows use the same resamples, so differences are paired.
    The correlation is Spearman's if `by_rank`, and otherwise Pearson's.
    """
    batches = []
    for draw_counts in draw_resamples(len(ratings), seed):
        y = compute_ranks(ratings, draw_counts) if by_rank else ratings
        batches.append(
            [compute_pearson(compute_ranks(x, draw_counts) if by_rank else x, y, draw_counts) for x in scores]
        )
    return np.concatenate(batches, axis=1)


def compute_percentile_interval(resampled_values: FloatArray) -> Interval:
    """Return the 2.5th and 97.5th percentiles of `resampled_values`, ignoring NaN."""
    low, high = np.percentile(resampled_values[~np.isnan(resampled_values)], [2.5, 97.5])
    return Interval(float(low), float(high))


def compute_p_value(differences: FloatArray) -> float:
    """Return the two-sided p-value for a true difference of 0, from resampled `differences`, ignoring NaN."""
    differences = differences[~np.isnan(differences)].round(12)
    tail_count = min((differences <= 0).sum(), (differences >= 0).sum())
    return min(1.0, float(2 * (tail_count + 1) / (len(differences) + 1)))


def compute_mean_interval(values: FloatArray) -> Interval:
    """Return the interval of the mean by the normal approximation. Its bounds are NaN for a single value."""
    if len(values) < 2:
        return Interval(np.nan, np.nan)
    mean = float(values.mean())
    margin = _NORMAL_QUANTILE * float(values.std(ddof=1)) / len(values) ** 0.5
    return Interval(mean - margin, mean + margin)
