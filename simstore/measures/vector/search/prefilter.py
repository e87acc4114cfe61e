"""Top-k for vectors that share many contexts: bound every pair in float32, then score the best in float64.

The package docstring describes the steps, and why a verified list is exact.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from simstore.errors import format_option
from simstore.formula.bounds import TermPlan, plan_bounds, plan_term
from simstore.formula.tile_codegen import TILE_SIZE
from simstore.measures.vector.search.candidates import allocate_buffers, insert_candidates, trim_buffers
from simstore.measures.vector.search.index import TopK, VectorIndex
from simstore.measures.vector.search.layout import build_layout, split_into_blocks
from simstore.measures.vector.search.pairs import score_pairs
from simstore.measures.vector.search.tiles import TileJob, TileTask, process_tile
from simstore.parallel import WorkerPool
from simstore.types import BoolArray, Float32Array, Int32Array, IntArray

# Measured costs, in units of one float64 product in inverted_index.py.
_PRODUCT_COST = 0.6  # One float32 product.
_PAIR_COST = 0.6  # One pair, excluding its products.
_RESCORING_COST = 2.0  # One vector entry in an exact score.

_MAX_VECTOR_LENGTH = 1 << 20  # `plan_bounds` holds for float32 sums of up to this many terms.
_SORT_BLOCK_SIZE = 4096  # Lists in a task.


class PrefilterResult(NamedTuple):
    top_k: TopK  # It may include scores at or below the floor.
    unverified_rows: IntArray  # The rows of `top_k` that may lack a neighbour, and must be recomputed.


class _Candidates(NamedTuple):
    ids: Int32Array  # Shape (query_count, candidate_count), padded with -1.
    thresholds: Float32Array  # Shape (query_count,): no discarded word has a higher bound.


def find_top_k(
    indexes: Sequence[VectorIndex], query_ids: IntArray, k: int, max_cost: float, workers: WorkerPool
) -> list[PrefilterResult] | None:
    """Return a result for as many of `indexes`, from the first, as fit in memory.

    `indexes` may differ only in `formula.finish` and `statistics`. Return None if the float32 error cannot be
    bounded, or if the estimated cost for each index exceeds `max_cost`, the cost of the inverted index.
    """
    index, query_count, candidate_count = indexes[0], len(query_ids), k + 8 + k // 8
    lengths, term = np.diff(index.matrix.indptr), plan_term(index.formula, index.has_negative_weights)
    if term is None or index.is_direct or lengths.max() > _MAX_VECTOR_LENGTH:
        return None
    is_query = np.isin(np.arange(index.word_count), query_ids)
    order = np.lexsort((-lengths, ~is_query)).astype(np.int32)
    is_common, summing_cost = _classify_contexts(index, term, order, query_count)
    pair_count = query_count * (index.word_count - query_count / 2)
    rescoring_cost = _RESCORING_COST * candidate_count * lengths[query_ids].sum()
    if summing_cost / len(indexes) + _PAIR_COST * pair_count + rescoring_cost > max_cost:
        return None

    scratch_cell_count = workers.worker_count * TILE_SIZE * index.word_count
    layout_bytes = (12 + 4 * len(term.features)) * index.matrix.nnz
    shared_bytes = index.size_bytes + layout_bytes + 4 * term.direction_count * scratch_cell_count
    bytes_per_index = 28 * candidate_count * query_count + 12 * scratch_cell_count
    hint = f"Raise min_count, lower {format_option('top')} or {format_option('workers')}"
    workers.require_memory(shared_bytes + bytes_per_index, "Finding neighbours", hint)
    indexes = indexes[: (workers.memory_bytes - shared_bytes) // bytes_per_index]

    candidate_sets = _collect_candidates(
        indexes, term, order, is_common, query_count, candidate_count, workers
    )
    if candidate_sets is None:
        return None
    positions = np.argsort(order)[query_ids]
    return [
        _rescore_candidates(index, query_ids, _Candidates(ids[positions], thresholds[positions]), k, workers)
        for index, (ids, thresholds) in zip(indexes, candidate_sets, strict=True)
    ]


def _classify_contexts(
    index: VectorIndex, term: TermPlan, order: IntArray, query_count: int
) -> tuple[BoolArray, float]:
    """Return a mask of the contexts that are cheaper in tiles than as postings, and the cost of all sums."""
    posting_counts = index.posting_counts.astype(np.float64)
    context_count = len(posting_counts)
    tile_visit_counts, query_posting_counts = np.zeros((2, context_count))
    for block in split_into_blocks(index.matrix, order):
        rows = index.matrix[order[block]]
        positions = np.repeat(np.arange(block.start, block.stop), np.diff(rows.indptr))
        # An entry is streamed past each tile that starts at or before its word.
        tile_counts = np.minimum(positions, query_count) / TILE_SIZE + 1
        tile_visit_counts += np.bincount(rows.indices, tile_counts, context_count)
        query_posting_counts += np.bincount(rows.indices[positions < query_count], minlength=context_count)
    tile_costs = term.tile_entry_cost * tile_visit_counts
    posting_costs = query_posting_counts * (posting_counts - query_posting_counts / 2)
    return tile_costs < posting_costs, _PRODUCT_COST * float(np.minimum(tile_costs, posting_costs).sum())


def _collect_candidates(
    indexes: Sequence[VectorIndex],
    term: TermPlan,
    order: Int32Array,
    is_common: BoolArray,
    query_count: int,
    candidate_count: int,
    workers: WorkerPool,
) -> list[_Candidates] | None:
    """Return each index's candidates for the words `order[:query_count]`, or None if there is no layout."""
    layout = build_layout(indexes[0], term, order, is_common)
    if layout is None:
        return None
    word_count, padded_word_count = len(order), len(order) + TILE_SIZE
    statistic_count = 1 + max(len(index.statistics) for index in indexes)
    statistics = np.ones((len(indexes), statistic_count, padded_word_count))
    statistics[:, -1, :word_count] = layout.norms
    for rows, index in zip(statistics, indexes, strict=True):
        rows[: len(index.statistics), :word_count] = index.statistics[:, order]
    bound_plans = tuple(plan_bounds(index.formula, term, statistic_count) for index in indexes)
    job = TileJob(layout, term, bound_plans, statistics, candidate_count)
    buffers = allocate_buffers(len(indexes) * padded_word_count, candidate_count)
    thresholds = buffers.thresholds.reshape(len(indexes), -1)
    thresholds[:, query_count:] = np.inf  # A word that is not a query accepts no candidate.

    # Shuffling the tiles raises the thresholds early. A task that reads stale ones returns extra candidates.
    tile_starts = np.random.default_rng(0).permutation(np.arange(0, query_count, TILE_SIZE))
    tasks = [TileTask(tile_start, thresholds) for tile_start in tile_starts]
    for candidates in workers.map(process_tile, job, tasks, "Finding neighbours"):
        insert_candidates(buffers, candidates)
    del job, layout
    trim_buffers(buffers)

    positions = buffers.ids.reshape(*thresholds.shape, -1)[:, :query_count, :candidate_count]
    is_valid = np.arange(candidate_count) < buffers.sizes.reshape(thresholds.shape)[:, :query_count, None]
    id_by_position = np.append(order, np.int32(-1))
    return [
        _Candidates(
            id_by_position[np.where(is_valid[measure], positions[measure], -1)],
            thresholds[measure, :query_count],
        )
        for measure in range(len(indexes))
    ]


def _rescore_candidates(
    index: VectorIndex, query_ids: IntArray, candidates: _Candidates, k: int, workers: WorkerPool
) -> PrefilterResult:
    """Score and sort the candidates in float64, and verify each list against its threshold."""
    ids, thresholds = candidates
    ids.sort(axis=1)  # The stable sort by score then breaks ties by id.
    is_valid = ids >= 0
    scores = np.full(ids.shape, -np.inf)
    repeated_query_ids = np.repeat(query_ids.astype(np.int32), is_valid.sum(axis=1))
    scores[is_valid] = score_pairs(index, repeated_query_ids, ids[is_valid], workers)
    blocks = [slice(start, start + _SORT_BLOCK_SIZE) for start in range(0, len(ids), _SORT_BLOCK_SIZE)]
    for _ in workers.without_cluster().map(_sort_rows, TopK(ids, scores), blocks, "Sorting"):
        pass
    top_k = TopK(ids[:, :k], scores[:, :k])
    kth_scores = np.maximum(top_k.scores[:, -1], index.formula.floor)
    # `nextafter` covers the rounding of a bound to float32. A threshold of -inf has discarded nothing.
    is_verified = (thresholds == -np.inf) | (kth_scores > np.nextafter(thresholds, np.inf))
    return PrefilterResult(top_k, np.flatnonzero(~is_verified))


def _sort_rows(lists: TopK, rows: slice) -> None:
    # Nearly every candidate is kept, so a full sort is faster than the heap of numeric/top_k.py.
    order = np.argsort(-lists.scores[rows], axis=1, kind="stable")
    for array in lists:
        array[rows] = np.take_along_axis(array[rows], order, 1)
