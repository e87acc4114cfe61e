"""The measures that this package adds to the registry."""

from simstore.measures.base import Measure
from simstore.measures.blend.familiarity import FAMILIARITY
from simstore.measures.blend.measure import BLEND

MEASURES: list[Measure] = [BLEND, FAMILIARITY]
