"""The senses of a vocabulary, and the constants that every scorer of a thesaurus shares."""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal, NamedTuple, Self, get_args

import numpy as np
import pyarrow as pa

from simstore.numeric.ragged import build_indptr, gather_rows
from simstore.types import FloatArray, IntArray

# How the scores of all pairs of two words' senses become one score. `mean` and `weighted` are both weighted
# sums, and differ only in `Senses.weights`.
type SenseRule = Literal["max", "min", "mean", "median", "weighted"]
SENSE_RULES: tuple[SenseRule, ...] = get_args(SenseRule.__value__)

# Scores are rounded, so that mathematically equal scores tie regardless of the order of summation.
SCORE_DECIMALS = 12
# The number of array entries that one task processes: few enough to stay in the CPU cache.
ENTRIES_PER_TASK = 2**18
# The minimum cost of a query, in entries, which limits the number of queries in a task.
MIN_QUERY_COST = 64
# A word's senses past this rank are equally rare, which bounds the size of a tie key.
MAX_SENSE_RANK = 50


def round_scores(scores: FloatArray) -> FloatArray:
    return np.round(scores, SCORE_DECIMALS) + 0.0  # Adding 0 turns -0 into 0.


class SensePairs(NamedTuple):
    """All pairs of senses of some pairs of words, grouped by word pair. Each shape is (sense_pair_count,)."""

    pair_indices: IntArray  # The index of the word pair.
    query_senses: IntArray  # Indices into `Senses.node_ids` and `Senses.weights`.
    target_senses: IntArray


@dataclass(frozen=True)
class Senses:
    """Each word's senses in CSR form: word w has the senses `indptr[w]:indptr[w + 1]`, and at least one."""

    indptr: IntArray  # Shape (word_count + 1,).
    node_ids: IntArray  # Shape (sense_count,).
    weights: FloatArray  # Shape (sense_count,). A word's weights sum to 1.
    # Shape (sense_count,). Lower is more frequent, across all words. No two words share a priority.
    priorities: IntArray

    @classmethod
    def from_table(cls, table: pa.Table) -> Self:
        """Convert rows of `_senses`, which are sorted by `word_id`."""
        word_ids, node_ids, weights = (table[name].to_numpy() for name in ("word_id", "node_id", "weight"))
        return cls(
            build_indptr(word_ids, 0), node_ids, weights, table["priority"].to_numpy().astype(np.int64)
        )

    @cached_property
    def counts(self) -> IntArray:
        """Shape (word_count,): the number of senses of each word."""
        return np.diff(self.indptr)

    @cached_property
    def word_ids(self) -> IntArray:
        """Shape (sense_count,): the word of each sense."""
        return np.repeat(np.arange(len(self.counts)), self.counts)

    @cached_property
    def priority_count(self) -> int:
        return int(self.priorities.max(initial=0)) + 1

    @cached_property
    def ranks(self) -> IntArray:
        """Shape (sense_count,): the number of the word's senses that are more frequent than each sense."""
        keys = self.word_ids * self.priority_count + self.priorities
        ranks: IntArray = np.searchsorted(np.sort(keys), keys) - self.indptr[self.word_ids]
        return ranks.clip(max=MAX_SENSE_RANK)

    @cached_property
    def word_priorities(self) -> IntArray:
        """Shape (word_count,): the priority of each word's most frequent sense."""
        return np.minimum.reduceat(self.priorities, self.indptr[:-1])

    @cached_property
    def word_ids_by_priority(self) -> IntArray:
        """Shape (priority_count + 1,). The last element is -1, so that the padding -1 maps to itself."""
        word_ids = np.full(self.priority_count + 1, -1)
        word_ids[self.priorities] = self.word_ids
        return word_ids

    def pack_tie_keys(self, query_ranks: IntArray, target_priorities: IntArray) -> IntArray:
        """Return keys that order ties by the rank of the query's sense, and then by the target's priority."""
        return query_ranks * self.priority_count + target_priorities

    def get_node_ids(self, word_id: int) -> IntArray:
        return self.node_ids[self.indptr[word_id] : self.indptr[word_id + 1]]

    def list_pairs(self, query_ids: IntArray, target_ids: IntArray) -> SensePairs:
        """Return the Cartesian product of the senses of each pair (`query_ids[n]`, `target_ids[n]`)."""
        pair_indices, query_senses = gather_rows(self.indptr, query_ids)
        indices, target_senses = gather_rows(self.indptr, target_ids[pair_indices])
        return SensePairs(pair_indices[indices], query_senses[indices], target_senses)
