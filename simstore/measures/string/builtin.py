"""The built-in measures of spelling similarity."""

from simstore.formula.expression import maximum
from simstore.measures.base import Measure
from simstore.measures.string.measure import SpellingMeasure

MEASURES: list[Measure] = [
    SpellingMeasure(
        name="edit",
        formula="1 − Levenshtein distance / the longer length",
        citation="Levenshtein (1966)",
        allows_substitution=True,
        score=lambda match_count, x_length, y_length: match_count / maximum(x_length, y_length),
    ),
    SpellingMeasure(
        name="lcs",
        formula="2 · longest common subsequence / the sum of the lengths",
        citation="Wagner and Fischer (1974)",
        allows_substitution=False,
        score=lambda match_count, x_length, y_length: 2 * match_count / (x_length + y_length),
    ),
]
