"""The senses of a word in the sources of a model. sql/senses.sql selects and numbers them."""

from collections.abc import Sequence
from typing import NamedTuple

from simstore.errors import SimstoreError, format_option
from simstore.query.resolver import resolve_words
from simstore.storage.catalog import list_model_sources
from simstore.storage.database import Database
from simstore.storage.records import Model
from simstore.types import Rows


class Sense(NamedTuple):
    number: int  # From 1.
    label: str  # In a dictionary, the definition.
    source_id: int
    node_id: int | None  # None in a dictionary.


def list_senses(database: Database, word: str, *, model: str | None = None) -> Rows:
    """Return `sense, label` for each sense of `word` in the sources of `model`."""
    with database.open_connection():
        model_record = database.get_model(model)
        check_has_senses(database, model_record)
        [query_word] = resolve_words(database, model_record, [word])
        senses = load_senses(database, model_record, query_word)
    return Rows({"sense": "int32", "label": "string"}, [sense[:2] for sense in senses])


def load_senses(database: Database, model: Model, word: str) -> Sequence[Sense]:
    """Return the senses of the stored spelling `word`, in order. They all have the same source."""
    rows = database.fetch_rows("from _word_senses(?::varchar, ?::integer) order by _sense", [word, model.id])
    return list(map(Sense._make, rows))


def check_has_senses(database: Database, model: Model) -> None:
    """Raise unless `model` depends on a dictionary or a thesaurus."""
    if not any(
        source.kind in ("dictionary", "thesaurus") for source in list_model_sources(database, model.id)
    ):
        raise SimstoreError(
            f"{model.name} has no senses: it depends on no dictionary or thesaurus. "
            f"Choose another {format_option('model')}, or blend it with a model of one."
        )
