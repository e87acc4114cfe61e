"""The score of a vector measure: a sum over the contexts that two words share, and a function of that sum."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from simstore.formula.expression import Expr, make_variable, round_significant

_COMMUTATIVE_OPERATORS = ("add", "mul", "min", "max")

DOT_PRODUCT_TERM = make_variable("x") * make_variable("y")


@dataclass(frozen=True)
class Formula:
    """The score `finish`, where `shared` is the sum of `term` over the contexts of both words.

    x is the query word and y is the target word.
    """

    term: Expr  # Variables: the weights `x` and `y`, and the context's `total` and `share`.
    finish: Expr  # Variables: `shared`, and the per-word statistics `x0`, `y0`, `x1`, `y1` and so on.
    # A declared bound on the absolute error of `shared` in the float32 prefilter. bounds.py cannot derive one
    # for a term that subtracts or takes a logarithm.
    error: float | None = None

    @property
    def disjoint_score(self) -> Expr:
        """`finish` for two words with no shared context."""
        return self.finish.substitute({"shared": 0})

    @cached_property
    def floor(self) -> float:
        """The value of `disjoint_score`, or -inf if it is NaN or depends on the words."""
        score = self.disjoint_score
        return float(round_significant(np.fmax(score.leaf, -np.inf))) if score.op == "const" else -np.inf

    @property
    def symmetric(self) -> bool:
        return is_symmetric(self.term) and is_symmetric(self.finish)


def swap_words(expr: Expr) -> Expr:
    """Return `expr` with x and y exchanged: `x0` becomes `y0`, `y` becomes `x`, and so on."""
    translation = str.maketrans("xy", "yx")
    return expr.substitute(
        {name: make_variable(name.translate(translation)) for name in expr.variables if name[0] in "xy"}
    )


def is_symmetric(expr: Expr) -> bool:
    """Return whether `swap_words(expr)` equals `expr`, up to the order of commutative operands."""
    return _to_canonical_text(expr) == _to_canonical_text(swap_words(expr))


def _to_canonical_text(expr: Expr) -> str:
    args = [_to_canonical_text(arg) for arg in expr.args]
    return f"{expr.op} {expr.leaf} ({' '.join(sorted(args) if expr.op in _COMMUTATIVE_OPERATORS else args)})"
