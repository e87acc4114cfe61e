"""Locate a table's header row, and map the columns that a reader requests to column indices."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from simstore.errors import InputError, format_option
from simstore.io.files import InputFile
from simstore.io.tables.delimited import Row
from simstore.io.tables.numbers import is_number
from simstore.progress import log
from simstore.text.normalization import fold_text

_HEADER_SEARCH_ROW_COUNT = 30
_SENTENCE = re.compile(r"[。、]|\w \w+ \w+ \w|[ぁ-ゖ][^ぁ-ゖ]{1,9}[ぁ-ゖ]{1,9}[^ぁ-ゖ]{1,9}[ぁ-ゖ]")
# Matches a title or a comment line, but not an entry of a word list.
_TITLE = re.compile(r"^sep=|^# |[,:] |\w \w+ \w|[、。：（(【]|一覧|リスト$")
_ROW_NUMBER_KEYS = {"id", "no", "番号", "通し番号", "項番", "連番", "pairid", "index", "unnamed:0"}


@dataclass(frozen=True)
class Column:
    """A column that a reader requests. Header matching ignores case, width, whitespace and `_-#.`."""

    name: str
    aliases: tuple[str, ...] = ()  # Other header names, in order of preference.
    numeric: bool = False  # Cells are parsed as floats.
    is_count: bool = False  # For a numeric column: values may be large, so 1.234 may mean 1234.
    optional: bool = False  # The table may omit the column, and a cell may be empty.
    allow_empty: bool = False  # The table must have the column, but a cell may be empty.
    named_only: bool = False  # For an optional column: never match it by position.

    @cached_property
    def normalized_names(self) -> list[str]:
        """The normalized `name` and `aliases`."""
        return [_normalize_header_name(name) for name in (self.name, *self.aliases)]


@dataclass(frozen=True)
class ColumnRequest:
    """The columns that a reader requests from `file`. The user's `file.options.columns` take precedence."""

    file: InputFile
    columns: Sequence[Column]

    @cached_property
    def required_columns(self) -> list[Column]:
        return [column for column in self.columns if not column.optional]

    @cached_property
    def _selectors(self) -> dict[str, str]:
        """Maps a `Column.name` to the header name or 1-based number that the user selected for it."""
        raw_selectors, names = self.file.options.columns, [column.name for column in self.columns]
        if names and len(raw_selectors) > len(names):
            problem = f"invalid {format_option('columns')} {','.join(raw_selectors)!r}"
            raise InputError(self.file, f"{problem}: expected at most {len(names)} ({', '.join(names)}).")
        selectors = {}
        for name, raw_selector in zip(names, raw_selectors, strict=False):
            role, _, selector = raw_selector.partition("=")
            if selector and role in names:
                selectors[role] = selector
            elif raw_selector:
                selectors[name] = raw_selector
        return selectors

    def find_header_index(self, rows: list[Row]) -> int | None:
        """Return the index of the row that names every required column, if one of the first 30 does."""
        required_names = [column.name for column in self.required_columns or self.columns[:1]]
        for index, (line_number, cells) in enumerate(rows[:_HEADER_SEARCH_ROW_COUNT]):
            matches = self._match_header_names(cells)
            if self._may_be_data(cells, matches):
                continue
            if matches and all(name in matches or self._get_selected_number(name) for name in required_names):
                if len(matches) > 1 or index == 0:
                    return index
                # A single match may be an entry of a word list. Accept it only after titles, a blank line
                # or a narrower row.
                previous_line_number, previous_cells = rows[index - 1]
                if (
                    all(_count_nonblank(row) == 1 and _TITLE.search(row[0]) for _, row in rows[:index])
                    or line_number > previous_line_number + 1
                    or _count_nonblank(previous_cells) < _count_nonblank(cells)
                ):
                    return index
        return None

    def guess_header_index(self, rows: list[Row]) -> int | None:
        """Return the index of the first sufficiently wide row, if it looks like a header and not like data.

        This is the fallback when `find_header_index` does not recognize the names.
        """
        required_count = len(self.required_columns)
        indices = (index for index, (_, cells) in enumerate(rows) if _count_nonblank(cells) >= required_count)
        if (index := next(indices, None)) is None:
            return None
        cells = rows[index][1]
        next_cells = rows[index + 1][1] if index + 1 < len(rows) else []
        has_row_numbers = len(cells) > required_count and is_row_number_name(cells[0])
        has_text_above_number = any(column.numeric for column in self.required_columns) and any(
            is_number(next_cell) and not is_number(cell) and not any(map(is_number, cells[1:]))
            for cell, next_cell in zip(cells, next_cells, strict=False)
        )
        # A cell such as `word` may be a headword, but its row then also has a sentence or a number.
        matches = self._match_header_names(cells)
        has_known_name = matches and not self._may_be_data(cells, matches)
        has_value = any(is_number(cell) or _SENTENCE.search(cell) for cell in cells)
        is_header = has_text_above_number or ((has_row_numbers or has_known_name) and not has_value)
        return index if is_header else None

    def resolve_column_indices(self, header: list[str] | None, nonempty_indices: list[int]) -> dict[str, int]:
        """Map each `Column.name` to a 0-based index: by the user's selector, else by name, else by position.

        `nonempty_indices` lists the table's non-empty columns in ascending order. Raises `InputError` if a
        required or selected column is absent or ambiguous.
        """
        indices = {
            name: index
            for name, index in self._match_header_names(header or []).items()
            if not self._get_selected_number(name)
        }
        has_known_name = bool(indices.keys() - self._selectors.keys())
        layout = _describe_layout(header, len(nonempty_indices))
        for name, selector in self._selectors.items():
            if name in indices:
                continue
            number = self._get_selected_number(name)
            if not 0 < number <= max(nonempty_indices, default=0) + 1:
                hint = "Specify a column name or a 1-based number."
                raise InputError(self.file, f"has no column {selector!r}. {layout} {hint}")
            # A selected number overrides any other column that matched the same cell by name.
            indices = {
                other_name: index
                for other_name, index in indices.items()
                if index != number - 1 or other_name in self._selectors
            }
            indices[name] = number - 1

        free_indices = [index for index in nonempty_indices if index not in indices.values()]
        if header:
            free_indices = [
                index
                for index in free_indices
                if index < len(header)
                and _normalize_header_name(header[index]) not in {"", *_ROW_NUMBER_KEYS}
            ]
        missing_names = [column.name for column in self.required_columns if column.name not in indices]
        is_ambiguous = missing_names and has_known_name and len(free_indices) > len(missing_names)
        if len(free_indices) < len(missing_names) or is_ambiguous:
            option = format_option(
                "columns", ",".join(column.name.upper() for column in self.required_columns)
            )
            raise InputError(
                self.file,
                f"has no column for {' or '.join(missing_names)}. {layout} Separate columns with tabs or "
                f"commas, and name them in a header or with {option}.",
            )
        if header and missing_names:
            guesses = " and ".join(
                f"{header[index]!r} as {name}"
                for name, index in zip(missing_names, free_indices, strict=False)
            )
            log.info("%s: reading %s. Use %s to override.", self.file, guesses, format_option("columns"))
        if not header and not self._selectors:
            missing_names += [
                column.name for column in self.columns if column.optional and not column.named_only
            ]
        return indices | dict(zip(missing_names, free_indices, strict=False))

    def _may_be_data(self, cells: list[str], matches: dict[str, int]) -> bool:
        """Whether `cells` are a complete row with only one column name, as in `term, period`."""
        if len(matches) != 1 or not 1 < len(self.required_columns) == _count_nonblank(cells):
            return False
        # Selecting any column by name implies that there is a header.
        return all(map(self._get_selected_number, self._selectors))

    def _match_header_names(self, cells: list[str]) -> dict[str, int]:
        """Map each `Column.name` to the index of a distinct matching cell. Selected columns match first."""
        cell_keys = [_normalize_header_name(cell) for cell in cells]
        indices: dict[str, int] = {}
        for column in sorted(self.columns, key=lambda column: column.name not in self._selectors):
            if column.name in self._selectors and not self._get_selected_number(column.name):
                column_keys = [_normalize_header_name(self._selectors[column.name])]
            else:
                column_keys = column.normalized_names
            candidates = (
                index
                for column_key in column_keys
                for index, cell_key in enumerate(cell_keys)
                if cell_key == column_key and index not in indices.values()
            )
            if (index := next(candidates, None)) is not None:
                indices[column.name] = index
        return indices

    def _get_selected_number(self, name: str) -> int:
        """Return the 1-based column number that the user selected for `name`, or 0 if there is none."""
        selector = self._selectors.get(name, "")
        return int(selector) if selector.isdecimal() and len(selector) < 6 else 0


def is_row_number_name(name: str) -> bool:
    """Return whether a column with the header `name` numbers or identifies the rows."""
    return _normalize_header_name(name) in _ROW_NUMBER_KEYS


def _describe_layout(header: list[str] | None, column_count: int) -> str:
    if header:
        return f"Its columns are: {', '.join(filter(None, header))[:300]}."
    return f"It has no header, and {column_count} column{'s' * (column_count != 1)}."


def _normalize_header_name(name: str) -> str:
    return re.sub(r"[\s_\-#.]", "", fold_text(name[:100]))


def _count_nonblank(cells: list[str]) -> int:
    return sum(1 for cell in cells if cell.strip())
