"""The words and pairs that pass the filters `words`, `among` and `min_count` of export and clustering."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import pyarrow as pa

from simstore.errors import SimstoreError, format_option
from simstore.query.batch_neighbors import find_neighbor_table
from simstore.query.neighbors import load_candidate_words
from simstore.query.word_lists import filter_scorable_words, load_word_list
from simstore.storage.catalog import list_model_sources
from simstore.storage.database import Database
from simstore.storage.neighbor_selection import NeighborRequest
from simstore.storage.records import Model
from simstore.storage.vocabulary import RankedWord, has_word_counts, list_vocabulary_by_frequency
from simstore.types import WordList


@dataclass(frozen=True)
class Selection:
    """Normalised words that `model` can score. A candidate list of None is the whole vocabulary."""

    database: Database
    model: Model
    words: list[str]  # The query words, in the user's order or else by descending frequency.
    candidates: list[str] | None
    reverse_candidates: list[str] | None  # `words` and `candidates` together, for the `mutual` filter.

    @classmethod
    def from_filters(
        cls,
        database: Database,
        model: Model,
        words: WordList | None = None,
        among: WordList | None = None,
        min_count: float | None = None,
        counts: str | None = None,
    ) -> Self:
        """Apply `min_count`, with the frequencies of the source `counts`, to both `words` and `among`.

        `words` defaults to the words that have stored neighbours, or to the vocabulary if `model.top` is 0.
        """
        if counts is not None and min_count is None:
            raise SimstoreError(
                f"{format_option('counts', counts)} only supplies frequencies for a threshold. "
                f"Add {format_option('min_count')}."
            )
        with database.open_connection():
            vocabulary = _list_frequent_words(database, model, counts, min_count)
            frequent_words = None if min_count is None else [word for word, _ in vocabulary]
            if words is None:
                query_words = [word for word, is_indexed in vocabulary if is_indexed or not model.top]
            else:
                query_words = filter_scorable_words(database, model, load_word_list(words))
                query_words = _intersect_words(query_words, frequent_words)
            _check_not_empty(query_words, model, "words")
            if among is None:
                return cls(database, model, query_words, frequent_words, frequent_words)
            candidates = filter_scorable_words(database, model, sorted(load_candidate_words(database, among)))
        candidates = _intersect_words(candidates, frequent_words)
        _check_not_empty(candidates, model, "among")
        reverse_candidates = frequent_words if words is None else sorted({*query_words, *candidates})
        return cls(database, model, query_words, candidates, reverse_candidates)

    def find_pairs(self, k: int, min_score: float | None, mutual: bool) -> pa.Table:
        """Return `word, rank, neighbor, score` for each word's top `k`, sorted by word and rank.

        `min_score` drops lower scores. `mutual` drops a pair unless `word` is in the top `k` of `neighbor`.
        """
        if min_score is not None and math.isnan(min_score):
            raise SimstoreError(f"Invalid {format_option('min_score', min_score)}: expected a number.")
        request = NeighborRequest(self.model, self.words, k, self.candidates, min_score=min_score)
        pairs = find_neighbor_table(self.database, request)
        if not mutual:
            return pairs
        neighbors = pairs["neighbor"].unique().to_pylist()
        request = NeighborRequest(self.model, neighbors, k, self.reverse_candidates, min_score=min_score)
        keys = ["word", "neighbor"]
        reverse_pairs = find_neighbor_table(self.database, request).select(keys)
        pairs = pairs.join(reverse_pairs, keys, keys[::-1], "left semi")
        return pairs.sort_by([("word", "ascending"), ("rank", "ascending")])


def _check_not_empty(words: Sequence[str], model: Model, keyword: str) -> None:
    if not words:
        raise SimstoreError(
            f"No word of {model.name} passes the filters. "
            f"Check {format_option(keyword)} and {format_option('min_count')}."
        )


def _intersect_words(words: list[str], allowed_words: Sequence[str] | None) -> list[str]:
    """Return the `words` that are in `allowed_words`, in order. None allows every word."""
    allowed = set(words if allowed_words is None else allowed_words)
    return [word for word in words if word in allowed]


def _list_frequent_words(
    database: Database, model: Model, counts: str | None, min_count: float | None
) -> list[RankedWord]:
    """Return the vocabulary words with a frequency of at least `min_count`, most frequent first.

    The frequencies come from the source `counts`, or else from the model's oldest source that has any.
    Corpora take precedence.
    """
    if counts is None:
        sources = sorted(list_model_sources(database, model.id), key=lambda source: source.kind != "corpus")
    else:
        sources = [database.get_source(counts)]
    source_id = next((source.id for source in sources if has_word_counts(database, source.id)), None)
    if min_count is not None and source_id is None:
        raise SimstoreError(
            f"{format_option('min_count')} needs word frequencies, and {counts or model.name} has none. "
            f"Name a corpus with {format_option('counts')}."
        )
    return list_vocabulary_by_frequency(database, model.id, source_id, min_count or 0)
