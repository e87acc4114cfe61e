"""Read workbooks, Parquet, JSON and tables in memory as rows of text cells.

Where a format has no lines, a row's line number is its 1-based position.
"""

import re
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from itertools import batched
from typing import TYPE_CHECKING

from simstore.errors import InputError, SimstoreError, format_option
from simstore.io import limits
from simstore.io.files import WORKBOOK_SUFFIXES, ZIP_MAGIC, InputFile, MemoryFile, check_archive_size
from simstore.io.frames import MemoryTable, to_cell_text, to_text_rows
from simstore.io.structured import read_json_document, read_json_lines
from simstore.io.tables import ods
from simstore.io.tables.source import RowBatch, TableSource
from simstore.text.normalization import fold_text

if TYPE_CHECKING:
    from pyarrow.parquet import ParquetFile

_PARQUET_BATCH_SIZE = 10_000
_JSON_BATCH_SIZE = 1000
_PARQUET_MAGIC = b"PAR1\x15"
_WORKBOOK_MAGIC = (ZIP_MAGIC, b"\xd0\xcf\x11\xe0")  # The second is the OLE container of .xls.
_JSON_PREFIX = re.compile(r'\s*(\{\s*"|\[\s*[\[{"])')
_CELL_LIMIT_PROBLEM = f"spans more than the limit of {limits.MAX_CELL_COUNT:,} cells. Save it as CSV."


@dataclass(frozen=True)
class WorksheetSource:
    """One worksheet, loaded into memory."""

    name: str
    rows: list[list[str]]

    def get_guesses(self) -> dict[str, str]:
        return {"file type": "workbook", "sheet": self.name}

    def read_column_names(self) -> list[str]:
        return []

    def iter_batches(self) -> Iterator[RowBatch]:
        yield RowBatch(range(1, len(self.rows) + 1), self.rows)


@dataclass(frozen=True)
class MemorySource:
    """A table in memory. Every row is data, even if it is blank or looks like a header."""

    table: MemoryTable

    def get_guesses(self) -> dict[str, str]:
        return {"file type": "table in memory"}

    def read_column_names(self) -> list[str]:
        return list(self.table.arrow.column_names) if self.table.has_header else []

    def iter_batches(self) -> Iterator[RowBatch]:
        first_row_number = 1
        for rows in self.table.iter_row_batches():
            yield RowBatch(range(first_row_number, first_row_number + len(rows)), rows)
            first_row_number += len(rows)


@dataclass(frozen=True)
class ParquetSource:
    file: InputFile

    def get_guesses(self) -> dict[str, str]:
        return {"file type": "Parquet"}

    def read_column_names(self) -> list[str]:
        with self._open_file() as parquet_file:
            return list(parquet_file.schema_arrow.names)

    def iter_batches(self) -> Iterator[RowBatch]:
        first_row_number = 1
        with self._open_file() as parquet_file:
            for batch in parquet_file.iter_batches(_PARQUET_BATCH_SIZE):
                yield RowBatch(range(first_row_number, first_row_number + len(batch)), to_text_rows(batch))
                first_row_number += len(batch)

    @contextmanager
    def _open_file(self) -> Iterator[ParquetFile]:
        from pyarrow.parquet import ParquetFile

        with self.file.open_seekable() as stream, _translate_library_errors(self.file, "Parquet"):
            yield ParquetFile(stream)


@dataclass(frozen=True)
class JsonSource:
    """JSON Lines or one JSON document. A record is an object, an array or a single value."""

    file: InputFile

    def get_guesses(self) -> dict[str, str]:
        return {"file type": "JSON Lines" if self._is_json_lines() else "JSON"}

    def read_column_names(self) -> list[str]:
        """Return the distinct object keys of all records, in order of appearance."""
        if "json keys" not in self.file.cache:
            merged_record: dict[str, object] = {}
            for line_number, record in self._iter_records():
                if isinstance(record, dict):
                    merged_record |= record
                    if len(merged_record) > limits.MAX_JSON_KEY_COUNT:
                        problem = f"has more than the limit of {limits.MAX_JSON_KEY_COUNT:,} distinct keys."
                        raise InputError(self.file, f"{problem} Give all records the same keys.", line_number)
            self.file.cache["json keys"] = list(merged_record)
        return list(self.file.cache["json keys"])

    def iter_batches(self) -> Iterator[RowBatch]:
        column_names = self.read_column_names()
        for batch in batched(self._iter_records(), _JSON_BATCH_SIZE, strict=False):
            rows = [_to_cells(record, column_names) for _, record in batch]
            yield RowBatch([line_number for line_number, _ in batch], rows)

    def _iter_records(self) -> Iterator[tuple[int, object]]:
        return read_json_lines(self.file) if self._is_json_lines() else enumerate(self._document_records, 1)

    @cached_property
    def _document_records(self) -> list[object]:
        document = read_json_document(self.file)
        if isinstance(document, dict):  # {"entries": [...]}, or {"猫": "...", "犬": "..."}.
            arrays = [value for value in document.values() if isinstance(value, list)]
            is_wrapper = len(arrays) == 1 and any(isinstance(record, dict) for record in arrays[0])
            document = arrays[0] if is_wrapper else list(map(list, document.items()))
        return document if isinstance(document, list) else [document]

    def _is_json_lines(self) -> bool:
        first_line, _, remainder = self.file.head.lstrip().partition("\n")
        if remainder.strip():
            return first_line.rstrip().endswith(("}", "]")) and remainder.lstrip().startswith(("{", "["))
        return self.file.suffix != ".json" and (first_line.startswith("{") or self.file.suffix == ".jsonl")


def open_grid_source(file: InputFile) -> TableSource | None:
    """Open `file` by its `format` option, magic bytes or suffix. Return None if it is delimited text."""
    if isinstance(file, MemoryFile):
        return MemorySource(file.table)
    format = file.options.format
    if format == "parquet" or file.magic.startswith(_PARQUET_MAGIC) or file.suffix == ".parquet":
        return ParquetSource(file)
    if format == "xlsx" or file.magic.startswith(_WORKBOOK_MAGIC):
        return _load_worksheet(file)
    if file.options.sheet is not None:
        option = format_option("sheet", file.options.sheet)
        raise InputError(file, f"is not a workbook, so it has no sheets. Remove {option}.")
    is_json = file.suffix in (".json", ".jsonl", ".ndjson") or _JSON_PREFIX.match(file.head)
    if format == "jsonl" or (is_json and format not in ("csv", "tsv")):
        return JsonSource(file)
    return None


def is_binary_table(file: InputFile) -> bool:
    """Return whether `file` is Parquet, a workbook or a table in memory, so that `file.head` is of no use."""
    if isinstance(file, MemoryFile):
        return True
    has_binary_suffix = file.suffix in (".parquet", *WORKBOOK_SUFFIXES)
    return has_binary_suffix or file.magic.startswith((_PARQUET_MAGIC, *_WORKBOOK_MAGIC))


def _load_worksheet(file: InputFile) -> WorksheetSource:
    """Load the sheet that `file.options.sheet` selects, or else the only visible, non-empty sheet."""
    from python_calamine import CalamineWorkbook, SheetVisibleEnum

    with file.open_seekable() as stream, _translate_library_errors(file, "a workbook"):
        ods_archive = None
        if file.magic.startswith(b"PK"):
            check_archive_size(file, archive := zipfile.ZipFile(stream))
            ods_archive = archive if ods.CONTENT_MEMBER in archive.namelist() else None
            stream.seek(0)
        workbook = CalamineWorkbook.from_filelike(stream)
        if file.options.sheet is None:
            names = [
                sheet.name for sheet in workbook.sheets_metadata if sheet.visible == SheetVisibleEnum.Visible
            ]
        else:
            names = [_resolve_sheet_name(file, file.options.sheet, workbook.sheet_names)]
        sheets = {name: workbook.get_sheet_by_name(name, load_merged_cells=not ods_archive) for name in names}
        sheets = {name: sheet for name, sheet in sheets.items() if sheet.end}
        if len(sheets) > 1:
            hint = f"Choose one with {format_option('sheet')}."
            raise InputError(file, f"has several sheets: {', '.join(sheets)}. {hint}")
        if not sheets:
            raise InputError(file, "has no rows.")
        [(sheet_name, sheet)] = sheets.items()
        if (sheet.total_height + 1) * (sheet.total_width + 1) > limits.MAX_CELL_COUNT:
            raise InputError(file, _CELL_LIMIT_PROBLEM)
        rows = [list(map(to_cell_text, row)) for row in sheet.to_python(skip_empty_area=False)]
        # Copy a vertically merged cell, such as a headword beside its senses, to each of its rows.
        merged_ranges = (
            ods.iter_merged_ranges(ods_archive, sheet_name) if ods_archive else sheet.merged_cell_ranges
        )
        for (top, left), (bottom, _) in merged_ranges:
            for row in rows[top + 1 : bottom + 1]:
                if left < len(row) and any(row):
                    row[left] = rows[top][left]
        return WorksheetSource(sheet_name, rows)


def _resolve_sheet_name(file: InputFile, selector: str, sheet_names: list[str]) -> str:
    """Return the sheet that `selector` identifies by name or, failing that, by 1-based number."""
    names_by_selector = {str(number): name for number, name in enumerate(sheet_names, 1)}
    names_by_selector |= {fold_text(name): name for name in sheet_names}
    if fold_text(selector) not in names_by_selector:
        raise InputError(file, f"has no sheet {selector!r}. Choose from: {', '.join(sheet_names)}.")
    return names_by_selector[fold_text(selector)]


def _to_cells(record: object, column_names: list[str]) -> list[str]:
    if isinstance(record, dict):
        values = map(record.get, column_names)
        return [value if type(value) is str else to_cell_text(value) for value in values]
    return list(map(to_cell_text, record if isinstance(record, list) else [record]))


@contextmanager
def _translate_library_errors(file: InputFile, format_name: str) -> Iterator[None]:
    """Convert the exceptions of a parsing library to `InputError`."""
    try:
        yield
    except SimstoreError, MemoryError, KeyboardInterrupt, GeneratorExit, SystemExit:
        raise
    except BaseException as error:  # A Rust panic does not derive from Exception.
        if "Cell limit exceeded" in str(error):  # Calamine's limit, which is above `MAX_CELL_COUNT`.
            raise InputError(file, _CELL_LIMIT_PROBLEM) from None
        raise InputError(file, f"cannot be read as {format_name} ({error}). Save it again.") from None
