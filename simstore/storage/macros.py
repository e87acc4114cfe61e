"""Creates the views and macros of sql/, with their `$placeholders` rendered for the store's current models.

DuckDB plans a macro again at every call, so a macro has a branch only for the families that are in use. Each
branch is guarded by a test on the model name, and for a constant name the planner removes the other branches.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cache
from string import Template

from simstore.storage.connection import Connection, quote_string
from simstore.storage.migrations import read_sql_scripts
from simstore.storage.protocols import CatalogMeasure, SqlFamily
from simstore.storage.records import Model, read_model_versions, read_part_ids

type Families = Mapping[str, SqlFamily]  # By family name.
type BranchRenderer = Callable[[SqlFamily, Sequence[Model]], str | None]

# These scripts are templates. They run first, in this order, because the other scripts call their macros.
_CORE_SCRIPTS = ("words", "catalogue", "similarity", "neighbors", "contexts")


def define_macros(connection: Connection, builtin_measures: Sequence[CatalogMeasure]) -> None:
    """Create or replace every view and macro, and update the catalogue rows of `builtin_measures`."""
    versions = read_model_versions(connection)
    models = [model for model in versions if not model.is_retained]
    families = {measure.family.name: measure.family for measure in builtin_measures}
    record_measures(connection, builtin_measures)
    substitutions = {
        "default_model": next(
            (quote_string(model.name) for model in models if model.is_default), "null::varchar"
        ),
        **_render_similarity_substitutions(versions, read_part_ids(connection), families),
        "context_branches": _render_branches(
            models, families, lambda family, group: family.render_contexts_sql(group), "context, weight"
        ),
        "shared_context_branches": _render_branches(
            models,
            families,
            lambda family, group: family.render_shared_contexts_sql(group),
            "context, contribution",
        ),
    }
    scripts = read_sql_scripts("simstore.sql")
    for name in _CORE_SCRIPTS:
        connection.execute(Template(scripts.pop(name)).substitute(substitutions))
    for script in scripts.values():
        connection.execute(script)


def record_measures(connection: Connection, measures: Iterable[CatalogMeasure]) -> None:
    """Insert or replace the rows of `measures` in `_measures`. A plug-in's row outlives the plug-in."""
    rows = [
        (measure.name, measure.family.name, list(measure.kinds), measure.formula, measure.citation)
        for measure in measures
    ]
    if rows:
        connection.execute("delete from _measures where list_contains(?, name)", [[row[0] for row in rows]])
        placeholders = ", ".join(["(?, ?, ?, ?, ?)"] * len(rows))
        connection.execute(
            f"insert into _measures values {placeholders}", [value for row in rows for value in row]
        )


def _render_similarity_substitutions(
    versions: Sequence[Model], part_ids: Mapping[int, Mapping[str, int]], families: Families
) -> dict[str, str]:
    """Render the placeholders of sql/similarity.sql, for the published and retained models `versions`.

    A blend is scored after its parts. A model without parts has level 0, and a blend is one level above its
    highest part. Each level is a CTE that appends its models' scores to those of the previous CTE.
    """
    models = [model for model in versions if not model.is_retained]  # Only these can be selected by name.

    @cache
    def get_required_ids(model_id: int) -> frozenset[int]:
        """Return `model_id` and the ids of its parts, transitively."""
        return frozenset([model_id]).union(*map(get_required_ids, part_ids.get(model_id, {}).values()))

    @cache
    def get_level(model_id: int) -> int:
        return max((get_level(part_id) + 1 for part_id in part_ids.get(model_id, {}).values()), default=0)

    def list_triggering_models(version: Model) -> list[str]:
        return [model.name for model in models if version.id in get_required_ids(model.id)]

    level_ctes, previous_cte = [], "_hit"
    for level in sorted({get_level(model.id) for model in versions}):
        branches = _render_branches(
            [model for model in versions if get_level(model.id) == level],
            families,
            lambda family, group: family.render_pair_sql(group),
            "model_id, score",
            list_triggering_models,
        )
        parts_cte = f"with _parts as (from {previous_cte}) " if level else ""
        level_ctes.append(
            f", _level_{level} as ({parts_cte}select model_id, score from {previous_cte} {branches})"
        )
        previous_cte = f"_level_{level}"
    requirements = [
        f"({quote_string(model.name)}, {required_id})"
        for model in models
        for required_id in sorted(get_required_ids(model.id))
    ]
    id_cases = [f"when {quote_string(model.name)} then {model.id}" for model in models]
    open_vocabulary_ids = [str(model.id) for model in versions if families[model.family].open_vocabulary]
    # SQL has no empty lists, so each falls back to the id 0, which no model has.
    return {
        "required_models": ", ".join(requirements) or "('', 0)",
        "model_id_cases": " ".join(id_cases) or "when '' then 0",
        "open_vocabulary_ids": ", ".join(open_vocabulary_ids) or "0",
        "level_ctes": "\n".join(level_ctes),
        "last_level": previous_cte,
    }


def _render_branches(
    models: Sequence[Model],
    families: Families,
    render_sql: BranchRenderer,
    columns: str,
    list_triggering_models: Callable[[Model], Iterable[str]] = lambda model: [model.name],
) -> str:
    """Render one `union all` branch, selecting the two `columns`, for each family or each of its models.

    A branch runs if the macro's parameter `_name` is null, or is one of `list_triggering_models` for any of
    its models. Its columns get underscored aliases, so that they cannot capture the caller's argument.
    """
    groups: dict[int | str, list[Model]] = {}
    for model in models:
        group_key = model.id if families[model.family].one_branch_per_model else model.family
        groups.setdefault(group_key, []).append(model)
    branches = []
    for group in groups.values():
        if sql := render_sql(families[group[0].family], group):
            names = {quote_string(name) for model in group for name in list_triggering_models(model)}
            branches.append(
                f"union all select _first, _second from (select {columns} from (\n{sql}\n)) "
                f"as _branch(_first, _second) where _name is null or _name in ({', '.join(sorted(names))})"
            )
    return "\n".join(branches)
