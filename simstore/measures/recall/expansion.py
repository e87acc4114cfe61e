"""Expansions (rows of C), computed one block of words at a time. The notation is that of `solver`."""

import numpy as np
from numpy.typing import DTypeLike
from scipy.sparse import csr_array, diags_array, vstack

from simstore.measures.recall.block_kernels import LANES, Block, allocate_block, select_lane_top_k
from simstore.measures.recall.definitions import Definitions
from simstore.measures.recall.hubs import order_hubs_first
from simstore.measures.recall.resolvents import EliminationResolvent, SeriesResolvent
from simstore.parallel import WorkerPool
from simstore.types import CsrArray, Float32Array, IntArray

WORDS_PER_TASK = 16 * LANES
# Up to this vocabulary size, float64 costs no time, and equal scores tie exactly once rounded to float32.
_MAX_FLOAT64_WORDS = 4096
_MIN_STORED_ENTRY = 1e-6  # The smallest entry of C that `keep=0` stores.


class Expansion:
    """Expands words. It chooses the resolvent, and what to precompute, for about `query_count` words."""

    def __init__(self, definitions: Definitions, query_count: int, workers: WorkerPool) -> None:
        word_count = definitions.matrix.shape[0]
        self.dtype: DTypeLike = np.float64 if word_count <= _MAX_FLOAT64_WORDS else np.float32
        order, hub_count = order_hubs_first(definitions.transitions)
        transitions = definitions.transitions[order][:, order]
        # Shape (context_count,): the word id of each row of a block, hubs first.
        self.context_ids = definitions.context_ids[order].astype(np.int32)
        # F: shape (word_count, context_count), with columns in the order of `context_ids`.
        first_step = diags_array(definitions.scales) @ definitions.first_step[:, order]
        self.first_step = first_step.astype(self.dtype)
        # Shape (context_count, hub_count): the hubs' columns of R, if they were precomputed.
        self.hub_columns: Block | None = None
        self.resolvent: SeriesResolvent | EliminationResolvent

        # The series takes about 300 multiply-adds per link and query, at a third of the inversion's speed.
        is_series_faster = 1000 * query_count * transitions.nnz < hub_count**3
        memory_budget = workers.memory_bytes / 2
        if definitions.depths or is_series_faster or 16 * hub_count**2 > memory_budget:
            self.resolvent = SeriesResolvent(transitions, definitions.compute_step_weights(1e-8), self.dtype)
            return
        self.resolvent = EliminationResolvent(transitions, definitions.decay, hub_count, self.dtype, workers)
        if query_count > 2 * hub_count and 8 * hub_count * len(order) < memory_budget:
            self.hub_columns = self.resolvent.compute_hub_columns(workers)

    def compute_block(self, word_ids: IntArray) -> Block:
        """Return the expansions of up to `LANES` words, with shape (context_count, LANES)."""
        return self.expand_rows(self.first_step[word_ids])

    def expand_rows(self, rows: CsrArray) -> Block:
        """Return (`rows` R)ᵀ for up to `LANES` rows, whose columns are those of `first_step`."""
        block = allocate_block(len(self.context_ids), self.dtype)
        block[:] = 0
        block[rows.indices, np.repeat(np.arange(rows.shape[0]), np.diff(rows.indptr))] = rows.data
        if isinstance(self.resolvent, EliminationResolvent) and self.hub_columns is not None:
            return self.resolvent.apply_transposed(block, self.compute_hub_rows(rows, self.hub_columns))
        return self.resolvent.apply_transposed(block)

    def compute_hub_rows(self, rows: CsrArray, hub_columns: Block) -> Block:
        """Return (`rows` @ `hub_columns`)ᵀ, padded with zeros to shape (hub_count, LANES)."""
        lanes = np.zeros((LANES, hub_columns.shape[1]), self.dtype)
        lanes[: rows.shape[0]] = rows @ hub_columns
        return lanes.T

    def compute_dense_rows(self, word_ids: IntArray) -> Float32Array:
        """Return the expansions of any number of words, with shape (len(word_ids), context_count)."""
        rows = np.empty((len(word_ids), len(self.context_ids)), np.float32)
        for start in range(0, len(word_ids), LANES):
            lane_ids = word_ids[start : start + LANES]
            rows[start : start + LANES] = self.compute_block(lane_ids).T[: len(lane_ids)]
        return rows

    def compute_sparse_rows(self, word_ids: IntArray, keep: int) -> CsrArray:
        """Return `select_largest_entries` of the expansions of any number of words."""
        groups = (word_ids[start : start + LANES] for start in range(0, len(word_ids), LANES))
        return vstack(
            [self.select_largest_entries(self.compute_block(ids), len(ids), keep) for ids in groups], "csr"
        )

    def select_largest_entries(self, block: Block, lane_count: int, keep: int) -> CsrArray:
        """Return the first `lane_count` expansions of `block` as a (lane_count, word_count) matrix.

        A row has its `keep` largest entries in descending order or, if `keep` is 0, all of 1e-6 or more.
        """
        shape = (lane_count, self.first_step.shape[0])
        if not keep:
            lanes, rows = np.nonzero(block.T[:lane_count] >= _MIN_STORED_ENTRY)
            return csr_array((block[rows, lanes], (lanes, self.context_ids[rows])), shape=shape)
        no_excluded_ids = np.full(lane_count, -1, np.int32)
        return select_lane_top_k(block, self.context_ids, no_excluded_ids, min(keep, len(block))).to_csr(
            shape[1]
        )
