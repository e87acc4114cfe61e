"""Personalised PageRank vectors by forward push (Andersen, Chung and Lang 2006)."""

import numpy as np
from scipy.sparse import vstack

from simstore.numeric.jit import njit
from simstore.numeric.ranked_lists import RankedLists
from simstore.numeric.top_k import allocate_heaps, push_candidate
from simstore.parallel import WorkerPool
from simstore.types import CsrArray, FloatArray, Int32Array, IntArray

_VERTICES_PER_TASK = 512


class PersonalizedPageRank:
    """Random walks on `graph`, a symmetric (vertex_count, vertex_count) matrix of positive edge weights.

    A walk continues with the probability `damping`. A vertex stops propagating when its residual is below
    `epsilon` for each of its edges. A vector has at most `keep` entries.
    """

    def __init__(self, graph: CsrArray, damping: float, epsilon: float, keep: int) -> None:
        self.keep, self._damping = keep, damping
        degrees, edge_counts = graph.sum(axis=1), np.diff(graph.indptr)
        self._indptr, self._targets = graph.indptr.astype(np.int64), graph.indices.astype(np.uint32)
        self._transition_probabilities = graph.data / np.repeat(degrees, edge_counts)
        # Scaling all weights does not change a walk, so the thresholds count edges instead of weights.
        self._push_thresholds = epsilon * edge_counts
        self._stationary_distribution = degrees / degrees.sum()

    def compute_vectors(self, start_vertices: IntArray, workers: WorkerPool) -> CsrArray:
        """Return a row for each start: the largest positive ln(PageRank / stationary probability)."""
        batches = [
            start_vertices[offset : offset + _VERTICES_PER_TASK].astype(np.int64)
            for offset in range(0, len(start_vertices), _VERTICES_PER_TASK)
        ]
        return vstack(
            [*workers.map(PersonalizedPageRank._compute_batch, self, batches, "Walking")], format="csr"
        )

    def _compute_batch(self, start_vertices: IntArray) -> CsrArray:
        vertex_count = len(self._push_thresholds)
        ids, weights = allocate_heaps(len(start_vertices), min(self.keep, vertex_count), 0.0)
        _run_forward_push(
            self._indptr,
            self._targets,
            self._transition_probabilities,
            self._push_thresholds,
            self._stationary_distribution,
            self._damping,
            start_vertices,
            ids,
            weights,
        )
        # The heaps need no sorting, since the entries are sorted by column.
        vectors = RankedLists(ids, weights).to_csr(vertex_count)
        vectors.sort_indices()
        return vectors


@njit(cache=True, nogil=True)
def _run_forward_push(
    indptr: IntArray,
    targets: IntArray,
    transition_probabilities: FloatArray,
    push_thresholds: FloatArray,
    stationary_distribution: FloatArray,
    damping: float,
    start_vertices: IntArray,
    heap_ids: Int32Array,
    heap_weights: FloatArray,
) -> None:
    """Fill the heaps, of shape (len(start_vertices), keep), with the largest entries of each vector."""
    vertex_count = len(push_thresholds)
    # `masses` is all that has arrived at a vertex, and `residuals` is the part that it has not propagated.
    masses, residuals = np.zeros(vertex_count), np.zeros(vertex_count)
    # Both have a spare slot: to avoid a branch, every target is written, and the end advances conditionally.
    visited, ring_queue = np.empty(vertex_count + 1, np.uint32), np.empty(vertex_count + 1, np.uint32)
    for row in range(len(start_vertices)):
        visited[0] = ring_queue[0] = start_vertices[row]
        masses[start_vertices[row]] = residuals[start_vertices[row]] = 1.0
        visited_count, head, tail = 1, 0, 1
        while head != tail:
            vertex = ring_queue[head]
            head = head + 1 if head < vertex_count else 0
            outflow, residuals[vertex] = damping * residuals[vertex], 0.0
            for edge in range(indptr[vertex], indptr[vertex + 1]):
                target, inflow = targets[edge], outflow * transition_probabilities[edge]
                old_residual = residuals[target]
                visited[visited_count] = target
                visited_count += masses[target] == 0 and inflow > 0
                masses[target] += inflow
                residuals[target] = old_residual + inflow
                ring_queue[tail] = target
                tail += old_residual < push_thresholds[target] <= old_residual + inflow
                if tail > vertex_count:
                    tail = 0
        ids, weights, total_mass = heap_ids[row], heap_weights[row], 0.0
        for index in range(visited_count):
            total_mass += masses[visited[index]]
        for index in range(visited_count):
            vertex = visited[index]
            weight = np.log(masses[vertex] / total_mass / stationary_distribution[vertex])
            push_candidate(ids, weights, int(vertex), weight)
            masses[vertex] = residuals[vertex] = 0.0
