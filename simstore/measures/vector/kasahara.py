"""Kasahara's concept base: a word's definition, its defining words' definitions, and the reverse links."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from simstore.errors import SimstoreError
from simstore.measures.base import BuildContext, BuildResult, Settings
from simstore.measures.counts import CountMeasure, Counts
from simstore.measures.parameters import Parameter, make_float_parser
from simstore.measures.vector.family import VECTORS
from simstore.measures.vector.measure import build_cosine_model
from simstore.measures.weighting import normalize_rows

_PARAMETERS = (
    Parameter("alpha", 1.0, "The weight of a word's own definition.", make_float_parser(0)),
    Parameter("beta", 0.2, "The weight of the definitions of its defining words.", make_float_parser(0)),
    Parameter("gamma", 0.2, "The weight of the headwords whose definitions use it.", make_float_parser(0)),
)
_BYTES_PER_ENTRY = 48


@dataclass(frozen=True, kw_only=True)
class KasaharaMeasure(CountMeasure):
    family = VECTORS

    @property
    def kinds(self) -> Sequence[str]:
        return ("dictionary",)

    def list_parameters(self, kind: str) -> Sequence[Parameter]:
        return _PARAMETERS

    def build_from_counts(self, counts: Counts, context: BuildContext, settings: Settings) -> BuildResult:
        from scipy.sparse import diags_array

        alpha, beta, gamma = settings["alpha"], settings["beta"], settings["gamma"]
        shares = normalize_rows(counts.matrix)  # The transpose of K in the formula.
        max_entry_count = np.diff(shares.indptr)[shares.indices].sum(dtype=np.int64) + 2 * shares.nnz
        context.workers.require_memory(
            _BYTES_PER_ENTRY * max_entry_count, "kasahara", "Use a smaller dictionary"
        )
        matrix = alpha * shares + beta * (shares @ shares) + gamma * shares.T
        # As in every measure on a dictionary, a word without a definition is only a context.
        matrix = diags_array(counts.has_vector.astype(float)) @ matrix
        if not matrix.count_nonzero():
            raise SimstoreError(
                f"Every vector is zero with alpha={alpha}, beta={beta} and gamma={gamma}. Set alpha above 0."
            )
        return build_cosine_model(counts.words, counts.contexts, matrix)


MEASURES = [
    KasaharaMeasure(
        name="kasahara",
        formula="cosine of the columns of αK + βK² + γKᵀ, where a column of K is a definition's word shares",
        citation="Kasahara, Matsuzawa and Ishikawa (1997), IPSJ Journal 38(7)",
    )
]
