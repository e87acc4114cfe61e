"""How a spelling measure aligns two strings and scores the alignment."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from types import ModuleType
from typing import Any, Self

import numpy as np

from simstore.formula.expression import Expr
from simstore.types import FloatArray, IntArray


@dataclass(frozen=True)
class Alignment:
    """Scores two strings from their lengths and their *match count*.

    With `allows_substitution`, the match count is the longer length minus the Levenshtein distance. Without
    it, it is the length of the longest common subsequence (LCS). It never exceeds the number of characters
    that the strings share.
    """

    allows_substitution: bool
    # Its variables are the match count `matched` and the lengths `x` and `y`. It rises with `matched`.
    formula: Expr

    @classmethod
    def from_details(cls, details: Mapping[str, Any]) -> Self:
        return cls(details["substitutes"], Expr.from_json(details["formula"]))

    def to_details(self) -> dict[str, object]:
        """Return the JSON values to store as `Model.details`."""
        return {"substitutes": self.allows_substitution, "formula": self.formula.to_json()}

    def score_matches(
        self, match_counts: IntArray, query_lengths: IntArray | int, target_lengths: IntArray
    ) -> FloatArray:
        """Evaluate the formula. The arguments are broadcast together."""
        variables = {"matched": match_counts, "x": query_lengths, "y": target_lengths}
        return np.asarray(self.formula.evaluate(variables), np.float64)

    def score_pairs(self, queries: Sequence[str], targets: Sequence[str]) -> FloatArray:
        """Return the score of each pair (`queries[n]`, `targets[n]`)."""
        from rapidfuzz.process import cpdist

        match_counts = cpdist(queries, targets, scorer=self._get_metric().similarity, dtype=np.int32)
        return self.score_matches(match_counts, compute_lengths(queries), compute_lengths(targets))

    def score_grid(self, queries: Sequence[str], targets: Sequence[str]) -> FloatArray:
        """Return the score of every query with every target, with shape (len(queries), len(targets))."""
        from rapidfuzz.process import cdist

        match_counts = cdist(queries, targets, scorer=self._get_metric().similarity, dtype=np.int32)
        return self.score_matches(match_counts, compute_lengths(queries)[:, None], compute_lengths(targets))

    def list_operations(self, a: str, b: str) -> list[tuple[str, str, str]]:
        """Return (operation, substring of `a`, substring of `b`) for each run of one edit operation."""
        return [
            (opcode.tag, a[opcode.src_start : opcode.src_end], b[opcode.dest_start : opcode.dest_end])
            for opcode in self._get_metric().opcodes(a, b)
        ]

    def _get_metric(self) -> ModuleType:
        from rapidfuzz.distance import LCSseq, Levenshtein

        return Levenshtein if self.allows_substitution else LCSseq


def compute_lengths(texts: Sequence[str]) -> IntArray:
    """Return the length of each text in code points."""
    return np.fromiter(map(len, texts), np.int64)
