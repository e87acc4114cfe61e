"""The exact top k by cosine: a float32 prefilter, then float64 rescoring.

1. Estimate, from a sample of the vocabulary, a threshold just below each query's k-th score.
2. Multiply the unit vectors in float32 tiles, and keep each query's best scores above its threshold. If most
   words are queries, only one triangle of the product is computed, and each cell serves two words.
3. Rescore those candidates in float64. A list is proven exact if its k-th score exceeds the best discarded
   float32 score by more than the error bound.
4. Search again for each unproven list, with a threshold that cannot exclude a neighbour.

The estimate therefore affects only the running time. Tasks share no state, so they also run on Dask.
"""

import math
from typing import NamedTuple

import numpy as np

from simstore.measures.dense.kernels import find_cells_above, push_candidates
from simstore.measures.dense.vectors import DenseVectors, compute_cosines
from simstore.numeric.dense import normalize_dense_rows
from simstore.numeric.ranked_lists import RankedLists
from simstore.parallel import WorkerPool
from simstore.types import Float32Array, FloatArray, Int32Array, IntArray

_TILE_SIZE = 1024
_TILES_PER_TASK = 16
_WORDS_PER_SAMPLE = 32
_SPARE_CANDIDATES = 8  # Beyond k, so that near ties at rank k rarely leave a list unproven.
_PAIRS_PER_TASK = 2**17
_UNPROVEN_QUERIES_PER_TASK = 64


class _Job(NamedTuple):
    vectors: DenseVectors
    unit_rows: Float32Array  # `vectors.rows`, normalised.
    error: float  # The maximum difference between a float32 product of unit rows and the exact score.
    k: int


class _Strip(NamedTuple):
    """A row of consecutive tiles."""

    first_row: int  # The index of `query_ids[0]` among all queries.
    query_ids: IntArray
    first_column: int
    row_thresholds: Float32Array  # Shape (len(query_ids),).
    column_thresholds: Float32Array  # One for each column; infinite where a cell serves only its row.


class _Candidates(NamedTuple):
    rows: Int32Array  # The query's index among all queries.
    target_ids: Int32Array
    scores: Float32Array


def find_top_k(vectors: DenseVectors, query_ids: IntArray, k: int, workers: WorkerPool) -> RankedLists:
    """Return the `k` highest positive cosines of each of the ascending `query_ids`, excluding itself."""
    word_count, dimension_count = vectors.rows.shape
    # A float32 dot product of unit vectors is within dimension_count roundings in any summation order.
    # Normalisation adds two, and the remainder covers the thresholds' rounding and second-order terms.
    roundings = (dimension_count + 8) * 2.0**-24
    job = _Job(vectors, normalize_dense_rows(vectors.rows), roundings / (1 - roundings), k)
    is_triangular = 2 * len(query_ids) > word_count
    searched_ids = np.arange(word_count) if is_triangular else query_ids
    ids, scores = _collect_candidates(job, searched_ids, is_triangular, workers)
    if len(searched_ids) > len(query_ids):
        ids, scores = ids[query_ids], scores[query_ids]
    discarded_bounds = scores[:, 0] + job.error  # A heap's root is at least every score that it rejected.

    # The results overwrite the heaps.
    blocks = _split_range(len(query_ids), max(1, _PAIRS_PER_TASK // k))
    items = [(query_ids[block], ids[block]) for block in blocks]
    for block, lists in zip(blocks, workers.map(_rescore_block, job, items, "Rescoring"), strict=True):
        ids[block, :k], scores[block, :k] = lists
    unproven = np.flatnonzero(scores[:, k - 1] <= discarded_bounds)
    row_blocks = [unproven[block] for block in _split_range(len(unproven), _UNPROVEN_QUERIES_PER_TASK)]
    retries = [(query_ids[rows], scores[rows, k - 1]) for rows in row_blocks]
    for rows, lists in zip(
        row_blocks, workers.map(_search_exhaustively, job, retries, "Verifying"), strict=True
    ):
        ids[rows, :k], scores[rows, :k] = lists
    return RankedLists(ids[:, :k], scores[:, :k])


def _split_range(length: int, block_size: int, start: int = 0) -> list[slice]:
    return [slice(first, min(first + block_size, length)) for first in range(start, length, block_size)]


def _collect_candidates(
    job: _Job, query_ids: IntArray, is_triangular: bool, workers: WorkerPool
) -> tuple[Int32Array, FloatArray]:
    """Return a `numeric.top_k` heap of float32 scores for each query. An empty slot holds its threshold."""
    word_count = len(job.unit_rows)
    blocks = _split_range(len(query_ids), _TILE_SIZE)
    estimates = workers.map(_estimate_thresholds, job, [query_ids[block] for block in blocks], "Sampling")
    thresholds = np.concatenate(list(estimates))
    strips = []
    for block in blocks:
        for columns in _split_range(word_count, _TILE_SIZE * _TILES_PER_TASK, block.start * is_triangular):
            column_thresholds = np.full(columns.stop - columns.start, np.inf, np.float32)
            if is_triangular:  # The diagonal tile already has both orders of its pairs.
                offset = max(0, block.stop - columns.start)
                column_thresholds[offset:] = thresholds[columns][offset:]
            strips.append(
                _Strip(block.start, query_ids[block], columns.start, thresholds[block], column_thresholds)
            )
    ids = np.full((len(query_ids), job.k + _SPARE_CANDIDATES), -1, np.int32)
    scores = np.repeat(thresholds.astype(np.float64)[:, None], ids.shape[1], axis=1)
    for batches in workers.map(_scan_strip, job, strips, "Finding neighbours"):
        for candidates in batches:
            push_candidates(ids, scores, *candidates)
    return ids, scores


def _estimate_thresholds(job: _Job, query_ids: IntArray) -> Float32Array:
    """Return a score for each query that is below its k-th best with a probability of about 0.999."""
    word_count = len(job.unit_rows)
    sample_ids = np.random.default_rng(0).choice(word_count, word_count // _WORDS_PER_SAMPLE, replace=False)
    # The number of a query's top k in the sample is about Poisson-distributed.
    expected_count = (job.k + 1) / _WORDS_PER_SAMPLE
    rank = math.ceil(expected_count + 3 * math.sqrt(expected_count) + 1)
    thresholds = np.zeros(len(query_ids), np.float32)  # The floor.
    if rank <= len(sample_ids):
        scores = job.unit_rows[query_ids] @ job.unit_rows[sample_ids].T
        scores.partition(-rank, axis=1)
        thresholds = np.maximum(thresholds, scores[:, -rank])
    thresholds -= np.float32(3 * job.error)
    thresholds[job.vectors.norms[query_ids] == 0] = np.inf
    return thresholds


def _scan_strip(job: _Job, strip: _Strip) -> list[_Candidates]:
    queries, targets = job.unit_rows[strip.query_ids], job.unit_rows[strip.first_column :]
    buffer = np.empty(len(queries) * _TILE_SIZE, np.float32)
    cell_buffer = np.empty(len(buffer) + 1, np.int32)
    batches = []
    for block in _split_range(len(strip.column_thresholds), _TILE_SIZE):
        column_thresholds = strip.column_thresholds[block]
        tile = buffer[: len(queries) * len(column_thresholds)].reshape(len(queries), -1)
        np.matmul(queries, targets[block].T, out=tile)
        cells = cell_buffer[: find_cells_above(tile, strip.row_thresholds, column_thresholds, cell_buffer)]
        scores, (rows, columns) = buffer[cells], np.divmod(cells, tile.shape[1])
        target_ids = columns + (strip.first_column + block.start)
        serves_row = np.flatnonzero(
            (scores > strip.row_thresholds[rows]) & (strip.query_ids[rows] != target_ids)
        )
        serves_column = np.flatnonzero(scores > column_thresholds[columns])
        serves_column = serves_column[np.argsort(columns[serves_column].astype(np.int16), kind="stable")]
        rows += strip.first_row
        batches.append(_Candidates(rows[serves_row], target_ids[serves_row], scores[serves_row]))
        batches.append(_Candidates(target_ids[serves_column], rows[serves_column], scores[serves_column]))
    return batches


def _rescore_block(job: _Job, block: tuple[IntArray, IntArray]) -> RankedLists:
    """Return the exact top k of each query's candidates: at least k target ids in a row, padded with -1."""
    query_ids, target_ids = block[0], np.sort(block[1], axis=1)  # The stable sort below breaks ties by id.
    scores = compute_cosines(
        job.vectors, np.repeat(query_ids, target_ids.shape[1]), job.vectors, target_ids.ravel()
    ).reshape(target_ids.shape)
    scores[(target_ids < 0) | ~(scores > 0)] = 0
    order = np.argsort(-scores, axis=1, kind="stable")[:, : job.k]
    scores = np.take_along_axis(scores, order, 1)
    return RankedLists(
        np.where(scores > 0, np.take_along_axis(target_ids, order, 1), -1).astype(np.int32), scores
    )


def _search_exhaustively(job: _Job, block: tuple[IntArray, FloatArray]) -> RankedLists:
    """Return the exact top k of queries whose k-th scores are known to reach the lower bounds `block[1]`."""
    query_ids, lower_bounds = block
    lists = RankedLists(np.empty((len(query_ids), job.k), np.int32), np.empty((len(query_ids), job.k)))
    for row, scores in enumerate(job.unit_rows[query_ids] @ job.unit_rows.T):
        scores[query_ids[row]] = -np.inf
        kth_index = max(0, len(scores) - job.k)
        lower_bound = max(lower_bounds[row], np.partition(scores, kth_index)[kth_index] - job.error)
        target_ids = np.append(np.flatnonzero(scores >= lower_bound - job.error), np.full(job.k, -1))
        lists.ids[row], lists.scores[row] = _rescore_block(job, (query_ids[row : row + 1], target_ids[None]))
    return lists
