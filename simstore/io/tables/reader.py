"""Read a table of any supported format as named, typed columns, and count every skipped row."""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, compress, islice
from operator import itemgetter
from typing import Any, get_args

from simstore.errors import InputError, format_option
from simstore.io.files import InputFile
from simstore.io.skipped import SkipCounter
from simstore.io.tables import TableFormat
from simstore.io.tables.columns import Column, ColumnRequest
from simstore.io.tables.delimited import SAMPLE_ROW_COUNT, DelimitedSource, Row, detect_dialect
from simstore.io.tables.grids import MemorySource, is_binary_table, open_grid_source
from simstore.io.tables.numbers import NumberParser
from simstore.io.tables.source import RowBatch, TableSource

__all__ = ["TABLE_FORMATS", "Column", "ColumnBatch", "Table", "build_table", "is_binary_table", "open_table"]

TABLE_FORMATS: tuple[TableFormat, ...] = get_args(TableFormat)

# Lists of equal length, keyed by `Column.name`: str values, or float | None for a numeric column. The extra
# key "line" holds each row's line number.
type ColumnBatch = dict[str, list[Any]]


@dataclass(frozen=True)
class Table:
    """A table whose layout `open_table` has detected. Each iteration starts at the first row."""

    file: InputFile
    columns: Sequence[Column]
    header: list[str] | None
    column_indices: dict[str, int]  # `Column.name` to 0-based index, for the columns that are present.
    sample_rows: list[Row]  # The first non-blank rows after the header, trimmed.
    _title_rows: list[Row]  # The non-blank rows before the header.
    _header_line_number: int  # 0 if no row is a header.
    _source: TableSource

    def iter_rows(self, skipped: SkipCounter) -> Iterator[Row]:
        """Yield each non-blank row after the header, with all its cells as trimmed text."""
        for row_batch in self._iter_body_batches(skipped):
            for line_number, row in zip(*row_batch, strict=True):
                if any(cells := [cell.strip() for cell in row]):
                    yield line_number, cells
                else:
                    skipped.add("blank row", self._describe_row(line_number, []))

    def iter_batches(self, skipped: SkipCounter) -> Iterator[ColumnBatch]:
        """Yield batches of the requested columns. A row without a required value is counted in `skipped`.

        Text is trimmed but not normalized. A missing optional value is "", or None in a numeric column.
        """
        parsers = {
            column.name: self._create_number_parser(column) for column in self.columns if column.numeric
        }
        for row_batch in self._iter_body_batches(skipped):
            self._check_row_widths(row_batch)
            line_numbers, rows = row_batch
            batch: ColumnBatch = {"line": list(line_numbers)}
            for column in self.columns:
                batch[column.name] = _extract_column(rows, self.column_indices.get(column.name))
            batch, rows = self._drop_repeated_headers(batch, rows, skipped)
            for name, parser in parsers.items():
                batch[name] = parser.parse_batch(batch[name], batch["line"])
            yield self._drop_incomplete_rows(batch, rows, skipped)

    def read_columns(self, skipped: SkipCounter) -> ColumnBatch:
        """Return the concatenation of `iter_batches`."""
        result: ColumnBatch = {"line": []} | {column.name: [] for column in self.columns}
        for batch in self.iter_batches(skipped):
            for name, values in batch.items():
                result[name] += values
        return result

    def _iter_body_batches(self, skipped: SkipCounter) -> Iterator[RowBatch]:
        """Yield and count the rows after the header, except a file's blank ones. Record the guesses."""
        self._record_guesses()
        for line_number, cells in self._title_rows:
            skipped.add("above the header", self._describe_row(line_number, cells))
        skipped.count_header(int(self._header_line_number > 0))
        last_preamble_line = max([self._header_line_number, *(line for line, _ in self._title_rows)])
        for line_numbers, rows in self._source.iter_batches():
            if not self._is_in_memory and not all(mask := list(map(str.strip, map("".join, rows)))):
                line_numbers, rows = list(compress(line_numbers, mask)), list(compress(rows, mask))
            skipped.count_read(len(rows))
            start = bisect_right(line_numbers, last_preamble_line)
            yield RowBatch(line_numbers[start:], rows[start:])

    @property
    def _is_in_memory(self) -> bool:
        return isinstance(self._source, MemorySource)

    def _record_guesses(self) -> None:
        self.file.guesses.update(self._source.get_guesses())
        self.file.record_guess("header", self._describe_header())
        if self.column_indices:
            self.file.record_guess("columns", self._describe_columns())

    def _describe_header(self) -> str:
        if self.header:
            return f"line {self._header_line_number}" if self._header_line_number else "field names"
        if not self.column_indices or not self.sample_rows or self._is_in_memory:
            return "none"
        line_number, cells = self.sample_rows[0]
        names = ",".join(
            _abbreviate_cell(cells[index]) for index in self.column_indices.values() if index < len(cells)
        )
        return (
            f"none, so line {line_number} was read as data. If it is a header, name its columns, as in "
            f"{format_option('columns', names)}"
        )

    def _describe_columns(self) -> str:
        """Return each role with its column's number and heading: `headword = 2 (見出し語)`."""
        headings = dict(enumerate(self.header or ()))
        return ", ".join(
            f"{name} = {index + 1}"
            + (f" ({_abbreviate_cell(headings[index])})" if headings.get(index) else "")
            for name, index in sorted(self.column_indices.items(), key=lambda item: item[1])
        )

    def _create_number_parser(self, column: Column) -> NumberParser:
        def iter_cell_batches() -> Iterator[list[str]]:
            for _, rows in self._iter_body_batches(SkipCounter()):
                yield _extract_column(rows, self.column_indices.get(column.name))

        # The other sources have typed numbers, which they format with a decimal point.
        assumes_point = not (column.is_count and isinstance(self._source, DelimitedSource))
        return NumberParser(self.file, column.name, iter_cell_batches, assumes_point)

    def _check_row_widths(self, row_batch: RowBatch) -> None:
        """Reject a row of the wrong width, since an unquoted separator would shift or truncate its values."""
        source = self._source
        if not isinstance(source, DelimitedSource) or (source.separator == "\t" and not self.header):
            return
        used_count = len(self.header or ()) or max(self.column_indices.values(), default=0) + 1
        if max(map(len, row_batch.rows), default=0) <= used_count:
            return
        # Without a header, unused columns are accepted only if every complete row has them.
        widths = (len(cells) for cells in chain(row_batch.rows, (cells for _, cells in self.sample_rows)))
        max_width = used_count if self.header else min(width for width in widths if width >= used_count)
        for line_number, cells in zip(*row_batch, strict=True):
            if len(cells) <= used_count:
                continue
            # A space after only this separator marks it as punctuation: `cat,a small, furry animal`.
            is_punctuation = cells[used_count].startswith(" ") and not cells[used_count - 1].startswith(" ")
            expected_width = used_count if is_punctuation and used_count > 1 else max_width
            if "".join(cells[expected_width:]).strip():
                problem = f"has {len(cells)} cells: expected at most {expected_width}."
                hint = "Quote any cell that contains the separator, or name every column in a header."
                raise InputError(self.file, f"{problem} {hint}", line_number)

    def _drop_repeated_headers(
        self, batch: ColumnBatch, rows: list[list[str]], skipped: SkipCounter
    ) -> tuple[ColumnBatch, list[list[str]]]:
        """Remove rows that equal the header, as in concatenated files, from both `batch` and `rows`."""
        header = [] if self._is_in_memory else self.header or []
        if len(header) < 2 or not all(
            header[index] in batch[name] for name, index in self.column_indices.items() if index < len(header)
        ):
            return batch, rows
        mask = [[cell.strip() for cell in cells] != header for cells in rows]
        for line_number, is_data in zip(batch["line"], mask, strict=True):
            if not is_data:
                skipped.add("repeated header", self._describe_row(line_number, []))
        return _filter_batch(batch, mask), list(compress(rows, mask))

    def _drop_incomplete_rows(
        self, batch: ColumnBatch, rows: list[list[str]], skipped: SkipCounter
    ) -> ColumnBatch:
        """Remove and count the rows that lack a required value."""
        mask = [True] * len(rows)
        for column in self.columns:
            values, missing_value = batch[column.name], None if column.numeric else ""
            if column.optional or column.allow_empty or missing_value not in values:
                continue
            for index, value in enumerate(values):
                if value == missing_value and mask[index]:
                    mask[index] = False
                    skipped.add(f"no {column.name}", self._describe_row(batch["line"][index], rows[index]))
        return batch if all(mask) else _filter_batch(batch, mask)

    def _describe_row(self, line_number: int, cells: list[str]) -> str:
        """Return `file:line`, followed by the start of the first non-blank cell."""
        content = next(filter(None, map(_abbreviate_cell, cells)), "")
        return f"{self.file.name}:{line_number} {content}".rstrip()


def open_table(file: InputFile, columns: Sequence[Column] = ()) -> Table:
    """Detect the format and the header of `file` from its first rows, and locate `columns` in it.

    A column is located by `file.options.columns`, else by header name, else by position. Raises `InputError`
    if the file has no rows or lacks a required column.
    """
    request = ColumnRequest(file, columns)
    source = open_grid_source(file) or detect_dialect(
        file, len(request.required_columns), lambda rows: request.find_header_index(rows) is not None
    )
    return build_table(file, source, columns)


def build_table(file: InputFile, source: TableSource, columns: Sequence[Column] = ()) -> Table:
    """Like `open_table`, for the rows of `source`. `file` supplies only the options, name and guesses."""
    request = ColumnRequest(file, columns)
    all_rows = (row for row_batch in source.iter_batches() for row in _iter_nonblank_rows(row_batch))
    rows = list(islice(all_rows, SAMPLE_ROW_COUNT))
    if not rows:
        raise InputError(file, "has no rows.")
    header = source.read_column_names() or None
    title_rows, header_line_number = [], 0
    if isinstance(source, DelimitedSource) and source.declares_separator:
        title_rows, rows = rows[:1], rows[1:]
    if not header and not isinstance(source, MemorySource):
        header_index = request.find_header_index(rows)
        if header_index is None:
            header_index = request.guess_header_index(rows)
        if header_index is not None:
            header_line_number, header = rows[header_index]
            title_rows, rows = title_rows + rows[:header_index], rows[header_index + 1 :]
    cell_lists = [header or [], *(cells for _, cells in rows)]
    nonempty_indices = {index for cells in cell_lists for index, cell in enumerate(cells) if cell}
    if isinstance(source, MemorySource):  # A column of missing values keeps its position.
        nonempty_indices = set(range(source.table.arrow.num_columns))
    indices = request.resolve_column_indices(header, sorted(nonempty_indices))
    return Table(file, columns, header, indices, rows, title_rows, header_line_number, source)


def _iter_nonblank_rows(row_batch: RowBatch) -> Iterator[Row]:
    for line_number, row in zip(row_batch.line_numbers, row_batch.rows, strict=True):
        if any(cells := [cell.strip() for cell in row]):
            yield line_number, cells


def _abbreviate_cell(cell: str) -> str:
    return " ".join(cell.split())[:20]


def _extract_column(rows: list[list[str]], index: int | None) -> list[str]:
    if index is None:
        return [""] * len(rows)
    try:
        return list(map(str.strip, map(itemgetter(index), rows)))
    except IndexError:
        return [cells[index].strip() if index < len(cells) else "" for cells in rows]


def _filter_batch(batch: ColumnBatch, mask: list[bool]) -> ColumnBatch:
    return {name: list(compress(values, mask)) for name, values in batch.items()}
