"""Monotonic maps from any model's scores to [0, 1], estimated from a sample of its scores."""

from dataclasses import dataclass

import numpy as np

from simstore.measures.base import Scorer
from simstore.parallel import WorkerPool
from simstore.types import FloatArray

# A scale keeps the knots on both sides of each multiple of 1 / its step count.
_RARITY_STEP_COUNT = 100
_QUANTILE_STEP_COUNT = 20
_EXTRAPOLATION_FACTOR = 1000  # The distance from the sample to each end knot, in units of the sample's range.
_QUERY_SAMPLE_SIZE = 128
_NEIGHBOR_COUNT = 200
_TARGET_SAMPLE_SIZE = 400


@dataclass(frozen=True)
class Curve:
    """A piecewise-linear function that is constant beyond its first and last knots. It maps NaN to NaN."""

    knots: FloatArray  # Shape (knot_count,), ascending.
    values: FloatArray  # Shape (knot_count,).

    def __call__(self, scores: FloatArray) -> FloatArray:
        return np.where(np.isnan(scores), np.nan, np.interp(scores, self.knots, self.values))

    def compute_running_maximum(self, scores: FloatArray) -> FloatArray:
        """Return, for each of `scores`, the curve's maximum over all scores up to it."""
        knot_indices = np.maximum(np.searchsorted(self.knots, scores, side="right") - 1, 0)
        return np.maximum(self(scores), np.maximum.accumulate(self.values)[knot_indices])


def estimate_rarity_scale(scorer: Scorer, seed: int, workers: WorkerPool) -> Curve:
    """Return the map from a score to -ln(fraction of pairs that score at least as high), scaled to [0, 1].

    Similar words lie in the top 1% of pairs, which a plain quantile would compress into [0.99, 1].
    """
    knots, pair_counts = _group_close_scores(*_sample_scores(scorer, seed, workers))
    tail_counts = pair_counts[::-1].cumsum()[::-1]
    smoothed_total = tail_counts[0] + 1
    return _build_scale(
        knots, np.log(smoothed_total / tail_counts) / np.log(2 * smoothed_total), _RARITY_STEP_COUNT
    )


def build_quantile_scale(scores: FloatArray, other_scores: FloatArray) -> Curve:
    """Return the map from a score to the fraction of `scores` that are lower, with ties counting half.

    The highest of `other_scores` counts as one more score, so that the knots span it.
    """
    scores = np.append(scores, np.sort(other_scores)[-1:]) if len(scores) else np.zeros(1)
    knots, counts = _group_close_scores(scores, np.ones(len(scores)))
    return _build_scale(knots, (counts.cumsum() - counts / 2) / len(scores), _QUANTILE_STEP_COUNT)


def _sample_scores(scorer: Scorer, seed: int, workers: WorkerPool) -> tuple[FloatArray, FloatArray]:
    """Return a stratified sample of the model's scores, and the number of pairs that each score represents.

    Each sampled query word contributes its self score and all its nearest neighbours, because random pairs
    would miss those rare high scores. Random target words represent the rest of its pairs.
    """
    rng = np.random.default_rng(seed)
    word_ids = np.flatnonzero(scorer.in_vocabulary)
    query_ids = np.sort(rng.permutation(word_ids)[:_QUERY_SAMPLE_SIZE])
    target_ids = rng.permutation(word_ids)[:_TARGET_SAMPLE_SIZE]
    neighbors = scorer.find_top_k(query_ids, min(_NEIGHBOR_COUNT, len(word_ids)), workers)
    is_neighbor = neighbors.ids >= 0
    top_scores = np.concatenate([neighbors.scores[is_neighbor], neighbors.self_scores])

    # Shape (query_count, target_count): the random pairs that `top_scores` does not already include.
    is_sampled = (query_ids[:, None] != target_ids) & ~(neighbors.ids[:, :, None] == target_ids).any(axis=1)
    rows, columns = np.nonzero(is_sampled)
    random_scores = (
        scorer.score_ids(query_ids[rows], target_ids[columns], workers) if len(rows) else np.empty(0)
    )
    sampling_weights = (len(word_ids) - 1 - is_neighbor.sum(axis=1)) / np.maximum(is_sampled.sum(axis=1), 1)

    scores = np.append(top_scores, random_scores)
    weights = np.append(np.ones(len(top_scores)), sampling_weights[rows])
    return scores[~np.isnan(scores)], weights[~np.isnan(scores)]


def _group_close_scores(scores: FloatArray, weights: FloatArray) -> tuple[FloatArray, FloatArray]:
    """Return the distinct `scores` in ascending order, and the total weight of each.

    Scores that differ only by rounding are merged. A near-vertical segment between them would amplify the
    rounding differences between SQL and NumPy.
    """
    order = np.argsort(scores)
    scores = scores[order]
    starts = np.flatnonzero(np.append(True, ~np.isclose(scores[1:], scores[:-1], rtol=1e-6, atol=1e-14)))
    return scores[starts], np.add.reduceat(weights[order], starts)


def _build_scale(knots: FloatArray, values: FloatArray, step_count: int) -> Curve:
    """Thin `knots` evenly in value, and add distant end knots so that scores outside them stay ordered."""
    is_finite = np.isfinite(knots)
    knots, values = (knots[is_finite], values[is_finite]) if is_finite.any() else (np.zeros(1), values[:1])
    crosses_step = np.diff(np.floor(values * step_count)) > 0
    mask = np.append(True, crosses_step) | np.append(crosses_step, True)
    margin = _EXTRAPOLATION_FACTOR * (np.ptp(knots) or 1)
    return Curve(np.r_[knots[0] - margin, knots[mask], knots[-1] + margin], np.r_[0, values[mask], 1])
