"""The measures of this package. `cosine` also builds models of this family, from dense input."""

from simstore.measures.base import Measure
from simstore.measures.dense.retrofit import RETROFIT

MEASURES: list[Measure] = [RETROFIT]
