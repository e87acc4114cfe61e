"""Error analysis for the float32 prefilter, which needs a rigorous upper bound on each float64 score.

`plan_term` decides whether the rounding error of a formula's sum is bounded. `plan_bounds` widens the float32
sum to an interval that contains the exact sum, and propagates it through `finish` by interval arithmetic.
"""

import math
from dataclasses import dataclass
from functools import cache, reduce
from typing import NamedTuple

from simstore.formula.expression import (
    ONE,
    Expr,
    acos,
    apply_operator,
    make_variable,
    maximum,
    minimum,
    where,
)
from simstore.formula.score import DOT_PRODUCT_TERM, Formula, is_symmetric, swap_words

_UNIT_ROUNDOFF = 2.0**-24  # The maximum relative error of one float32 operation.
_CONTEXT_VARIABLES = frozenset(["total", "share"])


@dataclass(frozen=True)
class TermPlan:
    """A formula's term, split into precomputed features and the expression that combines them."""

    # Subexpressions of one word's weight `x` and the context. They are computed once for each matrix entry.
    features: tuple[Expr, ...]
    expr: Expr  # Variables: each word's features `x0`, `y0`, `x1`, `y1` and so on.
    direction_count: int  # 1 for a symmetric term; 2 if (x, y) and (y, x) need separate sums.
    error: float | None  # `Formula.error`.
    has_negative_weights: bool

    @property
    def is_product(self) -> bool:
        """Whether `expr` is an x feature times a y feature, and so 0 where either word lacks the context."""
        return self.expr.op == "mul" and sorted(str(arg.leaf)[0] for arg in self.expr.args) == ["x", "y"]

    @property
    def uses_context(self) -> bool:
        return any(feature.variables & _CONTEXT_VARIABLES for feature in self.features)

    @property
    def checked_feature_count(self) -> int:
        """How many leading features must be in [1 / `max_feature`, `max_feature`].

        A declared `error` covers every feature except the first, which is then the weight itself.
        """
        return len(self.features) if self.error is None else 1

    @property
    def max_feature(self) -> float:
        """A bound on the features that keeps their products in [1e-36, 1e36], within float32's range."""
        return float(10.0 ** (36 / (_compute_degree(self.expr) if self.error is None else 2)))

    @property
    def tile_entry_cost(self) -> float:
        """The measured cost of one entry against a whole tile, in units of one product through postings."""
        return 3.5 if self.error is None else 6.0


@dataclass(frozen=True)
class BoundPlan:
    """Upper bounds on a formula's score, as expressions of the float32 sum."""

    # One bound for (x, y) and, if the formula is asymmetric, one for (y, x). Variables: the float32 sum
    # `shared`, an upper bound `count` on its number of terms, and the statistics.
    upper_bounds: tuple[Expr, ...]
    statistic_count: int  # Includes a last, extra statistic: the vector's Euclidean norm.


class _Interval(NamedTuple):
    """Bounds on a value. For a comparison, `lower` is "certainly true" and `upper` is "possibly true"."""

    lower: Expr
    upper: Expr


def plan_term(formula: Formula, has_negative_weights: bool) -> TermPlan | None:
    """Return the plan for summing `formula.term` in float32, or None if its error has no known bound."""
    features = [make_variable("x")] if formula.error is not None else []
    expr = _hoist_features(formula.term, features)
    if has_negative_weights:
        has_error_bound = formula.term == DOT_PRODUCT_TERM
    else:
        has_error_bound = formula.error is not None or _is_cancellation_free(expr)
    if not has_error_bound:
        return None
    direction_count = 1 if is_symmetric(formula.term) else 2
    return TermPlan(tuple(features or [ONE]), expr, direction_count, formula.error, has_negative_weights)


def plan_bounds(formula: Formula, term: TermPlan, statistic_count: int) -> BoundPlan:
    """Return upper bounds on `formula.finish`. `statistic_count` is as in `BoundPlan`."""
    # Each node of the term and each addition rounds once. The factor 1.1 covers the higher-order error
    # terms for sums of up to 2**20 terms, which is the prefilter's limit.
    relative_error = (make_variable("count") + _count_nodes(term.expr)) * (1.1 * _UNIT_ROUNDOFF)
    shared = make_variable("shared")
    if term.has_negative_weights:
        # By Cauchy-Schwarz, the sum of |x y| is at most the product of the norms.
        norm_index = statistic_count - 1
        error = relative_error * make_variable(f"x{norm_index}") * make_variable(f"y{norm_index}")
    elif term.error is not None:
        error = relative_error * abs(shared) + term.error
    else:
        error = relative_error * shared
    finishes = [formula.finish] if formula.symmetric else [formula.finish, swap_words(formula.finish)]
    shared_interval = _Interval(shared - error, shared + error)
    upper_bounds = tuple(_compute_upper_bound(finish, shared_interval) for finish in finishes)
    return BoundPlan(upper_bounds, statistic_count)


def _hoist_features(term: Expr, features: list[Expr]) -> Expr:
    """Replace single-word subexpressions of `term` with variables, and append new ones to `features`."""
    if term.op == "const":
        return term
    for word in "xy":
        uses_one_word = term.variables <= {word} | _CONTEXT_VARIABLES
        if term.op != "less" and uses_one_word and (not term.args or _is_expensive(term)):
            feature = term.substitute({word: make_variable("x")})
            if feature not in features:
                features.append(feature)
            return make_variable(f"{word}{features.index(feature)}")
    return apply_operator(term.op, *(_hoist_features(arg, features) for arg in term.args))


def _is_expensive(term: Expr) -> bool:
    """Return whether `term` reads the context or needs an operator other than multiplication."""
    if term.leaf in _CONTEXT_VARIABLES or term.op not in ("const", "var", "mul"):
        return True
    return any(map(_is_expensive, term.args))


def _is_cancellation_free(term: Expr) -> bool:
    """Return whether, on positive features, the relative errors of the operations at most add up."""
    if term.op == "const":
        return bool(1e-3 <= term.leaf <= 1e3)
    is_allowed = term.op in ("var", "add", "mul", "div", "min", "max", "sqrt")
    return is_allowed and all(map(_is_cancellation_free, term.args))


def _count_nodes(term: Expr) -> int:
    return 1 + sum(map(_count_nodes, term.args))


def _compute_degree(term: Expr) -> int:
    """Return the maximum number of leaves that are multiplied or divided together."""
    degrees = [_compute_degree(arg) for arg in term.args] or [1]
    return sum(degrees) if term.op in ("mul", "div") else max(degrees)


def _multiply_intervals(a: _Interval, b: _Interval) -> _Interval:
    products = dict.fromkeys(left * right for left in a for right in b)
    return _Interval(reduce(minimum, products), reduce(maximum, products))


def _compute_upper_bound(finish: Expr, shared_interval: _Interval) -> Expr:
    """Return an expression that is at least `finish` for every `shared` in `shared_interval`."""

    @cache
    def compute_interval(expr: Expr) -> _Interval:
        if "shared" not in expr.variables:
            return _Interval(expr, expr)
        if expr.op == "var":
            return shared_interval
        intervals = [compute_interval(arg) for arg in expr.args]
        match expr.op, intervals:
            case "sub", [a, b]:
                return _Interval(a.lower - b.upper, a.upper - b.lower)
            case "mul", [a, b]:
                return _multiply_intervals(a, b)
            case "div", [a, b]:
                quotient = _multiply_intervals(a, _Interval(1 / b.lower, 1 / b.upper))
                if b.lower == b.upper:
                    return quotient
                excludes_zero = b.lower * b.upper > 0
                return _Interval(
                    where(excludes_zero, quotient.lower, -math.inf),
                    where(excludes_zero, quotient.upper, math.inf),
                )
            case "less", [a, b]:
                return _Interval(a.upper < b.lower, a.lower < b.upper)
            case "where", [(certainly, possibly), a, b]:
                return _Interval(
                    where(certainly, a.lower, where(possibly, minimum(a.lower, b.lower), b.lower)),
                    where(certainly, a.upper, where(possibly, maximum(a.upper, b.upper), b.upper)),
                )
            case "acos", [a]:
                return _Interval(acos(a.upper), acos(a.lower))
            case _:  # Every other operator is non-decreasing in each argument.
                return _Interval(
                    apply_operator(expr.op, *(interval.lower for interval in intervals)),
                    apply_operator(expr.op, *(interval.upper for interval in intervals)),
                )

    return compute_interval(finish).upper
