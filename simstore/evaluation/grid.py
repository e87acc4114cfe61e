"""Expansion of a sweep's parameter values into the settings to build."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import product

from simstore.errors import SimstoreError, format_option
from simstore.measures.base import Measure, Settings
from simstore.measures.parameters import parse_settings
from simstore.measures.solve import distribute_settings

_MAX_GRID_SIZE = 10_000
# Parameters in the order of the build stages that they affect. Earlier ones vary more slowly in the grid, so
# that consecutive builds reuse cached intermediate results.
_PARAMETER_ORDER = (
    "relation",
    "min_count",
    "expand",
    "attributes",
    "level",
    "weight",
    "smoothing",
    "a",
    "keep",
    "dim",
)


@dataclass(frozen=True)
class GridPoint:
    """One model to build in a sweep."""

    measure: Measure
    settings: Settings
    assignments: Sequence[str]  # "KEY=VALUE" for each of the caller's parameters that `measure` accepts.


def expand_grid(
    measures: Sequence[Measure], source_kind: str, parameters: Mapping[str, object]
) -> Iterator[GridPoint]:
    """Yield each of `measures` with each combination of the values in `parameters`.

    A parameter applies to the measures that accept it. Combinations with equal settings are yielded once.
    """
    keys = sorted(parameters, key=lambda key: (*_PARAMETER_ORDER, key).index(key))
    choices = [_parse_choices(measures, source_kind, key, parameters[key]) for key in keys]
    if (grid_size := len(measures) * math.prod(map(len, choices))) > _MAX_GRID_SIZE:
        raise SimstoreError(
            f"The grid has {grid_size:,} settings, and the limit is {_MAX_GRID_SIZE:,}. "
            f"Pass fewer values in {format_option('parameters')}."
        )
    seen = set()
    for values in product(*choices):
        combination = dict(zip(keys, values, strict=True))
        settings_by_measure = distribute_settings(measures, source_kind, combination)
        for measure, settings in zip(measures, settings_by_measure, strict=True):
            if (identity := repr((measure.name, settings))) in seen:
                continue
            seen.add(identity)
            prefixes = {
                parameter.name.partition(".")[0] for parameter in measure.list_parameters(source_kind)
            }
            assignments = [
                f"{key}={_format_value(value)}"
                for key, value in combination.items()
                if value is not None and key.partition(".")[0] in prefixes
            ]
            yield GridPoint(measure, settings, assignments)


def _parse_choices(measures: Sequence[Measure], source_kind: str, key: str, value: object) -> list[object]:
    """Return the values to try for the parameter `key`. None, or "none" in a string, leaves it unset.

    A string separates its values with commas, or with semicolons if one value is a list, as for `depths`.
    """
    if not isinstance(value, str):
        choices = list(value) if isinstance(value, list | tuple | range) else [value]
        if not choices:
            raise SimstoreError(f"Invalid {key} {value!r}: expected at least one value to try.")
        return choices
    is_list = any(_is_list_value(measure, source_kind, key, value) for measure in measures)
    items = [item.strip() for item in value.split(";" if is_list or ";" in value else ",")]
    return [None if item.lower() == "none" else item for item in items]


def _is_list_value(measure: Measure, source_kind: str, key: str, value: str) -> bool:
    """Return whether `measure` parses the whole of `value` as one list for the parameter `key`."""
    try:
        settings = parse_settings(measure.name, measure.list_parameters(source_kind), {key: value})
    except SimstoreError:
        return False
    return isinstance(settings.get(key), list)


def _format_value(value: object) -> str:
    if isinstance(value, list | tuple):
        return ",".join(map(str, value))
    return str(value).lower() if isinstance(value, bool) else str(value)
