"""The built-in measure of the recall family."""

from simstore.measures.base import Measure
from simstore.measures.recall.measure import RecallMeasure

MEASURES: list[Measure] = [
    RecallMeasure(
        name="recall",
        formula="Σₖ C[k,y] π[y] C[k,x] / Σₗ C[k,l] π[l], where C = Σₙ Pₙ Aⁿ",
        citation="S. Suzuki, Probabilistic Word Vector based on Dictionaries",
    )
]
