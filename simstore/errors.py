"""The exceptions that simstore raises, and helpers that word a message for the caller's interface.

A message names the parameter, the value and the next step. Outside `simstore.cli` it never spells a flag or a
command: it calls `format_option`, `format_parameter` or `format_command` when the message is created.
"""

import shlex
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from difflib import get_close_matches
from typing import Literal

type Interface = Literal["python", "cli"]

_interface: ContextVar[Interface] = ContextVar("interface", default="python")
# Keywords whose flag is not the keyword with hyphens.
_IRREGULAR_FLAGS = {
    "k": "-k",
    "include_self": "--self",
    "parameters": "--set",
    "path": "--store",
    "thesauri": "--with",
}


class SimstoreError(Exception):
    """Base class of simstore's exceptions. The CLI prints the message without a traceback."""


class InputError(SimstoreError):
    """An input file is invalid. The message starts with `file` and, if it is known, `line`."""

    def __init__(self, file: object, problem: str, line: int | None = None) -> None:
        # Unpickling calls the constructor with `args`, and these errors cross process boundaries.
        super().__init__(file, problem, line)

    def __str__(self) -> str:
        file, problem, line = self.args
        return f"{file}: {problem}" if line is None else f"{file}, line {line}: {problem}"


class UnknownWordError(SimstoreError):
    """A word is not in the model's vocabulary."""


class LockedError(SimstoreError):
    """Another process held the database lock until the timeout expired."""


def get_interface() -> Interface:
    """Return the interface that messages are worded for in the current context."""
    return _interface.get()


@contextmanager
def use_interface(interface: Interface) -> Iterator[None]:
    """Word the messages that are created inside the `with` block for `interface`."""
    with _interface.set(interface):
        yield


def format_option(keyword: str, value: object = None) -> str:
    """Spell a `Store` keyword, with `value` unless that is None, as the caller would type it.

    arguments            CLI              Python
    ("min_count")        --min-count      `min_count`
    ("replace", True)    --replace        replace=True
    ("format", "text")   --format text    format='text'
    """
    if get_interface() == "python":
        return f"`{keyword}`" if value is None else f"{keyword}={value!r}"
    flag = _IRREGULAR_FLAGS.get(keyword) or f"--{keyword.replace('_', '-')}"
    return flag if value is None or value is True else f"{flag} {shlex.quote(str(value))}"


def format_parameter(name: str, value: object) -> str:
    """Spell a measure's parameter as `--set dim=300` in the CLI and `parameters={'dim': 300}` in Python."""
    if get_interface() == "python":
        return format_option("parameters", {name: value})
    return format_option("parameters", f"{name}={str(value).lower() if isinstance(value, bool) else value}")


def format_command(method: str, *arguments: str, **options: object) -> str:
    """Spell a call of the `Store` method `method`, in backticks.

    `format_command("check", compact=True)` is `simstore check --compact` or `store.check(compact=True)`.
    """
    formatted_options = [format_option(keyword, value) for keyword, value in options.items()]
    if get_interface() == "python":
        return f"`store.{method}({', '.join([*map(repr, arguments), *formatted_options])})`"
    return f"`{' '.join(['simstore', *method.split('_'), *map(shlex.quote, arguments), *formatted_options])}`"


def make_unknown_name_error(noun: str, name: str, choices: Iterable[str]) -> SimstoreError:
    """Return the error for a `name` that is not in `choices`. `noun` says what it names, such as "model"."""
    choices = list(choices)
    close_matches = get_close_matches(name, choices, n=1)
    suggestion = f" Did you mean {close_matches[0]!r}?" if close_matches else ""
    hint = f"Choose from: {', '.join(choices)}." if choices else "There are none to choose from."
    return SimstoreError(f"Unknown {noun} {name!r}.{suggestion} {hint}")
