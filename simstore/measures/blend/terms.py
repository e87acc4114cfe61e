"""The formula of a blend: score = Σ value / Σ |weight|, over the parts that contribute to the pair."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from simstore.measures.blend.scales import Curve
from simstore.types import FloatArray


@dataclass(frozen=True)
class Term:
    """One part's contribution to a blend's score."""

    scale: Curve  # From the part's score to the common scale, [0, 1].
    curve: Curve  # From the part's score to its value. It has the knots of `scale`.
    weight: float
    # The value for a pair that the part does not cover. None, which only blends of earlier releases
    # have, omits the part from both sums there.
    missing_value: float | None = None

    @classmethod
    def from_weight(cls, scale: Curve, weight: float) -> Self:
        """Return the term whose value is `weight` times the scaled score, and 0 without a score."""
        return cls(scale, Curve(scale.knots, weight * scale.values), weight, 0.0)


def combine_scores(terms: Sequence[Term], scores_by_part: Iterable[FloatArray]) -> FloatArray:
    """Return the blend's scores from one array of shape (pair_count,) for each of `terms`.

    NaN marks a pair that a part does not cover. The result is NaN where no part with a non-zero weight covers
    the pair. It is rounded to 12 decimals, as in SQL.
    """
    value_sum = weight_sum = np.zeros(1)
    is_covered = np.zeros(1, bool)
    for term, scores in zip(terms, scores_by_part, strict=True):
        if term.weight:
            has_score = ~np.isnan(scores)
            value_sum = value_sum + np.where(has_score, term.curve(scores), term.missing_value or 0)
            weight_sum = weight_sum + abs(term.weight) * (has_score | (term.missing_value is not None))
            is_covered = is_covered | has_score
    return (value_sum / np.where(is_covered, weight_sum, np.nan)).round(12)
