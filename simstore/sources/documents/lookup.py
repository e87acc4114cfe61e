"""Lookups in a stored inverted index that do not load it."""

from collections.abc import Iterable

from simstore.storage.database import Database
from simstore.storage.records import Source


def find_document_ids(database: Database, source: Source, words: Iterable[str]) -> list[int]:
    """Return the ascending ids of the documents that have all the indexed `words`. `words` is not empty."""
    rows = database.fetch_rows(
        """select document_id
        from _postings join _index_words using (source_id, word_id)
        where source_id = $1 and word in (select unnest($2::varchar[]))
        group by document_id having count(*) = len($2::varchar[]) order by document_id""",
        [source.id, sorted(set(words))],
    )
    return [document_id for (document_id,) in rows]
