"""The SQL back end: renders an expression for DuckDB."""

from simstore.formula.expression import SIGNIFICANT_DIGITS, Expr

# DuckDB raises an error outside the domains of `ln`, `sqrt` and `acos`, so the templates guard the argument.
_SQL_TEMPLATES = {
    "add": "({0} + {1})",
    "sub": "({0} - {1})",
    "mul": "({0} * {1})",
    "div": "({0} / {1})",
    "min": "least({0}, {1})",
    "max": "greatest({0}, {1})",
    "less": "({0} < {1})",
    "where": "(case when {0} then {1} else {2} end)",
    "ln": "(case when {0} > 0 then ln({0}) else '-inf'::double end)",
    "sqrt": "sqrt(greatest({0}, 0))",
    "acos": "acos(least(greatest({0}, -1), 1))",
    "exp": "exp({0})",
}


def render_sql(expr: Expr) -> str:
    """Return `expr` as a SQL expression, in which each variable is a column name."""
    if expr.op == "const":
        return f"'{expr.leaf!r}'::double"
    if expr.op == "var":
        return str(expr.leaf)
    return _SQL_TEMPLATES[expr.op].format(*map(render_sql, expr.args))


def render_rounding_sql(sql: str) -> str:
    """Return SQL that rounds the SQL expression `sql` as `round_significant` does."""
    return f"printf('%.{SIGNIFICANT_DIGITS}g', {sql})::double + 0"
