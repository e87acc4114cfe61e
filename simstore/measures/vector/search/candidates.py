"""Buffers that keep, for each word, the candidates with the highest score bounds.

A buffer appends each candidate whose bound exceeds its threshold. When it is full, it raises the threshold
and drops the candidates at or below it, which is several times cheaper than maintaining a heap.

Invariant: every candidate that a buffer has rejected or dropped has a bound at or below its threshold.
"""

from typing import NamedTuple

import numpy as np

from simstore.formula.kernel_support import compile_kernel
from simstore.types import Float32Array, Int32Array

THRESHOLD_UPDATE = -1  # A value of `CandidateList.candidate_ids`.


class CandidateBuffers(NamedTuple):
    ids: Int32Array  # Shape (buffer_count, 2 * target_size); the first `sizes[n]` of row n are valid.
    bounds: Float32Array  # Shape (buffer_count, 2 * target_size).
    sizes: Int32Array  # Shape (buffer_count,).
    thresholds: Float32Array  # Shape (buffer_count,).
    target_size: int  # The number of candidates that a buffer is trimmed to.


class CandidateList(NamedTuple):
    """Insertions into `CandidateBuffers`. Each array has shape (insertion_count,)."""

    buffer_ids: Int32Array
    candidate_ids: Int32Array  # `THRESHOLD_UPDATE` raises the buffer's threshold to the bound instead.
    bounds: Float32Array


def allocate_buffers(buffer_count: int, target_size: int) -> CandidateBuffers:
    shape = buffer_count, 2 * target_size
    return CandidateBuffers(
        ids=np.empty(shape, np.int32),
        bounds=np.empty(shape, np.float32),
        sizes=np.zeros(buffer_count, np.int32),
        thresholds=np.full(buffer_count, -np.inf, np.float32),
        target_size=target_size,
    )


@compile_kernel()
def _trim_buffer(buffers: CandidateBuffers, buffer_id: int, tolerance: int) -> None:
    """Raise the threshold until between `target_size` and `target_size + tolerance` bounds exceed it.

    Fewer remain if the buffer held fewer, or if tied bounds leave no such threshold.
    """
    ids, bounds = buffers.ids[buffer_id], buffers.bounds[buffer_id, : buffers.sizes[buffer_id]]
    low, high = buffers.thresholds[buffer_id], np.float32(-np.inf)
    min_bound = np.float32(np.inf)
    for bound in bounds:
        min_bound, high = min(min_bound, bound), max(high, bound)
    # Bisect, because counting is vectorised. Too many bounds exceed `low`, and too few exceed `high`.
    threshold = low
    while True:
        above_count = np.int32(0)
        for slot in range(len(bounds)):
            above_count = np.int32(above_count + np.int32(bounds[slot] > threshold))
        if above_count > buffers.target_size + tolerance:
            low = threshold
        elif above_count >= buffers.target_size or threshold == low:
            break
        else:
            high = threshold
        if low < min_bound:
            threshold = min_bound
        else:
            threshold = np.float32(0.5) * low + np.float32(0.5) * min(high, np.float32(3e38))
        if not low < threshold < high:
            threshold = high
            break
    size = 0
    for slot in range(len(bounds)):
        bound = bounds[slot]
        ids[size], bounds[size] = ids[slot], bound
        size += bound > threshold
    buffers.sizes[buffer_id], buffers.thresholds[buffer_id] = size, threshold


@compile_kernel(inline=True)
def append_candidate(buffers: CandidateBuffers, buffer_id: int, candidate_id: int, bound: float) -> None:
    """Append a candidate whose `bound` exceeds the buffer's threshold, and trim the buffer if it is full."""
    size = buffers.sizes[buffer_id]
    buffers.ids[buffer_id, size], buffers.bounds[buffer_id, size] = candidate_id, bound
    buffers.sizes[buffer_id] = size + 1
    if size + 1 == 2 * buffers.target_size:
        _trim_buffer(buffers, buffer_id, buffers.target_size // 8)


@compile_kernel()
def insert_candidates(buffers: CandidateBuffers, candidates: CandidateList) -> None:
    """Apply each insertion whose bound exceeds its buffer's threshold."""
    buffer_ids, candidate_ids, bounds = candidates
    for index in range(len(buffer_ids)):
        if bounds[index] > buffers.thresholds[buffer_ids[index]]:
            if candidate_ids[index] == THRESHOLD_UPDATE:
                buffers.thresholds[buffer_ids[index]] = bounds[index]
            else:
                append_candidate(buffers, buffer_ids[index], candidate_ids[index], bounds[index])


@compile_kernel()
def trim_buffers(buffers: CandidateBuffers) -> None:
    """Trim every buffer to at most `target_size` candidates."""
    for buffer_id in range(len(buffers.sizes)):
        _trim_buffer(buffers, buffer_id, 0)
