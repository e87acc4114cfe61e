"""The base class of the thesaurus families, and the SQL fragments that they share."""

from collections.abc import Callable, Sequence
from typing import ClassVar

from simstore.formula.expression import Expr, make_variable
from simstore.formula.sql import render_sql
from simstore.measures.ancestor_reasons import describe_common_ancestors
from simstore.measures.base import Family, ModelReader
from simstore.measures.sql_templates import render_branch_sql, render_model_ids
from simstore.measures.taxonomy.senses import SCORE_DECIMALS, SenseRule
from simstore.storage.records import Model
from simstore.types import WordPair

_WEIGHTED_SUM_SQL = "sum({score} * _x_senses.weight * _y_senses.weight)"
_AGGREGATE_SQL: dict[SenseRule, str] = {
    "max": "max({score})",
    "min": "min({score})",
    "mean": _WEIGHTED_SUM_SQL,
    "weighted": _WEIGHTED_SUM_SQL,
    # DuckDB's `median` of −∞ and a finite number is NaN.
    "median": "(list({score} order by {score})[(count(*) + 1) // 2] "
    "+ list({score} order by {score})[count(*) // 2 + 1]) / 2",
}


class ThesaurusFamily(Family):
    """A family whose models store `_senses` and `_model_nodes`."""

    one_branch_per_model: ClassVar[bool] = True

    def render_contexts_sql(self, models: Sequence[Model]) -> str:
        """A word's contexts are its nodes."""
        return render_branch_sql("taxonomy_contexts", model_ids=render_model_ids(models))

    def summarize_pairs(self, reader: ModelReader, pairs: Sequence[WordPair]) -> list[str]:
        return describe_common_ancestors(reader, pairs)


def render_sense_ctes(models: Sequence[Model], input_relation: str) -> str:
    """Return the CTEs `_x_senses` and `_y_senses`, for the words `i` and `j` of `input_relation`."""
    return render_branch_sql(
        "taxonomy_senses", input_relation=input_relation, model_ids=render_model_ids(models)
    )


def render_aggregation_sql(models: Sequence[Model]) -> str:
    """Return the `select` that aggregates `_node_scores(model_id, x, y, score)` by each model's rule."""

    def render_aggregate(model: Model) -> str:
        score = f"coalesce(_node_scores.score, '{model.floor}'::double)"
        return _AGGREGATE_SQL[model.parameters["senses"]].format(score=score)

    aggregate = render_model_case("_x_senses.model_id", models, render_aggregate)
    return render_branch_sql("taxonomy_aggregation", score=render_rounded_score(aggregate))


def render_model_case(id_column: str, models: Sequence[Model], render: Callable[[Model], str]) -> str:
    """Return an expression that equals `render(model)` for the model whose id is in `id_column`.

    Each distinct expression appears once, so DuckDB plans it once.
    """
    models_by_sql: dict[str, list[Model]] = {}
    for model in models:
        models_by_sql.setdefault(render(model), []).append(model)
    *conditional_sqls, default_sql = models_by_sql
    cases = "".join(
        f"when {id_column} in ({render_model_ids(models_by_sql[sql])}) then {sql} "
        for sql in conditional_sqls
    )
    return f"case {cases}else {default_sql} end" if cases else default_sql


def render_formula(model: Model, **sql_by_variable: str) -> str:
    """Return the stored formula of `model`, with an SQL expression substituted for each variable."""
    variables = {name: make_variable(sql) for name, sql in sql_by_variable.items()}
    return render_sql(Expr.from_json(model.details["formula"]).substitute(variables))


def render_rounded_score(score_sql: str) -> str:
    """Return the SQL equivalent of `round_scores`."""
    return f"round({score_sql}, {SCORE_DECIMALS}) + 0"
