"""Arithmetic expression trees. Calling a function on `Expr` arguments records its operations as a tree.

`Expr.evaluate` runs a tree in NumPy, sql.py renders it as SQL, and llvm.py compiles it.
"""

import operator
from collections.abc import Callable, Mapping
from contextvars import ContextVar
from dataclasses import dataclass
from functools import reduce
from typing import Any

import numpy as np

type Operand = Expr | float
type ExprJson = list[str | ExprJson]  # The operator, followed by its arguments or by the leaf as text.

SIGNIFICANT_DIGITS = 12

# Every back end has these semantics: `ln` is -inf at 0 and below, and `sqrt` and `acos` clamp their argument.
_NUMPY_OPERATORS: dict[str, Callable[..., Any]] = {
    "add": np.add,
    "sub": np.subtract,
    "mul": np.multiply,
    "div": np.divide,
    "min": np.minimum,
    "max": np.maximum,
    "less": np.less,
    "where": np.where,
    "ln": lambda x: np.log(np.fmax(x, 0.0)),
    "sqrt": lambda x: np.sqrt(np.fmax(x, 0.0)),
    "acos": lambda x: np.arccos(np.clip(x, -1.0, 1.0)),
    "exp": np.exp,
}
# True while a traced function runs. `==` then raises, because it would compare trees instead of values.
_is_tracing = ContextVar("is_tracing", default=False)


def _make_operator_method(op: str, *, reflected: bool = False) -> Callable[[Expr, Operand], Expr]:
    return lambda a, b: apply_operator(op, b, a) if reflected else apply_operator(op, a, b)


@dataclass(frozen=True)
class Expr:
    """An immutable node of an expression tree. Outside tracing, `==` is structural equality."""

    op: str  # "const", "var" or a key of `_NUMPY_OPERATORS`.
    args: tuple[Expr, ...] = ()
    leaf: Any = None  # The float of a "const" node, or the name of a "var" node.

    __array_ufunc__ = None  # Makes a NumPy scalar on the left defer to the reflected operators.
    __add__, __radd__ = _make_operator_method("add"), _make_operator_method("add", reflected=True)
    __sub__, __rsub__ = _make_operator_method("sub"), _make_operator_method("sub", reflected=True)
    __mul__, __rmul__ = _make_operator_method("mul"), _make_operator_method("mul", reflected=True)
    __truediv__, __rtruediv__ = _make_operator_method("div"), _make_operator_method("div", reflected=True)
    __lt__, __gt__ = _make_operator_method("less"), _make_operator_method("less", reflected=True)

    def __eq__(self, other: object) -> bool:
        if _is_tracing.get():
            raise TypeError("== and != are not supported: compare with <, >, <= or >=")
        return isinstance(other, Expr) and vars(self) == vars(other)

    def __le__(self, other: Operand) -> Expr:
        return apply_operator("where", self > other, 0, 1) > 0

    def __ge__(self, other: Operand) -> Expr:
        return apply_operator("where", self < other, 0, 1) > 0

    def __neg__(self) -> Expr:
        return 0 - self

    def __abs__(self) -> Expr:
        return apply_operator("max", self, -self)

    def __pow__(self, exponent: Operand) -> Expr:
        if isinstance(exponent, Expr) or exponent not in (0.5, 1, 2, 3, 4):
            return apply_operator("exp", exponent * ln(self))
        if exponent == 0.5:
            return apply_operator("sqrt", self)
        return reduce(operator.mul, [self] * int(exponent))

    def __rpow__(self, base: float) -> Expr:
        return apply_operator("exp", self * ln(to_expr(base)))

    def __bool__(self) -> bool:
        raise TypeError("an expression has no truth value, so `if`, `min` and `max` are not supported")

    @property
    def variables(self) -> frozenset[str]:
        """The names of all variables in the tree."""
        names = frozenset([self.leaf] if self.op == "var" else [])
        return names.union(*(arg.variables for arg in self.args))

    def substitute(self, replacements: Mapping[str, Operand]) -> Expr:
        """Return the tree with the variables named in `replacements` replaced, and constants folded."""
        if self.op == "var":
            return to_expr(replacements.get(self.leaf, self))
        if self.op == "const":
            return self
        return apply_operator(self.op, *(arg.substitute(replacements) for arg in self.args))

    def evaluate(self, values: Mapping[str, Any]) -> Any:
        """Evaluate in NumPy. `values` maps each variable to a scalar or an array; the arrays broadcast."""
        with np.errstate(all="ignore"):
            return self._evaluate_node(values)

    def _evaluate_node(self, values: Mapping[str, Any]) -> Any:
        if not self.args:
            return values[self.leaf] if self.op == "var" else self.leaf
        return _NUMPY_OPERATORS[self.op](*[arg._evaluate_node(values) for arg in self.args])

    def to_json(self) -> ExprJson:
        """Serialise to nested lists. A constant becomes a string, because JSON has no infinity."""
        return [self.op, *(arg.to_json() for arg in self.args)] if self.args else [self.op, str(self.leaf)]

    @staticmethod
    def from_json(serialized: list[Any]) -> Expr:
        op, *operands = serialized
        if op == "var":
            return make_variable(operands[0])
        if op == "const":
            return to_expr(float(operands[0]))
        return apply_operator(op, *map(Expr.from_json, operands))


def make_variable(name: str) -> Expr:
    return Expr("var", leaf=name)


def to_expr(value: Operand) -> Expr:
    return value if isinstance(value, Expr) else Expr("const", leaf=float(value))


ZERO, ONE = to_expr(0), to_expr(1)


def apply_operator(op: str, *operands: Operand) -> Expr:
    """Return the node `op(*operands)`, with constants and identities such as `0 * x` folded.

    `Formula.floor` depends on the folding: it substitutes 0 for the sum and tests for a constant result.
    """
    with _is_tracing.set(False):
        return _fold_constants(op, tuple(map(to_expr, operands)))


def trace_function(function: Callable[..., Operand], *symbols: object, **options: float) -> Expr:
    """Return the tree of `function(*symbols, **options)`. A comparison is converted to 1 or 0."""
    with _is_tracing.set(True):
        expr = to_expr(function(*symbols, **options))
    return apply_operator("where", expr, 1, 0) if expr.op == "less" else expr


def _fold_constants(op: str, args: tuple[Expr, ...]) -> Expr:
    if op == "where" and args[0].op == "const":
        return args[1] if args[0].leaf else args[2]
    if op == "where" and args[0].op != "less":
        raise TypeError("the first argument of `where` must be a comparison with <, >, <= or >=")
    if op != "where" and any(arg.op == "less" for arg in args):
        args = tuple(where(arg, 1, 0) if arg.op == "less" else arg for arg in args)
    if all(arg.op == "const" for arg in args):
        return to_expr(Expr(op, args).evaluate({}))
    if (op == "mul" and ZERO in args) or (op == "div" and args[0] == ZERO):
        return ZERO
    if op in ("min", "max", "where") and args[-1] == args[-2]:
        return args[-1]
    if op in ("add", "mul") and (identity := ZERO if op == "add" else ONE) in args:
        return args[1] if args[0] == identity else args[0]
    return Expr(op, args)


def _make_function(op: str) -> Callable[..., Any]:
    """Return a function that builds a node if any operand is an `Expr`, and otherwise computes in NumPy."""

    def apply_function(*operands: Any) -> Any:
        if any(isinstance(operand, Expr) for operand in operands):
            return apply_operator(op, *operands)
        with np.errstate(all="ignore"):
            return _NUMPY_OPERATORS[op](*operands)

    return apply_function


ln, exp, sqrt, acos = map(_make_function, ["ln", "exp", "sqrt", "acos"])
minimum, maximum = map(_make_function, ["min", "max"])
where = _make_function("where")  # where(condition, then, otherwise)


def round_significant(x: Any) -> Any:
    """Round a float or an array to `SIGNIFICANT_DIGITS`, so that equal scores tie in any summation order.

    Kernels also compile this function with numba. Adding 0.0 converts -0.0 to 0.0.
    """
    exponent = np.floor(np.log10(np.minimum(np.maximum(np.abs(x), 1e-290), 1e290)))
    scale = 10.0 ** (SIGNIFICANT_DIGITS - 1 - exponent)
    return np.rint(x * scale) / scale + 0.0
