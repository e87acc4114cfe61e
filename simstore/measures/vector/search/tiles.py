"""One task of the prefilter: bound the scores of a tile of `TILE_SIZE` words with every later word.

A word is identified by its position in the search order. `padded_word_count` is word_count + `TILE_SIZE`, so
that the last tile can read all its lanes. Under measure m, word w has the candidate buffer
`m * padded_word_count + w`. formula/tile_codegen.py documents the compiled functions.
"""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from simstore.formula import tile_codegen
from simstore.formula.bounds import BoundPlan, TermPlan
from simstore.formula.intrinsics import find_lowest_lane
from simstore.formula.kernel_support import call_function, compile_kernel, get_address, prefetch_address
from simstore.formula.llvm import FunctionAddress
from simstore.formula.tile_codegen import LINE_FLOATS, TILE_SIZE
from simstore.measures.vector.search.candidates import (
    THRESHOLD_UPDATE,
    CandidateBuffers,
    CandidateList,
    allocate_buffers,
    append_candidate,
)
from simstore.measures.vector.search.layout import CommonEntries, Layout, RareEntries
from simstore.types import Float32Array, FloatArray, Int64Array


class _TileScratch(NamedTuple):
    """The work arrays of one task."""

    tile: Float32Array  # Shape (common_context_count, feature_count, TILE_SIZE).
    # Shape (TILE_SIZE, at least direction_count * padded_word_count): the sums over rare contexts, at
    # [lane, direction_count * word + direction]. It is all zero between tasks.
    rare_sums: Float32Array
    # Shape (LINE_FLOATS, direction_count, TILE_SIZE): the sums of `LINE_FLOATS` consecutive streamed words.
    block_sums: Float32Array
    bounds: Float32Array  # Shape (2, TILE_SIZE): one streamed word's bounds, by direction.
    masks: Int64Array  # Shape (2,): the lanes whose bound exceeds the threshold, by direction.
    output: CandidateList  # Allocated for the worst case.


class _TileFunctions(NamedTuple):
    transpose: FunctionAddress
    accumulate: FunctionAddress
    bounds: Int64Array  # Shape (measure_count,): one address for each measure.


@dataclass(frozen=True, eq=False)
class TileJob:
    """The operand that all tasks share."""

    layout: Layout
    term: TermPlan
    bound_plans: tuple[BoundPlan, ...]  # One for each measure.
    statistics: FloatArray  # Shape (measure_count, statistic_count, padded_word_count).
    candidate_count: int  # `CandidateBuffers.target_size`.
    # Work arrays of finished tasks. Reusing them avoids a page fault for every few products.
    free_scratches: list[_TileScratch] = field(default_factory=list)


class TileTask(NamedTuple):
    tile_start: int  # The tile's first word; a multiple of `TILE_SIZE`.
    thresholds: Float32Array  # Shape (measure_count, padded_word_count). Stale, lower values are safe.


def process_tile(job: TileJob, task: TileTask) -> CandidateList:
    """Return the candidates that the tile contributes, for its own words and for later words."""
    tile_start, thresholds = task
    layout, term = job.layout, job.term
    scratch = _acquire_scratch(job)
    tile_buffers = allocate_buffers(len(thresholds) * TILE_SIZE, job.candidate_count)
    tile_buffers.thresholds[:] = thresholds[:, tile_start : tile_start + TILE_SIZE].ravel()
    scatter_address = tile_codegen.compile_scatter(term)
    _load_tile(scatter_address, tile_start, layout.common, layout.rare, scratch.tile, scratch.rare_sums)
    functions = _TileFunctions(
        tile_codegen.compile_transpose(),
        tile_codegen.compile_accumulate(term),
        np.array([tile_codegen.compile_bounds(plan, term.direction_count) for plan in job.bound_plans]),
    )
    output_size = _stream_words(
        functions,
        tile_start,
        layout.common,
        layout.rare.indptr,
        job.statistics,
        thresholds,
        tile_buffers,
        scratch,
    )
    candidates = CandidateList._make(array[:output_size].copy() for array in scratch.output)
    job.free_scratches.append(scratch)
    return candidates


def _allocate_aligned(*shape: int) -> Float32Array:
    """Return float32 zeros that start on a 64-byte cache line."""
    size = int(np.prod(shape))
    padded = np.zeros(size + LINE_FLOATS, np.float32)
    start = -padded.ctypes.data % 64 // 4
    return padded[start : start + size].reshape(shape)


def _acquire_scratch(job: TileJob) -> _TileScratch:
    try:
        return job.free_scratches.pop()  # Atomic, unlike a test for emptiness followed by a pop.
    except IndexError:
        return _allocate_scratch(job)


def _allocate_scratch(job: TileJob) -> _TileScratch:
    term, (measure_count, _, padded_word_count) = job.term, job.statistics.shape
    # An odd number of cache lines in a row distributes a column over all cache sets.
    row_line_count = (term.direction_count * padded_word_count // LINE_FLOATS + 1) | 1
    capacity = TILE_SIZE * measure_count * (padded_word_count + 2 * job.candidate_count)
    return _TileScratch(
        tile=_allocate_aligned(job.layout.common_context_count, len(term.features), TILE_SIZE),
        rare_sums=_allocate_aligned(TILE_SIZE, row_line_count * LINE_FLOATS),
        block_sums=_allocate_aligned(LINE_FLOATS, term.direction_count, TILE_SIZE),
        bounds=_allocate_aligned(2, TILE_SIZE),
        masks=np.zeros(2, np.int64),
        output=CandidateList(
            np.empty(capacity, np.int32), np.empty(capacity, np.int32), np.empty(capacity, np.float32)
        ),
    )


@compile_kernel()
def _load_tile(
    scatter_address: FunctionAddress,
    tile_start: int,
    common: CommonEntries,
    rare: RareEntries,
    tile: Float32Array,
    rare_sums: Float32Array,
) -> None:
    """Write the tile words' common entries to `tile`, and their sums over rare contexts to `rare_sums`."""
    tile.fill(0)
    words_address, features_address = (
        get_address(rare.posting_words, 0),
        get_address(rare.posting_features, 0),
    )
    feature_stride, row_length = rare.posting_features.shape[1], rare_sums.shape[1]
    for lane in range(min(TILE_SIZE, len(common.indptr) - 1 - tile_start)):
        word = tile_start + lane
        for entry in range(common.indptr[word], common.indptr[word + 1]):
            for feature in range(tile.shape[1]):
                tile[common.contexts[entry], feature, lane] = common.features[entry, feature]
        row_address = get_address(rare_sums, lane * row_length)
        # Prefetching halves the time, because posting lists are short and far apart in memory.
        for column in range(tile_start, row_length, LINE_FLOATS):
            prefetch_address(get_address(rare_sums, lane * row_length + column))
        for entry in range(rare.indptr[word], rare.indptr[word + 1]):
            prefetch_start = np.int64(rare.posting_ranges[min(entry + 2, len(rare.posting_ranges) - 1), 0])
            for prefetched in range(prefetch_start, prefetch_start + 8 * LINE_FLOATS, LINE_FLOATS):
                prefetch_address(get_address(rare.posting_words, prefetched))
                for feature in range(len(rare.posting_features)):
                    prefetch_address(
                        get_address(rare.posting_features, feature * feature_stride + prefetched)
                    )
            posting, stop = np.int64(rare.posting_ranges[entry, 0]), np.int64(rare.posting_ranges[entry, 1])
            call_function(
                scatter_address, (posting, stop, words_address, features_address, feature_stride, row_address)
            )


@compile_kernel()
def _stream_words(
    functions: _TileFunctions,
    tile_start: int,
    common: CommonEntries,
    rare_indptr: Int64Array,
    statistics: FloatArray,
    thresholds: Float32Array,
    tile_buffers: CandidateBuffers,
    scratch: _TileScratch,
) -> int:
    """Bound each word from `tile_start` on against the tile, and return the size of `scratch.output`.

    A streamed word's candidates are written to the output directly. A tile word's are far more numerous, so
    they are first reduced in `tile_buffers`, at `measure * TILE_SIZE + lane`.
    """
    transpose_address, accumulate_address, bound_addresses = functions
    indptr, contexts, features = common
    tile, rare_sums, block_sums, bounds, masks, output = scratch
    direction_count, padded_word_count, output_size = block_sums.shape[1], thresholds.shape[1], 0
    for word in range(tile_start, len(indptr) - 1):
        if word % LINE_FLOATS == 0:
            call_function(
                transpose_address,
                (
                    direction_count * LINE_FLOATS,
                    get_address(rare_sums, direction_count * word),
                    rare_sums.shape[1],
                    get_address(block_sums, 0),
                ),
            )
        start, stop = indptr[word], indptr[word + 1]
        sums_address = get_address(block_sums, word % LINE_FLOATS * direction_count * TILE_SIZE)
        call_function(
            accumulate_address,
            (
                start,
                stop,
                sums_address,
                get_address(tile, 0),
                get_address(contexts, 0),
                get_address(features, 0),
            ),
        )
        entry_count = stop - start + rare_indptr[word + 1] - rare_indptr[word]
        # A word inside the tile is paired only with the lanes before it, so each pair occurs once.
        earlier_lanes = (1 << (word - tile_start)) - 1 if word < tile_start + TILE_SIZE else -1
        for measure in range(len(bound_addresses)):
            statistics_offset = measure * statistics.shape[1] * padded_word_count
            buffer_id = measure * padded_word_count + word
            call_function(
                bound_addresses[measure],
                (
                    entry_count,
                    sums_address,
                    get_address(statistics, statistics_offset + word),
                    get_address(statistics, statistics_offset + tile_start),
                    padded_word_count,
                    get_address(thresholds, buffer_id),
                    get_address(tile_buffers.thresholds, measure * TILE_SIZE),
                    get_address(bounds, 0),
                    get_address(masks, 0),
                ),
            )
            lanes = masks[0] & earlier_lanes
            while lanes:
                lane = find_lowest_lane(lanes)
                lanes &= lanes - 1
                output_size = _write_output(
                    output, output_size, buffer_id, tile_start + lane, bounds[0, lane]
                )
            lanes = masks[1] & earlier_lanes
            while lanes:
                lane = find_lowest_lane(lanes)
                lanes &= lanes - 1
                append_candidate(tile_buffers, measure * TILE_SIZE + lane, word, bounds[1, lane])
    return _flush_candidates(tile_buffers, tile_start, padded_word_count, output, output_size)


@compile_kernel()
def _flush_candidates(
    tile_buffers: CandidateBuffers,
    tile_start: int,
    padded_word_count: int,
    output: CandidateList,
    output_size: int,
) -> int:
    """Append each tile buffer's threshold and candidates to `output`, and return its new size."""
    for row in range(len(tile_buffers.sizes)):
        buffer_id = row // TILE_SIZE * padded_word_count + tile_start + row % TILE_SIZE
        output_size = _write_output(
            output, output_size, buffer_id, THRESHOLD_UPDATE, tile_buffers.thresholds[row]
        )
        for slot in range(tile_buffers.sizes[row]):
            candidate_id, bound = tile_buffers.ids[row, slot], tile_buffers.bounds[row, slot]
            output_size = _write_output(output, output_size, buffer_id, candidate_id, bound)
    return output_size


@compile_kernel(inline=True)
def _write_output(output: CandidateList, size: int, buffer_id: int, candidate_id: int, bound: float) -> int:
    output.buffer_ids[size], output.candidate_ids[size], output.bounds[size] = buffer_id, candidate_id, bound
    return size + 1
