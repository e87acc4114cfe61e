"""Looks up measures by name: built-in ones, those of installed plug-ins, and those passed to `register`."""

import pkgutil
import re
from functools import cache
from importlib import import_module
from importlib.metadata import entry_points
from pathlib import Path

from simstore.errors import SimstoreError, make_unknown_name_error
from simstore.measures.base import Family, Measure
from simstore.progress import log

# The measure that `solve` uses if none is specified, by source kind.
DEFAULT_MEASURES = {"dictionary": "recall", "corpus": "cosine", "thesaurus": "wu_palmer", "vectors": "cosine"}
# Only affects the order of listings. Other packages follow these, alphabetically.
_LEADING_PACKAGES = ("recall", "vector", "taxonomy", "string")
_registered: dict[str, Measure] = {}


@cache
def get_builtin_measures() -> dict[str, Measure]:
    """Return, by name, the `MEASURES` of the module `builtin` in every subpackage of `simstore.measures`."""
    packages = [module.name for module in pkgutil.iter_modules([str(Path(__file__).parent)]) if module.ispkg]
    return {
        measure.name: measure
        for package in dict.fromkeys([*_LEADING_PACKAGES, *packages])
        for measure in import_module(f"simstore.measures.{package}.builtin").MEASURES
    }


@cache
def _load_plugin_measures() -> dict[str, Measure]:
    measures = {}
    for entry_point in entry_points(group="simstore.measures"):
        try:
            measure = _validate_measure(entry_point.load())
        except Exception as error:  # A broken plug-in must not disable the other measures.
            log.warning("The plug-in %s (%s) did not load: %s", entry_point.name, entry_point.value, error)
        else:
            measures[measure.name] = measure
    return measures


def _validate_measure(measure: object) -> Measure:
    if not isinstance(measure, Measure):
        raise SimstoreError(f"{measure!r} is not a measure. Declare one with simstore.VectorMeasure.")
    is_reserved = measure.name in (*get_builtin_measures(), "all")
    if is_reserved or not re.fullmatch(r"[a-z]\w*", measure.name, re.ASCII):
        raise SimstoreError(
            f"Invalid measure name {measure.name!r}: expected an ASCII identifier that starts with a "
            "lowercase letter and is not a built-in name, such as my_measure."
        )
    return measure


def register(new: Measure) -> Measure:
    """Make the measure `new` available to `solve` in this process, and return it."""
    _registered[new.name] = _validate_measure(new)
    return new


def get_measures() -> dict[str, Measure]:
    """Return every measure by name. A registered measure overrides a plug-in's of the same name."""
    return get_builtin_measures() | _load_plugin_measures() | _registered


def get_measure(name: str) -> Measure:
    """Return the measure `name`, or else the one that matches it in lowercase with `_` for `-`."""
    measures = get_measures()
    if measure := measures.get(name) or measures.get(name.strip().lower().replace("-", "_")):
        return measure
    raise make_unknown_name_error("measure", name, measures)


def get_family(name: str) -> Family:
    """Return the built-in family `name`, as stored in `Model.family`."""
    return next(measure.family for measure in get_builtin_measures().values() if measure.family.name == name)
