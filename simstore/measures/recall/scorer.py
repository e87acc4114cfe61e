"""The scorer of a recall model. It imports the solver, and with it numba, only for a large request."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import pyarrow as pa

from simstore.errors import format_parameter
from simstore.measures.base import LabeledMatrix, Neighbors, Scorer
from simstore.measures.recall.definitions import Definitions
from simstore.measures.recall.gram import ByteArray, CellFormat, GramIndex, count_triangle_cells
from simstore.numeric.pairs import IdPairs
from simstore.parallel import WorkerPool
from simstore.types import CsrArray, FloatArray, IntArray

if TYPE_CHECKING:
    from simstore.measures.recall.solver import RecallSolver

# Pairs are scored without the solver if they have at most this many distinct words, and if that takes fewer
# multiply-adds than the equivalent of the time to load the compiled kernels.
_MAX_DIRECT_WORDS = 1000
_KERNEL_LOAD_COST = 3e8
# A request that reads more cells of the Gram matrix is faster through the solver.
_MAX_GRAM_CELLS = 5e7
_BYTES_PER_ENTRY = 32  # Peak memory for each stored entry of C.


class _ExpandedRows(NamedTuple):
    """The stored part of C for some words."""

    word_ids: IntArray  # Ascending.
    batches: Sequence[CsrArray]  # Stacked, they have shape (len(word_ids), word_count).


def _round_scores(scores: FloatArray) -> FloatArray:
    """Round to float32 as the solver does, so that words with the same definition tie."""
    return scores.astype(np.float32).astype(np.float64)


class RecallScorer(Scorer):
    """Scores words by recall, in the notation of `solver`.

    `prior` is π, with shape (word_count,), and `totals` is d, with shape (context_count,). `keep` is the
    number of entries to publish for each row of C, or 0 for all. A published model may have a `gram_index`.
    """

    def __init__(
        self,
        words: pa.Array,
        definitions: Definitions,
        prior: FloatArray,
        totals: FloatArray,
        keep: int,
        gram_index: GramIndex | None = None,
    ) -> None:
        super().__init__(words, np.diff(definitions.matrix.indptr) > 0)
        self.definitions, self.prior, self.totals, self._keep = definitions, prior, totals, keep
        self._gram_index = gram_index
        # A by-product of `find_top_k`, which `build_matrices` consumes.
        self._expanded_rows: _ExpandedRows | None = None
        self._solver: RecallSolver | None = None

    def score_ids(self, query_ids: IntArray, target_ids: IntArray, workers: WorkerPool) -> FloatArray:
        if (index := self._gram_index) and index.count_cells(query_ids, target_ids).sum() < _MAX_GRAM_CELLS:
            return _round_scores(index.score_pairs(query_ids, target_ids) * self.prior[target_ids])
        word_ids = np.flatnonzero(np.bincount(np.append(query_ids, target_ids)))
        if (
            len(word_ids) <= _MAX_DIRECT_WORDS
            and self.definitions.estimate_cost(len(word_ids)) < _KERNEL_LOAD_COST
        ):
            return self._score_directly(word_ids, query_ids, target_ids)
        # The cost is per distinct query, and score(x, y) / π[y] is symmetric in x and y.
        if len(np.unique(target_ids)) < len(np.unique(query_ids)):
            reverse_scores = self._score_with_solver(target_ids, query_ids, workers)
            return reverse_scores * (self.prior[target_ids] / self.prior[query_ids])
        return self._score_with_solver(query_ids, target_ids, workers)

    def find_top_k(self, query_ids: IntArray, k: int, workers: WorkerPool) -> Neighbors:
        from simstore.measures.recall.solver import RecallSolver

        batches = self._split_into_batches(query_ids, workers)
        solver = self._get_solver(len(query_ids), workers)
        find_top_k = partial(RecallSolver.find_top_k, k=k, keep=self._keep)
        ids, scores, self_scores, expanded_rows = zip(
            *workers.map(find_top_k, solver, batches, "Finding neighbours"), strict=True
        )
        self._expanded_rows = _ExpandedRows(query_ids, expanded_rows)
        return Neighbors(np.concatenate(ids), np.concatenate(scores), np.concatenate(self_scores))

    def build_matrices(self, workers: WorkerPool) -> Mapping[str, LabeledMatrix]:
        """Return A and C. After `find_top_k`, C has rows only for the query words."""
        from scipy.sparse import csr_array, vstack

        word_ids, batches = self._expanded_rows or self._expand_vocabulary(workers)
        rows = vstack(batches, "csr")
        self._expanded_rows = None
        indptr = rows.indptr[np.searchsorted(word_ids, np.arange(len(self.words) + 1))]
        expanded = csr_array((rows.data, rows.indices, indptr), shape=self.definitions.matrix.shape)
        return {
            "A": LabeledMatrix(self.definitions.matrix, self.words),
            "C": LabeledMatrix(expanded, self.words),
        }

    def compute_gram_cells(self, core: IntArray, cell_format: CellFormat, workers: WorkerPool) -> ByteArray:
        """Return `GramIndex.cells` for the contexts `core`, and release the solver."""
        from simstore.measures.recall.expansion import WORDS_PER_TASK
        from simstore.measures.recall.solver import RecallSolver

        solver = self._get_solver(len(core), workers)
        self._solver = None
        core_word_ids = self.definitions.context_ids[core]
        compute_rows = partial(
            RecallSolver.compute_gram_rows, core_word_ids=core_word_ids, cell_format=cell_format
        )
        batches = [
            range(len(core))[start : start + WORDS_PER_TASK] for start in range(0, len(core), WORDS_PER_TASK)
        ]
        offsets = count_triangle_cells(np.arange(len(core) + 1))
        cells = np.empty((offsets[-1], cell_format.cell_bytes), np.uint8)
        for batch_cells, rows in zip(
            workers.map(compute_rows, solver, batches, "Indexing pairs"), batches, strict=True
        ):
            cells[offsets[rows.start] : offsets[rows.stop]] = batch_cells
        return cells

    def _score_directly(self, word_ids: IntArray, query_ids: IntArray, target_ids: IntArray) -> FloatArray:
        """Score pairs from the dense expansions of `word_ids`, their sorted distinct ids."""
        expansions = self.definitions.expand_words(word_ids)
        products = expansions.T @ (expansions / np.where(self.totals > 0, self.totals, 1)[:, None])
        rows, columns = np.searchsorted(word_ids, [query_ids, target_ids])
        return _round_scores(products[rows, columns] * self.prior[target_ids])

    def _get_solver(self, query_count: int, workers: WorkerPool) -> RecallSolver:
        """Return the last solver, unless `query_count` is over twice the number that it was created for."""
        from simstore.measures.recall.solver import RecallSolver

        if self._solver is None or query_count > 2 * self._solver.query_count:
            self._solver = RecallSolver(self.definitions, self.prior, self.totals, query_count, workers)
        return self._solver

    def _score_with_solver(
        self, query_ids: IntArray, target_ids: IntArray, workers: WorkerPool
    ) -> FloatArray:
        from simstore.measures.recall.expansion import WORDS_PER_TASK
        from simstore.measures.recall.solver import RecallSolver

        order = np.argsort(query_ids, kind="stable")
        query_starts = np.unique(query_ids[order], return_index=True)[1]
        solver = self._get_solver(len(query_starts), workers)
        batches = [
            IdPairs(query_ids[indices], target_ids[indices])
            for indices in np.split(order, query_starts[WORDS_PER_TASK::WORDS_PER_TASK])
        ]
        scores = np.empty(len(query_ids))
        scores[order] = np.concatenate(
            [*workers.map(RecallSolver.score_pairs, solver, batches, "Scoring pairs")]
        )
        return scores

    def _expand_vocabulary(self, workers: WorkerPool) -> _ExpandedRows:
        from simstore.measures.recall.expansion import Expansion

        word_ids = np.flatnonzero(self.in_vocabulary)
        batches = self._split_into_batches(word_ids, workers)
        expansion = Expansion(self.definitions, len(word_ids), workers)
        expand = partial(Expansion.compute_sparse_rows, keep=self._keep)
        return _ExpandedRows(word_ids, [*workers.map(expand, expansion, batches, "Expanding")])

    def _split_into_batches(self, word_ids: IntArray, workers: WorkerPool) -> list[IntArray]:
        """Return one batch of `word_ids` for each task, after checking that their rows of C fit in memory."""
        from simstore.measures.recall.expansion import WORDS_PER_TASK

        # In a real dictionary, an untruncated expansion reaches about half of the contexts.
        entries_per_word = min(self._keep, len(self.totals)) or len(self.totals) / 2
        workers.require_memory(
            _BYTES_PER_ENTRY * entries_per_word * len(word_ids),
            f"C.parquet with {format_parameter('keep', self._keep)}",
            "Set keep to a smaller positive value",
        )
        return np.split(word_ids, range(WORDS_PER_TASK, len(word_ids), WORDS_PER_TASK))
