"""Kendall's τa of sparse vectors with positive weights, computed from their shared contexts only.

Kendall's S is the number of concordant pairs of contexts minus the number of discordant pairs. With N
contexts, of which x has nx, y has ny and both have s:

    S = S of the shared contexts + Σ (net rank in x + net rank in y) over the shared contexts + s N - nx ny

An entry's net rank is the number of smaller entries in its vector minus the number of larger entries.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from simstore.formula.expression import round_significant
from simstore.measures.vector.search.index import TopK
from simstore.numeric.jit import njit
from simstore.numeric.top_k import allocate_heaps, push_candidate, sort_heap
from simstore.parallel import WorkerPool
from simstore.types import CsrArray, FloatArray, Int32Array, Int64Array, IntArray

_BLOCK_SIZE = 1 << 15  # Pairs in a task.


class _RankedRows(NamedTuple):
    """A CSR matrix whose entries are sorted by ascending weight within each row."""

    indptr: Int64Array  # Shape (word_count + 1,).
    contexts: NDArray[np.uint32]  # Shape (entry_count,).
    ranks: Int32Array  # Shape (entry_count,): dense ranks within the row, from 1.
    net_ranks: Int32Array  # Shape (entry_count,).
    context_count: int


class _IdPairs(NamedTuple):
    query_ids: IntArray  # Equal ids are adjacent.
    target_ids: IntArray


class _TriangleJob(NamedTuple):
    rows: _RankedRows
    order: IntArray  # Word ids: queries first, and longer vectors first.


@dataclass(frozen=True, eq=False)
class KendallSearch:
    matrix: CsrArray  # Shape (word_count, context_count), with no empty row.

    @cached_property
    def _ranked_rows(self) -> _RankedRows:
        matrix = self.matrix
        contexts, ranks, net_ranks = np.empty((3, matrix.nnz), np.int32)
        for start, stop in zip(matrix.indptr[:-1], matrix.indptr[1:], strict=True):
            weights = matrix.data[start:stop]
            contexts[start:stop] = matrix.indices[start:stop][np.argsort(weights, kind="stable")]
            _, tie_sizes = np.unique(weights, return_counts=True)
            ranks[start:stop] = np.repeat(np.arange(1, len(tie_sizes) + 1), tie_sizes)
            net_ranks[start:stop] = np.repeat(2 * np.cumsum(tie_sizes) - tie_sizes - len(weights), tie_sizes)
        return _RankedRows(
            matrix.indptr.astype(np.int64), contexts.view(np.uint32), ranks, net_ranks, matrix.shape[1]
        )

    def score_pairs(self, query_ids: IntArray, target_ids: IntArray, workers: WorkerPool) -> FloatArray:
        order = np.argsort(query_ids, kind="stable")
        blocks = [
            _IdPairs(query_ids[block], target_ids[block])
            for block in np.array_split(order, 1 + len(order) // _BLOCK_SIZE)
        ]
        scores = np.empty(len(order))
        scores[order] = np.concatenate(
            list(workers.map(_compute_tau, self._ranked_rows, blocks, "Scoring pairs"))
        )
        return scores

    def find_top_k(self, query_ids: IntArray, k: int, workers: WorkerPool) -> TopK:
        """Score each unordered pair once. Between two queries, the shorter vector is the one traversed."""
        lengths = np.diff(self.matrix.indptr)
        order = np.lexsort((-lengths, ~np.isin(np.arange(len(lengths)), query_ids)))
        ids, scores = allocate_heaps(len(query_ids), k, -np.inf)
        job = _TriangleJob(self._ranked_rows, order)
        results = workers.map(_score_later_words, job, range(len(query_ids)), "Finding neighbours")
        for position, later_scores in enumerate(results):
            _push_both_directions(order, position, later_scores, ids, scores)
        positions = np.argsort(order)[query_ids]
        return TopK(ids[positions], scores[positions])


def _score_later_words(job: _TriangleJob, position: int) -> FloatArray:
    """Return the scores of the word at `position` in `job.order` with each word after it."""
    later_ids = job.order[position + 1 :]
    return _compute_tau(job.rows, _IdPairs(np.full(len(later_ids), job.order[position]), later_ids))


@njit(cache=True, nogil=True)
def _push_both_directions(
    order: IntArray, position: int, later_scores: FloatArray, heap_ids: Int32Array, heap_scores: FloatArray
) -> None:
    """Push each pair on the heaps of both its words, then sort the heap at `position`, which is complete.

    The heaps are indexed by position in `order`, and exist only for the queries.
    """
    for later_position, score in enumerate(later_scores, position + 1):
        push_candidate(heap_ids[position], heap_scores[position], order[later_position], score)
        if later_position < len(heap_ids):
            push_candidate(heap_ids[later_position], heap_scores[later_position], order[position], score)
    sort_heap(heap_ids[position], heap_scores[position])


def _compute_tau(rows: _RankedRows, pairs: _IdPairs) -> FloatArray:
    s_values = _compute_kendall_s(rows, pairs.query_ids.astype(np.int64), pairs.target_ids.astype(np.int64))
    context_pair_count = max(1, rows.context_count * (rows.context_count - 1) // 2)
    return np.asarray(round_significant(s_values / context_pair_count))


@njit(cache=True, nogil=True)
def _compute_kendall_s(rows: _RankedRows, query_ids: Int64Array, target_ids: Int64Array) -> Int64Array:
    indptr, contexts, ranks, net_ranks, context_count = rows
    s_values = np.empty(len(query_ids), np.int64)
    # The query x as dense arrays, by context. A rank of 0 marks a context that it lacks.
    x_ranks, x_net_ranks = np.zeros(context_count, np.int32), np.zeros(context_count, np.int32)
    shared_entries = np.empty(context_count + 1, np.uint64)  # Entries of y, by ascending rank.
    # A histogram, by rank in x, of the shared contexts that y ranks below the current one, and a Fenwick tree
    # for its prefix sums.
    histogram, fenwick_tree = np.zeros(context_count + 1, np.int64), np.zeros(context_count + 1, np.int64)
    for pair in range(len(query_ids)):
        x, y = query_ids[pair], target_ids[pair]
        if pair == 0 or x != query_ids[pair - 1]:
            x_ranks[:] = 0
            for x_entry in range(indptr[x], indptr[x + 1]):
                x_ranks[contexts[x_entry]], x_net_ranks[contexts[x_entry]] = (
                    ranks[x_entry],
                    net_ranks[x_entry],
                )
        max_rank = ranks[indptr[x + 1] - 1]
        next_slot = np.uint64(0)
        for entry in range(np.uint64(indptr[y]), np.uint64(indptr[y + 1])):
            shared_entries[next_slot] = entry
            next_slot += np.uint64(x_ranks[contexts[entry]] != 0)
        shared_count, inserted_count = np.int64(next_slot), 0
        s_value = shared_count * context_count - (indptr[x + 1] - indptr[x]) * (indptr[y + 1] - indptr[y])
        histogram[: max_rank + 1] = 0
        fenwick_tree[: max_rank + 1] = 0
        for slot in range(shared_count):
            entry = shared_entries[slot]
            while ranks[shared_entries[inserted_count]] < ranks[entry]:
                node = x_ranks[contexts[shared_entries[inserted_count]]]
                histogram[node] += 1
                while node <= max_rank:
                    fenwick_tree[node] += 1
                    node += node & -node
                inserted_count += 1
            rank = x_ranks[contexts[entry]]
            concordant_count, node = 0, rank - 1
            while node:
                concordant_count += fenwick_tree[node]
                node &= node - 1
            discordant_count = inserted_count - concordant_count - histogram[rank]
            s_value += concordant_count - discordant_count + net_ranks[entry] + x_net_ranks[contexts[entry]]
        s_values[pair] = s_value
    return s_values
