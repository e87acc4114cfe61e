"""A published model as the vocabulary of the resolver. Every lookup imports this module."""

from collections.abc import Collection
from typing import NamedTuple

from simstore.storage import variants, vocabulary
from simstore.storage.database import Database
from simstore.storage.protocols import SqlFamily
from simstore.storage.records import Model, Source
from simstore.text.resolution import StringSupport


class ModelVocabulary(NamedTuple):
    database: Database
    model: Model

    def filter_words(self, words: Collection[str]) -> set[str]:
        return vocabulary.filter_in_vocabulary(self.database, self.model.id, words)

    def find_variants(self, spellings: Collection[str]) -> dict[str, str]:
        return variants.find_variants(self.database, self.model.id, spellings)

    def get_string_support(self) -> StringSupport:
        from simstore.measures import registry  # Imports NumPy.

        family = registry.get_family(self.model.family)
        if not family.scores_any_word(self.model):
            return "none"
        source = next((item for item in self.database.list_sources() if item.name == self.model.source), None)
        return "fallback" if uses_variants(family, source) else "verbatim"


def uses_variants(family: SqlFamily, source: Source | None) -> bool:
    """Return False for a string measure or a plain encoder, which score any string like a stored word."""
    return not family.open_vocabulary and not (source and "encoder" in source.settings)
