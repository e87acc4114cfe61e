"""The nearest neighbours of a list of words, in which a missing or unknown word is not an error."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from simstore.io.frames import flatten_values
from simstore.query.neighbors import find_neighbors
from simstore.query.resolver import resolve_batch
from simstore.storage.database import Database
from simstore.text.normalization import replace_surrogates
from simstore.types import Rows, Texts


def find_neighbors_of_list(
    database: Database, items: Sequence[Texts], *, model: str | None, exact: bool = False, **options: Any
) -> Rows:
    """Like `find_neighbors` with `options`, for strings and lists. An unresolved word has a null row."""
    raw_words = flatten_values(items)
    with database.open_connection():
        words = resolve_batch(database, database.get_model(model), raw_words, exact=exact)
        neighbors = find_neighbors(
            database, *dict.fromkeys(filter(None, words)), model=model, exact=exact, **options
        )
    rows_by_word = defaultdict(list)
    for row in neighbors.values:
        rows_by_word[row[0]].append(row)
    rows: list[tuple[Any, ...]] = []
    for raw_word, word in zip(raw_words, words, strict=True):
        rows += (
            rows_by_word[word] if word else [(raw_word and replace_surrogates(raw_word), None, None, None)]
        )
    return Rows(neighbors.columns, rows)
