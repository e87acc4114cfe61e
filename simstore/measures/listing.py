"""Lists the available measures, for the `measures` command."""

from simstore.measures import registry
from simstore.measures.base import Measure
from simstore.types import Rows


def list_measures() -> Rows:
    """Return `measure, kinds, parameters, formula, citation` for every measure, including plug-ins."""
    return Rows(
        dict.fromkeys(["measure", "kinds", "parameters", "formula", "citation"], "string"),
        [
            (name, ", ".join(measure.kinds), _format_defaults(measure), measure.formula, measure.citation)
            for name, measure in registry.get_measures().items()
        ],
    )


def _format_defaults(measure: Measure) -> str:
    """Return `name=default` for each parameter, or only `name` where the default is None."""
    defaults = {
        parameter.name: parameter.default
        for kind in measure.kinds
        for parameter in measure.list_parameters(kind)
    }
    return " ".join(
        name if default is None else f"{name}={str(default).lower()}" for name, default in defaults.items()
    )
