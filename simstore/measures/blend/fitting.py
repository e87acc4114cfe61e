"""Fitting a blend's terms to ratings, as an additive model of monotonic piecewise-linear curves.

The loss has three components:

- The squared error of each rated pair's score against its rating's quantile.
- The same error, at a low weight, with parts hidden. Otherwise a part that covers every rated pair would
  have no evidence for its `missing_value`.
- A squared hinge for each near miss that does not score below a highly rated pair of the same word. Rated
  pairs alone say little about the top of a neighbour list.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from simstore.measures.blend.scales import Curve, build_quantile_scale
from simstore.measures.blend.terms import Term
from simstore.numeric.statistics import compute_ranks
from simstore.types import BoolArray, FloatArray, IntArray

_BREAKPOINTS = np.array([0, 0.25, 0.5, 0.75, 0.9, 1])  # Where on the common scale a slope may change.
_RIDGE_PENALTIES = np.geomspace(0.03, 100, 8)
_SEGMENT_SCALE = 0.7  # Of a segment's feature, relative to the linear one. Lower gives straighter curves.
_MISSING_SCALE = 0.3
_DROPOUT_RATE = 0.2
_DROPOUT_WEIGHT = 0.05  # Of the rows with hidden parts, relative to the complete rows.
_POSITIVE_QUANTILE = 0.8  # A pair rated above this quantile should outrank its near misses.
_NEAR_MISS_WEIGHT = 0.3  # Of all near misses together, relative to all rated pairs.
_MARGIN = 0.1


class NearMisses(NamedTuple):
    """Unrated pairs that one part scores highly, each sharing a word with a rated pair."""

    pair_indices: IntArray  # Shape (miss_count,): the index of the rated pair.
    scores: FloatArray  # Shape (part_count, miss_count).

    def select_pairs(self, mask: BoolArray) -> NearMisses:
        """Return the near misses of the rated pairs in `mask`, indexed among those pairs."""
        is_selected = mask[self.pair_indices]
        return NearMisses((mask.cumsum() - 1)[self.pair_indices[is_selected]], self.scores[:, is_selected])


def fit_terms(
    scores: FloatArray,
    ratings: FloatArray,
    near_misses: NearMisses | None = None,
    is_open: Sequence[bool] | None = None,
) -> list[Term]:
    """Fit a term to each row of `scores`, of shape (part_count, pair_count), to predict the rating quantile.

    `is_open` marks the parts that score any string, which are never hidden. A term's weight is the range of
    its values, negative if its curve falls, normalised so that the absolute weights sum to 1.
    """
    target = (compute_ranks(ratings) - 0.5) / len(ratings)
    misses = near_misses or NearMisses(np.empty(0, int), scores[:, :0])
    scales = [
        build_quantile_scale(row[~np.isnan(row)], miss_row[~np.isnan(miss_row)])
        for row, miss_row in zip(scores, misses.scores, strict=True)
    ]
    # The features of each scale's knots, of shape (feature_count, knot_count). Others are interpolated.
    bases = [_build_basis(scale, row) for scale, row in zip(scales, scores, strict=True)]

    def build_design(part_scores: FloatArray) -> FloatArray:
        return np.array(list(map(_build_features, scales, bases, part_scores, strict=True)))

    design = build_design(scores)
    penalty = _select_penalty(design[:, :2], target)
    is_closed = ~np.array(is_open or [False] * len(scores))
    hidden_designs = [
        build_design(np.where(mask, np.nan, scores)) for mask in _draw_masks(is_closed, len(target))
    ]

    is_ranked = target[misses.pair_indices] > _POSITIVE_QUANTILE
    differences = build_design(misses.scores[:, is_ranked]) - design[:, :, misses.pair_indices[is_ranked]]
    # An unconstrained linear fit decides whether each curve rises or falls.
    linear, _ = _minimize_loss([design[:, :2]], target, differences[:, :2], np.zeros(len(scores)), penalty)
    signs = np.where(linear[:, 1] < 0, -1.0, 1.0)
    coefficients, intercept = _minimize_loss([design, *hidden_designs], target, differences, signs, penalty)

    curves = [part[1:] @ basis for part, basis in zip(coefficients, bases, strict=True)]
    missing_values = _MISSING_SCALE * coefficients[:, 0]
    ranges = signs * [np.ptp([*curve, value]) for curve, value in zip(curves, missing_values, strict=True)]
    weights = ranges / (np.abs(ranges).sum() or 1)
    # Shift each curve so that it starts at its weight's share of the prediction for the lowest scores.
    start_values = np.array([curve[0] for curve in curves])
    offsets = np.abs(weights) * (intercept + start_values.sum()) - start_values
    return [
        Term(scale, Curve(scale.knots, curve + offset), float(weight), float(missing_value + offset))
        for scale, curve, weight, missing_value, offset in zip(
            scales, curves, weights, missing_values, offsets, strict=True
        )
    ]


def _build_basis(scale: Curve, scores: FloatArray) -> FloatArray:
    """Return non-decreasing features of the knots: the scaled score, the raw score, and each segment's ramp.

    The raw score separates the closest pairs, which a quantile compresses. Each feature is centred on
    `scores`, so the 0 that replaces a NaN imputes its mean. All are 0 if `scores` does not vary.
    """
    scores = scores[~np.isnan(scores)]
    inner_knots = scale.knots[1:-1]
    raw = np.clip((scale.knots - inner_knots[0]) / (np.ptp(inner_knots) or 1), -0.5, 1.5)
    ramps = np.clip(scale.values, _BREAKPOINTS[:-1, None], _BREAKPOINTS[1:, None])
    basis = np.vstack([scale.values, raw, _SEGMENT_SCALE * ramps])
    if not len(scores) or scores.min() == scores.max():
        return np.zeros_like(basis)
    means = np.array([np.interp(scores, scale.knots, row).mean() for row in basis])
    return np.asarray(basis - means[:, None])


def _build_features(scale: Curve, basis: FloatArray, scores: FloatArray) -> FloatArray:
    """Return shape (1 + len(basis), pair_count): a NaN indicator, and then `basis` at each score."""
    features = np.nan_to_num([Curve(scale.knots, row)(scores) for row in basis])
    return np.vstack([_MISSING_SCALE * np.isnan(scores) * basis.any(), features])


def _draw_masks(is_closed: BoolArray, pair_count: int) -> list[BoolArray]:
    """Return masks of hidden scores: random closed parts and, as for an unknown string, all of them."""
    is_drawn = np.random.default_rng(0).random((len(is_closed), pair_count)) < _DROPOUT_RATE
    masks = [is_drawn & is_closed[:, None]]
    return masks if is_closed.all() else [*masks, is_closed[:, None]]


def _select_penalty(design: FloatArray, target: FloatArray) -> float:
    """Return the best penalty for a ridge regression of `target` on `design`.

    `design` has shape (part_count, 2, pair_count): the NaN indicator and the scaled score. The penalty
    minimises the leave-one-out error, which has a closed form in the eigenbasis of the Gram matrix.
    """
    centered = design.reshape(-1, len(target))
    centered = centered - centered.mean(axis=1, keepdims=True)
    eigenvalues, eigenvectors = np.linalg.eigh(centered @ centered.T)
    rotated = eigenvectors.T @ centered
    # The following arrays have one row for each penalty.
    inverse_eigenvalues = 1 / (eigenvalues + _RIDGE_PENALTIES[:, None])
    solutions = inverse_eigenvalues * (rotated @ target)
    residuals = target - target.mean() - solutions @ rotated
    leverage_complements = 1 - 1 / len(target) - inverse_eigenvalues @ rotated**2
    best = ((residuals / leverage_complements) ** 2).sum(axis=1).argmin()
    return float(_RIDGE_PENALTIES[best])


def _minimize_loss(
    designs: Sequence[FloatArray],
    target: FloatArray,
    differences: FloatArray,
    signs: FloatArray,
    penalty: float,
) -> tuple[FloatArray, float]:
    """Return the coefficients, of shape (part_count, feature_count), and the intercept.

    `designs` are the features of the rated pairs, complete and then with hidden parts. `differences` are
    those of each near miss minus its rated pair's. A nonzero `signs` entry constrains a curve's slope.
    """
    from scipy.optimize import minimize
    from threadpoolctl import threadpool_limits

    part_count, feature_count, pair_count = designs[0].shape
    size = part_count * feature_count
    # The squared errors are a quadratic form in the coefficients, of which the last is the intercept.
    gram, moments = np.diag(np.append(np.full(size, penalty), 0)), np.zeros(size + 1)
    for index, design in enumerate(designs):
        rows = np.vstack([design.reshape(size, pair_count), np.ones(pair_count)])
        weight = _DROPOUT_WEIGHT if index else 1
        gram += weight * rows @ rows.T
        moments += weight * rows @ target
    miss_count = differences.shape[2]
    differences = np.vstack([differences.reshape(size, miss_count), np.zeros(miss_count)])
    miss_weight = _NEAR_MISS_WEIGHT * pair_count / max(miss_count, 1)

    def compute_loss(x: FloatArray) -> tuple[float, FloatArray]:
        violations = np.maximum(x @ differences + _MARGIN, 0)
        loss = x @ (gram @ x / 2 - moments) + miss_weight * violations @ violations / 2
        return float(loss), gram @ x - moments + miss_weight * differences @ violations

    bounds: list[tuple[float, float]] = []
    for sign in signs:
        bounds += [
            (-np.inf, np.inf),
            *[(0 if sign > 0 else -np.inf, 0 if sign < 0 else np.inf)] * (feature_count - 1),
        ]
    with threadpool_limits(1):  # On matrices this small, BLAS threads spend their time waiting.
        result = minimize(
            compute_loss,
            np.zeros(size + 1),
            jac=True,
            method="L-BFGS-B",
            bounds=[*bounds, (-np.inf, np.inf)],
            options={"ftol": 1e-12},
        )
    return result.x[:-1].reshape(part_count, feature_count), float(result.x[-1])
