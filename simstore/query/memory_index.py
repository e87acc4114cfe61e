"""A model's vocabulary and stored neighbour lists, copied into memory."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Self

import numpy as np

from simstore.measures.base import Scorer
from simstore.measures.resolution import ModelVocabulary
from simstore.storage.database import Database
from simstore.storage.neighbors import load_all_neighbors
from simstore.storage.records import Model
from simstore.storage.variants import load_variant_spellings
from simstore.text.resolution import StringSupport
from simstore.types import FloatArray, IntArray

_MAX_SAMPLED_LISTS = 2000


@dataclass(frozen=True)
class MemoryVocabulary:
    """The resolver's `Vocabulary`, without a database."""

    all_words: list[str]  # By id, including the words that are only contexts.
    word_ids: dict[str, int]  # Of the vocabulary words, in id order.
    variants: Mapping[str, str]
    string_support: StringSupport

    @classmethod
    def from_model(cls, database: Database, model: Model, scorer: Scorer) -> Self:
        words = scorer.words.to_pylist()
        word_ids = {words[word_id]: word_id for word_id in np.flatnonzero(scorer.in_vocabulary).tolist()}
        string_support = ModelVocabulary(database, model).get_string_support()
        return cls(words, word_ids, load_variant_spellings(database, model.id), string_support)

    def filter_words(self, words: Collection[str]) -> set[str]:
        return {word for word in words if word in self.word_ids}

    def find_variants(self, spellings: Collection[str]) -> dict[str, str]:
        return {spelling: self.variants[spelling] for spelling in spellings if spelling in self.variants}

    def get_string_support(self) -> StringSupport:
        return self.string_support


@dataclass(frozen=True)
class NeighborLists:
    """The list of word n is `starts[n]:stops[n]` of `neighbor_ids` and `scores`, from rank 1."""

    starts: IntArray  # Shape (word_count,); 0 for a word without a stored list.
    stops: IntArray
    neighbor_ids: IntArray
    scores: FloatArray

    @classmethod
    def from_model(cls, database: Database, model: Model, word_count: int) -> Self:
        ranks, neighbor_ids, scores = (
            column.to_numpy() for column in load_all_neighbors(database, model.id).columns
        )
        self_rows = np.flatnonzero(ranks == 0)
        starts, stops = np.zeros((2, word_count), np.int64)
        starts[neighbor_ids[self_rows]] = self_rows + 1
        stops[neighbor_ids[self_rows]] = np.append(self_rows, len(ranks))[1:]
        return cls(starts, stops, neighbor_ids, scores)

    def compute_score_quartiles(self) -> FloatArray:
        """Return the quartiles of the finite scores at each rank, in evenly spaced lists: (3, rank_count)."""
        word_ids = np.flatnonzero(self.stops > self.starts)
        word_ids = word_ids[:: len(word_ids) // _MAX_SAMPLED_LISTS + 1]
        starts, stops = self.starts[word_ids], self.stops[word_ids]
        samples = (
            self.scores[starts[starts + offset < stops] + offset]
            for offset in range((stops - starts).max(initial=0))
        )
        finite_samples = (sample[np.isfinite(sample)] for sample in samples)
        quartiles = [np.percentile(sample, [25, 50, 75]) for sample in finite_samples if len(sample)]
        return np.reshape(quartiles, (-1, 3)).T
