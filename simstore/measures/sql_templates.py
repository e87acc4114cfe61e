"""The SQL templates in sql/branches/, from which families render their branches of the macros."""

from collections.abc import Iterable
from functools import cache
from importlib.resources import files
from string import Template

from simstore.storage.records import Model


def render_branch_sql(template_name: str, /, **values: object) -> str:
    """Return sql/branches/`template_name`.sql with each `$placeholder` replaced from `values`."""
    return _load_template(template_name).substitute(values)


def render_model_ids(models: Iterable[Model]) -> str:
    """Return the ids of `models`, comma-separated, for an SQL `in` list."""
    return ", ".join(str(model.id) for model in models)


@cache
def _load_template(name: str) -> Template:
    return Template(files("simstore.sql").joinpath(f"branches/{name}.sql").read_text("utf-8"))
