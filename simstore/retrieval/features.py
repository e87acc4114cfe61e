"""The features of a query and a document, and their default weights. docs/documents.md defines each."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from simstore.types import FloatArray


class Feature(NamedTuple):
    model: str  # Empty if the feature depends on no model.
    name: str


def build_default_weights(features: Sequence[Feature]) -> FloatArray:
    """Return equal weights that sum to 1. Where several models have a feature, they share its weight.

    Weights that were fitted on four collections ranked the fifth worse, on average, than equal ones.
    """
    names = [feature.name for feature in features]
    weights: FloatArray = np.array([1 / names.count(name) for name in names])
    return weights / float(weights.sum())
