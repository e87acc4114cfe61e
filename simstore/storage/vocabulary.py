"""Queries on the words of a source (`_words`, `_lexicon`) and of a model (`_model_words`).

A `word_id` is the word's index in code-point order within its source or model. A model's word is *in the
vocabulary* if it has a vector, as opposed to being only a context, and *indexed* if it has stored neighbours.
All arguments that hold words must already be normalised.
"""

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, NamedTuple

from simstore.storage.database import Database

if TYPE_CHECKING:
    import pyarrow as pa

_SOURCE_WORDS_SQL = "select word from _words where source_id = ? order by word_id"


class RankedWord(NamedTuple):
    """An element of `list_vocabulary_by_frequency`."""

    word: str
    is_indexed: bool


def list_source_words(database: Database, source_id: int) -> list[str]:
    """Return the source's words in `word_id` order. A dictionary's include those of its definitions."""
    return database.fetch_column(_SOURCE_WORDS_SQL, [source_id])


def load_source_words(database: Database, source_id: int) -> pa.Array:
    """Return the words of `list_source_words` as an Arrow array."""
    return database.fetch_table(_SOURCE_WORDS_SQL, [source_id])["word"].combine_chunks()


def load_source_word_counts(database: Database, source_id: int) -> pa.Table:
    """Return the source's `word, count` in `word_id` order. `count` is 0 where the source has none."""
    return database.fetch_table(
        "select word, coalesce(count, 0) as count from _words where source_id = ? order by word_id",
        [source_id],
    )


def has_source_word(database: Database, source_name: str | None, word: str) -> bool:
    """Return whether the source `source_name` has `word`. False if there is no such source."""
    return bool(
        database.fetch_rows(
            "select 1 from _words join _sources using (source_id) where name = ? and word = ?",
            [source_name, word],
        )
    )


def has_word_counts(database: Database, source_id: int) -> bool:
    """Return whether any word of the source has a positive frequency."""
    return bool(
        database.fetch_rows("select 1 from _words where source_id = ? and count > 0 limit 1", [source_id])
    )


def list_lexicon_words(database: Database, source_id: int) -> list[str]:
    """Return the words that the source's tokenizer does not split."""
    return database.fetch_column("select word from _lexicon where source_id = ?", [source_id])


def load_model_words(database: Database, model_id: int) -> pa.Table:
    """Return the model's `word, in_vocabulary`, including context-only words. Row n has `word_id` n."""
    # The rows are stored in `word_id` order, which a scan preserves.
    return database.fetch_table(
        "select word, known as in_vocabulary from _model_words where model_id = ?", [model_id]
    )


def count_model_words(database: Database, model_id: int) -> int:
    """Return the row count of `load_model_words`."""
    word_count: int = database.fetch_column(
        "select count(*) from _model_words where model_id = ?", [model_id]
    )[0]
    return word_count


def list_vocabulary(database: Database, model_id: int) -> list[str]:
    """Return the model's in-vocabulary words in code-point order."""
    return database.fetch_column(
        "select word from _model_words where model_id = ? and known order by word_id", [model_id]
    )


def list_indexed_words(database: Database, model_id: int) -> list[str]:
    """Return the model's indexed words in code-point order."""
    return database.fetch_column(
        "select word from _model_words where model_id = ? and listed order by word_id", [model_id]
    )


def filter_in_vocabulary(database: Database, model_id: int, words: Iterable[str]) -> set[str]:
    """Return the elements of `words` that are in the model's vocabulary."""
    return set(
        database.fetch_column(
            """select word from _model_words
            where model_id = ? and known and word in (select unnest(?::varchar[]))""",
            [model_id, list(words)],
        )
    )


def find_close_spellings(database: Database, model_id: int, word: str, limit: int = 5) -> list[str]:
    """Return up to `limit` in-vocabulary words within a small edit distance of `word`, closest first."""
    return database.fetch_column(
        """select word from _model_words
        where model_id = $1 and known and abs(length(word) - length($2)) <= 3
            and levenshtein(word, $2) <= least(3, greatest(length(word), length($2)) * 0.5)
        order by levenshtein(word, $2), jaro_winkler_similarity(word, $2) desc, word limit $3""",
        [model_id, word, limit],
    )


def list_most_shared_words(database: Database, model_ids: Sequence[int]) -> list[str]:
    """Return, sorted, the words that are in the most vocabularies: the intersection, unless it is empty."""
    return database.fetch_column(
        """select word from _model_words where known and list_contains(?, model_id)
        group by word qualify count(*) = max(count(*)) over () order by word""",
        [list(model_ids)],
    )


def list_vocabulary_by_frequency(
    database: Database, model_id: int, source_id: int | None, min_count: float = 0
) -> list[RankedWord]:
    """Return the model's in-vocabulary words by descending count in the source, then by code point.

    Words with a count below `min_count` are omitted. A word that the source lacks counts as 0 and sorts last;
    if `source_id` is None, that applies to every word.
    """
    rows = database.fetch_rows(
        """select word, listed
        from _model_words
        left join (select word, count from _words where source_id = ?) using (word)
        where model_id = ? and known and coalesce(count, 0) >= ?
        order by count desc nulls last, word_id""",
        [source_id, model_id, min_count],
    )
    return list(map(RankedWord._make, rows))
