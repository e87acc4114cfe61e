"""Report the elements or fields of a structured format that a reader does not use."""

from collections import Counter
from collections.abc import Collection

from simstore.io.skipped import SkipCounter

_MAX_LISTED_NAMES = 8  # The input chooses the names, so the summary needs a bound.
_MAX_NAME_LENGTH = 40


def count_unused(
    skipped: SkipCounter, noun: str, counts: Counter[str], used_names: Collection[str] = ()
) -> None:
    """Record each name of `counts` that is not in `used_names`, as in "skipped, unused element Example"."""
    unused_counts = [(name, count) for name, count in counts.most_common() if name not in used_names]
    for rank, (name, count) in enumerate(unused_counts):
        if rank < _MAX_LISTED_NAMES:
            skipped.add_part(f"unused {noun} {name[:_MAX_NAME_LENGTH]}", count=count)
        else:
            skipped.add_part(f"other unused {noun}s", name, count)
