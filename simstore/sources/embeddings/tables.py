"""The table `_embeddings`: one row for each word, with its vector and its position in the input files."""

from collections.abc import Iterator
from typing import IO, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from simstore.storage.database import Database
from simstore.storage.records import Source
from simstore.storage.vocabulary import load_source_word_counts, load_source_words
from simstore.types import Float32Array

_SCHEMA = pa.schema({"word_id": pa.int32(), "position": pa.int32(), "vector": pa.list_(pa.float32())})
_COMPONENTS_PER_BATCH = 2**21


class Embeddings(NamedTuple):
    words: pa.Array  # Shape (word_count,), sorted by code point.
    vectors: Float32Array  # Shape (word_count, dimension_count).


def stream_embeddings(words: pa.Array, dimension_count: int, spool: IO[bytes]) -> pa.RecordBatchReader:
    """Return the rows to store. `spool` holds one raw float32 vector for each of `words`, in file order."""
    word_ids = pc.rank(words).to_numpy().astype(np.int32) - 1
    batch_size = _COMPONENTS_PER_BATCH // dimension_count

    def iter_batches() -> Iterator[pa.RecordBatch]:
        for start in range(0, len(word_ids), batch_size):
            batch_ids = word_ids[start : start + batch_size]
            positions = np.arange(start, start + len(batch_ids), dtype=np.int32)
            components = np.frombuffer(spool.read(4 * dimension_count * len(batch_ids)), np.float32)
            offsets = np.arange(len(batch_ids) + 1, dtype=np.int32) * dimension_count
            yield pa.record_batch(
                [batch_ids, positions, pa.ListArray.from_arrays(offsets, components)], _SCHEMA
            )

    return pa.RecordBatchReader.from_batches(_SCHEMA, iter_batches())


def load_embeddings(database: Database, source: Source) -> Embeddings:
    """Load every word and vector of the `vectors` source `source`."""
    table = database.fetch_table(
        "select vector from _embeddings where source_id = ? order by word_id", [source.id]
    )
    vectors = table["vector"].combine_chunks().flatten().to_numpy().reshape(len(table), -1)
    return Embeddings(load_source_words(database, source.id), vectors)


def load_words_by_frequency(database: Database, source: Source) -> pa.Array:
    """Load the words of a source of any kind, most frequent first, with ties in code-point order.

    A `vectors` source has no frequencies. Its words are in file order, which is by frequency by convention.
    """
    vocabulary = load_source_word_counts(database, source.id)
    if source.kind == "vectors":
        word_ids = database.fetch_table(
            "select word_id from _embeddings where source_id = ? order by position", [source.id]
        )["word_id"].to_numpy()
    else:
        word_ids = np.argsort(-vocabulary["count"].to_numpy(), kind="stable")
    return vocabulary["word"].combine_chunks().take(word_ids)
