"""Stores the pairs that were mined from a source (`_synonyms`)."""

import pyarrow as pa

from simstore.errors import SimstoreError
from simstore.storage.database import Database
from simstore.storage.records import Source
from simstore.storage.transaction import open_transaction


def write_synonyms(database: Database, source: Source, rows: pa.Table) -> None:
    """Replace the pairs of `source` with `rows`: `word, synonym, kind, confidence, evidence`."""
    with open_transaction(database) as transaction:
        if source.id not in transaction.get_ids("source").values():
            raise SimstoreError(
                f"Another command changed the source {source.name!r} during mining. Run the command again."
            )
        transaction.execute("delete from _synonyms where source_id = ?", [source.id])
        transaction.insert_rows("_synonyms", rows, source_id=source.id)
