"""Suspend the cyclic garbage collector while allocating millions of small objects."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def disable_gc() -> Iterator[None]:
    """Disable the collector inside the `with` block, then restore its previous state.

    Parsers and tokenizers create no reference cycles, and the collector's scans can double their run time.
    """
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()
