"""Load a thesaurus's senses as weighted edges of the graph of `tables.load_undirected_edges`."""

import pyarrow as pa

from simstore.storage.database import Database
from simstore.storage.records import Source


def load_weighted_sense_edges(database: Database, source: Source, word_count: int) -> pa.Table:
    """Return the senses as `first, second, weight`, weighted by their counts and sense numbers.

    A first sense that was counted twice has weight 1, like a link.
    """
    return database.fetch_table(
        "select word_id::bigint as first, $2::bigint + node_id as second, "
        "(coalesce(count, 0) + 1) / sqrt(sense) / 3 as weight from _thesaurus_words where source_id = $1",
        [source.id, word_count],
    )
