"""Write result rows as CSV, TSV, JSON or an aligned text table."""

import csv
import json
import math
import re
from collections.abc import Iterable, Mapping, Sequence
from decimal import Decimal
from typing import TextIO

type Records = Iterable[Sequence[object]]  # Each record has one value per column.

_FORMULA_PREFIXES = ("=", "+", "-", "@", "\t", "\r")
_CONTROL_CHARACTER = re.compile(r"[\x00-\x1f\x7f-\x9f]")
_JSON_ENCODER = json.JSONEncoder(ensure_ascii=False, default=str)


def escape_spreadsheet_text[T](cell: T) -> T | str:
    """Prefix an apostrophe to text that a spreadsheet would evaluate as a formula."""
    return f"'{cell}" if isinstance(cell, str) and cell.startswith(_FORMULA_PREFIXES) else cell


def escape_control_characters(text: str) -> str:
    """Replace control characters with backslash escapes, so that data cannot inject terminal sequences."""
    return _CONTROL_CHARACTER.sub(lambda match: repr(match[0])[1:-1], text)


def write_csv(column_names: Sequence[str], records: Records, stream: TextIO) -> None:
    """Write CSV with a header, escaping text that a spreadsheet would evaluate."""
    writer = csv.writer(stream, lineterminator="\n")
    writer.writerow(map(escape_spreadsheet_text, column_names))
    writer.writerows(map(escape_spreadsheet_text, record) for record in records)


def write_tsv(column_names: Sequence[str], records: Records, stream: TextIO) -> None:
    """Write TSV with a header and no spreadsheet escaping."""
    writer = csv.writer(stream, delimiter="\t", lineterminator="\n")
    writer.writerow(column_names)
    writer.writerows(records)


def write_json(column_names: Sequence[str], records: Records, stream: TextIO) -> None:
    """Write a JSON array of objects, one per line. NaN is written as null, and infinity as 1e999."""
    rows = (_format_json(dict(zip(column_names, record, strict=True))) for record in records)
    stream.write("[" + ",\n ".join(rows) + "]\n")


def write_aligned(column_names: Sequence[str], records: Records, stream: TextIO) -> None:
    """Write a table for a terminal, counting an East Asian wide character as two cells.

    Numbers are right-aligned, and non-integers have six significant digits.
    """
    from rich.cells import cell_len

    rows = list(records)
    columns = []
    for index, name in enumerate(column_names):
        values = [row[index] for row in rows]
        cells = [escape_control_characters(name), *map(_format_cell, values)]
        cell_widths = list(map(cell_len, cells))
        column_width = max(cell_widths)
        is_numeric = any(
            isinstance(value, int | float | Decimal) and not isinstance(value, bool) for value in values
        )
        paddings = (" " * (column_width - width) for width in cell_widths)
        header, *body = (
            padding + cell if is_numeric else cell + padding
            for cell, padding in zip(cells, paddings, strict=True)
        )
        columns.append([header, "-" * column_width, *body])
    stream.writelines("  ".join(line).rstrip(" ") + "\n" for line in zip(*columns, strict=True))


def _format_json(value: object) -> str:
    match value:
        case float() | Decimal():
            # JSON has no infinity, but 1e999 overflows to it when parsed.
            return "null" if math.isnan(value) else str(value).replace("inf", "1e999")
        case Mapping():
            members = (f"{_format_json(str(key))}: {_format_json(item)}" for key, item in value.items())
            return "{" + ", ".join(members) + "}"
        case list() | tuple():
            return "[" + ", ".join(map(_format_json, value)) + "]"
    return _JSON_ENCODER.encode(value)


def _format_cell(value: object) -> str:
    if isinstance(value, float):
        return f"{value:.0f}" if value.is_integer() and abs(value) < 1e15 else f"{value:.6g}"
    return "" if value is None else escape_control_characters(str(value))
