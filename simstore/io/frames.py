"""The adapter for tables in memory: DataFrames, Arrow data, NumPy arrays, mappings and records.

`files.list_input_files` and `files.open_input_file` call it for any input that is not a path, so a reader of
tables needs no code for them. Importing this module loads neither pyarrow nor pandas.
"""

import math
import sys
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import zip_longest
from typing import TYPE_CHECKING, Any

from simstore.errors import InputError
from simstore.text.normalization import replace_surrogates

if TYPE_CHECKING:
    import pyarrow as pa

_BATCH_SIZE = 10_000


@dataclass(frozen=True, eq=False)
class MemoryTable:
    label: str  # Stands for the file name in messages: `<dataframe>` or `<records>`.
    arrow: pa.Table
    has_header: bool  # If false, the columns are named column0, column1, ... and match by position.

    def iter_row_batches(self) -> Iterator[list[list[str]]]:
        """Yield all rows as text cells."""
        with self._translate_decoding_errors():
            yield from map(to_text_rows, self.arrow.to_batches(_BATCH_SIZE))

    def read_column(self, index: int) -> list[str | None]:
        """Return the text of one column, with None for a missing value."""
        values = self.arrow.column(index).to_pylist()
        with self._translate_decoding_errors():
            return [value if type(value) is str else to_cell_text(value) or None for value in values]

    @contextmanager
    def _translate_decoding_errors(self) -> Iterator[None]:
        try:
            yield
        except UnicodeDecodeError:
            raise InputError(self.label, "has bytes that are not UTF-8. Remove that column.") from None


def is_frame(data: object) -> bool:
    """Return whether `data` is a DataFrame, a Series, Arrow data or a mapping, and not a plain iterable.

    Iterating over one of these does not yield its rows.
    """
    has_arrow_interface = hasattr(type(data), "__arrow_c_stream__") or hasattr(
        type(data), "__arrow_c_array__"
    )
    return has_arrow_interface or isinstance(data, Mapping)


def flatten_values(items: Iterable[Any]) -> list[str | None]:
    """Concatenate strings, lists, Series and tables of one column as text, with None for a missing value."""
    return [value for item in items for value in _list_values(item)]


def _list_values(data: Any) -> list[str | None]:
    if isinstance(data, str):
        return [data]
    if isinstance(data, list | tuple) and all(isinstance(value, str) for value in data):
        return list(data)
    table = convert_table(data)
    if table.arrow.num_columns > 1:
        raise InputError(
            table.label, f"has {table.arrow.num_columns} columns: expected one. Select a column."
        )
    return table.read_column(0) if table.arrow.num_columns else []


def get_label(data: object) -> str:
    return "<dataframe>" if is_frame(data) and not isinstance(data, Mapping) else "<records>"


def convert_table(data: Any) -> MemoryTable:
    """Convert `data` to Arrow. Raises `InputError` if it is not one of these:

    - a pandas DataFrame or Series, or an object with the Arrow C stream or array interface;
    - a mapping of column names to sequences of equal length;
    - any other mapping, whose items become rows of two cells;
    - an iterable of mappings, of named tuples, of sequences or of single values.
    """
    import pyarrow as pa

    label = get_label(data)
    try:
        names, columns = _split_columns(data)
        arrow = pa.table(columns, names or [f"column{index}" for index in range(len(columns))])
    except (pa.ArrowException, TypeError, UnicodeError) as error:
        raise InputError(
            label,
            f"cannot read a {type(data).__name__} as a table ({error}). Pass a path, a DataFrame, an Arrow "
            "table, or a list of records of one type.",
        ) from None
    return MemoryTable(label, arrow, has_header=bool(names))


def to_text_rows(batch: pa.RecordBatch) -> list[list[str]]:
    columns = [map(to_cell_text, column.to_pylist()) for column in batch.columns]
    return list(map(list, zip(*columns, strict=True)))


def to_cell_text(value: object) -> str:
    """Return `value` as the text of a table cell. None and NaN are empty."""
    match value:
        case str():
            return value
        case None:
            return ""
        case float():
            return "" if math.isnan(value) else str(value).removesuffix(".0")  # A workbook stores 7 as 7.0.
        case bytes():
            return value.decode()
        case list() | tuple():
            return "\n".join(map(to_cell_text, value))
        case dict():
            return to_cell_text(list(value.values()))
        case _:
            return str(value)


def _split_columns(data: Any) -> tuple[list[str], list[Any]]:
    """Return the column names, or an empty list if `data` has none, and the columns as Arrow arrays."""
    import pyarrow as pa

    # pandas' own Arrow export rejects a column of mixed types, which `read_excel` often returns.
    pandas = sys.modules.get("pandas")
    if pandas and isinstance(data, pandas.DataFrame):
        return _split_pandas_frame(data)
    if pandas and isinstance(data, pandas.Series):
        data = [None if is_missing else value for value, is_missing in zip(data, data.isna(), strict=True)]
    if isinstance(data, Mapping):
        if all(map(_is_sequence, data.values())):
            return list(map(str, data)), list(map(_to_array, data.values()))
        data = data.items()
    elif is_frame(data):
        array = pa.chunked_array(data if hasattr(data, "__arrow_c_stream__") else [pa.array(data)])
        if pa.types.is_struct(array.type):
            return [field.name for field in array.type], array.flatten()
        return [], [array]
    return _split_records(data)


def _split_pandas_frame(frame: Any) -> tuple[list[str], list[Any]]:
    """An index that is named or not numeric follows the columns. An unnamed one is called `index`."""
    columns = [(name, _to_array(column)) for name, column in frame.items()]
    has_names = not all(isinstance(name, int) for name, _ in columns)
    for level in map(frame.index.get_level_values, range(frame.index.nlevels)):
        if level.name is not None or level.dtype.kind not in "iuf":
            columns.append((level.name or "index", _to_array(level)))
    return [str(name) for name, _ in columns if has_names], [array for _, array in columns]


def _split_records(data: Iterable[Any]) -> tuple[list[str], list[Any]]:
    records = list(data)
    if any(map(is_frame, records)):
        if not all(isinstance(record, Mapping) for record in records):
            raise TypeError("it mixes types of record")
        keys = dict.fromkeys(key for record in records for key in record)
        return list(map(str, keys)), [_to_array([record.get(key) for record in records]) for key in keys]
    rows = [record if _is_sequence(record) else (record,) for record in records]
    columns = [_to_array(list(values)) for values in zip_longest(*rows)]
    names: Sequence[str] = getattr(records[0], "_fields", ()) if records else ()
    return list(names) if len(names) == len(columns) else [], columns


def _is_sequence(value: object) -> bool:
    return type(value) in (tuple, list) or (
        isinstance(value, Collection) and not isinstance(value, str | bytes)
    )


def _to_array(values: Any) -> pa.Array:
    """Return `values` with null for NaN. Values of mixed types become text."""
    import pyarrow as pa

    try:
        return pa.array(values, from_pandas=True)
    except pa.ArrowException, UnicodeError, OverflowError, TypeError:
        pandas = sys.modules.get("pandas")
        texts = (
            "" if pandas and (value is pandas.NA or value is pandas.NaT) else to_cell_text(value)
            for value in values
        )
        return pa.array([replace_surrogates(text) or None for text in texts], pa.string())
