"""Logging and progress bars. Both write to stderr, so stdout holds only results."""

import logging
import sys
from collections.abc import Iterable, Iterator

# The CLI shows level INFO and above. A Python program sees warnings unless it configures logging.
log = logging.getLogger("simstore")


def track_progress[T](items: Iterable[T], label: str, total: int | None = None) -> Iterator[T]:
    """Yield `items`, with a progress bar titled `label` if stderr is a terminal."""
    if not sys.stderr.isatty():
        yield from items
        return
    from rich import progress
    from rich.console import Console
    from rich.markup import escape

    yield from progress.track(items, escape(label), total, console=Console(stderr=True), transient=True)
