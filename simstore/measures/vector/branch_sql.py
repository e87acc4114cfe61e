"""Renders the vector family's branches of the SQL macros, from the formulas of its models."""

from collections.abc import Callable, Sequence

from simstore.formula.expression import Expr, apply_operator, make_variable, to_expr
from simstore.formula.sql import render_rounding_sql, render_sql
from simstore.measures.sql_templates import render_branch_sql, render_model_ids
from simstore.measures.vector.tables import is_direct_model, parse_formula
from simstore.storage.records import Model


def render_pair_sql(models: Sequence[Model]) -> str:
    floor = _render_per_model(models, lambda model: to_expr(parse_formula(model).floor))
    finish = _render_per_model(models, lambda model: parse_formula(model).finish)
    return f"""{_render_totals_ctes(models, "_miss")}
        select model_id, case when isnan(raw) then {floor} else {render_rounding_sql("raw")} end as score
        from (select model_id, {finish} as raw from _totals)"""


def render_contexts_sql(models: Sequence[Model]) -> str:
    return f"""select context, weight
        from (select model_id, i as word_id from _asked where model_id in ({render_model_ids(models)}))
        join _vectors using (model_id, word_id)
        join _vector_contexts using (model_id, context_id)"""


def render_shared_contexts_sql(models: Sequence[Model]) -> str:
    """Split the score's gain over that of disjoint vectors among the contexts, in proportion to their terms.

    Where that quotient is not finite, a context's contribution is its term.
    """

    def build_gain(model: Model) -> Expr:
        formula = parse_formula(model)
        return make_variable("shared") if is_direct_model(model) else formula.finish - formula.disjoint_score

    contribution = "case when isfinite(term / shared * gain) then term / shared * gain else term end"
    return f"""{_render_totals_ctes(models, "_pair")}
        select context, {render_rounding_sql(contribution)} as contribution
        from _terms
        join _vector_contexts using (model_id, context_id)
        join (select *, {_render_per_model(models, build_gain)} as gain from _totals) using (model_id)"""


def _render_per_model(models: Sequence[Model], get_expr: Callable[[Model], Expr]) -> str:
    """Render one SQL expression that evaluates `get_expr` of the model in the column `model_id`."""

    def build_decision_tree(sorted_models: Sequence[Model]) -> Expr:
        if len(sorted_models) == 1:
            return get_expr(sorted_models[0])
        middle = len(sorted_models) // 2
        return apply_operator(
            "where",
            make_variable("model_id") < sorted_models[middle].id,
            build_decision_tree(sorted_models[:middle]),
            build_decision_tree(sorted_models[middle:]),
        )

    return render_sql(build_decision_tree(sorted(models, key=lambda model: model.id)))


def _render_totals_ctes(models: Sequence[Model], pair_relation: str) -> str:
    """Render sql/branches/vector.sql for the pairs in the relation `pair_relation`."""
    statistics = sorted(
        {name for model in models for name in parse_formula(model).finish.variables} - {"shared"}
    )
    direct_targets = context_join = ""
    if direct_ids := render_model_ids(filter(is_direct_model, models)):
        # A direct measure's target vector is a single 1, in the context that is the target word.
        direct_targets = f"""where _vector_pairs.model_id not in ({direct_ids})
        union all select model_id, j, 1 from _vector_pairs where model_id in ({direct_ids})"""
    if context_reader_ids := render_model_ids(
        model for model in models if parse_formula(model).term.variables - {"x", "y"}
    ):
        context_join = (
            f"left join (from _vector_contexts where model_id in ({context_reader_ids})) "
            "using (model_id, context_id)"
        )
    return render_branch_sql(
        "vector",
        model_ids=render_model_ids(models),
        pair_relation=pair_relation,
        direct_targets=direct_targets,
        term=_render_per_model(models, lambda model: parse_formula(model).term),
        context_join=context_join,
        statistics=", ".join(f"_{name[0]}.statistics[{int(name[1:]) + 1}] as {name}" for name in statistics),
    )
