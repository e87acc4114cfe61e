"""Scores of single pairs without expanding either word. The notation is that of `solver`.

The *core* is the set of contexts that the largest strongly connected component of T reaches. No link leaves
it, so a word's expansion is a few entries outside the core plus a short combination of the core's rows of R:

    score(x, y) / π[y] = outer[x] · outer[y] + core[x] G core[y]ᵀ

    outer  (w, c)  sparse  the entries of C outside the core, divided by √d
    core   (w, n)  sparse  the weight with which the expansion enters each of the n core contexts
    G      (n, n)  dense   the core's rows and columns of R diag(1/d) Rᵀ

A pair reads about 130 cells of G. Its lower triangle is stored row by row, each cell as a quantised logarithm
in a big-endian integer. Every term is non-negative, so a score's relative error is at most that of one cell.
"""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from simstore.measures.recall.definitions import Definitions
from simstore.numeric.ragged import gather_rows, split_by_cost
from simstore.types import CsrArray, FloatArray, IntArray

CHUNK_CELLS = 256  # The cells in one row of `_recall_gram`.
_LOG_RANGE = 45  # A cell that is this many nats below the largest possible cell is stored as 0.
_MAX_WIDE_CORE_SIZE = 4096  # Up to this size a cell has 4 bytes. Above it, 3: a relative error of 1.4e-6.
_MAX_OUTER_ENTRIES_PER_WORD = 200
_NEGLIGIBLE_WEIGHT = 1e-13
_CELLS_PER_BATCH = 1 << 18

type ByteArray = NDArray[np.uint8]


class CellFormat(NamedTuple):
    """The code 0 means 0, and any other code means exp(`min_log` + code * `log_step`)."""

    cell_bytes: int
    min_log: float

    @classmethod
    def from_core(cls, definitions: Definitions, core_totals: FloatArray) -> Self:
        """Choose the format from d of the core. No row of R sums to more than the sum of the step weights."""
        max_row_sum = sum(definitions.depths) if definitions.depths else 1 / (1 - definitions.decay)
        max_cell = max_row_sum**2 / core_totals[core_totals > 0].min(initial=1)
        return cls(
            4 if len(core_totals) <= _MAX_WIDE_CORE_SIZE else 3, float(np.log(max_cell)) + 1 - _LOG_RANGE
        )

    @property
    def log_step(self) -> float:
        return _LOG_RANGE / (1 << 8 * self.cell_bytes)

    def encode_cells(self, values: NDArray[np.floating]) -> ByteArray:
        """Return the bytes of `values`, with shape (len(values), cell_bytes)."""
        logs = np.log(np.maximum(values, np.exp(self.min_log)), dtype=np.float64)
        codes = ((logs - self.min_log) / self.log_step + 0.5).astype(">u4")
        codes[values <= np.exp(self.min_log)] = 0
        cells: ByteArray = codes.view(np.uint8).reshape(-1, 4)
        return cells[:, 4 - self.cell_bytes :]

    def decode_cells(self, cells: ByteArray) -> FloatArray:
        codes = cells @ 256.0 ** np.arange(self.cell_bytes)[::-1]
        return np.where(codes > 0, np.exp(self.min_log + codes * self.log_step), 0)


class Factors(NamedTuple):
    """The sparse matrices of the formula, with sorted indices."""

    core_weights: CsrArray
    outer_weights: CsrArray


@dataclass(frozen=True)
class GramIndex:
    """All that the formula needs, except π."""

    factors: Factors
    cell_format: CellFormat
    cells: ByteArray  # Shape (n (n + 1) / 2, cell_bytes).

    def count_cells(self, query_ids: IntArray, target_ids: IntArray) -> IntArray:
        """Return the number of cells that each pair reads."""
        indptr = self.factors.core_weights.indptr
        query_counts = indptr[query_ids + 1] - indptr[query_ids]
        return np.asarray(query_counts.astype(np.int64) * (indptr[target_ids + 1] - indptr[target_ids]))

    def score_pairs(self, query_ids: IntArray, target_ids: IntArray) -> FloatArray:
        """Return score / π[target] for each pair."""
        spans = split_by_cost(self.count_cells(query_ids, target_ids) + 1, _CELLS_PER_BATCH)
        return np.concatenate([self._score_batch(query_ids[span], target_ids[span]) for span in spans])

    def _score_batch(self, query_ids: IntArray, target_ids: IntArray) -> FloatArray:
        core, outer = self.factors
        query_pairs, query_entries = gather_rows(core.indptr, query_ids)
        indices, target_entries = gather_rows(core.indptr, target_ids[query_pairs])
        query_entries = query_entries[indices]
        first, second = core.indices[query_entries], core.indices[target_entries]
        cell_indices = count_triangle_cells(np.maximum(first, second)) + np.minimum(first, second)
        terms = self.cell_format.decode_cells(self.cells[cell_indices])
        terms *= core.data[query_entries] * core.data[target_entries]
        outer_sums: FloatArray = outer[query_ids].multiply(outer[target_ids]).sum(axis=1)
        return np.bincount(query_pairs[indices], terms, len(query_ids)) + outer_sums


def count_triangle_cells(row_counts: IntArray) -> IntArray:
    """Return the number of cells in the first `row_counts` rows of the lower triangle."""
    row_counts = row_counts.astype(np.int64)
    return row_counts * (row_counts + 1) // 2


def find_core(definitions: Definitions) -> IntArray:
    """Return the ascending indices into `context_ids` of the core.

    With `depths`, a path's weight depends on the step at which it enters, so the core is every context.
    """
    from scipy.sparse.csgraph import breadth_first_order, connected_components

    if definitions.depths:
        return np.arange(len(definitions.context_ids))
    _, labels = connected_components(definitions.transitions, connection="strong")
    start = np.argmax(labels == np.bincount(labels).argmax())
    core: IntArray = breadth_first_order(definitions.transitions, start, return_predecessors=False)
    return np.sort(core)


def compute_factors(definitions: Definitions, totals: FloatArray, core: IntArray) -> Factors | None:
    """Return the factors for `core` and d = `totals`, or None if `outer` would be too large to store."""
    from scipy.sparse import diags_array

    is_outer = np.ones(len(totals))
    is_outer[core] = 0
    first_step = diags_array(definitions.scales) @ definitions.first_step
    outer = first_step @ diags_array(is_outer)
    power = definitions.decay * definitions.transitions @ diags_array(is_outer)
    max_entry_count = _MAX_OUTER_ENTRIES_PER_WORD * max(outer.shape[0], 1000)
    # Σ Mⁿ = (I + M)(I + M²)(I + M⁴)…, where M holds the links between contexts outside the core.
    while power.nnz and power.data.max() > _NEGLIGIBLE_WEIGHT:
        outer, power = outer + outer @ power, power @ power
        if outer.nnz + power.nnz > max_entry_count:
            return None
    core_weights = (first_step + definitions.decay * outer @ definitions.transitions)[:, core]
    outer_weights = outer @ diags_array(np.where(totals > 0, totals, 1) ** -0.5)
    return Factors(core_weights.tocsr().sorted_indices(), outer_weights.tocsr().sorted_indices())
