"""The measures of this package, in the order that the `measures` view lists them."""

from simstore.measures.base import Measure
from simstore.measures.vector import direct, indirect, kasahara
from simstore.measures.vector.kendall import KENDALL

MEASURES: list[Measure] = [*kasahara.MEASURES, *indirect.MEASURES, KENDALL, *direct.MEASURES]
