"""Sum and sort counts by (row, column): in NumPy if they fit in memory, and otherwise in DuckDB.

A key is the int64 `row << column_bits | column`, so key order is row-major order. A symmetric relation
supplies only the upper triangle, which is mirrored after summing. That halves the work.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import duckdb
import numpy as np
import pyarrow as pa

from simstore.errors import SimstoreError, format_option
from simstore.parallel import WorkerPool
from simstore.types import FloatArray, Int64Array

BATCH_SIZE = 122_880  # Entries. This is the size of a DuckDB row group.
BYTES_PER_ENTRY = 24  # Peak memory of `sum_in_memory`.
_MIN_BYTES_PER_THREAD = 125_000_000  # DuckDB's minimum.
_SCHEMA = pa.schema({"key": pa.int64(), "count": pa.float64()})


class KeyedCounts(NamedTuple):
    keys: Int64Array  # Shape (entry_count,).
    counts: FloatArray  # Shape (entry_count,).


@dataclass(frozen=True)
class PackedSums:
    """Sorted integer sums, packed as `key << count_bits | sum`.

    Sorting packed values is ten times as fast as an argsort of the keys.
    """

    values: Int64Array  # Shape (entry_count,).
    count_bits: int

    def __len__(self) -> int:
        return len(self.values)

    def __iter__(self) -> Iterator[KeyedCounts]:
        count_mask = (1 << self.count_bits) - 1
        for start in range(0, len(self), BATCH_SIZE):
            batch = self.values[start : start + BATCH_SIZE]
            yield KeyedCounts(batch >> self.count_bits, (batch & count_mask).astype(np.float64))


@dataclass(frozen=True)
class SpilledSums:
    """Sorted sums in an Arrow IPC stream file."""

    path: Path
    entry_count: int

    def __len__(self) -> int:
        return self.entry_count

    def __iter__(self) -> Iterator[KeyedCounts]:
        with pa.OSFile(str(self.path)) as stream:
            for batch in pa.ipc.open_stream(stream):
                yield KeyedCounts(batch["key"].to_numpy(), batch["count"].to_numpy())


def sum_in_memory(
    batches: Iterable[KeyedCounts],
    entry_count: int,
    column_bits: int,
    count_bits: int,
    is_symmetric: bool,
    workers: WorkerPool,
) -> PackedSums | None:
    """Sum the `entry_count` entries of `batches` by key.

    Returns None unless every count is an integer and every sum fits in `count_bits` bits.
    """
    count_mask, column_mask = (1 << count_bits) - 1, (1 << column_bits) - 1
    values, value_count = np.empty(entry_count, np.int64), 0
    for keys, counts in batches:
        if counts.max() > count_mask or not np.array_equal(integer_counts := counts.astype(np.int64), counts):
            return None
        values[value_count : value_count + len(keys)] = keys << count_bits | integer_counts
        value_count += len(keys)
    _sort_in_parallel(values, workers)

    # One batch stays in the CPU cache. Allocating full-size temporaries would cost more than the sums do.
    output = np.empty(2 * entry_count if is_symmetric else entry_count, np.int64)
    output_size = start = 0
    while start < entry_count:
        # Extend the batch to the last entry of its last key.
        stop = int(
            values.searchsorted(values[min(start + BATCH_SIZE, entry_count) - 1] | count_mask, "right")
        )
        keys = values[start:stop] >> count_bits
        run_starts = np.flatnonzero(np.diff(keys, prepend=-1))
        keys, sums = keys[run_starts], np.add.reduceat(values[start:stop] & count_mask, run_starts)
        if sums.max() > count_mask:
            return None
        packed = keys << count_bits | sums
        if is_symmetric:
            mirrored_keys = (keys & column_mask) << column_bits | keys >> column_bits
            packed = np.concatenate((packed, (mirrored_keys << count_bits | sums)[mirrored_keys != keys]))
        output[output_size : output_size + len(packed)] = packed
        output_size += len(packed)
        start = stop
    if is_symmetric:
        _sort_in_parallel(output[:output_size], workers)
    return PackedSums(output[:output_size], count_bits)


def sum_on_disk(
    batches: Iterable[KeyedCounts], column_bits: int, is_symmetric: bool, workers: WorkerPool, path: Path
) -> SpilledSums:
    """Sum `batches` by key into the file `path`. DuckDB spills to a directory next to that file."""
    row, column = f"(key >> {column_bits})", f"(key & {(1 << column_bits) - 1})"
    mirror = f"union all select ({column} << {column_bits}) | {row}, count from sums where {row} != {column}"
    query = f"""
        with sums as (select key, sum(count) as count from entries group by key),
        all_sums as (from sums {mirror if is_symmetric else ""})
        from all_sums order by key"""
    record_batches = (pa.record_batch(list(batch), schema=_SCHEMA) for batch in batches)
    # DuckDB's limit covers neither all of its own memory nor any of Python's.
    memory_bytes = workers.memory_bytes // 2
    thread_count = max(1, min(workers.worker_count, memory_bytes // _MIN_BYTES_PER_THREAD))
    entry_count = 0
    try:
        with (
            duckdb.connect(
                config={
                    "memory_limit": f"{memory_bytes}B",
                    "threads": thread_count,
                    "temp_directory": str(path.with_suffix(".spill")),
                }
            ) as connection,
            pa.ipc.new_stream(str(path), _SCHEMA) as writer,
        ):
            connection.register("entries", pa.RecordBatchReader.from_batches(_SCHEMA, record_batches))
            for batch in connection.sql(query).to_arrow_reader(BATCH_SIZE):
                writer.write_batch(batch)
                entry_count += len(batch)
    except (duckdb.OutOfMemoryException, duckdb.IOException) as error:
        raise SimstoreError(
            f"Summing the counts ran out of memory or disk space ({str(error).splitlines()[0]}). "
            f"Raise {format_option('memory')}, or free some disk space."
        ) from None
    return SpilledSums(path, entry_count)


def _sort_in_parallel(values: Int64Array, workers: WorkerPool) -> None:
    """Sort in place: partition at the median until each worker has a range, then sort those in threads."""
    partitions = [values]
    while len(partitions) < workers.worker_count and len(partitions[0]) > BATCH_SIZE:
        for partition in partitions:
            partition.partition(len(partition) // 2)
        partitions = [half for partition in partitions for half in np.split(partition, [len(partition) // 2])]
    for _ in workers.without_cluster().map(
        lambda _, partition: partition.sort(), None, partitions, "Sorting"
    ):
        pass
