"""numba's `njit`. Importing it from here also logs one message when a process first has to compile."""

from collections.abc import Callable
from typing import Any, cast

import numba
from numba.core import event

from simstore.progress import log


def njit[F: Callable[..., Any]](**options: Any) -> Callable[[F], F]:
    """Return `numba.njit(**options)`, without its disk cache if no cache directory is writable."""

    def compile_function(function: F) -> F:
        try:
            return cast("F", numba.njit(**options)(function))
        except RuntimeError:  # "no locator available": a read-only installation with no writable home.
            options["cache"] = False
            return cast("F", numba.njit(**options)(function))

    return compile_function


class _CompilationListener(event.Listener):
    has_logged = False

    def on_start(self, _: event.Event) -> None:
        if not self.has_logged:
            self.has_logged = True
            log.info("Compiling for this machine. The code is cached, so later runs start faster.")

    def on_end(self, _: event.Event) -> None:
        pass


event.register("numba:compile", _CompilationListener())
