"""Write CSV for Excel: with a byte-order mark, and with no cell that it would evaluate as a formula."""

import csv
import math
from collections.abc import Iterable, Sequence
from typing import TextIO

from simstore.io.row_output import Records, escape_spreadsheet_text, write_csv
from simstore.types import Float32Array, FloatArray

BYTE_ORDER_MARK = "\ufeff"  # Without it, Excel decodes the file with the system code page.


class _SpreadsheetInfinity(float):
    """Written as ±1e999, which parses as infinity. Excel would evaluate `-inf` as a formula."""

    def __repr__(self) -> str:
        return "1e999" if self > 0 else "-1e999"


def to_spreadsheet_number(value: float | None) -> float | None:
    """Convert NaN to None (an empty cell), and infinity to a float that is written as ±1e999."""
    if value is None or math.isfinite(value):
        return value
    return None if math.isnan(value) else _SpreadsheetInfinity(value)


def write_spreadsheet(column_names: Sequence[str], records: Records, stream: TextIO) -> None:
    """Write a byte-order mark, then `records` as CSV with a header."""
    stream.write(BYTE_ORDER_MARK)
    write_csv(column_names, records, stream)


def write_number_table(
    row_labels: Sequence[str],
    column_labels: Sequence[str],
    matrix: Iterable[FloatArray | Float32Array],
    stream: TextIO,
) -> None:
    """Write `matrix`, of shape (len(row_labels), len(column_labels)), as CSV. NaN is an empty cell.

    Arrow formats the numbers, because Python is too slow for millions of cells.
    """
    import pyarrow as pa
    import pyarrow.compute as pc

    write_spreadsheet(["word", *column_labels], (), stream)
    writer = csv.writer(stream, lineterminator="\n")
    for label, row in zip(row_labels, matrix, strict=True):
        cells = pc.replace_substring(pa.array(row, from_pandas=True).cast(pa.string()), "inf", "1e999")
        writer.writerow([escape_spreadsheet_text(label), *cells.to_pylist()])
