"""Types that every package shares.

Importing this module loads neither NumPy nor pyarrow, whose imports would double the time of a lookup
command. The aliases are evaluated lazily, so they need those libraries only for type checking.
"""

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Protocol

if TYPE_CHECKING:
    import numpy as np
    import pyarrow as pa
    from numpy.typing import NDArray
    from scipy.sparse import csr_array

type IntArray = NDArray[np.integer[Any]]  # Ids, indices, offsets or counts, of any integer dtype.
type Int32Array = NDArray[np.int32]  # Where a compiled kernel or a stored column fixes the dtype.
type Int64Array = NDArray[np.int64]
type FloatArray = NDArray[np.float64]
type Float32Array = NDArray[np.float32]
type BoolArray = NDArray[np.bool_]
type CsrArray = csr_array
type ArrowTable = pa.Table
type WordPair = tuple[str, str]
type AnyPath = str | os.PathLike[str]
type Record = Mapping[str, object] | Sequence[object]
type TableData = ArrowStream | Mapping[str, object] | Iterable[Record]  # A table in memory: see `io.frames`.
type TableInput = AnyPath | TableData
type Paths = TableInput | Iterable[AnyPath | ArrowStream]
type WordList = TableInput | Iterable[str]  # A file or a table of words, or the words themselves.
type Texts = str | Iterable[str] | ArrowStream
type ColumnSelection = str | Iterable[str | int]  # Names or 1-based numbers; a string is comma-separated.


class ArrowStream(Protocol):
    """A pandas or Polars DataFrame or Series, an Arrow table, or any other exporter of Arrow data."""

    def __arrow_c_stream__(self, requested_schema: Any = None) -> object: ...


@dataclass(frozen=True)
class Rows:
    """A small result table that needs no pyarrow."""

    columns: dict[str, str]  # Column name to Arrow type alias, such as "string" or "double".
    values: list[tuple[Any, ...]]  # One tuple for each row.

    def to_records(self) -> list[dict[str, Any]]:
        return [dict(zip(self.columns, row, strict=True)) for row in self.values]

    def to_arrow(self) -> pa.Table:
        import pyarrow as pa

        return pa.table(
            {
                name: pa.array([row[index] for row in self.values], pa.type_for_alias(type_alias))
                for index, (name, type_alias) in enumerate(self.columns.items())
            }
        )
