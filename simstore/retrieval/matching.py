"""The words of a collection that count as fractional occurrences of a query word.

A model is never scored by brute force here. Its stored neighbours give the matches of its own words, and the
encoder that it depends on, if any, gives matches for every word.
"""

import re
from collections.abc import Sequence
from itertools import batched
from typing import NamedTuple, Self

import numpy as np
from scipy.sparse import csr_array

from simstore.progress import log
from simstore.retrieval.collection import Collection
from simstore.retrieval.vectors import EncoderSpace
from simstore.storage.database import Database
from simstore.storage.forbidden_pairs import load_forbidden_pairs
from simstore.storage.neighbors import load_neighbor_weights
from simstore.storage.records import Model
from simstore.storage.vocabulary import load_model_words
from simstore.types import FloatArray, Int32Array, Int64Array

# A weight or cosine from MIN_SIMILARITY to 1 maps linearly to a match weight from 0 to at most 1.
# sql/word_search_documents.sql has the first three values too.
MIN_SIMILARITY = 0.3
NEIGHBOR_COUNT = 10  # Stored neighbours of each word.
MAX_NEIGHBOR_WEIGHT = 0.9  # Below 1, so that a word outranks its synonyms.
_RAW_NEIGHBOR_COUNT = 30  # With `uses_raw_weights`, which skips that mapping.
_ENCODER_MATCH_COUNT = 10
_MAX_ENCODER_TARGET_COUNT = 30_000  # The encoder matches only this many of the most frequent words.
_WORDS_PER_BLOCK = 256
_MAX_CACHED_WORD_COUNT = 200_000
_DIGIT = re.compile("[0-9]")  # A word with a digit matches only itself: 1996 is no match for 1995.


class QueryMatches(NamedTuple):
    """The matches of query word `i` are the slice `offsets[i]:offsets[i + 1]` of the other arrays."""

    offsets: Int64Array
    word_ids: Int32Array
    weights: FloatArray  # In (0, 1]. The word itself has 1, and comes first.


class WordMatcher:
    """Without neighbours or an encoder, a word matches only itself."""

    def __init__(self, collection: Collection, name: str = "", space: EncoderSpace | None = None) -> None:
        self.collection, self.name, self.space = collection, name, space  # `name` is the model's.
        self._model_word_ids: dict[str, int] = {}
        self._neighbor_weights = csr_array((0, len(collection.words)))  # Model words by collection words.
        self._forbidden_ids: dict[str, set[int]] = {}
        self._cache: dict[str, dict[int, float]] = {}
        if space:
            by_frequency = np.argsort(-collection.document_frequencies, kind="stable")
            self._target_ids = by_frequency[:_MAX_ENCODER_TARGET_COUNT]
            self._target_vectors = space.word_vectors[self._target_ids]

    @classmethod
    def from_model(
        cls,
        database: Database,
        model: Model,
        collection: Collection,
        space: EncoderSpace | None,
        uses_raw_weights: bool = False,
    ) -> Self:
        matcher = cls(collection, model.name, space)
        if not model.top and space is None:
            log.warning("%s stores no neighbours, so words match only themselves.", model.name)
        with database.open_connection():
            model_words = load_model_words(database, model.id)["word"].to_pylist()
            edges = load_neighbor_weights(
                database, model, _RAW_NEIGHBOR_COUNT if uses_raw_weights else NEIGHBOR_COUNT
            )
            forbidden_pairs = load_forbidden_pairs(database, model.id)
        weights, rows, neighbor_ids = (column.to_numpy() for column in edges.columns)
        columns = collection.lookup_ids(model_words)[neighbor_ids]
        if not uses_raw_weights:
            weights = MAX_NEIGHBOR_WEIGHT * _rescale(weights)
        mask = (columns >= 0) & (weights > 0)
        matcher._model_word_ids = {word: word_id for word_id, word in enumerate(model_words)}
        matcher._neighbor_weights = csr_array(
            (weights[mask], (rows[mask], columns[mask])),
            (len(model_words), len(collection.words)),
        )
        for word, neighbor in zip(*forbidden_pairs.to_pydict().values(), strict=True):
            if neighbor in collection.word_ids:
                matcher._forbidden_ids.setdefault(word, set()).add(collection.word_ids[neighbor])
        return matcher

    def find_matches(self, word_lists: Sequence[Sequence[str]]) -> list[QueryMatches]:
        """Return the matches of each list of normalised words. They are cached by word."""
        if len(self._cache) > _MAX_CACHED_WORD_COUNT:
            self._cache = {}
        cache = self._cache
        new_words = {word: None for words in word_lists for word in words if word not in cache}
        for words in batched(new_words, _WORDS_PER_BLOCK, strict=False):
            cache.update(zip(words, self._compute_matches(words), strict=True))
        return [_concatenate_matches([cache[word] for word in words]) for words in word_lists]

    def _compute_matches(self, words: Sequence[str]) -> list[dict[int, float]]:
        cosines = self.space.encode_words(words) @ self._target_vectors.T if self.space else None
        results = []
        for index, word in enumerate(words):
            own_id = self.collection.word_ids.get(word)
            matches = {} if own_id is None else {own_id: 1.0}
            results.append(matches)
            if _DIGIT.search(word):
                continue
            candidates = self._list_neighbors(word)
            if cosines is not None:
                row = cosines[index]
                columns = np.flatnonzero(row > MIN_SIMILARITY)
                columns = columns[np.argsort(-row[columns], kind="stable")[: _ENCODER_MATCH_COUNT + 1]]
                # Rounding hides the dependence of a matrix product's last bits on the size of the batch.
                weights = _rescale(row[columns].astype(np.float64)).round(4)
                candidates += zip(self._target_ids[columns].tolist(), weights.tolist(), strict=True)
            forbidden_ids = self._forbidden_ids.get(word, ())
            for word_id, weight in candidates:
                if word_id not in forbidden_ids and weight > matches.get(word_id, 0):
                    matches[word_id] = min(weight, 1.0)
        return results

    def _list_neighbors(self, word: str) -> list[tuple[int, float]]:
        if (row := self._model_word_ids.get(word)) is None:
            return []
        matrix = self._neighbor_weights
        cells = slice(matrix.indptr[row], matrix.indptr[row + 1])
        return list(zip(matrix.indices[cells].tolist(), matrix.data[cells].tolist(), strict=True))


def _rescale(similarities: FloatArray) -> FloatArray:
    return (similarities - MIN_SIMILARITY) / (1 - MIN_SIMILARITY)


def _concatenate_matches(rows: Sequence[dict[int, float]]) -> QueryMatches:
    return QueryMatches(
        np.array([0, *map(len, rows)]).cumsum(),
        np.array([word_id for row in rows for word_id in row], np.int32),
        np.array([weight for row in rows for weight in row.values()], np.float64),
    )
