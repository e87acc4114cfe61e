"""Exact scores for every pair of two word lists, and the top k that they give."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from simstore.measures.base import Scorer
from simstore.parallel import WorkerPool
from simstore.query.scorers import load_text_scorer
from simstore.storage.database import Database
from simstore.storage.neighbor_selection import NeighborRequest, has_frequency_ties
from simstore.types import FloatArray, IntArray

_PAIRS_PER_BLOCK = 2_000_000
_NEIGHBOR_SCHEMA = pa.schema(
    {"word": pa.string(), "rank": pa.int32(), "neighbor": pa.string(), "score": pa.float64()}
)


def compute_score_matrix(
    scorer: Scorer, query_words: Sequence[str], target_words: Sequence[str], workers: WorkerPool
) -> FloatArray:
    """Return scores of shape (query_count, target_count), with NaN where a word cannot be scored."""
    queries, targets = pa.array(query_words, pa.string()), pa.array(target_words, pa.string())
    query_ids, target_ids = scorer.lookup_ids(queries), scorer.lookup_ids(targets)
    has_all_ids = (query_ids >= 0).all() and (target_ids >= 0).all()
    scores = np.empty((len(queries), len(targets)))
    if not scores.size:
        return scores
    block_height = max(1, _PAIRS_PER_BLOCK // len(targets))
    for row_start in range(0, len(queries), block_height):
        block = scores[row_start : row_start + block_height]
        rows, columns = np.indices(block.shape, np.int32).reshape(2, -1)
        rows += row_start
        if has_all_ids:
            block.flat = scorer.score_ids(query_ids[rows], target_ids[columns], workers)
        else:
            block.flat = scorer.score_words(queries.take(rows), targets.take(columns), workers)
    return scores


def compute_neighbors(database: Database, request: NeighborRequest) -> pa.Table:
    """Answer `request` by scoring every candidate: `word, rank, neighbor, score`, sorted by word and rank."""
    scorer, workers = load_text_scorer(database, request.model.name)[1], WorkerPool.from_options()
    words = pa.array(sorted(set(request.words)), pa.string())
    if request.candidates is None:
        candidates = scorer.words.filter(scorer.in_vocabulary)
    else:
        candidates = pa.array(sorted(request.candidates), pa.string())
    # A block spans the longer list, because the cost of recall is proportional to a block's shorter side.
    long_side = max(1, len(words), len(candidates))
    short_side = max(1, _PAIRS_PER_BLOCK // long_side)
    height, width = (short_side, long_side) if len(words) <= len(candidates) else (long_side, short_side)
    word_ids, candidate_ids = scorer.lookup_ids(words), scorer.lookup_ids(candidates)
    tables = [_NEIGHBOR_SCHEMA.empty_table()]
    for row_start in range(0, len(words), height):
        block_words = words[row_start : row_start + height]
        self_indices = pc.index_in(block_words, candidates).fill_null(-1).to_numpy()[:, None]
        # The running top k, as indices into `candidates` and scores. Shape (len(block_words), at most k).
        top_indices, top_scores = np.empty((len(block_words), 0), int), np.empty((len(block_words), 0))
        for column_start in range(0, len(candidates), width):
            block_candidates = candidates[column_start : column_start + width]
            scores = compute_score_matrix(scorer, block_words, block_candidates, workers)
            indices = np.broadcast_to(column_start + np.arange(len(block_candidates)), scores.shape)
            if not request.include_self:
                scores[indices == self_indices] = -np.inf
            indices, scores = np.hstack([top_indices, indices]), np.hstack([top_scores, scores])
            # The stable sort breaks ties by index. `numeric.top_k` would make a small lookup import numba.
            order: IntArray = np.argsort(-scores, kind="stable")[:, : request.k]
            if has_frequency_ties(request.model):
                query_ids = word_ids[row_start : row_start + height]
                order = _order_ties(
                    scorer, query_ids, candidate_ids[indices], scores, order, request.model.floor
                )
            top_indices, top_scores = (
                np.take_along_axis(indices, order, 1),
                np.take_along_axis(scores, order, 1),
            )
        mask = top_scores > request.model.floor
        if request.min_score is not None:
            mask &= top_scores >= request.min_score
        rows, ranks = np.nonzero(mask)
        columns = [block_words.take(rows), ranks + 1, candidates.take(top_indices[mask]), top_scores[mask]]
        tables.append(pa.table(columns, schema=_NEIGHBOR_SCHEMA))
    return pa.concat_tables(tables)


def _order_ties(
    scorer: Scorer,
    query_ids: IntArray,
    target_ids: IntArray,
    scores: FloatArray,
    top_columns: IntArray,
    floor: float,
) -> IntArray:
    """Return the best columns of `scores` like `top_columns`, but with ties ordered by the scorer's keys.

    `target_ids` has the shape of `scores`. Keys are computed only for the scores that reach a row's top k.
    """
    last_scores = np.take_along_axis(scores, top_columns[:, -1:], 1)  # NaN if the row has too few scores.
    rows, columns = np.nonzero((scores > floor) & ~(scores < last_scores))
    if not len(rows):
        return top_columns
    queries, targets = query_ids[rows], target_ids[rows, columns]
    tie_keys = np.zeros(scores.shape, np.int64)
    tie_keys[rows, columns] = np.where(queries == targets, -1, scorer.compute_tie_keys(queries, targets))
    return np.lexsort((tie_keys, -scores))[:, : top_columns.shape[1]]
