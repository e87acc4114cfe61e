"""Two algorithms that apply the resolvent R = Σₙ weight[n] Tⁿ to a block. The notation is that of `solver`.

`apply` returns R x, in which each context sums over its definition. `apply_transposed` returns Rᵀ x, which
expands definitions. Blocks have shape (context_count, LANES), and both methods may overwrite their input.
"""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np
from numpy.typing import DTypeLike
from scipy.linalg import lapack
from scipy.sparse import diags_array

from simstore.measures.recall.block_kernels import LANES, Block, SparseOperator, allocate_block
from simstore.parallel import WorkerPool
from simstore.types import CsrArray

# Given a range `start, stop` of at most LANES hubs, returns a block whose first lanes are their columns.
type _ColumnFunction = Callable[[int, int], Block]


class SeriesResolvent:
    """Sums the series by Horner's rule. It accepts any `weights`, and needs no memory beyond the blocks."""

    def __init__(self, transitions: CsrArray, weights: Sequence[float], dtype: DTypeLike) -> None:
        self._operator = SparseOperator.from_matrix(transitions, None, dtype)
        self._transposed_operator = SparseOperator.from_matrix(transitions.T, None, dtype)
        self._weights = weights

    def apply(self, block: Block) -> Block:
        return self._sum_series(self._operator, block)

    def apply_transposed(self, block: Block) -> Block:
        return self._sum_series(self._transposed_operator, block)

    def _sum_series(self, operator: SparseOperator, block: Block) -> Block:
        total, buffer = allocate_block(len(block), block.dtype), allocate_block(len(block), block.dtype)
        np.multiply(block, self._weights[-1], out=total)
        for weight in reversed(self._weights[:-1]):
            operator.sweep_rows(range(len(block)), total, block, buffer, weight)
            total, buffer = buffer, total
        return total


class EliminationResolvent:
    """Applies R = (I − decay · T)⁻¹ by block elimination: a dense inverse for the hubs, sweeps for the rest.

    `transitions` is in the order of `order_hubs_first`. A caller that already has the hubs' rows of a result,
    with shape (hub_count, LANES), passes them as `hub_rows`. That saves one sweep and the dense product.
    """

    def __init__(
        self, transitions: CsrArray, decay: float, hub_count: int, dtype: DTypeLike, workers: WorkerPool
    ) -> None:
        self._hub_count, self._context_count, self._dtype = hub_count, transitions.shape[0], dtype
        # A self-loop does not need a hub: its geometric series is a factor on that row.
        self_loops = decay * transitions.diagonal()
        self_loops[:hub_count] = 0
        links, row_factors = decay * transitions - diags_array(self_loops), 1 / (1 - self_loops)
        self._hub_inverse = self._invert_schur_complement(
            SparseOperator.from_matrix(links, row_factors, np.float64), workers
        )
        self._operator = SparseOperator.from_matrix(links, row_factors, dtype)
        self._transposed_operator = SparseOperator.from_matrix(links.T, row_factors, dtype)

    def apply(self, block: Block, hub_rows: Block | None = None) -> Block:
        sweep_order = range(self._hub_count, self._context_count)
        return self._solve_block(self._operator, sweep_order, self._hub_inverse, block, hub_rows)

    def apply_transposed(self, block: Block, hub_rows: Block | None = None) -> Block:
        sweep_order = range(self._context_count - 1, self._hub_count - 1, -1)
        return self._solve_block(self._transposed_operator, sweep_order, self._hub_inverse.T, block, hub_rows)

    def compute_hub_columns(self, workers: WorkerPool) -> Block:
        """Return the hubs' columns of R, with shape (context_count, hub_count)."""

        def compute_columns(start: int, stop: int) -> Block:
            return self.apply(*self._make_unit_inputs(self._hub_inverse[:, start:stop]))

        return self._assemble_hub_columns(compute_columns, self._context_count, self._dtype, workers)

    def compute_gram_hub_columns(self, weights: Block, workers: WorkerPool) -> Block:
        """Return the hubs' columns of R diag(`weights`) Rᵀ, with shape (context_count, hub_count)."""

        def compute_columns(start: int, stop: int) -> Block:
            block = self.apply_transposed(*self._make_unit_inputs(self._hub_inverse.T[:, start:stop]))
            block *= weights[:, None]
            return self.apply(block)

        return self._assemble_hub_columns(compute_columns, self._context_count, self._dtype, workers)

    def _make_unit_inputs(self, inverse_columns: Block) -> tuple[Block, Block]:
        """Return `block` and `hub_rows` for the unit vectors of some hubs, from their `inverse_columns`."""
        block = allocate_block(self._context_count, self._dtype)
        block[:] = 0
        hub_rows = np.zeros((self._hub_count, LANES), self._dtype)
        hub_rows[:, : inverse_columns.shape[1]] = inverse_columns
        return block, hub_rows

    def _solve_block(
        self,
        operator: SparseOperator,
        sweep_order: range,
        hub_inverse: Block,
        block: Block,
        hub_rows: Block | None,
    ) -> Block:
        """Solve (I − `operator`) result = `block` in place. `sweep_order` is topological for the non-hubs."""
        if hub_rows is None:
            without_hubs = allocate_block(self._context_count, block.dtype)
            without_hubs[: self._hub_count] = 0
            operator.sweep_rows(sweep_order, without_hubs, block, without_hubs)
            operator.sweep_rows(range(self._hub_count), without_hubs, block, block)
            hub_rows = hub_inverse @ block[: self._hub_count]
        block[: self._hub_count] = hub_rows
        operator.sweep_rows(sweep_order, block, block, block)
        return block

    def _invert_schur_complement(self, operator: SparseOperator, workers: WorkerPool) -> Block:
        """Return R[:hub_count, :hub_count]. Only this step can lose digits to cancellation: it is float64."""
        hub_count = self._hub_count

        def compute_columns(start: int, stop: int) -> Block:
            block = allocate_block(self._context_count, np.float64)
            block[:] = 0
            block[start:stop, : stop - start] = np.eye(stop - start)
            operator.sweep_rows(range(hub_count, self._context_count), block, block, block)
            # The total weight of the hub-to-hub paths that pass through no other hub.
            path_weights = allocate_block(hub_count, np.float64)
            operator.sweep_rows(range(hub_count), block, path_weights, path_weights, base_weight=0)
            return np.subtract(block[:hub_count], path_weights)

        if not hub_count:
            return np.empty((0, 0), self._dtype)
        complement = self._assemble_hub_columns(compute_columns, hub_count, np.float64, workers)
        # The transpose is Fortran-ordered, so LAPACK inverts it in place. It is also column diagonally
        # dominant, so no rows are swapped and zeros stay zero.
        factors, pivots, _ = lapack.dgetrf(complement.T, overwrite_a=True)
        inverse: Block = lapack.dgetri(factors, pivots, lwork=64 * hub_count, overwrite_lu=True)[0].T
        inverse[inverse < 1e-15] = 0
        return inverse.astype(self._dtype, copy=False)

    def _assemble_hub_columns(
        self, compute_columns: _ColumnFunction, row_count: int, dtype: DTypeLike, workers: WorkerPool
    ) -> Block:
        """Return a (row_count, hub_count) matrix, which local threads fill `LANES` columns at a time."""
        matrix = np.empty((row_count, self._hub_count), dtype)
        starts = range(0, self._hub_count, LANES)
        for _ in workers.without_cluster().map(
            partial(_fill_columns, compute_columns), matrix, starts, "Hubs"
        ):
            pass
        return matrix


def _fill_columns(compute_columns: _ColumnFunction, matrix: Block, start: int) -> None:
    stop = min(start + LANES, matrix.shape[1])
    matrix[:, start:stop] = compute_columns(start, stop)[:, : stop - start]
