"""The scorer that turns scores of nodes into scores of words, by a `SenseRule`.

The default rule, `max`, needs no compiled kernel: a word's best neighbours are among the words near its
nodes. The other rules import `sense_aggregation`, and with it numba.

Under `max`, a tie goes to the best pair of senses that has the more frequent sense of the query, and then of
the target. The other rules use every sense, so a tie goes to the word with the most frequent sense.
"""

from abc import abstractmethod
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from simstore.measures.base import Neighbors, Scorer
from simstore.measures.taxonomy.senses import (
    ENTRIES_PER_TASK,
    MIN_QUERY_COST,
    SenseRule,
    Senses,
    round_scores,
)
from simstore.numeric.pairs import IdPairs
from simstore.numeric.ragged import build_indptr, find_run_starts, split_by_cost
from simstore.numeric.ranked_lists import Candidates, RankedLists, concatenate_lists, rank_candidates
from simstore.parallel import WorkerPool
from simstore.types import FloatArray, IntArray

_SENSES_PER_TASK = 256  # Of the queries, under a rule other than `max`.


class ScoredNodePair(NamedTuple):
    """One sense of each of two words, and their score."""

    query_node: int
    target_node: int
    score: float


class _Postings(NamedTuple):
    """The inverse of `Senses`. A *column* is an index into `SenseScorer.sense_nodes`."""

    sense_columns: IntArray  # Shape (sense_count,): the column of each sense's node.
    indptr: IntArray  # Shape (column_count + 1,).
    word_ids: IntArray  # Shape (sense_count,): the words of each column.


class SenseScorer(Scorer):
    """Aggregates a symmetric score of two nodes, which a subclass defines, over two words' senses."""

    def __init__(self, words: pa.Array, senses: Senses, rule: SenseRule, floor: float) -> None:
        super().__init__(words)
        self.senses, self.rule, self.floor = senses, rule, floor

    @property
    @abstractmethod
    def node_pair_cost(self) -> float:
        """The approximate number of array entries that scoring one pair of nodes takes."""

    @abstractmethod
    def score_node_pairs(self, query_nodes: IntArray, target_nodes: IntArray) -> FloatArray:
        """Return the score of each pair (`query_nodes[n]`, `target_nodes[n]`)."""

    @abstractmethod
    def prepare_candidates(self, k: int) -> IntArray:
        """Build what `find_candidates` needs, and return each word's estimated number of candidates."""

    @abstractmethod
    def find_candidates(self, query_ids: IntArray, k: int) -> Candidates:
        """Return a superset of each query's top `k` under the rule `max`, with scores and tie keys."""

    def prepare_node_rows(self) -> None:
        """Build what `score_node_rows` needs, so that concurrent tasks do not each build it."""

    @abstractmethod
    def score_node_rows(self, nodes: IntArray) -> FloatArray:
        """Return the scores of `nodes` with `sense_nodes`, with shape (len(nodes), len(sense_nodes))."""

    @cached_property
    def sense_nodes(self) -> IntArray:
        """The sorted ids of the nodes that contain a word."""
        return np.unique(self.senses.node_ids)

    def score_ids(self, query_ids: IntArray, target_ids: IntArray, workers: WorkerPool) -> FloatArray:
        batches = self._split_pairs(query_ids, target_ids)
        return round_scores(
            np.concatenate([*workers.map(type(self).score_batch, self, batches, "Scoring pairs")])
        )

    def compute_tie_keys(self, query_ids: IntArray, target_ids: IntArray) -> IntArray:
        if self.rule != "max":
            return self.senses.word_priorities[target_ids]
        return np.concatenate([*map(self._compute_best_pair_keys, self._split_pairs(query_ids, target_ids))])

    def score_batch(self, pairs: IdPairs) -> FloatArray:
        """Return the unrounded score of each pair of words. This is one task of `score_ids`."""
        node_ids, weights = self.senses.node_ids, self.senses.weights
        pair_indices, query_senses, target_senses = self.senses.list_pairs(*pairs)
        scores = self.score_node_pairs(node_ids[query_senses], node_ids[target_senses])
        starts = find_run_starts(pair_indices)
        if self.rule == "max":
            return np.maximum.reduceat(scores, starts)
        from simstore.measures.taxonomy.sense_aggregation import AGGREGATIONS, aggregate_groups

        pair_weights = weights[query_senses] * weights[target_senses]
        return aggregate_groups(AGGREGATIONS[self.rule], scores, pair_weights, np.append(starts, len(scores)))

    def find_top_k(self, query_ids: IntArray, k: int, workers: WorkerPool) -> Neighbors:
        if self.rule == "max":
            costs = np.maximum(self.prepare_candidates(k)[query_ids], MIN_QUERY_COST)
            spans = split_by_cost(costs, ENTRIES_PER_TASK)
            search_batch = partial(SenseScorer._search_candidates, k=k)
        else:
            self.prepare_node_rows()
            _ = self._postings  # Built once, before the tasks start.
            spans = split_by_cost(self.senses.counts[query_ids], _SENSES_PER_TASK)
            search_batch = partial(SenseScorer._search_all_nodes, k=k)
        batches = [query_ids[span] for span in spans]
        ids, scores = concatenate_lists(workers.map(search_batch, self, batches, "Finding neighbours"))
        return Neighbors(ids, scores, self.score_ids(query_ids, query_ids, workers))

    def rank_sense_pairs(self, a: str, b: str, k: int) -> list[ScoredNodePair]:
        """Return the `k` best pairs of senses of the vocabulary words `a` and `b`, best first."""
        pairs = self.senses.list_pairs(self.lookup_ids([a]), self.lookup_ids([b]))
        query_nodes = self.senses.node_ids[pairs.query_senses]
        target_nodes = self.senses.node_ids[pairs.target_senses]
        scores = round_scores(self.score_node_pairs(query_nodes, target_nodes))
        return [
            ScoredNodePair(int(query_nodes[index]), int(target_nodes[index]), float(scores[index]))
            for index in np.argsort(-scores, kind="stable")[:k]
        ]

    @cached_property
    def _postings(self) -> _Postings:
        columns = np.searchsorted(self.sense_nodes, self.senses.node_ids)
        word_ids = self.senses.word_ids[np.argsort(columns, kind="stable")]
        return _Postings(columns, build_indptr(columns, len(self.sense_nodes)), word_ids)

    def _split_pairs(self, query_ids: IntArray, target_ids: IntArray) -> list[IdPairs]:
        costs = self.senses.counts[query_ids] * self.senses.counts[target_ids] * self.node_pair_cost
        return [IdPairs(query_ids[span], target_ids[span]) for span in split_by_cost(costs, ENTRIES_PER_TASK)]

    def _compute_best_pair_keys(self, pairs: IdPairs) -> IntArray:
        """Return, for each pair of words, the lowest tie key among its best pairs of senses."""
        senses = self.senses
        pair_indices, query_senses, target_senses = senses.list_pairs(*pairs)
        scores = self.score_node_pairs(senses.node_ids[query_senses], senses.node_ids[target_senses])
        keys = senses.pack_tie_keys(senses.ranks[query_senses], senses.priorities[target_senses])
        order = np.lexsort((keys, -round_scores(scores), pair_indices))
        return keys[order[find_run_starts(pair_indices)]]

    def _search_candidates(self, query_ids: IntArray, k: int) -> RankedLists:
        candidates = self.find_candidates(query_ids, k)
        candidates = candidates._replace(scores=round_scores(candidates.scores))
        return rank_candidates(candidates, query_ids, k, self.floor)

    def _search_all_nodes(self, query_ids: IntArray, k: int) -> RankedLists:
        """Score each sense of a query with every node: under these rules, near nodes do not suffice."""
        from simstore.measures.taxonomy.sense_aggregation import AGGREGATIONS, select_top_words
        from simstore.numeric.top_k import allocate_heaps

        ids, scores = allocate_heaps(len(query_ids), k, self.floor)
        for row, query_id in enumerate(query_ids.tolist()):
            select_top_words(
                AGGREGATIONS[self.rule],
                query_id,
                self.score_node_rows(self.senses.get_node_ids(query_id)),
                self.senses.indptr,
                self.senses.weights,
                self.senses.word_priorities,
                *self._postings,
                ids[row],
                scores[row],
            )
        return RankedLists(self.senses.word_ids_by_priority[ids].astype(np.int32), scores)
