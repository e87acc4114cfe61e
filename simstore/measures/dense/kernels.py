"""The compiled loops of the dense family."""

import numpy as np

from simstore.numeric.jit import njit
from simstore.numeric.top_k import push_candidate
from simstore.types import Float32Array, FloatArray, Int32Array

_FLAGS_PER_GROUP = 8  # Byte flags in one uint64.


@njit(cache=True, nogil=True, fastmath={"reassoc", "contract"})
def compute_dot_products(
    left: Float32Array | FloatArray,
    left_ids: Int32Array,
    right: Float32Array | FloatArray,
    right_ids: Int32Array,
) -> FloatArray:
    """Return the float64 dot product of each pair of rows (`left[left_ids[n]]`, `right[right_ids[n]]`)."""
    products = np.empty(len(left_ids))
    for pair in range(len(left_ids)):
        x, y = left[left_ids[pair]], right[right_ids[pair]]
        total = 0.0
        for dimension in range(len(x)):
            total += np.float64(x[dimension]) * np.float64(y[dimension])
        products[pair] = total
    return products


@njit(cache=True, nogil=True)
def find_cells_above(
    tile: Float32Array, row_thresholds: Float32Array, column_thresholds: Float32Array, cells: Int32Array
) -> int:
    """Write to `cells` the flat indices of the scores above their row's or column's threshold; count them.

    Few cells pass, so a vectorised loop sets byte flags, which are then tested eight at a time.
    """
    width, cell_count = tile.shape[1], 0
    groups = np.zeros(width // _FLAGS_PER_GROUP + 1, np.uint64)
    flags, nonzero_groups = groups.view(np.uint8), np.empty(len(groups) + 1, np.uint32)
    for row in range(len(tile)):
        scores, threshold = tile[row], row_thresholds[row]
        for column in range(width):
            flags[column] = (scores[column] > threshold) | (scores[column] > column_thresholds[column])
        # Both loops store unconditionally and advance by the flag, because a branch would be mispredicted.
        group_count = 0
        for group in range(len(groups)):
            nonzero_groups[np.uint64(group_count)] = group
            group_count += groups[group] != 0
        for group in nonzero_groups[:group_count]:
            for offset in range(_FLAGS_PER_GROUP):
                column = group * _FLAGS_PER_GROUP + offset
                cells[np.uint64(cell_count)] = row * width + column
                cell_count += flags[np.uint64(column)]
    return cell_count


@njit(cache=True, nogil=True)
def push_candidates(
    heap_ids: Int32Array, heap_scores: FloatArray, rows: Int32Array, ids: Int32Array, scores: Float32Array
) -> None:
    """Offer the target `ids[n]`, with the score `scores[n]`, to the heap `rows[n]`."""
    for index in range(len(rows)):
        push_candidate(heap_ids[rows[index]], heap_scores[rows[index]], ids[index], scores[index])
