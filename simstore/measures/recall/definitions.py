"""Suzuki's definition matrix A, and the float64 formulas that need only sparse matrix-vector products.

The notation is that of `solver`. Matrices have a row for each headword: they are the paper's, transposed.
"""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from simstore.types import CsrArray, FloatArray, IntArray


class Definitions:
    """The definitions of a vocabulary, from `counts` of shape (word_count, word_count).

    `counts[x, y]` is the frequency of word y in the definition of word x. Step n + 1 of an expansion has the
    weight `depths[n]` or, if `depths` is None, `decay ** n`.
    """

    def __init__(self, counts: CsrArray, decay: float = 0.9, depths: Sequence[float] | None = None) -> None:
        self.decay, self.depths = decay, depths
        # A: shape (word_count, word_count). A row sums to 1, or is empty for a word without a definition.
        self.matrix = counts.astype(np.float64)
        self.matrix.data /= np.repeat(counts.sum(axis=1), np.diff(counts.indptr))
        # Shape (context_count,): the ids of the words that occur in a definition. C is 0 in other columns.
        self.context_ids = np.flatnonzero(np.bincount(counts.indices, minlength=counts.shape[1]))
        self.first_step = self.matrix[:, self.context_ids]  # Shape (word_count, context_count).
        self.transitions = self.first_step[self.context_ids]  # T: shape (context_count, context_count).

    @cached_property
    def scales(self) -> FloatArray:
        """Shape (word_count,): the factor that normalises each expansion, or 0 without a definition."""
        sums: FloatArray = self.first_step @ self._sum_series(
            self.transitions, np.ones(len(self.context_ids))
        )
        return np.divide(1, sums, out=np.zeros_like(sums), where=sums > 0)

    def compute_step_weights(self, tolerance: float) -> Sequence[float]:
        """Return the weights of enough steps to omit at most `tolerance` of any word's expansion."""
        if self.depths:
            return self.depths
        weights, remainder = [1.0], np.ones(len(self.context_ids))
        while (remainder := self.decay * (self.transitions @ remainder)).max() > tolerance * (1 - self.decay):
            weights.append(weights[-1] * self.decay)
        return weights

    def compute_totals(self, prior: FloatArray) -> FloatArray:
        """Return d = Cᵀπ, of shape (context_count,), for the `prior` π of shape (word_count,)."""
        return self._sum_series(self.transitions.T, self.first_step.T @ (self.scales * prior))

    def expand_words(self, word_ids: IntArray) -> FloatArray:
        """Return the expansions of a few words, as the columns of a (context_count, len(word_ids)) array."""
        first_steps = self.first_step[word_ids].toarray().T * self.scales[word_ids]
        return self._sum_series(self.transitions.T, first_steps)

    def estimate_cost(self, word_count: int) -> float:
        """Estimate the multiply-adds to call `expand_words` on `word_count` words and score all pairs."""
        # 23 is −ln of the tolerance of `_exact_weights`. A dense product is about 10 times as fast.
        step_count = len(self.depths) if self.depths else 23 / (1 - self.decay)
        context_count = len(self.context_ids)
        expansion_cost = step_count * (self.transitions.nnz + context_count)
        return float(word_count * (expansion_cost + word_count * context_count / 10))

    def count_steps_to_converge(self) -> int:
        """Return the number of steps that the SQL expansion needs.

        After that many, the remainder of any expansion is negligible or distributed like the last step.
        """
        if self.depths:
            return len(self.depths)
        # Once a random vector has the same mean under every word's distribution, those have all converged.
        probes = np.random.default_rng(0).choice([-1.0, 1.0], (len(self.context_ids), 4))
        step = 1
        while self.decay**step > 1e-6 and self.decay**step * np.ptp(probes, axis=0).max() > 1e-10:
            probes = self.transitions @ probes
            step += 1
        return step + 1

    @cached_property
    def _exact_weights(self) -> Sequence[float]:
        return self.compute_step_weights(1e-10)

    def _sum_series(self, matrix: CsrArray, vectors: FloatArray) -> FloatArray:
        """Return Σₙ weight[n] · matrixⁿ · vectors, by Horner's rule."""
        total = np.zeros_like(vectors)
        for weight in reversed(self._exact_weights):
            total = weight * vectors + matrix @ total
        return total
