"""Parse numbers with a decimal point or a decimal comma, digit grouping and full-width digits."""

import math
import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from simstore.errors import InputError
from simstore.text.normalization import fold_text

_MISSING_VALUES = {"", "-", "na", "n/a", "#n/a", "nan", "null", "none"}
_DECIMAL_POINT_NUMBER = re.compile(r"[-+]?([1-9]\d{0,2}([, ']\d{3})+|\d*)(\.\d*)?(e[-+]?\d+)?")
_DECIMAL_COMMA_NUMBER = re.compile(r"[-+]?([1-9]\d{0,2}([. ']\d{3})+|\d*)(,\d*)?(e[-+]?\d+)?")
_AMBIGUOUS_POINT = re.compile(r"\.\d{3}(?!\d)")  # As in 1.234, which may be 1234.
_MAX_NUMBER_LENGTH = 400


class _Interpretations(NamedTuple):
    """A cell's value under each decimal mark, or None where it is not a finite number."""

    point_value: float | None
    comma_value: float | None


def is_number(cell: str) -> bool:
    """Return whether `cell` is a finite number under either decimal mark."""
    return any(value is not None for value in _interpret_cell(cell))


@dataclass
class NumberParser:
    """Parses one numeric column. A cell such as 1,234 takes the decimal mark of the unambiguous cells."""

    file: object
    column_name: str
    iter_cell_batches: Callable[[], Iterable[Sequence[str]]]  # Reads the column again, from its start.
    assumes_point: bool  # Whether 1.234 has a decimal point if no cell is unambiguous.

    def parse_batch(self, cells: Sequence[str], line_numbers: Sequence[int]) -> list[float | None]:
        """Return the numbers, with None for a missing value.

        Raises `InputError` for a cell that is invalid or remains ambiguous.
        """
        if not any(cells):
            return [None] * len(cells)
        try:  # Fast path: every cell is a finite float literal, and no point can be a digit separator.
            floats = list(map(float, cells))
        except ValueError:
            pass
        else:
            if math.isfinite(sum(floats)) and (
                not _AMBIGUOUS_POINT.search(" ".join(cells)) or self._is_point_decimal(self._column_marks)
            ):
                return list(floats)
        interpretations = list(map(_interpret_cell, cells))
        batch_marks = _find_decimal_marks(interpretations)
        numbers = []
        for line_number, cell, (point_value, comma_value) in zip(
            line_numbers, cells, interpretations, strict=True
        ):
            if point_value is None and comma_value is None and fold_text(cell).strip() not in _MISSING_VALUES:
                problem = f"invalid {self.column_name} {cell[:40]!r}"
                raise InputError(
                    self.file, f"{problem}: expected a finite number or an empty cell.", line_number
                )
            if point_value is None or comma_value is None or point_value == comma_value:
                numbers.append(comma_value if point_value is None else point_value)
            elif (marks := batch_marks | self._column_marks) == {","}:
                numbers.append(comma_value)
            elif marks == {"."} or (self._is_point_decimal(marks) and "," not in fold_text(cell)):
                numbers.append(point_value)
            else:
                problem = (
                    f"ambiguous {self.column_name} {cell!r}: it could be {point_value:g} or {comma_value:g}."
                )
                hint = (
                    f"Write it as {max(point_value, comma_value, key=abs):g}, or with a fourth decimal digit."
                )
                raise InputError(self.file, f"{problem} {hint}", line_number)
        return numbers

    def _is_point_decimal(self, marks: set[str]) -> bool:
        return marks == {"."} or (not marks and self.assumes_point)

    @cached_property
    def _column_marks(self) -> set[str]:
        """The decimal marks of the first batch that has an unambiguous one, which may be a later batch."""
        for cells in self.iter_cell_batches():
            distinct_cells = (cell for cell in set(cells) if not cell.isdecimal())
            if marks := _find_decimal_marks(map(_interpret_cell, distinct_cells)):
                return marks
        return set()


def _find_decimal_marks(interpretations: Iterable[_Interpretations]) -> set[str]:
    return {
        "," if point_value is None else "."
        for point_value, comma_value in interpretations
        if (point_value is None) != (comma_value is None)
    }


def _interpret_cell(cell: str) -> _Interpretations:
    text = fold_text(cell).strip().replace("−", "-") if len(cell) < _MAX_NUMBER_LENGTH else ""
    point_value = comma_value = None
    if _DECIMAL_POINT_NUMBER.fullmatch(text):
        point_value = _parse_finite_float(re.sub("[, ']", "", text))
    if _DECIMAL_COMMA_NUMBER.fullmatch(text):
        comma_value = _parse_finite_float(re.sub("[. ']", "", text).replace(",", "."))
    return _Interpretations(point_value, comma_value)


def _parse_finite_float(text: str) -> float | None:
    try:
        return number if math.isfinite(number := float(text)) else None
    except ValueError:
        return None
