"""Calling a `Store` method with a command's parsed arguments."""

import inspect
from collections.abc import Callable, Mapping
from typing import Any

from simstore.store import Store
from simstore.types import ArrowTable, Rows


class _CommandStore(Store):
    """Returns small results as `Rows`, since importing pyarrow would double the time of a lookup."""

    def _convert_rows(self, rows: Rows) -> ArrowTable:
        return rows


def call_method[R](method: Callable[..., R], arguments: Mapping[str, Any], **overrides: object) -> R:
    """Call `method` on the store `arguments["store"]`.

    Each parameter of `method` takes the value of its name in `overrides`, or else in `arguments`, which is
    the command's `locals()`. A value of None is omitted, so that the method's default applies.
    """
    values = {**arguments, **overrides}
    positional: list[object] = [_CommandStore(values["store"])]
    keywords = {}
    for name, parameter in list(inspect.signature(method).parameters.items())[1:]:
        if parameter.kind is parameter.VAR_POSITIONAL:
            positional += values[name] or ()
        elif parameter.kind is parameter.POSITIONAL_OR_KEYWORD:
            positional.append(parameter.default if values[name] is None else values[name])
        elif values[name] is not None:
            keywords[name] = values[name]
    return method(*positional, **keywords)


def get_default(method: Callable[..., object], keyword: str) -> Any:
    """Return the default of the keyword-only parameter `keyword` of `method`, for `--help` to show."""
    return (method.__kwdefaults__ or {})[keyword]
