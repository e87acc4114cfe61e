"""Exact scores of word pairs: in SciPy for a small job, and otherwise in pair_kernel.py."""

import numpy as np

from simstore.measures.vector.search.index import VectorIndex
from simstore.parallel import WorkerPool
from simstore.types import FloatArray, IntArray

# About the number of matrix entries that SciPy processes in the time that numba takes to start.
MAX_NUMPY_ENTRIES = 2e7


def score_pairs(
    index: VectorIndex, query_ids: IntArray, target_ids: IntArray, workers: WorkerPool
) -> FloatArray:
    """Return the score of each pair (`query_ids[n]`, `target_ids[n]`)."""
    if len(query_ids) == 1:
        return index.compute_scores(
            _sum_pair_terms(index, query_ids[0], target_ids[0]), query_ids, target_ids
        )
    query_entry_count = np.diff(index.matrix.indptr)[query_ids].sum()
    target_entry_count = np.diff(index.target_matrix.indptr)[target_ids].sum()
    if query_entry_count + target_entry_count > MAX_NUMPY_ENTRIES:
        from simstore.measures.vector.search import pair_kernel  # Loads numba.

        return pair_kernel.score_pairs(index, query_ids, target_ids, workers)
    x, y = index.matrix[query_ids], index.target_matrix[target_ids]
    # Restrict both to the shared contexts, so that their `data` arrays are aligned.
    x, y = x.multiply(y.astype(bool)), y.multiply(x.astype(bool))
    pair_indices = np.repeat(np.arange(len(query_ids)), np.diff(x.indptr))
    sums = np.bincount(pair_indices, index.compute_terms(x.data, y.data, x.indices), len(query_ids))
    return index.compute_scores(sums, query_ids, target_ids)


def _sum_pair_terms(index: VectorIndex, query_id: int, target_id: int) -> FloatArray:
    """Return one pair's sum, with shape (1,). Indexing a SciPy matrix would take ten times as long."""
    x, y = index.matrix, index.target_matrix
    x_span, y_span = slice(*x.indptr[query_id : query_id + 2]), slice(*y.indptr[target_id : target_id + 2])
    x_contexts, y_contexts = x.indices[x_span], y.indices[y_span]
    is_in_x = np.zeros(x.shape[1], bool)
    is_in_x[x_contexts] = True
    y_entries = is_in_x[y_contexts].nonzero()[0]
    context_ids = y_contexts[y_entries]
    x_weights, y_weights = x.data[x_span][x_contexts.searchsorted(context_ids)], y.data[y_span][y_entries]
    return index.compute_terms(x_weights, y_weights, context_ids).sum(keepdims=True)
