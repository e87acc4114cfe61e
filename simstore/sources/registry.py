"""The source kinds, each declared once.

A declaration refers to its functions as `module:function`, like an entry point, and imports them on first
use. Lookup commands can therefore import this module without loading the readers, NumPy or pyarrow, and a
kind's own package can call `load_entry_words` for a source of any kind.
"""

from collections.abc import Callable
from dataclasses import dataclass
from pkgutil import resolve_name

from simstore.storage.database import Database
from simstore.storage.records import Source
from simstore.storage.vocabulary import list_source_words

type IngestFunction = Callable[..., Source | list[Source]]


@dataclass(frozen=True)
class SourceKind:
    name: str  # The value of `Source.kind`.
    # Takes `(database, paths, *, name, replace, **options)` and returns the new source or sources.
    ingest_reference: str
    # Takes `(database, source)` and returns the entry words. None means the whole vocabulary.
    entry_words_reference: str | None = None

    def import_ingest_function(self) -> IngestFunction:
        ingest_function: IngestFunction = resolve_name(self.ingest_reference)
        return ingest_function


SOURCE_KINDS = {
    kind.name: kind
    for kind in (
        SourceKind(
            "dictionary",
            "simstore.sources.dictionary.ingest:ingest_dictionary",
            "simstore.sources.dictionary.tables:load_headwords",
        ),
        SourceKind("corpus", "simstore.sources.corpus.ingest:ingest_corpus"),
        SourceKind("thesaurus", "simstore.sources.thesaurus.ingest:ingest_thesaurus"),
        SourceKind("vectors", "simstore.sources.embeddings.ingest:ingest_vectors"),
        SourceKind("gold", "simstore.sources.gold.ingest:ingest_gold"),
        SourceKind("variants", "simstore.sources.variants:ingest_variants"),
    )
}


def load_entry_words(database: Database, source: Source) -> list[str]:
    """Return a dictionary's headwords, or any other source's vocabulary: distinct, in code-point order."""
    if reference := SOURCE_KINDS[source.kind].entry_words_reference:
        words: list[str] = resolve_name(reference)(database, source)
        return words
    return list_source_words(database, source.id)
