"""Recall scores for many words, without forming the expansion matrix.

Notation
--------
A *context* is a word that occurs in some definition. With w words and c contexts:

    F   (w, c)  sparse  row x is the definition of word x, scaled so that row x of C sums to 1
    T   (c, c)  sparse  row k is the definition of context k, as probabilities
    R   (c, c)  dense   the resolvent Σₙ weight[n] Tⁿ, which is (I − aT)⁻¹ for the weights aⁿ
    C   (w, c)  dense   F R: row x is the *expansion* of word x, with about 10,000 entries above 0
    π   (w,)            the prior
    d   (c,)            Cᵀπ, the contexts' totals

    score(x, y) = π[y] Σₖ C[x, k] C[y, k] / d[k]

Algorithm
---------
R and C are too large to store, so R is only applied to vectors. For a query word x:

    1. u = Rᵀ F[x]      (c,)  the expansion of x        `Expansion.compute_block`
    2. v = R (u / d)    (c,)                            `RecallSolver._compute_context_scores`
    3. s = π * (F v)    (w,)  score(x, y) for every y   `SparseOperator.multiply`
    4. the top k of s                                   `select_lane_top_k`

Blocks
------
Each step handles `LANES` (32) queries at once, in a *block* of shape (row_count, LANES) with one *lane*
(column) for each query. A sparse product then reads each matrix entry once for 32 queries, in SIMD
instructions. A task is `WORDS_PER_TASK` queries, and tasks are independent.

Hubs
----
The series for R takes over a hundred sparse products (`SeriesResolvent`). But the graph of T is nearly
acyclic: removing a few contexts, the *hubs*, breaks every cycle. With the h hubs first and the other contexts
in topological order, `EliminationResolvent` applies R exactly in three steps:

    a. a triangular sweep over the other contexts, to find what reaches the hubs
    b. a product with the dense (h, h) inverse of the Schur complement, which gives the hubs' rows
    c. a second sweep, which gives the other rows

With many queries and enough memory, the hubs' columns of R and of R diag(1/d) Rᵀ are precomputed, each with
shape (c, h). The hubs' rows of u and v are then the sparse row F[x] times those matrices, so steps 1 and 2
need only sweep c.
"""

from typing import NamedTuple

import numpy as np
from scipy.sparse import eye_array, vstack

from simstore.measures.recall.block_kernels import LANES, Block, SparseOperator, select_lane_top_k
from simstore.measures.recall.definitions import Definitions
from simstore.measures.recall.expansion import Expansion
from simstore.measures.recall.gram import ByteArray, CellFormat
from simstore.measures.recall.resolvents import EliminationResolvent
from simstore.numeric.pairs import IdPairs
from simstore.parallel import WorkerPool
from simstore.types import CsrArray, Float32Array, FloatArray, Int32Array, IntArray


class TopKBatch(NamedTuple):
    """The result of one task of a neighbour search. Scores are rounded to float32."""

    ids: Int32Array  # Shape (query_count, k); a short list is padded with -1.
    scores: FloatArray  # Shape (query_count, k).
    self_scores: FloatArray  # Shape (query_count,).
    expanded_rows: CsrArray  # Shape (query_count, word_count): the largest entries of the rows of C.


class RecallSolver:
    """The state that all tasks share. It precomputes what pays off for about `query_count` queries.

    `prior` is π, and `totals` is d in the order of `definitions.context_ids`.
    """

    def __init__(
        self,
        definitions: Definitions,
        prior: FloatArray,
        totals: FloatArray,
        query_count: int,
        workers: WorkerPool,
    ) -> None:
        self.query_count = query_count
        self.expansion = expansion = Expansion(definitions, query_count, workers)
        totals = totals[np.searchsorted(definitions.context_ids, expansion.context_ids)]
        inverse_totals = np.divide(1, totals, out=np.zeros_like(totals), where=totals > 0)
        self._inverse_totals = inverse_totals.astype(expansion.dtype)
        self._last_step = SparseOperator.from_matrix(expansion.first_step, prior, expansion.dtype)  # π * F.
        self._word_ids = np.arange(len(prior), dtype=np.int32)
        self._hub_columns: Block | None = None  # Of R diag(1/d) Rᵀ.
        if isinstance(expansion.resolvent, EliminationResolvent) and expansion.hub_columns is not None:
            self._hub_columns = expansion.resolvent.compute_gram_hub_columns(self._inverse_totals, workers)

    def find_top_k(self, query_ids: IntArray, k: int, keep: int) -> TopKBatch:
        """Return the `k` best neighbours of each query, and the `keep` largest entries of its expansion."""
        results = []
        for start in range(0, len(query_ids), LANES):
            lane_ids = query_ids[start : start + LANES].astype(np.int32)
            rows = self.expansion.first_step[lane_ids]
            expansions = self.expansion.expand_rows(rows)
            expanded_rows = self.expansion.select_largest_entries(expansions, len(lane_ids), keep)
            block = self._last_step.multiply(self._compute_context_scores(rows, expansions))
            top_k = select_lane_top_k(block, self._word_ids, lane_ids, k)
            self_scores = block[lane_ids, np.arange(len(lane_ids))].astype(np.float32).astype(np.float64)
            results.append(TopKBatch(top_k.ids, top_k.scores, self_scores, expanded_rows))
        return TopKBatch(
            np.concatenate([result.ids for result in results]),
            np.concatenate([result.scores for result in results]),
            np.concatenate([result.self_scores for result in results]),
            vstack([result.expanded_rows for result in results], format="csr"),
        )

    def score_pairs(self, pairs: IdPairs) -> Float32Array:
        """Return the score of each of `pairs`, which are sorted by query id.

        Step 3 is computed only for the requested targets.
        """
        query_ids, starts, query_indices = np.unique(pairs.query_ids, return_index=True, return_inverse=True)
        stops = [*starts[LANES::LANES], len(query_indices)]
        scores = np.empty(len(query_indices), np.float32)
        for block_index, (start, stop) in enumerate(zip(starts[::LANES], stops, strict=True)):
            lane_ids, target_ids = query_ids[block_index * LANES :][:LANES], pairs.target_ids[start:stop]
            rows = self.expansion.first_step[lane_ids]
            context_scores = self._compute_context_scores(rows, self.expansion.expand_rows(rows))
            terms = self.expansion.first_step[target_ids]
            lanes = np.repeat(query_indices[start:stop] % LANES, np.diff(terms.indptr))
            terms.data *= context_scores[terms.indices, lanes]
            scores[start:stop] = terms.sum(axis=1, dtype=np.float64) * self._last_step.row_factors[target_ids]
        return scores

    def compute_gram_rows(self, rows: range, core_word_ids: IntArray, cell_format: CellFormat) -> ByteArray:
        """Return the encoded cells of `rows` of the lower triangle of G (see `gram`)."""
        context_ids = self.expansion.context_ids
        order = np.argsort(context_ids)
        block_rows = order[np.searchsorted(context_ids, core_word_ids, sorter=order)]
        unit_rows = eye_array(len(context_ids), dtype=self.expansion.dtype, format="csr")
        cells = []
        for start in rows[::LANES]:
            stop = min(start + LANES, rows.stop)
            lane_rows = unit_rows[block_rows[start:stop]]
            block = self._compute_context_scores(lane_rows, self.expansion.expand_rows(lane_rows))
            lanes = np.ascontiguousarray(block[block_rows[:stop]].T)
            cells += [cell_format.encode_cells(lanes[row - start, : row + 1]) for row in range(start, stop)]
        return np.concatenate(cells)

    def _compute_context_scores(self, rows: CsrArray, expansions: Block) -> Block:
        """Return v = R (u / d) for the block `expansions` of the first steps `rows`, which it overwrites."""
        expansions *= self._inverse_totals[:, None]
        resolvent = self.expansion.resolvent
        if isinstance(resolvent, EliminationResolvent) and self._hub_columns is not None:
            return resolvent.apply(expansions, self.expansion.compute_hub_rows(rows, self._hub_columns))
        return resolvent.apply(expansions)
