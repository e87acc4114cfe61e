"""Declares a measure's parameters, and parses command-line text or Python values into validated settings."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from simstore.errors import SimstoreError, make_unknown_name_error


@dataclass(frozen=True)
class Parameter:
    """One parameter of a measure."""

    name: str  # A name that ends in ".*" accepts any suffix, and its setting is a dict by suffix.
    default: Any  # A JSON value.
    help: str
    # Converts a raw value to a JSON value, or raises a ValueError whose message completes "expected ...".
    parse: Callable[[Any], Any]


def make_float_parser(
    min_value: float = -math.inf, max_value: float = math.inf, *, exclusive: bool = False
) -> Callable[[Any], float]:
    """Return a parser of finite numbers from `min_value` to `max_value`. `strict` excludes both bounds."""
    if max_value < math.inf and exclusive:
        expected = f"a number above {min_value:g} and below {max_value:g}"
    elif max_value < math.inf:
        expected = f"a number from {min_value:g} to {max_value:g}"
    elif min_value > -math.inf:
        expected = f"a number above {min_value:g}" if exclusive else f"a number of {min_value:g} or more"
    else:
        expected = "a number"

    def parse_float(raw_value: Any) -> float:
        try:
            value = float(raw_value)
        except TypeError, ValueError:
            value = math.nan
        is_in_range = min_value < value < max_value if exclusive else min_value <= value <= max_value
        if not (math.isfinite(value) and is_in_range):
            raise ValueError(expected)
        return value

    return parse_float


def make_integer_parser(min_value: int = 0) -> Callable[[Any], int]:
    """Return a parser of non-negative integers of `min_value` or more."""

    def parse_integer(raw_value: Any) -> int:
        if not str(raw_value).strip().isdecimal() or int(raw_value) < min_value:
            raise ValueError(f"an integer of {min_value} or more")
        return int(raw_value)

    return parse_integer


def make_choice_parser(*choices: str) -> Callable[[Any], str]:
    """Return a case-insensitive parser of the lowercase `choices`."""

    def parse_choice(raw_value: Any) -> str:
        if (choice := str(raw_value).strip().lower()) not in choices:
            raise ValueError(f"one of {', '.join(choices)}")
        return choice

    return parse_choice


def parse_boolean(raw_value: Any) -> bool:
    return make_choice_parser("true", "false")(raw_value) == "true"


def parse_settings(
    measure_name: str, parameters: Sequence[Parameter], raw_settings: Mapping[str, Any]
) -> dict[str, Any]:
    """Return a value for each of `parameters`: parsed from `raw_settings`, or the default if absent or None.

    The result is itself valid as `raw_settings`. Raises `SimstoreError` for an unknown key or invalid value.
    """
    parameter_by_name = {parameter.name: parameter for parameter in parameters}
    settings: dict[str, Any] = {
        name: {} if name.endswith(".*") else parameter.default
        for name, parameter in parameter_by_name.items()
    }
    for key, raw_value in _flatten_wildcards(raw_settings).items():
        prefix, dot, suffix = key.partition(".")
        parameter = parameter_by_name.get(f"{prefix}.*" if dot else key)
        if parameter is None:
            raise make_unknown_name_error(f"{measure_name} parameter", key, parameter_by_name)
        if raw_value is None:
            continue
        try:
            value = parameter.parse(raw_value)
        except ValueError as error:
            raise SimstoreError(
                f"Invalid {measure_name} parameter {key}={raw_value}: expected {error}."
            ) from None
        if dot:
            settings[parameter.name][suffix] = value
        else:
            settings[key] = value
    return settings


def _flatten_wildcards(raw_settings: Mapping[str, Any]) -> dict[str, Any]:
    """Rewrite `{"length.*": {"antonym": 5}}` as `{"length.antonym": 5}`."""
    flattened: dict[str, Any] = {}
    for key, value in raw_settings.items():
        if key.endswith(".*") and isinstance(value, Mapping):
            flattened |= {key.removesuffix("*") + suffix: item for suffix, item in value.items()}
        else:
            flattened[key] = value
    return flattened
