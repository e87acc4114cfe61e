"""The symbolic arguments of a `VectorMeasure`'s functions, and the per-word statistics that they record."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from simstore.formula.expression import Expr, Operand, make_variable, sqrt, trace_function
from simstore.measures.vector.vectors import WordVectors
from simstore.types import FloatArray

_BLOCK_ENTRIES = 2**17
_WEIGHT = make_variable("x")


class Context(NamedTuple):
    """The `context` argument of `term` and of `Word.sum`."""

    total: Expr = make_variable("total")  # The sum of the context's weights over all words.
    share: Expr = make_variable("share")  # Its fraction of all weights, before rows are scaled to sum to 1.


class Statistic(NamedTuple):
    """A sum over the entries of one word's vector."""

    summand: Expr  # Variables: the weight `x`, and the fields of `Context`.
    takes_square_root: bool = False

    def compute_values(self, vectors: WordVectors) -> FloatArray:
        """Return the statistic of each word that has a vector. Words are processed in cache-sized blocks."""
        matrix, row_ids = vectors.matrix, np.flatnonzero(vectors.has_vector)
        block_sums = []
        for rows in np.array_split(row_ids, min(1 + matrix.nnz // _BLOCK_ENTRIES, len(row_ids))):
            entries = slice(matrix.indptr[rows[0]], matrix.indptr[rows[-1] + 1])
            variables = {"x": matrix.data[entries]}
            if self.summand.variables - {"x"}:
                variables["total"], variables["share"] = vectors.context_statistics[
                    :, matrix.indices[entries]
                ]
            summands = np.broadcast_to(self.summand.evaluate(variables), variables["x"].shape)
            block_sums.append(np.add.reduceat(summands, matrix.indptr[rows] - entries.start))
        sums = np.concatenate(block_sums)
        return np.asarray(sqrt(sums) if self.takes_square_root else sums)


@dataclass(frozen=True)
class Word:
    """The `x` or `y` argument of `finish`. Reading a statistic records it, and returns its variable."""

    _prefix: str  # "x" or "y".
    # Shared by x and y; the nth item is the variables `xn` and `yn`. The keys are reprs, because `Expr`s
    # cannot be compared while they are traced.
    _statistics: dict[str, Statistic]
    contexts: Expr  # The number of contexts in the model.

    @property
    def size(self) -> Expr:
        """The number of contexts that the word has."""
        return self.sum(lambda weight, context: 1)

    @property
    def total(self) -> Expr:
        """The sum of the word's weights."""
        return self.sum(lambda weight, context: weight)

    @property
    def norm(self) -> Expr:
        """The Euclidean norm of the word's vector."""
        return self._record_statistic(Statistic(_WEIGHT * _WEIGHT, takes_square_root=True))

    def sum(self, function: Callable[[Expr, Context], Operand]) -> Expr:
        """Return the sum of `function(weight, context)` over the word's contexts."""
        summand = trace_function(function, _WEIGHT, Context())
        if not summand.variables <= {"x", *Context._fields}:
            raise TypeError("the function passed to `sum` can use only its weight and context arguments")
        return self._record_statistic(Statistic(summand))

    def _record_statistic(self, statistic: Statistic) -> Expr:
        self._statistics[repr(statistic)] = statistic
        return make_variable(f"{self._prefix}{list(self._statistics).index(repr(statistic))}")
