"""The tables of a gold source: `_gold_pairs`, `_gold_forms`, and its rows of `_words`."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

import pyarrow as pa

from simstore.storage.records import Source

type FetchTable = Callable[[str, Sequence[object]], pa.Table]  # The signature of `Database.fetch_table`.


class GoldPair(NamedTuple):
    """Two normalised words. In a word list, `word1` is the cue and `rating` is None."""

    word1: str
    word2: str
    rating: float | None


def build_gold_tables(
    pairs: Sequence[GoldPair], word_counts: Counter[str], forms: Mapping[str, Sequence[str]]
) -> dict[str, pa.Table]:
    """Return the rows to store, by table name. `forms` maps an inflected word to its dictionary forms."""
    words = sorted(word_counts)
    first_words, second_words, ratings = zip(*pairs, strict=True)
    return {
        "_words": pa.table(
            {"word_id": range(len(words)), "word": words, "count": [word_counts[word] for word in words]}
        ),
        "_gold_pairs": pa.table(
            {
                "pair": range(1, len(pairs) + 1),
                "word1": first_words,
                "word2": second_words,
                "rating": pa.array(ratings, pa.float64()),
            }
        ),
        "_gold_forms": pa.table(
            {"word": pa.array(forms, pa.string()), "forms": pa.array(forms.values(), pa.list_(pa.string()))}
        ),
    }


def load_gold_pairs(fetch_table: FetchTable, source: Source) -> pa.Table:
    """Return `word1, word2, rating` in input order. `rating` is null in a word list."""
    return fetch_table(
        "select word1, word2, rating from _gold_pairs where source_id = ? order by pair", [source.id]
    )
