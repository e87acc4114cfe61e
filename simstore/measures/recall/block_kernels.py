"""Kernels on blocks: C-contiguous arrays of shape (row_count, LANES), with one vector in each lane (column).

A float32 row is two cache lines, so a sparse product costs one gather and a few SIMD instructions per entry.
"""

from typing import NamedTuple, Self

import numpy as np
from numpy.typing import DTypeLike, NDArray

from simstore.formula.intrinsics import LANES as LANES
from simstore.formula.intrinsics import (
    MIN_MAGNITUDE,
    PREFETCH_DISTANCE,
    compute_row_product,
    compute_threshold_mask,
    find_lowest_lane,
)
from simstore.numeric.jit import njit
from simstore.numeric.ranked_lists import RankedLists
from simstore.types import CsrArray, FloatArray, Int32Array, Int64Array

type Block = NDArray[np.floating]  # float32 or float64. Also used for other arrays of a block's dtype.

_CACHE_LINE_BYTES = 64


def allocate_block(row_count: int, dtype: DTypeLike) -> Block:
    """Return an uninitialised block, aligned so that no load straddles two cache lines."""
    byte_count = row_count * LANES * np.dtype(dtype).itemsize
    buffer = np.empty(byte_count + _CACHE_LINE_BYTES, np.uint8)
    offset = -buffer.ctypes.data % _CACHE_LINE_BYTES
    return buffer[offset : offset + byte_count].view(dtype).reshape(row_count, LANES)


class SparseOperator(NamedTuple):
    """A CSR matrix that multiplies blocks, and a factor for each row of the product."""

    indptr: Int64Array  # Shape (row_count + 1,).
    indices: Int32Array  # Shape (entry_count + PREFETCH_DISTANCE,): padded, since the kernel prefetches.
    weights: Block  # Shape (entry_count,).
    row_factors: Block  # Shape (row_count,).

    @classmethod
    def from_matrix(cls, matrix: CsrArray, row_factors: FloatArray | None, dtype: DTypeLike) -> Self:
        """Convert `matrix` for blocks of `dtype`. `row_factors` defaults to ones."""
        matrix = matrix.tocsr().sorted_indices()
        return cls(
            matrix.indptr.astype(np.int64),
            np.pad(matrix.indices.astype(np.int32), (0, PREFETCH_DISTANCE)),
            matrix.data.astype(dtype),
            np.ones(matrix.shape[0], dtype) if row_factors is None else row_factors.astype(dtype),
        )

    def multiply(self, block: Block) -> Block:
        """Return diag(row_factors) @ matrix @ `block` as a new block."""
        product = allocate_block(len(self.row_factors), block.dtype)
        self.sweep_rows(range(len(product)), block, product, product, base_weight=0)
        return product

    def sweep_rows(
        self, rows: range, source: Block, base: Block, target: Block, base_weight: float = 1
    ) -> None:
        """Set target[row] = row_factors[row] * (base_weight * base[row] + matrix[row] @ source), in order.

        The blocks may alias: if `target` is `source`, this is a triangular solve. `base` is not read if
        `base_weight` is 0.
        """
        typed_weight = source.dtype.type(base_weight)
        _sweep_rows(*self, rows.start, rows.stop, rows.step, source, base, target, typed_weight)


@njit(cache=True, nogil=True)
def _sweep_rows(
    indptr: Int64Array,
    indices: Int32Array,
    weights: Block,
    row_factors: Block,
    start: int,
    stop: int,
    step: int,
    source: Block,
    base: Block,
    target: Block,
    base_weight: np.floating,
) -> None:
    for row in range(start, stop, step):
        span = indptr[row], indptr[row + 1]
        compute_row_product(
            indices, weights, source, base, target, span, row, (base_weight, row_factors[row])
        )


def select_lane_top_k(block: Block, row_ids: Int32Array, excluded_ids: Int32Array, k: int) -> RankedLists:
    """Return the `k` largest positive values, as float32, in each of the first `len(excluded_ids)` lanes.

    `row_ids` has the id of each row, and a lane's list omits `excluded_ids[lane]`. The heaps of
    `numeric.top_k` would compare one value at a time; this compares a whole row in SIMD instructions.
    """
    block = block.astype(np.float32, copy=False)
    # Split the rows into groups. The (k + 1)-th largest group maximum is a lower bound of the k-th value,
    # even after one id is excluded.
    group_count = 4 * (k + 1)
    thresholds = np.full(LANES, MIN_MAGNITUDE, np.float32)
    if group_size := len(block) // group_count:
        maxima = block[: group_size * group_count].reshape(group_size, -1).max(axis=0)
        maxima_by_lane = maxima.reshape(group_count, LANES).T.copy()
        thresholds = np.maximum(thresholds, np.partition(maxima_by_lane, -k - 1)[:, -k - 1])
    thresholds[len(excluded_ids) :] = np.inf
    keys = _collect_candidate_keys(block, thresholds, row_ids, excluded_ids, k)
    keys.sort()
    top_keys = keys[:, : -k - 1 : -1]
    scores = (top_keys >> 32).astype(np.int32).view(np.float32).astype(np.float64)
    return RankedLists((~top_keys).astype(np.int32), scores)


@njit(cache=True, nogil=True)
def _collect_candidate_keys(
    block: Block, thresholds: Block, row_ids: Int32Array, excluded_ids: Int32Array, k: int
) -> Int64Array:
    """Return a row of sort keys for each lane: one for each value of at least `thresholds[lane]`.

    A key has the float32 bits of the value in its high half and ~id in its low half, so a larger key is a
    better candidate. Unused slots are 0, which decodes to the id -1 and the score 0.
    """
    value_bits, capacity, lane_count = block.view(np.int32), 2 * k, len(excluded_ids)
    while True:
        keys, counts = np.zeros((lane_count, capacity), np.int64), np.zeros(lane_count, np.int64)
        for row in range(len(block)):
            lane_mask = compute_threshold_mask(block, row, thresholds)
            while lane_mask:
                lane = find_lowest_lane(lane_mask)
                lane_mask &= lane_mask - 1
                if row_ids[row] != excluded_ids[lane]:
                    if counts[lane] < capacity:
                        key = np.int64(value_bits[row, lane]) << 32 | ~row_ids[row] & 0xFFFFFFFF
                        keys[lane, counts[lane]] = key
                    counts[lane] += 1
        if counts.max() <= capacity:
            return keys
        capacity = int(counts.max())
