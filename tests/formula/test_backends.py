"""The NumPy, SQL and LLVM back ends, against the `math` module."""

import ctypes
import json
import math

import duckdb
import numpy as np
import pytest

from simstore.formula.expression import Expr, acos, exp, ln, make_variable, maximum, sqrt, where
from simstore.formula.llvm import compile_elementwise
from simstore.formula.sql import render_sql

X = make_variable("x")
# 11 values cover one 8-lane vector and the scalar remainder loop.
VALUES = [-3.0, -1.0, -0.6, 0.0, 1e-9, 0.3, 0.5, 0.9, 1.0, 1.5, 40.0]
CASES = {
    "ln": (ln(X), lambda x: math.log(x) if x > 0 else -math.inf),
    "sqrt": (sqrt(X), lambda x: math.sqrt(max(x, 0))),
    "acos": (acos(X), lambda x: math.acos(min(max(x, -1), 1))),
    "exp": (exp(-abs(X)), lambda x: math.exp(-abs(x))),
    "power": (X**3 / 2**X, lambda x: x**3 / 2**x),
    "comparison": (where(X >= 0.5, X, -X) + (X <= 0), lambda x: (x if x >= 0.5 else -x) + (x <= 0)),
    "infinity": (maximum(X, -math.inf), lambda x: x),
}


def evaluate_in_numpy(expr):
    return expr.evaluate({"x": np.array(VALUES)})


def evaluate_in_sql(expr):
    query = f"select {render_sql(expr)} from unnest(?::double[]) as inputs(x)"
    with duckdb.connect() as connection:
        return [value for (value,) in connection.execute(query, [VALUES]).fetchall()]


def evaluate_in_llvm(expr):
    function = ctypes.CFUNCTYPE(None, *[ctypes.c_int64] * 6)(compile_elementwise(expr, "x", (), ()))
    inputs, outputs = np.array(VALUES), np.empty(len(VALUES))
    function(len(inputs), outputs.ctypes.data, inputs.ctypes.data, 0, 0, 0)
    return outputs


@pytest.mark.parametrize("evaluate", [evaluate_in_numpy, evaluate_in_sql, evaluate_in_llvm])
@pytest.mark.parametrize("case", CASES)
def test_backend_matches_math_module(evaluate, case):
    expr, compute_expected = CASES[case]
    assert list(evaluate(expr)) == pytest.approx([compute_expected(x) for x in VALUES], rel=1e-13, abs=0)


@pytest.mark.parametrize("case", CASES)
def test_json_round_trip_preserves_expression(case):
    expr, _ = CASES[case]
    assert Expr.from_json(json.loads(json.dumps(expr.to_json(), allow_nan=False))) == expr
