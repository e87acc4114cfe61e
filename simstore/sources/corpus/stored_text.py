"""A corpus's compressed text (`_corpus_text`), from which synonyms are mined."""

from collections.abc import Iterator
from compression import zstd
from pathlib import Path

import pyarrow as pa

from simstore.storage.database import Database
from simstore.storage.records import Source

_SCHEMA = pa.schema({"content": pa.binary()})
_COMPRESSION_LEVEL = 1


def compress_text(text: str) -> bytes:
    return zstd.compress(text.encode(errors="replace"), _COMPRESSION_LEVEL)


def decompress_text(content: bytes) -> str:
    return zstd.decompress(content).decode()


def load_compressed_text(database: Database, source: Source) -> list[bytes]:
    """Return the parts of the text in input order, or none if the source does not keep its text."""
    return database.fetch_column("select content from _corpus_text where source_id = ?", [source.id])


class TextSpool:
    """Collects compressed parts in the file `path`, so that the text need not fit in memory."""

    def __init__(self, path: Path, database: Database, existing_source: Source | None) -> None:
        """Start with the text of `existing_source`. If that keeps none, new text is discarded too."""
        self._path = path
        self._sizes: list[int] = []
        path.touch()
        existing_parts = load_compressed_text(database, existing_source) if existing_source else []
        self._is_enabled = existing_source is None or bool(existing_parts)
        for content in existing_parts:
            self.add_part(content)

    def add_part(self, content: bytes) -> None:
        if content and self._is_enabled:
            with self._path.open("ab") as stream:
                self._sizes.append(stream.write(content))

    def stream_rows(self) -> pa.RecordBatchReader:
        """Return the rows of `_corpus_text`."""

        def iter_batches() -> Iterator[pa.RecordBatch]:
            with self._path.open("rb") as stream:
                for size in self._sizes:
                    yield pa.record_batch([[stream.read(size)]], schema=_SCHEMA)

        return pa.RecordBatchReader.from_batches(_SCHEMA, iter_batches())
