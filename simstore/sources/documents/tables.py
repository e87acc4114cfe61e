"""The tables `_documents`, `_index_words`, `_postings` and `_tuned_weights`."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa

from simstore.errors import SimstoreError, format_command
from simstore.sources.documents.index import InvertedIndex
from simstore.sources.documents.reader import DOCUMENT_SCHEMA
from simstore.storage.database import Database
from simstore.storage.records import Source
from simstore.storage.transaction import Transaction


def has_documents(source: Source) -> bool:
    return bool(source.settings.get("has_documents"))


def get_document_source(database: Database, name: str) -> Source:
    """Return the source `name`. Raises `SimstoreError` unless it keeps documents."""
    source = database.get_source(name)
    if not has_documents(source):
        raise SimstoreError(
            f"Invalid source {name!r}: it is a {source.kind} source without documents. Create a collection "
            f"with {format_command('ingest_documents', 'FILE')}."
        )
    return source


def build_document_tables(documents: pa.Table, index: InvertedIndex) -> dict[str, pa.Table]:
    """Return the rows to store, by table name. `documents` has the columns `id, title, text`."""
    return {
        "_documents": documents.append_column(
            "document_id", pa.array(np.arange(len(documents), dtype=np.int32))
        ).append_column("length", pa.array(index.compute_lengths())),
        "_index_words": pa.table(
            {"word_id": np.arange(len(index.words), dtype=np.int32), "word": index.words}
        ),
        "_postings": pa.table(
            {
                "word_id": index.word_ids,
                "document_id": index.document_ids,
                "count": index.counts,
                "title_count": index.title_counts,
            }
        ),
    }


def load_documents(database: Database, source: Source, document_ids: Sequence[int] | None = None) -> pa.Table:
    """Return `id, title, text` in input order, for `document_ids` or else for every document."""
    # The rows are stored in `document_id` order, which a scan preserves.
    sql = "select id, title, text from _documents where source_id = $1"
    if document_ids is None:
        return database.fetch_table(sql, [source.id]).cast(DOCUMENT_SCHEMA)
    return database.fetch_table(
        f"{sql} and document_id in (select unnest($2::integer[])) order by document_id",
        [source.id, list(document_ids)],
    ).cast(DOCUMENT_SCHEMA)


def load_index(database: Database, source: Source) -> InvertedIndex:
    """Return the inverted index. Its document ids are row numbers of `load_documents`."""
    with database.open_connection():
        words = database.fetch_table("select word from _index_words where source_id = ?", [source.id])
        postings = database.fetch_table(
            "select word_id, document_id, count, title_count from _postings where source_id = ?", [source.id]
        )
    arrays = (column.to_numpy() for column in postings.columns)
    return InvertedIndex(words["word"].combine_chunks(), source.summary["documents"], *arrays)


def load_tuned_weights(database: Database, source: Source) -> pa.Table:
    """Return `gold, model, feature, weight` in the order of their ranker's features, or no rows."""
    return database.fetch_table(
        "select gold, model, feature, weight from _tuned_weights where source_id = ?", [source.id]
    )


def write_tuned_weights(transaction: Transaction, source: Source, weights: pa.Table) -> None:
    """Replace the rows of `load_tuned_weights`."""
    transaction.execute("delete from _tuned_weights where source_id = ?", [source.id])
    transaction.insert_rows("_tuned_weights", weights, source_id=source.id)
