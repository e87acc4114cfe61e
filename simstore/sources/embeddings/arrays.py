"""Word vectors in memory: an array with its words, a mapping from word to vector, or a table."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from simstore.errors import InputError, format_option
from simstore.io.files import InputFile, MemoryFile
from simstore.io.frames import convert_table, is_frame
from simstore.io.tables.columns import is_row_number_name
from simstore.io.word_lists import WORD, read_memory_columns
from simstore.parallel import WorkerPool
from simstore.sources.embeddings.batch import VectorBatch
from simstore.types import Float32Array, WordList

_COMPONENTS_PER_BATCH = 2**18


@dataclass(frozen=True)
class VectorArray:
    """The counterpart of `VectorFile` for vectors in memory."""

    format: ClassVar[str] = "array"

    file: InputFile  # Supplies the name in messages, and the guesses.
    words: list[str]  # Empty where a word is missing.
    vectors: Float32Array  # Shape (len(words), dimension_count).

    @classmethod
    def from_data(cls, data: Any, words: WordList | None) -> Self:
        """Read the rows of the array `data` or, if `words` is None, a mapping or a table that has words."""
        if words is None and isinstance(data, Mapping) and not data.keys() & WORD.normalized_names:
            data, words = list(data.values()), list(data)
        if words is None and isinstance(data, np.ndarray):
            raise InputError("<vectors>", f"is an array, which has no words. Set {format_option('words')}.")
        file = MemoryFile.from_table(
            replace(convert_table(data if words is None else words), label="<vectors>")
        )
        raw_words = _read_words(file)
        if words is None or is_frame(data):
            data = _extract_components(file, (file.table if words is None else convert_table(data)).arrow)
        try:
            with np.errstate(over="ignore"):  # `check_finite` reports it.
                vectors = np.asarray(data, np.float32)
        except TypeError, ValueError:
            raise InputError(file, "invalid vectors: expected rows of numbers, of equal length.") from None
        if vectors.ndim != 2 or len(vectors) != len(raw_words) or not vectors.size:
            raise InputError(
                file,
                f"has the shape {vectors.shape}: expected one row of components for each of the "
                f"{len(raw_words):,} words.",
            )
        return cls(file, [word or "" for word in raw_words], vectors)

    @property
    def dimension_count(self) -> int:
        return int(self.vectors.shape[1])

    @property
    def declared_count(self) -> int:
        return len(self.words)

    def iter_batches(self, limit: int | None, workers: WorkerPool) -> Iterator[VectorBatch]:
        """Yield the first `limit` vectors, or all if it is None."""
        words, vectors = self.words[:limit], self.vectors[:limit]
        batch_size = max(1, _COMPONENTS_PER_BATCH // self.dimension_count)
        for start in range(0, len(words), batch_size):
            batch = VectorBatch(words[start : start + batch_size], vectors[start : start + batch_size])
            batch.check_finite(self.file, range(start + 1, start + batch_size + 1))
            yield batch


def _read_words(file: MemoryFile) -> list[str | None]:
    """Return the word column: the only column, the only column of text, or the one that its name selects."""
    table = file.table.arrow
    if table.num_columns > 1:
        table = table.select(
            [index for index, field in enumerate(table.schema) if not _has_numbers(field.type)]
        )
        if not table.num_columns:
            raise InputError(file, f"has no column of words. Add one, or set {format_option('words')}.")
    word_table = replace(file.table, arrow=table, has_header=file.table.has_header and table.num_columns > 1)
    return read_memory_columns(replace(file, table=word_table), WORD)[0]


def _extract_components(file: InputFile, table: pa.Table) -> Any:
    """Return the rows of the only column of lists or, without one, of the numeric columns other than ids."""
    columns = [
        (name, column)
        for name, column in zip(table.column_names, table.columns, strict=True)
        if _has_numbers(column.type) and not is_row_number_name(name)
    ]
    list_columns = [(name, column) for name, column in columns if pa.types.is_nested(column.type)]
    if len(list_columns) > 1 or not columns:
        raise InputError(file, "has no single vector: expected one column of lists, or numeric columns.")
    if not list_columns:
        file.record_guess("columns", f"vector = {columns[0][0]} to {columns[-1][0]}")
        return np.column_stack([column.to_numpy() for _, column in columns])
    [(name, column)] = list_columns
    file.record_guess("columns", f"vector = {name}")
    lengths = pc.list_value_length(column).fill_null(0).to_numpy()
    if len(invalid_indices := np.flatnonzero(lengths != lengths[:1])):
        problem = f"has {lengths[invalid_indices[0]]} components, and the first row has {lengths[0]}."
        raise InputError(file, f"{problem} Fix or remove the vector.", int(invalid_indices[0]) + 1)
    return pc.list_flatten(column).to_numpy().reshape(len(column), lengths.max(initial=0))


def _has_numbers(data_type: pa.DataType) -> bool:
    """Return whether `data_type` is a number or a list of numbers."""
    if pa.types.is_nested(data_type):
        data_type = getattr(data_type, "value_type", data_type)
    return bool(pa.types.is_floating(data_type) or pa.types.is_integer(data_type))
