"""Loaders for a dictionary's tables. Lookup commands import this module, so it does not import pyarrow."""

from typing import TYPE_CHECKING

from simstore.storage.database import Database
from simstore.storage.records import Source

if TYPE_CHECKING:
    import pyarrow as pa


def load_headwords(database: Database, source: Source) -> list[str]:
    """Return the dictionary's distinct headwords, in code-point order."""
    return database.fetch_column(
        "select distinct headword from _definitions where source_id = ? order by headword", [source.id]
    )


def load_definition_counts(database: Database, source: Source) -> pa.Table:
    """Return `word_id, context_id, count`: how often a word occurs in the definitions of headword `word_id`.

    Both ids index the source's vocabulary. `count` is a positive double.
    """
    return database.fetch_table(
        "select word_id, context_id, count::double as count from _definition_counts "
        "where source_id = ? and count > 0",
        [source.id],
    )
