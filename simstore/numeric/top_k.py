"""Top-k selection from a stream of scores. Ties go to the lower id.

A heap is two parallel arrays of shape (k,), `ids` and `scores`. It is a binary min-heap, so `scores[0]` is
the threshold that a candidate must reach. An empty slot holds id -1 and the floor, so a candidate whose score
equals the floor is never inserted.
"""

import numpy as np
from numpy.typing import NDArray

from simstore.numeric.jit import njit
from simstore.types import FloatArray, Int32Array, IntArray


def allocate_heaps(heap_count: int, k: int, floor: float) -> tuple[Int32Array, FloatArray]:
    """Return `ids` and `scores` of shape (`heap_count`, `k`), in which each row is an empty heap."""
    return np.full((heap_count, k), -1, np.int32), np.full((heap_count, k), floor, np.float64)


@njit(cache=True, nogil=True)
def _replace_root(ids: Int32Array, scores: FloatArray, heap_size: int, new_id: int, score: float) -> None:
    """Replace the worst of the first `heap_size` entries with (`new_id`, `score`), and sift it down."""
    index = 0
    while 2 * index + 1 < heap_size:
        child = 2 * index + 1
        right = child + 1
        if right < heap_size and (
            scores[right] < scores[child] or (scores[right] == scores[child] and ids[right] > ids[child])
        ):
            child = right
        if scores[child] > score or (scores[child] == score and ids[child] <= new_id):
            break
        ids[index], scores[index] = ids[child], scores[child]
        index = child
    ids[index], scores[index] = new_id, score


@njit(cache=True, nogil=True, inline="always")
def push_candidate(ids: Int32Array, scores: FloatArray, candidate_id: int, score: float) -> None:
    """Insert `candidate_id` if it ranks above the heap's worst entry. Push each id at most once."""
    if score > scores[0] or (score == scores[0] and candidate_id < ids[0]):
        _replace_root(ids, scores, len(ids), np.int64(candidate_id), np.float64(score))  # type: ignore[arg-type]


@njit(cache=True, nogil=True)
def sort_heap(ids: Int32Array, scores: FloatArray) -> None:
    """Sort a heap in place by descending score and then ascending id, with the empty slots last."""
    for last in range(len(ids) - 1, 0, -1):
        last_id, last_score = np.int64(ids[last]), scores[last]
        ids[last], scores[last] = ids[0], scores[0]
        _replace_root(ids, scores, last, last_id, last_score)  # type: ignore[arg-type]


@njit(cache=True, nogil=True)
def _fill_sorted_heaps(
    block: NDArray[np.floating],
    column_ids: Int32Array,
    excluded_ids: Int32Array,
    ids: Int32Array,
    scores: FloatArray,
) -> None:
    for row in range(len(block)):
        values, heap_ids, heap_scores = block[row], ids[row], scores[row]
        for column in range(len(values)):
            if values[column] >= heap_scores[0] and column_ids[column] != excluded_ids[row]:
                push_candidate(heap_ids, heap_scores, column_ids[column], values[column])
        sort_heap(heap_ids, heap_scores)


def select_row_top_k(
    block: NDArray[np.floating],
    excluded_ids: IntArray,
    k: int,
    floor: float,
    column_ids: IntArray | None = None,
) -> tuple[Int32Array, FloatArray]:
    """Return the sorted top `k` of each row of `block`, as `ids` and `scores` of shape (row_count, k).

    Row `r` omits the id `excluded_ids[r]`, NaN and scores at or below `floor`; a short row is padded with -1
    and `floor`. `column_ids` has the id of each column, and defaults to the column's index.
    """
    ids, scores = allocate_heaps(len(block), k, floor)
    if column_ids is None:
        column_ids = np.arange(block.shape[1])
    _fill_sorted_heaps(
        np.ascontiguousarray(block), column_ids.astype(np.int32), excluded_ids.astype(np.int32), ids, scores
    )
    return ids, scores
