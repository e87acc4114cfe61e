"""Writes a model's Parquet files: sparse triples with the words as text, sorted by word."""

import zlib
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from simstore.storage.staging import sync_file
from simstore.types import CsrArray, IntArray

_ROW_GROUP_SIZE = 1 << 20
_CHECKSUM_BLOCK_BYTES = 1 << 22


class ModelFile(NamedTuple):
    name: str  # Such as "S.parquet".
    rows: pa.Table


def build_neighbor_rows(neighbors: pa.Table, words: pa.Array, model_name: str) -> pa.Table:
    """Return the rows of S.parquet, from `word_id, rank, neighbor_id, score` with ids that index `words`."""
    return pa.table(
        {
            "word": _make_label_column(neighbors["word_id"].to_numpy(), words),
            "neighbor": _make_label_column(neighbors["neighbor_id"].to_numpy(), words),
            "score": neighbors["score"],
            "rank": neighbors["rank"],
            "model": _make_label_column(np.zeros(len(neighbors), np.int8), pa.array([model_name])),
        }
    )


def build_matrix_rows(matrix: CsrArray, words: pa.Array, contexts: pa.Array) -> pa.Table:
    """Return the rows of A.parquet or C.parquet, from a `matrix` of shape (len(words), len(contexts))."""
    word_ids = np.repeat(np.arange(len(words), dtype=np.int32), np.diff(matrix.indptr))
    return pa.table(
        {
            "word": _make_label_column(word_ids, words),
            "context": _make_label_column(matrix.indices, contexts),
            "weight": matrix.data.astype(np.float64, copy=False),
        }
    )


def _make_label_column(ids: IntArray, labels: pa.Array) -> pa.Array:
    """Return `labels[ids]` as a dictionary array, which copies no strings."""
    return pa.DictionaryArray.from_arrays(ids, labels.cast(pa.string()), safe=False)


def write_model_file(stage: Path, file: ModelFile) -> str:
    """Write `file` into the directory `stage`, sync it to disk, and return its checksum."""
    path = stage / file.name
    pq.write_table(
        file.rows,
        path,
        row_group_size=_ROW_GROUP_SIZE,
        # Without the Arrow schema, dictionary-encoded columns are read back as plain strings.
        store_schema=False,
        use_dictionary=[field.name for field in file.rows.schema if not pa.types.is_floating(field.type)],
        dictionary_pagesize_limit=1 << 26,
        write_statistics=["word"],
        write_batch_size=1 << 16,
        sorting_columns=[pq.SortingColumn(0)],
    )
    return compute_checksum(sync_file(path))


def compute_checksum(file: Path) -> str:
    """Return the CRC-32 of `file`. It detects corruption, not tampering."""
    crc = 0
    with file.open("rb") as stream:
        while block := stream.read(_CHECKSUM_BLOCK_BYTES):
            crc = zlib.crc32(block, crc)
    return f"crc32:{crc:08x}"
