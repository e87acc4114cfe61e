"""Detect the separator of delimited text, and split the text into rows of cells."""

import csv
import re
from collections import Counter, deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from itertools import islice

from simstore.errors import InputError
from simstore.io import limits
from simstore.io.files import InputFile
from simstore.io.tables.source import RowBatch

type Row = tuple[int, list[str]]  # (number of its first line, cells)
type _NumberedText = tuple[int, str]  # (number of its first line, a line or a block of lines)

SAMPLE_ROW_COUNT = 200
_WHITESPACE_SEPARATOR = " "  # Matches any run of whitespace.
_NO_SEPARATOR = "\x1f"  # A placeholder for single-column tables.
_SEPARATOR_NAMES = {
    "\t": "tab",
    ";": "semicolon",
    ",": "comma",
    _WHITESPACE_SEPARATOR: "whitespace",
    _NO_SEPARATOR: "none",
}
_SEPARATOR_DECLARATION = re.compile(r"sep=([\t;,])\n")  # Excel's convention for the first line.
_SNIFF_LENGTH = 1 << 13  # Characters.
_QUOTED_CELL = re.compile(r'(?<![^\n;,]) ?"[^"]*+(?:""[^"]*+)*+"')
_DECIMAL_COMMA_NUMBER = re.compile(r"(?<=[ \u3000;])[-+]?[\d.]++(?:,\d++)++(?![^\s;])")
_PUNCTUATION = re.compile("[;,] ")
_PADDED_QUOTED_CELL = re.compile(r' *"([^"]*)" *')


@dataclass(frozen=True)
class DelimitedSource:
    """A text file with a known separator."""

    file: InputFile
    separator: str

    @cached_property
    def column_count(self) -> int:
        """The most common number of cells among the first lines that contain the separator."""
        separator = None if self.separator == _WHITESPACE_SEPARATOR else self.separator
        widths = (len(line.split(separator)) for line in _list_sample_lines(self.file.head))
        return _find_mode(width for width in widths if width > 1)

    @property
    def declares_separator(self) -> bool:
        """Whether the first line is `sep=;` or the like, which is not data."""
        return _SEPARATOR_DECLARATION.match(self.file.head) is not None

    def get_guesses(self) -> dict[str, str]:
        return {"file type": "delimited text", "separator": _SEPARATOR_NAMES[self.separator]}

    def read_column_names(self) -> list[str]:
        return []

    def iter_batches(self) -> Iterator[RowBatch]:
        blocks = self.file.iter_blocks(1)
        for first_line_number, text in blocks:
            lines = _split_lines(text)
            if self.separator == _NO_SEPARATOR and self.file.suffix == ".csv":
                lines = [line if line.strip(",;") else "" for line in lines]  # Excel's blank row is `,,`.
            if self.separator == _WHITESPACE_SEPARATOR or '"' in text:
                rows = list(self._parse_rows(deque(enumerate(lines, first_line_number)), blocks))
                yield RowBatch([line_number for line_number, _ in rows], [cells for _, cells in rows])
            else:
                line_numbers = range(first_line_number, first_line_number + len(lines))
                yield RowBatch(line_numbers, [line.split(self.separator) for line in lines])

    def read_sample_rows(self) -> list[Row]:
        """Return up to `SAMPLE_ROW_COUNT` non-empty rows, stopping at the first parse error."""
        rows: list[Row] = []
        parsed_rows = self._parse_rows(deque(enumerate(_split_lines(self.file.head), 1)), iter(()))
        with suppress(InputError):
            rows.extend(islice((row for row in parsed_rows if any(row[1])), SAMPLE_ROW_COUNT))
        return rows

    def _parse_rows(self, lines: deque[_NumberedText], blocks: Iterator[_NumberedText]) -> Iterator[Row]:
        """Consume `lines`, refilling it from `blocks` if a quoted cell continues past its end."""
        while lines:
            line_number, line = lines.popleft()
            if '"' in line:
                yield line_number, self._parse_quoted_row(line_number, line, lines, blocks)
            elif self.separator == _WHITESPACE_SEPARATOR:
                yield line_number, line.split()
            else:
                yield line_number, line.split(self.separator)

    def _parse_quoted_row(
        self, line_number: int, line: str, lines: deque[_NumberedText], blocks: Iterator[_NumberedText]
    ) -> list[str]:
        """Parse the row that starts with `line`, consuming any continuation lines from `lines`.

        In CSV an unclosed quote is an error. With other separators a quote is often a literal character, as
        in `"a` or `5"`, so a failed parse falls back to splitting `line` at every separator.
        """
        separator = self.separator
        is_csv = separator in ",;" or (separator == _NO_SEPARATOR and self.file.suffix == ".csv")
        raw_cells = line.split(None if separator == _WHITESPACE_SEPARATOR else separator)
        continuations: list[_NumberedText] = []

        def iter_record_lines() -> Iterator[str]:
            yield line + "\n"
            cell_count, length = len(raw_cells), 0
            while is_csv or (separator == "\t" and len(continuations) < SAMPLE_ROW_COUNT):
                if not lines and (block := next(blocks, None)):
                    lines.extend(enumerate(_split_lines(block[1]), block[0]))
                if not lines or length > limits.MAX_LINE_LENGTH:
                    return
                continuations.append(lines.popleft())
                _, next_line = continuations[-1]
                cell_count += next_line.count("\t")
                length += len(next_line) + 1
                if not is_csv and cell_count > max(self.column_count, len(raw_cells)):
                    return  # Too many cells for one row, so these lines are separate rows.
                yield next_line + "\n"

        has_usual_width = len(raw_cells) == self.column_count
        try:
            cells = next(
                csv.reader(iter_record_lines(), delimiter=separator, skipinitialspace=True, strict=True)
            )
            if is_csv or continuations or len(cells) == len(raw_cells) or not has_usual_width:
                return cells
        except csv.Error:
            if is_csv and (continuations or not has_usual_width):
                problem = 'has an unclosed quote. Enclose the cell in quotes, and double each " inside it.'
                raise InputError(self.file, problem, line_number) from None
        lines.extendleft(reversed(continuations))
        return [match[1] if (match := _PADDED_QUOTED_CELL.fullmatch(cell)) else cell for cell in raw_cells]


def detect_dialect(
    file: InputFile, min_column_count: int, has_header: Callable[[list[Row]], bool]
) -> DelimitedSource:
    """Use the separator that the file declares, by a `sep=` line or a header, or else detect one.

    `has_header` tests whether rows include a known header. Raises `InputError` if two separators fit.
    """
    csv.field_size_limit(max(csv.field_size_limit(), limits.MAX_LINE_LENGTH))
    _check_column_limit(file)
    if declaration := _SEPARATOR_DECLARATION.match(file.head):
        return DelimitedSource(file, declaration[1])
    is_tsv = file.options.format == "tsv"
    for separator in "\t" if is_tsv else "\t;,":
        source = DelimitedSource(file, separator)
        if separator in file.head and has_header(
            [row for row in source.read_sample_rows() if len(row[1]) > 1]
        ):
            return source
    single_column = DelimitedSource(file, _NO_SEPARATOR)
    if min_column_count < 2 and has_header(single_column.read_sample_rows()[:1]):
        return single_column
    min_count = max(1, min_column_count - 1)  # Separators in a complete row.
    # Unlike a comma, a tab is never punctuation.
    if is_tsv or _compute_line_fraction(file.head, "\t", min_count) >= 0.5:
        return DelimitedSource(file, "\t")
    sample = _mask_cell_content(file.head)
    separator = _sniff_separator(file, sample, min_column_count)
    if _compute_line_fraction(sample, separator, min_count) > 0.5:
        return DelimitedSource(file, separator)
    if min_column_count < 2:
        return single_column
    source = DelimitedSource(file, _WHITESPACE_SEPARATOR)
    is_aligned = _has_uniform_width(source.read_sample_rows(), min_column_count)
    return source if is_aligned else DelimitedSource(file, separator)


def _mask_cell_content(text: str) -> str:
    """Return the first lines of `text`, without the commas and semicolons that are part of a cell.

    Those are in quotes, in a number such as 7,5, or before a space, unless most lines have no other kind.
    """
    sample = "\n".join(_list_sample_lines(_DECIMAL_COMMA_NUMBER.sub("0", _QUOTED_CELL.sub("x", text))))
    unpunctuated = _PUNCTUATION.sub(" ", sample)
    return unpunctuated if _compute_line_fraction(unpunctuated, ";,") > 0.5 else sample


def _sniff_separator(file: InputFile, sample: str, min_column_count: int) -> str:
    lines = sample.split("\n")
    min_count = max(1, min_column_count - 1)
    separators = [mark for mark in "\t;," if any(line.count(mark) >= min_count for line in lines)]
    if len(separators) < 2:
        return separators[0] if separators else _NO_SEPARATOR
    import clevercsv

    dialect = clevercsv.Detector().detect(sample[:_SNIFF_LENGTH], delimiters=separators)
    # The sniffer breaks a tie by the cells' data types, which is no evidence in a table of words.
    is_tie = all(mark in separators and len({line.count(mark) for line in lines}) == 1 for mark in ";,")
    if dialect and dialect.delimiter and not is_tie:
        return dialect.delimiter
    if not is_tie and min_column_count < 2:
        return _NO_SEPARATOR
    names = " or ".join(f"a {_SEPARATOR_NAMES[mark]} ({mark!r})" for mark in separators)
    hint = "Add a header, or a first line that declares it: sep=, or sep=;"
    raise InputError(file, f"has an ambiguous separator: it could be {names}. {hint}")


def _list_sample_lines(text: str) -> list[str]:
    return [line for line in text.split("\n", SAMPLE_ROW_COUNT)[:SAMPLE_ROW_COUNT] if line.strip()]


def _compute_line_fraction(text: str, characters: str, min_count: int = 1) -> float:
    """Return the fraction of the first non-blank lines of `text` that have `min_count` of `characters`."""
    lines = _list_sample_lines(text)
    return sum(sum(map(line.count, characters)) >= min_count for line in lines) / (len(lines) or 1)


def _check_column_limit(file: InputFile) -> None:
    limit = limits.MAX_COLUMN_COUNT
    for line_number, line in enumerate(file.head.split("\n"), 1):
        if len(line) > limit and max(map(line.count, "\t;,")) >= limit:
            problem = f"has more than the limit of {limit:,} columns. Put each row on a separate line."
            raise InputError(file, problem, line_number)


def _split_lines(block: str) -> list[str]:
    return block[:-1].replace("\0", " ").split("\n")  # Fixed-width exports pad with NUL.


def _find_mode(widths: Iterable[int]) -> int:
    counts = Counter(widths)
    return max(counts, key=counts.__getitem__, default=1)


def _has_uniform_width(rows: list[Row], min_column_count: int) -> bool:
    """Return whether nearly all rows have one width of at least `min_column_count`, unlike prose."""
    widths = [len(cells) for _, cells in rows]
    mode = _find_mode(widths)
    min_row_count = max(0.9 * len(widths) - 1, len(widths) / 2 + 0.5)  # Allows a title and 10% outliers.
    return mode >= min_column_count and widths.count(mode) >= min_row_count
