"""A word-similarity store for Japanese and English."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from simstore.errors import InputError, LockedError, SimstoreError, UnknownWordError

if TYPE_CHECKING:
    from simstore.formula.expression import acos, exp, ln, maximum, minimum, sqrt, where
    from simstore.measures.registry import register
    from simstore.measures.vector.measure import VectorMeasure
    from simstore.store import Store

__version__ = "0.1.0"
__all__ = [
    "InputError",
    "LockedError",
    "SimstoreError",
    "Store",
    "UnknownWordError",
    "VectorMeasure",
    "acos",
    "exp",
    "ln",
    "maximum",
    "minimum",
    "register",
    "sqrt",
    "where",
]

# The module that defines each public name. It is imported on first use, since every command imports this one.
_LAZY_MODULES = {
    "Store": "store",
    "register": "measures.registry",
    "VectorMeasure": "measures.vector.measure",
    **dict.fromkeys(["acos", "exp", "ln", "maximum", "minimum", "sqrt", "where"], "formula.expression"),
}


def __getattr__(name: str) -> Any:
    if name not in _LAZY_MODULES:
        raise AttributeError(f"module 'simstore' has no attribute {name!r}")
    return getattr(import_module(f"simstore.{_LAZY_MODULES[name]}"), name)
