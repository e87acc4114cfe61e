"""Queries on `_contexts` and `_cooccurrences`, shared by the matrix loader and by appends."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from simstore.storage.database import Database
from simstore.types import FloatArray, Int32Array, IntArray

_POSITIVE_COUNTS = "_cooccurrences where source_id = ? and relation_id = ? and count > 0"


class StoredRelation(NamedTuple):
    """The stored rows of one relation of one corpus."""

    database: Database
    source_id: int
    relation_id: int  # The relation's index in the source's setting `relations`.

    def load_contexts(self) -> tuple[pa.Array, Int32Array]:
        """Return the contexts in id order, and the id of the word that each contains, or -1."""
        table = self._fetch_table(
            """select context, coalesce(word_id, -1) as word_id from _contexts
            where source_id = ? and relation_id = ? order by context_id"""
        )
        return table["context"].combine_chunks(), table["word_id"].to_numpy()

    def load_context_totals(self) -> tuple[IntArray, FloatArray]:
        """Return the ids of the contexts that have counts, and the sum of each one's counts."""
        table = self._fetch_table(f"select context_id, sum(count) from {_POSITIVE_COUNTS} group by all")
        return table[0].to_numpy(), table[1].to_numpy()

    def load_row_lengths(self) -> tuple[IntArray, IntArray]:
        """Return the ascending ids of the words that have counts, and each one's number of contexts."""
        table = self._fetch_table(
            f"select word_id, count(*) from {_POSITIVE_COUNTS} group by all order by all"
        )
        return table[0].to_numpy(), table[1].to_numpy()

    def iter_counts(self, word_ids: IntArray, row_lengths: IntArray, row_count: int) -> Iterator[pa.Table]:
        """Yield `word_id, context_id, count` in stored (sorted) order, about `row_count` rows at a time.

        `word_ids` and `row_lengths` come from `load_row_lengths`. No word is split between two tables.
        """
        query_numbers = row_lengths.cumsum() // row_count
        for query_number in np.unique(query_numbers):
            first_id, last_id = word_ids[query_numbers == query_number][[0, -1]]
            yield self._fetch_table(
                f"""select word_id, context_id, count from {_POSITIVE_COUNTS}
                and word_id between {first_id:d} and {last_id:d}"""
            )

    def _fetch_table(self, sql: str) -> pa.Table:
        return self.database.fetch_table(sql, [self.source_id, self.relation_id])
