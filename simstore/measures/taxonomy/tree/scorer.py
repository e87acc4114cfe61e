"""The scorer of a tree model.

Through one common ancestor, two nodes score `formula(the ancestor's value, distance)`. The distance is a sum
of one term from each node, and the score never increases with it. So among the words below an ancestor, only
the k + 1 with the smallest distances can be in any top-k list through that ancestor.
"""

from functools import cached_property
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from simstore.formula.expression import Expr
from simstore.measures.taxonomy.sense_scorer import SenseScorer
from simstore.measures.taxonomy.senses import SCORE_DECIMALS, SenseRule, Senses, round_scores
from simstore.numeric.ragged import (
    build_indptr,
    expand_spans,
    find_run_starts,
    gather_rows,
)
from simstore.numeric.ranked_lists import Candidates
from simstore.parallel import WorkerPool
from simstore.types import FloatArray, IntArray


class Ancestors(NamedTuple):
    """The ancestors of each node, in CSR form."""

    indptr: IntArray  # Shape (node_count + 1,).
    ancestor_ids: IntArray  # Ascending within a row.
    distances: FloatArray  # The row's term of the distance through each ancestor.


class WordAncestors(NamedTuple):
    """The ancestors of each word through any of its senses, in CSR form."""

    indptr: IntArray  # Shape (word_count + 1,).
    ancestor_ids: IntArray
    distances: FloatArray  # The minimum over the word's senses.
    sense_indices: IntArray  # The most frequent sense that has this distance.


class CommonAncestors(NamedTuple):
    """Every common ancestor of some pairs of nodes, grouped by pair. The arrays have one length."""

    pair_indices: IntArray
    ancestor_ids: IntArray
    scores: FloatArray  # The pair's score through the ancestor.


class _NearestWords(NamedTuple):
    """For each node, in CSR form, the up to k + 1 words below it, by ascending distance and then priority."""

    k: int
    indptr: IntArray  # Shape (node_count + 1,).
    sense_indices: IntArray
    distances: FloatArray


class _DescendantRuns(NamedTuple):
    """For each node, the `sense_nodes` below it, grouped into runs of equal distance."""

    indptr: IntArray  # Shape (node_count + 1,): the runs of each node.
    distances: FloatArray  # Shape (run_count,).
    column_indptr: IntArray  # Shape (run_count + 1,): the `columns` of each run.
    columns: IntArray  # Indices into `sense_nodes`.


def merge_sense_ancestors(senses: Senses, node_ancestors: Ancestors) -> WordAncestors:
    """Merge the ancestors of each word's senses."""
    node_count = len(node_ancestors.indptr) - 1
    sense_order = np.lexsort((senses.priorities, senses.word_ids))
    rows, entries = gather_rows(node_ancestors.indptr, senses.node_ids[sense_order])
    keys = senses.word_ids[rows] * node_count + node_ancestors.ancestor_ids[entries]
    distances = node_ancestors.distances[entries]
    order = np.lexsort((distances, keys))  # Stable, so ties stay in the order of priorities.
    order = order[find_run_starts(keys[order])]
    word_ids, ancestor_ids = np.divmod(keys[order], node_count)
    indptr = build_indptr(word_ids, len(senses.counts))
    return WordAncestors(indptr, ancestor_ids, distances[order], sense_order[rows[order]])


class TreeScorer(SenseScorer):
    """`node_values`, of shape (node_count,), has each ancestor's depth, height or information content."""

    def __init__(
        self,
        words: pa.Array,
        senses: Senses,
        rule: SenseRule,
        floor: float,
        node_ancestors: Ancestors,
        node_values: FloatArray,
        formula: Expr,
    ) -> None:
        super().__init__(words, senses, rule, floor)
        self._node_ancestors, self._node_values, self._formula = node_ancestors, node_values, formula
        self._node_count = len(node_values)
        self._nearest_words: _NearestWords | None = None

    @property
    def node_pair_cost(self) -> float:
        return len(self._node_ancestors.ancestor_ids) / self._node_count + 1

    def score_ids(self, query_ids: IntArray, target_ids: IntArray, workers: WorkerPool) -> FloatArray:
        if len(query_ids) != 1 or self.rule != "max":
            return super().score_ids(query_ids, target_ids, workers)
        # For one pair, dictionaries are several times faster than the hundred NumPy calls of a batch.
        query, target = self._map_ancestors(query_ids[0]), self._map_ancestors(target_ids[0])
        if not (common_ids := list(query.keys() & target.keys())):
            return np.array([self.floor])
        distances = np.array([query[node] + target[node] for node in common_ids])
        return round_scores(self._evaluate_formula(np.array(common_ids), distances).max(keepdims=True))

    def _map_ancestors(self, word_id: int) -> dict[int, float]:
        """Return the minimum distance to each ancestor of any of the word's senses."""
        indptr, ancestor_ids, distances = self._node_ancestors
        minimums: dict[int, float] = {}
        for node in self.senses.get_node_ids(word_id).tolist():
            span = slice(indptr.item(node), indptr.item(node + 1))
            for ancestor, distance in zip(ancestor_ids[span].tolist(), distances[span].tolist(), strict=True):
                if distance <= minimums.get(ancestor, distance):
                    minimums[ancestor] = distance
        return minimums

    def find_common_ancestors(self, query_nodes: IntArray, target_nodes: IntArray) -> CommonAncestors:
        """Return the common ancestors of each pair (`query_nodes[n]`, `target_nodes[n]`)."""
        indptr, ancestor_ids, distances = self._node_ancestors
        query_pairs, query_entries = gather_rows(indptr, query_nodes)
        target_pairs, target_entries = gather_rows(indptr, target_nodes)
        # Intersect the two sorted lists of (pair, ancestor) keys.
        query_keys = query_pairs * self._node_count + ancestor_ids[query_entries]
        target_keys = target_pairs * self._node_count + ancestor_ids[target_entries]
        indices = np.minimum(np.searchsorted(target_keys, query_keys), len(target_keys) - 1)
        matches = np.flatnonzero(target_keys[indices] == query_keys)
        query_entries, target_entries = query_entries[matches], target_entries[indices[matches]]
        common_ids = ancestor_ids[query_entries]
        scores = self._evaluate_formula(common_ids, distances[query_entries] + distances[target_entries])
        return CommonAncestors(query_pairs[matches], common_ids, scores)

    def score_node_pairs(self, query_nodes: IntArray, target_nodes: IntArray) -> FloatArray:
        common = self.find_common_ancestors(query_nodes, target_nodes)
        scores, starts = np.full(len(query_nodes), self.floor), find_run_starts(common.pair_indices)
        scores[common.pair_indices[starts]] = np.maximum.reduceat(common.scores, starts)
        return scores

    def prepare_candidates(self, k: int) -> IntArray:
        indptr, ancestor_ids, *_ = self._word_ancestors
        return np.add.reduceat(np.diff(self._get_nearest_words(k).indptr)[ancestor_ids], indptr[:-1])

    def find_candidates(self, query_ids: IntArray, k: int) -> Candidates:
        ancestors, nearest = self._word_ancestors, self._get_nearest_words(k)
        # One *list* is the nearest words of one ancestor of one query.
        list_rows, entries = gather_rows(ancestors.indptr, query_ids)
        ancestor_ids, query_distances = ancestors.ancestor_ids[entries], ancestors.distances[entries]
        starts, stops = nearest.indptr[ancestor_ids], nearest.indptr[ancestor_ids + 1]

        # The last score of a list of k + 1 words is a lower bound of the query's k-th score.
        last_scores = self._evaluate_formula(ancestor_ids, query_distances + nearest.distances[stops - 1])
        lower_bounds = np.where(stops - starts > k, last_scores, self.floor)
        thresholds = np.maximum(
            np.maximum.reduceat(lower_bounds, find_run_starts(list_rows)) - 10.0**-SCORE_DECIMALS, self.floor
        )
        first_scores = self._evaluate_formula(ancestor_ids, query_distances + nearest.distances[starts])
        selected_lists = np.flatnonzero(first_scores > thresholds[list_rows])

        spans, indices = expand_spans(starts[selected_lists], (stops - starts)[selected_lists])
        lists = selected_lists[spans]
        scores = self._evaluate_formula(
            ancestor_ids[lists], query_distances[lists] + nearest.distances[indices]
        )
        mask = scores > thresholds[list_rows[lists]]
        senses, lists = self.senses, lists[mask]
        query_ranks = senses.ranks[ancestors.sense_indices[entries]]
        target_senses = nearest.sense_indices[indices[mask]]
        tie_keys = senses.pack_tie_keys(query_ranks[lists], senses.priorities[target_senses])
        return Candidates(list_rows[lists], senses.word_ids[target_senses], scores[mask], tie_keys)

    def prepare_node_rows(self) -> None:
        _ = self._descendant_runs

    def score_node_rows(self, nodes: IntArray) -> FloatArray:
        from simstore.measures.taxonomy.tree.kernels import scatter_maximum

        ancestors, runs = self._node_ancestors, self._descendant_runs
        entry_rows, entries = gather_rows(ancestors.indptr, nodes)
        spans, run_ids = gather_rows(runs.indptr, ancestors.ancestor_ids[entries])
        rows, entries = entry_rows[spans], entries[spans]
        scores = self._evaluate_formula(
            ancestors.ancestor_ids[entries], ancestors.distances[entries] + runs.distances[run_ids]
        )
        matrix = np.full((len(nodes), len(self.sense_nodes)), self.floor)
        mask = scores > self.floor
        scatter_maximum(matrix, rows[mask], run_ids[mask], scores[mask], runs.column_indptr, runs.columns)
        return matrix

    def _evaluate_formula(self, ancestor_ids: IntArray, distances: FloatArray) -> FloatArray:
        return np.asarray(
            self._formula.evaluate({"common": self._node_values[ancestor_ids], "apart": distances})
        )

    def _get_nearest_words(self, k: int) -> _NearestWords:
        """Return the nearest words of every node. They are cached for the most recent `k`."""
        if self._nearest_words is None or self._nearest_words.k != k:
            _, ancestor_ids, distances, sense_indices = self._word_ancestors
            order = np.lexsort((self.senses.priorities[sense_indices], distances, ancestor_ids))
            node_indptr = build_indptr(ancestor_ids, self._node_count)
            sizes = np.minimum(np.diff(node_indptr), k + 1)
            entries = order[expand_spans(node_indptr[:-1], sizes)[1]]
            indptr = np.concatenate([[0], np.cumsum(sizes)])
            self._nearest_words = _NearestWords(k, indptr, sense_indices[entries], distances[entries])
        return self._nearest_words

    @cached_property
    def _word_ancestors(self) -> WordAncestors:
        return merge_sense_ancestors(self.senses, self._node_ancestors)

    @cached_property
    def _descendant_runs(self) -> _DescendantRuns:
        indptr, ancestor_ids, distances = self._node_ancestors
        columns, entries = gather_rows(indptr, self.sense_nodes)
        order = np.lexsort((distances[entries], ancestor_ids[entries]))
        ancestor_ids, distances = ancestor_ids[entries[order]], distances[entries[order]]
        starts = find_run_starts(ancestor_ids, distances)
        return _DescendantRuns(
            build_indptr(ancestor_ids[starts], self._node_count),
            distances[starts],
            np.append(starts, len(order)),
            columns[order].astype(np.uint32),  # Unsigned, so that numba omits the test for a negative index.
        )
