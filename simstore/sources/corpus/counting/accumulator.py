"""The reduce step: merge `PartialCounts`. Words and contexts stay in memory; counts are spilled to disk."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from simstore.parallel import WorkerPool
from simstore.sources.corpus.counting.aggregation import (
    BATCH_SIZE,
    BYTES_PER_ENTRY,
    KeyedCounts,
    PackedSums,
    SpilledSums,
    sum_in_memory,
    sum_on_disk,
)
from simstore.sources.corpus.counting.partial_counts import PartialCounts
from simstore.sources.corpus.counting.relations import Relation
from simstore.sources.corpus.counting.token_arrays import CountTriples
from simstore.types import Int32Array, Int64Array

SPILL_RECORD = np.dtype([("row", np.int32), ("column", np.int32), ("count", np.float64)])
_MAX_COUNT_BITS = 40


class _SortedStrings(NamedTuple):
    strings: pa.Array  # Shape (string_count,), sorted by code point.
    ranks: Int64Array  # Shape (string_count,): the index in `strings` of each interned id.


class _StringInterner(dict[str, int]):
    """Assigns consecutive ids to strings in order of first occurrence."""

    def __missing__(self, string: str) -> int:
        self[string] = string_id = len(self)
        return string_id

    def intern_strings(self, strings: list[str]) -> Int32Array:
        return np.fromiter(map(self.__getitem__, strings), np.int32, len(strings))

    @cached_property
    def sorted_strings(self) -> _SortedStrings:
        """Cached, so read it only after the last string is interned."""
        strings = pa.array(list(self), pa.string())
        order = pc.sort_indices(strings)
        return _SortedStrings(strings.take(order), np.argsort(order.to_numpy()))


@dataclass
class _SpillFile:
    """The unsummed counts of one relation, as `SPILL_RECORD`s with interned ids."""

    path: Path
    contexts: _StringInterner | None  # None for a symmetric relation, whose columns are word ids.
    record_count: int = 0

    def append_triples(self, word_ids: Int32Array, triples: CountTriples) -> None:
        """Append `triples`. `word_ids` maps their task-local word indices to interned ids."""
        context_ids = (
            word_ids if self.contexts is None else self.contexts.intern_strings(triples.contexts or [])
        )
        records = np.empty(len(triples.rows), SPILL_RECORD)
        records["row"], records["column"] = word_ids[triples.rows], context_ids[triples.columns]
        records["count"] = triples.counts
        with self.path.open("ab") as stream:
            stream.write(records.data)
        self.record_count += len(records)

    def iter_batches(self) -> Iterator[NDArray[np.void]]:
        for start in range(0, self.record_count, BATCH_SIZE):
            yield np.fromfile(self.path, SPILL_RECORD, BATCH_SIZE, offset=start * SPILL_RECORD.itemsize)


@dataclass(frozen=True)
class SummedCounts:
    """The final counts of one relation. Word and context ids are ranks in code-point order."""

    contexts: pa.Array  # Shape (context_count,), sorted by code point.
    _sums: PackedSums | SpilledSums
    _column_bits: int
    # A symmetric relation's columns are word ids, and a word that is in no pair is not a context.
    _context_id_by_column: Int32Array

    @property
    def pair_count(self) -> int:
        return len(self._sums)

    def iter_batches(self) -> Iterator[pa.RecordBatch]:
        """Yield the columns `word_id, context_id, count`, sorted by word and then by context."""
        column_mask = (1 << self._column_bits) - 1
        for keys, counts in self._sums:
            word_ids = (keys >> self._column_bits).astype(np.int32)
            context_ids = self._context_id_by_column[keys & column_mask]
            yield pa.record_batch([word_ids, context_ids, counts], names=["word_id", "context_id", "count"])


@dataclass
class CountAccumulator:
    """Collects partial counts in `spill_directory`. Finish all `add_counts` calls before reading results."""

    spill_directory: Path
    workers: WorkerPool
    _words: _StringInterner = field(default_factory=_StringInterner)
    # The key None is for the word frequencies by part of speech.
    _spill_files: dict[Relation | None, _SpillFile] = field(default_factory=dict)

    def add_counts(self, partial_counts: PartialCounts) -> None:
        word_ids = self._words.intern_strings(partial_counts.words)
        if partial_counts.pos_counts is not None:
            self._get_spill_file(None).append_triples(word_ids, partial_counts.pos_counts)
        for relation, triples in partial_counts.pair_counts.items():
            self._get_spill_file(relation).append_triples(word_ids, triples)

    @property
    def words(self) -> pa.Array:
        """The vocabulary, sorted by code point."""
        return self._words.sorted_strings.strings

    def sum_pos_counts(self) -> SummedCounts:
        """Return the word frequencies, with parts of speech as the contexts. Call it once."""
        return self._sum_spill_file(self._get_spill_file(None))

    def sum_pair_counts(self, relation: Relation) -> SummedCounts:
        """Return the counts of `relation`. Call it once for each relation."""
        return self._sum_spill_file(self._get_spill_file(relation))

    def _sum_spill_file(self, spill_file: _SpillFile) -> SummedCounts:
        """Sum the records of `spill_file`, and delete the file."""
        is_symmetric = spill_file.contexts is None
        word_ranks = self._words.sorted_strings.ranks
        context_interner = self._words if spill_file.contexts is None else spill_file.contexts
        contexts, context_ranks = context_interner.sorted_strings
        is_context = np.full(len(contexts), not is_symmetric)
        column_bits = len(contexts).bit_length()

        def iter_keyed_counts() -> Iterator[KeyedCounts]:
            for records in spill_file.iter_batches():
                rows, columns = word_ranks[records["row"]], context_ranks[records["column"]]
                if is_symmetric:
                    rows, columns = np.minimum(rows, columns), np.maximum(rows, columns)
                    is_context[rows] = is_context[columns] = True
                yield KeyedCounts(rows << column_bits | columns, records["count"])

        sums: PackedSums | SpilledSums | None = None
        # The sums of all relations coexist until they are stored, so all of them must fit in memory.
        total_record_count = sum(file.record_count for file in self._spill_files.values())
        if total_record_count * BYTES_PER_ENTRY <= self.workers.memory_bytes // 2:
            count_bits = min(63 - column_bits - len(word_ranks).bit_length(), _MAX_COUNT_BITS)
            sums = sum_in_memory(
                iter_keyed_counts(),
                spill_file.record_count,
                column_bits,
                count_bits,
                is_symmetric,
                self.workers,
            )
        if sums is None:
            output_path = spill_file.path.with_suffix(".arrow")
            sums = sum_on_disk(iter_keyed_counts(), column_bits, is_symmetric, self.workers, output_path)
        spill_file.path.unlink(missing_ok=True)
        context_id_by_column = np.cumsum(is_context, dtype=np.int32) - 1
        return SummedCounts(contexts.filter(is_context), sums, column_bits, context_id_by_column)

    def _get_spill_file(self, relation: Relation | None) -> _SpillFile:
        if relation not in self._spill_files:
            contexts = None if relation and relation.is_symmetric else _StringInterner()
            path = self.spill_directory / f"counts{len(self._spill_files)}"
            self._spill_files[relation] = _SpillFile(path, contexts)
        return self._spill_files[relation]
