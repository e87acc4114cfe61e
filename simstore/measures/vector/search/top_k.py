"""Chooses the cheapest exact top-k algorithm: SciPy, the inverted index or the float32 prefilter."""

from collections.abc import Sequence

import numpy as np

from simstore.formula.score import DOT_PRODUCT_TERM
from simstore.measures.vector.search.index import TopK, VectorIndex
from simstore.measures.weighting import count_column_entries
from simstore.parallel import WorkerPool
from simstore.types import FloatArray, IntArray

# About the number of array elements that NumPy processes in the time that numba takes to start.
MAX_NUMPY_COST = 8e6
_MATRIX_PRODUCT_SPEEDUP = 20  # SciPy's sparse product, relative to evaluating any other term in NumPy.


def find_top_k(
    indexes: Sequence[VectorIndex], query_ids: IntArray, k: int, workers: WorkerPool
) -> list[TopK]:
    """Return the top `k` of the ascending `query_ids`, for a non-empty prefix of `indexes`.

    `indexes` may differ only in `formula.finish` and `statistics`. The result covers more than the first
    index only if the prefilter runs, which computes the sums once for as many indexes as fit in memory.
    """
    index = indexes[0]
    query_matrix = index.matrix if len(query_ids) == index.word_count else index.matrix[query_ids]
    product_count = float(count_column_entries(query_matrix).astype(np.float64) @ index.posting_counts)
    del query_matrix
    speedup = _MATRIX_PRODUCT_SPEEDUP if index.formula.term == DOT_PRODUCT_TERM else 1
    if product_count / speedup + len(query_ids) * index.word_count <= MAX_NUMPY_COST:
        return [_find_top_k_in_numpy(index, query_ids, k)]

    from simstore.measures.vector.search import inverted_index, prefilter  # Loads numba.

    list_length = min(k, index.word_count)
    prefiltered = prefilter.find_top_k(indexes, query_ids, list_length, product_count, workers)
    if prefiltered is None:
        ids, scores = inverted_index.find_top_k(index, query_ids, list_length, workers)
        return [_pad_lists(ids, scores, k, index.formula.floor)]
    results = []
    for index, ((ids, scores), unverified_rows) in zip(indexes, prefiltered, strict=False):
        if len(unverified_rows):
            ids[unverified_rows], scores[unverified_rows] = inverted_index.find_top_k(
                index, query_ids[unverified_rows], list_length, workers
            )
        results.append(_pad_lists(ids, scores, k, index.formula.floor))
    return results


def _find_top_k_in_numpy(index: VectorIndex, query_ids: IntArray, k: int) -> TopK:
    query_count, word_count = len(query_ids), index.word_count
    if index.formula.term == DOT_PRODUCT_TERM:
        sums = (index.matrix[query_ids] @ index.target_matrix.T).toarray()
    else:
        x = index.matrix[query_ids].tocoo()
        y = index.target_matrix.T.tocsr()[x.col].tocoo()  # Row n has the postings of the context of entry n.
        terms = index.compute_terms(x.data[y.row], y.data, x.col[y.row])
        flat_indices = x.row[y.row] * word_count + y.col
        sums = np.bincount(flat_indices, terms, query_count * word_count).reshape(-1, word_count)
    scores = index.compute_scores(sums, query_ids[:, None], np.arange(word_count))
    scores[np.arange(query_count), query_ids] = index.formula.floor
    # numeric/top_k.py would load numba, which is the cost that this path avoids.
    ids = np.argsort(-scores, axis=1, kind="stable")[:, :k]
    return _pad_lists(ids, np.take_along_axis(scores, ids, 1), k, index.formula.floor)


def _pad_lists(ids: IntArray, scores: FloatArray, k: int, floor: float) -> TopK:
    """Replace the neighbours at or below `floor` with padding, and pad each list to length `k`."""
    pad_widths = ((0, 0), (0, k - ids.shape[1]))
    return TopK(
        np.pad(np.where(scores > floor, ids, -1).astype(np.int32), pad_widths, constant_values=-1),
        np.pad(np.maximum(scores, floor), pad_widths, constant_values=floor),
    )
