"""The interface between a table's storage format and the table reader."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple, Protocol


class RowBatch(NamedTuple):
    """Consecutive rows as two parallel sequences. Cells are untrimmed, and rows may be blank or ragged."""

    line_numbers: Sequence[int]  # Ascending and 1-based. In a format without lines, the rows' positions.
    rows: list[list[str]]


class TableSource(Protocol):
    """Rows of text cells. `reader.build_table` adds the header, the column roles and the row accounting."""

    def get_guesses(self) -> dict[str, str]:
        """Return the detected properties of the format, by summary key."""

    def read_column_names(self) -> list[str]:
        """Return the names in the format's schema. Without one, the header is detected among the rows."""

    def iter_batches(self) -> Iterator[RowBatch]:
        """Yield all rows. Each call starts at the first."""
