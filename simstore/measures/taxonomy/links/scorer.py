"""The scorer of a link model, which counts nodes with sparse matrix products."""

from functools import partial
from typing import NamedTuple

import numpy as np
import pyarrow as pa
from scipy.sparse import csr_array, hstack

from simstore.formula.expression import Expr
from simstore.measures.base import Neighbors, Scorer
from simstore.measures.taxonomy.senses import (
    ENTRIES_PER_TASK,
    MAX_SENSE_RANK,
    MIN_QUERY_COST,
    Senses,
    round_scores,
)
from simstore.measures.taxonomy.tables import Links
from simstore.numeric.duplicate_rows import group_identical_rows, rank_within_groups
from simstore.numeric.pairs import IdPairs
from simstore.numeric.ragged import split_by_cost
from simstore.numeric.ranked_lists import Candidates, RankedLists, concatenate_lists, rank_candidates
from simstore.parallel import WorkerPool
from simstore.types import BoolArray, CsrArray, FloatArray, IntArray

# Three counts are packed into the bit fields of one int64, so that one sparse product computes them all.
_FIELD_BITS = 21
_FIELD_MASK = (1 << _FIELD_BITS) - 1
# A sense of rank r has the weight 2 ** (-r * _RANK_BITS), so the exponent of a sum gives its lowest rank.
_RANK_BITS = 20
# A shared adjacent node ranks after every direct overlap, so each has half of the ranks.
_DIRECT_RANK_COUNT = MAX_SENSE_RANK // 2
# For a count that the formula ignores. It ranks after every sense; a weight of 0 would remove the entry.
_UNUSED_FEATURE_WEIGHT = 2.0 ** (-MAX_SENSE_RANK * _RANK_BITS)


class _SearchIndex(NamedTuple):
    postings: CsrArray  # Shape (3 * node_count, word_count): the target words that have each feature.
    is_pruned: BoolArray  # Shape (word_count,): whether `postings` omits some of the word's features.


class LinkScorer(Scorer):
    """Evaluates `formula` on four counts. A word's *adjacent* nodes are one link away from its nodes.

    same    nodes that contain both words
    joined  nodes of the target word that are adjacent to the query word
    shared  nodes that are adjacent to both words
    linked  the sum of the two words' numbers of adjacent nodes

    The formula must be 0 when the first three are 0, and must not decrease with any of them.

    A tie goes to the target that overlaps the more frequent sense of the query, and then to the target with
    the most frequent sense.
    """

    def __init__(self, words: pa.Array, senses: Senses, node_count: int, links: Links, formula: Expr) -> None:
        super().__init__(words)
        link_matrix = csr_array(
            (np.ones(len(links.node_ids), np.int64), (links.node_ids, links.target_ids)),
            shape=(node_count, node_count),
        )
        # Indicator matrices of shape (word_count, node_count).
        sense_nodes = csr_array(
            (np.ones(len(senses.node_ids), np.int64), senses.node_ids, senses.indptr),
            shape=(len(senses.counts), node_count),
        )
        adjacent_nodes = (sense_nodes @ link_matrix).sign()
        # Shape (word_count, 3 * node_count). The dot product of two rows packs `same`, `joined` and `shared`.
        self._query_features = hstack(
            [sense_nodes * (1 << 2 * _FIELD_BITS), adjacent_nodes * (1 << _FIELD_BITS), adjacent_nodes],
            format="csr",
        )
        self._target_features = hstack([sense_nodes, sense_nodes, adjacent_nodes], format="csr")
        # The entries of `_query_features`, in the same order, with the weights of the senses that have them.
        weights = np.exp2(-_RANK_BITS * np.minimum(senses.ranks, _DIRECT_RANK_COUNT - 1))
        sense_weights = csr_array((weights, senses.node_ids, senses.indptr), shape=sense_nodes.shape)
        adjacent_weights = sense_weights @ link_matrix
        shared_weights = adjacent_weights * 2.0 ** (-_DIRECT_RANK_COUNT * _RANK_BITS)
        blocks = {"same": sense_weights, "joined": adjacent_weights, "shared": shared_weights}
        self._rank_features = hstack(
            [
                block if name in formula.variables else block.sign() * _UNUSED_FEATURE_WEIGHT
                for name, block in blocks.items()
            ],
            format="csr",
        )
        self._rank_features.sort_indices()
        self._query_features.sort_indices()
        self._senses = senses
        self._sense_nodes, self._adjacent_nodes = sense_nodes, adjacent_nodes
        self._adjacent_counts = np.diff(adjacent_nodes.indptr)
        self._formula = formula

    def score_ids(self, query_ids: IntArray, target_ids: IntArray, workers: WorkerPool) -> FloatArray:
        feature_counts = np.diff(self._target_features.indptr)
        spans = split_by_cost(feature_counts[query_ids] + feature_counts[target_ids], ENTRIES_PER_TASK)
        batches = [IdPairs(query_ids[span], target_ids[span]) for span in spans]
        return np.concatenate([*workers.map(LinkScorer._score_batch, self, batches, "Scoring pairs")])

    def compute_tie_keys(self, query_ids: IntArray, target_ids: IntArray) -> IntArray:
        products = self._rank_features[query_ids].multiply(self._target_features[target_ids])
        return self._pack_tie_keys(products.sum(axis=1), target_ids)

    def find_top_k(self, query_ids: IntArray, k: int, workers: WorkerPool) -> Neighbors:
        index = self._build_search_index(k)
        costs = self._query_features[query_ids].sign() @ np.diff(index.postings.indptr)
        batches = [
            query_ids[span] for span in split_by_cost(np.maximum(costs, MIN_QUERY_COST), ENTRIES_PER_TASK)
        ]
        search_batch = partial(_search_batch, k=k)
        ids, scores = concatenate_lists(
            workers.map(search_batch, (self, index), batches, "Finding neighbours")
        )
        return Neighbors(ids, scores, self.score_ids(query_ids, query_ids, workers))

    def _build_search_index(self, k: int) -> _SearchIndex:
        """Invert the features. Of words with identical features, only the first `k` + 1 can be in a list."""
        order = np.argsort(self._senses.word_priorities)
        sense_mask, adjacent_mask = (
            rank_within_groups(group_identical_rows(matrix)[order])[np.argsort(order)] <= k
            for matrix in (self._sense_nodes, self._adjacent_nodes)
        )
        sense_nodes = self._sense_nodes.multiply(sense_mask[:, None])
        adjacent_nodes = self._adjacent_nodes.multiply(adjacent_mask[:, None])
        postings = hstack([sense_nodes, sense_nodes, adjacent_nodes]).T.tocsr()
        postings.eliminate_zeros()
        return _SearchIndex(postings, ~adjacent_mask & (self._adjacent_counts > 0))

    def _score_batch(self, pairs: IdPairs) -> FloatArray:
        products = self._query_features[pairs.query_ids].multiply(self._target_features[pairs.target_ids])
        return self._score_packed_counts(products.sum(axis=1), pairs)

    def search_index(self, index: _SearchIndex, query_ids: IntArray, k: int) -> RankedLists:
        products = (self._query_features[query_ids] @ index.postings).tocoo()
        scores = self._score_packed_counts(products.data, IdPairs(query_ids[products.row], products.col))
        # Operands with the same structure give products whose entries are in the same order.
        tie_keys = self._pack_tie_keys((self._rank_features[query_ids] @ index.postings).data, products.col)
        if (mask := index.is_pruned[products.col]).any():
            pairs = IdPairs(query_ids[products.row[mask]], products.col[mask])
            scores[mask], tie_keys[mask] = self._score_batch(pairs), self.compute_tie_keys(*pairs)
        return rank_candidates(Candidates(products.row, products.col, scores, tie_keys), query_ids, k, 0.0)

    def _pack_tie_keys(self, sense_weight_sums: FloatArray, target_ids: IntArray) -> IntArray:
        _, exponents = np.frexp(sense_weight_sums)  # 2 ** (exponent - 1) <= sum < 2 ** exponent.
        query_ranks = (_RANK_BITS - exponents.astype(np.int64)) // _RANK_BITS
        return self._senses.pack_tie_keys(query_ranks, self._senses.word_priorities[target_ids])

    def _score_packed_counts(self, packed_counts: IntArray, pairs: IdPairs) -> FloatArray:
        variables = {
            "same": packed_counts >> 2 * _FIELD_BITS & _FIELD_MASK,
            "joined": packed_counts >> _FIELD_BITS & _FIELD_MASK,
            "shared": packed_counts & _FIELD_MASK,
            "linked": self._adjacent_counts[pairs.query_ids] + self._adjacent_counts[pairs.target_ids],
        }
        return round_scores(np.broadcast_to(self._formula.evaluate(variables), len(packed_counts)))


def _search_batch(operand: tuple[LinkScorer, _SearchIndex], query_ids: IntArray, k: int) -> RankedLists:
    scorer, index = operand
    return scorer.search_index(index, query_ids, k)
