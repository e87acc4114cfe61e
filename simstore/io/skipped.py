"""Count the rows that a reader reads, stores and skips. `accounting` documents the protocol."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from simstore.progress import log

MAX_EXAMPLE_COUNT = 3
_MAX_EXAMPLE_LENGTH = 80


@dataclass
class SkipCounter:
    """The row counts of one ingest. `counts` and `examples` describe the skips, and are keyed by reason."""

    counts: Counter[str] = field(default_factory=Counter)
    examples: dict[str, list[str]] = field(default_factory=dict)
    read_row_count: int = 0
    stored_row_count: int = 0
    skipped_row_count: int = 0
    header_row_count: int = 0

    def count_read(self, count: int = 1) -> None:
        self.read_row_count += count

    def iter_counted[T](self, rows: Iterable[T]) -> Iterator[T]:
        """Yield `rows`, counting each as read."""
        for row in rows:
            self.read_row_count += 1
            yield row

    def count_stored(self, count: int = 1) -> None:
        self.stored_row_count += count

    def count_header(self, count: int = 1) -> None:
        """Record `count` header, comment or markup rows, which must also be counted as read."""
        self.header_row_count += count

    def add(self, reason: str, example: object = "", count: int = 1) -> None:
        """Record `count` skipped rows. `example` is a word or a file location.

        `reason` becomes part of a summary key, as in "skipped, no definition".
        """
        self.skipped_row_count += count
        self.add_part(reason, example, count)

    def add_part(self, reason: str, example: object = "", count: int = 1) -> None:
        """Like `add`, for skipped input that is not a row: a file, an element, a link or a cell."""
        self.counts[reason] += count
        examples = self.examples.setdefault(reason, [])
        if len(examples) < MAX_EXAMPLE_COUNT and (text := str(example)):
            examples.append(text if len(text) <= _MAX_EXAMPLE_LENGTH else _shorten_text(text))

    def update(self, other: SkipCounter) -> None:
        """Add the counts and examples of `other`, such as a worker's counter."""
        self.read_row_count += other.read_row_count
        self.stored_row_count += other.stored_row_count
        self.skipped_row_count += other.skipped_row_count
        self.header_row_count += other.header_row_count
        self.counts.update(other.counts)
        for reason, examples in other.examples.items():
            self.examples[reason] = (self.examples.get(reason, []) + examples)[:MAX_EXAMPLE_COUNT]

    def to_summary(self) -> dict[str, int | str]:
        """Return entries for a source's summary: the total, then each reason's count and examples."""
        return {"skipped": self.counts.total()} | {
            f"skipped, {reason}": self._format_reason(reason) for reason in self.counts
        }

    def log_warning(self) -> None:
        """Log one warning per reason, for commands that print no summary."""
        for reason in self.counts:
            log.warning("Skipped, %s: %s", reason, self._format_reason(reason))

    def _format_reason(self, reason: str) -> str:
        return format_count(self.counts[reason], self.examples[reason])


def format_count(count: int, examples: list[str]) -> str:
    """Format a count with its first examples: `5 (猫; 犬; 馬; …)`."""
    ellipsis = "; …" if count > len(examples) else ""
    return f"{count:,} ({'; '.join(examples)}{ellipsis})" if examples else f"{count:,}"


def _shorten_text(text: str) -> str:
    """Omit the middle of `text`, since a location ends with the file name and the line."""
    half_length = _MAX_EXAMPLE_LENGTH // 2
    return f"{text[: half_length - 1]}…{text[-half_length:]}"
