"""`VectorMeasure`: one declaration of a formula, which yields the kernels, the SQL and `explain`."""

import inspect
from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np
import pyarrow as pa

from simstore.errors import SimstoreError, format_parameter, make_unknown_name_error
from simstore.formula.expression import Expr, Operand, make_variable, to_expr, trace_function
from simstore.formula.score import Formula
from simstore.measures.base import BuildContext, BuildResult, Settings
from simstore.measures.counts import CountMeasure, Counts
from simstore.measures.dense.family import build_dense_model
from simstore.measures.parameters import Parameter, make_float_parser
from simstore.measures.vector.family import VECTORS, normalize_dot_product
from simstore.measures.vector.metric import METRIC, fit_metric
from simstore.measures.vector.preprocessing import (
    DIM,
    build_weighted_vectors,
    list_vector_parameters,
    load_embedding_vectors,
    load_source_embeddings,
    reduce_dimensions,
)
from simstore.measures.vector.scorer import make_index
from simstore.measures.vector.search.formula_search import FormulaSearch, SharedPassSearch
from simstore.measures.vector.search.index import TopK, VectorIndex
from simstore.measures.vector.symbols import Context, Statistic, Word
from simstore.measures.vector.tables import make_build_result
from simstore.measures.vector.vectors import WordVectors
from simstore.measures.weighting import WEIGHTS
from simstore.sources.encoder.encoder import get_encoder_settings
from simstore.types import CsrArray, Float32Array, FloatArray


class _TracedFormula(NamedTuple):
    formula: Formula
    statistics: list[Statistic]  # Item n defines the variables `xn` and `yn` of `formula.finish`.


class _SumsKey(NamedTuple):
    """Everything that determines `shared` on one source. Builds with equal keys can share a search pass."""

    term: Expr
    error: float | None
    scaled: bool
    vector_settings: Settings


@dataclass(frozen=True, kw_only=True)
class VectorMeasure(CountMeasure):
    """The score `finish(shared, x, y)`, where `shared` sums `term(x, y, context)` over the shared contexts.

    x is the query word and y is the target. Both functions are called on symbols, not on numbers: `term` on
    two weights and a `Context`, and `finish` on the sum and two `Word`s. Each also receives the `options`
    that its signature names.
    """

    term: Callable[..., Operand]
    finish: Callable[..., Operand]
    weight: str = "ppmi"  # The default of the `weight` parameter.
    scaled: bool = False  # Whether each vector is scaled to sum to 1, under any weighting.
    signed: bool = False  # Whether it accepts negative weights, and therefore `dim` and a `vectors` source.
    options: Mapping[str, float] | Sequence[Parameter] = ()  # Numeric parameters, with their defaults.
    error: float | None = None  # `Formula.error`.
    floor: float = field(default=0.0, init=False)  # Derived from `finish`.

    family = VECTORS

    def __post_init__(self) -> None:
        if self.weight not in WEIGHTS:
            raise make_unknown_name_error("weight", self.weight, WEIGHTS)
        defaults = {option.name: option.default for option in self._option_parameters}
        reserved_names = {
            parameter.name
            for kind in ("corpus", "dictionary")
            for parameter in [DIM, METRIC, *list_vector_parameters(kind, self.weight)]
        }
        if conflicts := defaults.keys() & reserved_names:
            raise SimstoreError(
                f"Invalid option name {min(conflicts)!r}: it is a built-in parameter of vector measures. "
                "Rename the option."
            )
        object.__setattr__(self, "floor", self._trace_formula(defaults).formula.floor)

    @property
    def _option_parameters(self) -> Sequence[Parameter]:
        if isinstance(self.options, Mapping):
            return [
                Parameter(name, default, "A number.", make_float_parser())
                for name, default in self.options.items()
            ]
        return self.options

    @property
    def kinds(self) -> Sequence[str]:
        return ("corpus", "dictionary", "vectors") if self.signed else ("corpus", "dictionary")

    def list_parameters(self, kind: str) -> Sequence[Parameter]:
        parameters = [] if kind == "vectors" else list_vector_parameters(kind, self.weight)
        if self.signed:
            parameters.append(DIM)
        if self is COSINE:  # A metric is fitted to cosines.
            parameters.append(METRIC)
        return [*parameters, *self._option_parameters]

    def build_model(self, context: BuildContext, settings: Settings) -> BuildResult:
        if context.source.kind != "vectors":
            return super().build_model(context, settings)
        if self is COSINE and settings["dim"] is None:
            encoder_settings = get_encoder_settings(context.source)
            details = {"encoder": encoder_settings} if encoder_settings else {}
            return _build_dense_cosine(context, *load_source_embeddings(context), settings, details)
        vectors = reduce_dimensions(context, load_embedding_vectors(context), settings["dim"])
        return self._build_from_vectors(vectors, context, settings, notes=())

    def build_from_counts(self, counts: Counts, context: BuildContext, settings: Settings) -> BuildResult:
        if settings.get("metric") and settings["dim"] is None:
            raise SimstoreError(
                f"The parameter metric={settings['metric']} requires dim, because it weights SVD dimensions. "
                f"Add {format_parameter('dim', 300)}."
            )
        vectors = build_weighted_vectors(context, counts, settings, normalize=self.scaled)
        vectors = reduce_dimensions(context, vectors, settings.get("dim"))
        notes = []
        if dropped_count := np.count_nonzero(counts.has_vector & ~vectors.has_vector):
            notes.append(f"{dropped_count:,} of the words are left without a context, and so have no vector.")
        return self._build_from_vectors(vectors, context, settings, notes)

    def build_index(self, vectors: WordVectors, settings: Settings) -> VectorIndex:
        """Trace the formula with the options in `settings`, and compute its statistics of `vectors`."""
        formula, statistics = self._trace_formula(settings, len(vectors.contexts))
        values = np.zeros((len(statistics), np.count_nonzero(vectors.has_vector)))
        for row, statistic in zip(values, statistics, strict=True):
            row[:] = statistic.compute_values(vectors)
        return make_index(vectors, formula, values)

    def _build_from_vectors(
        self, vectors: WordVectors, context: BuildContext, settings: Settings, notes: Sequence[str]
    ) -> BuildResult:
        if self is COSINE and settings["dim"] is not None:
            return _build_dense_cosine(context, vectors.words, vectors.matrix.toarray(), settings, {}, notes)
        search = self._make_shared_search(vectors, context, settings)
        return make_build_result(vectors, search, notes, symmetric=search.index.formula.symmetric)

    def _make_shared_search(
        self, vectors: WordVectors, context: BuildContext, settings: Settings
    ) -> SharedPassSearch:
        """Return a search that shares its pass with the command's builds that have the same `_SumsKey`."""

        def build_pending_indexes() -> dict[Hashable, VectorIndex]:
            sums_key = self._get_sums_key(settings)
            return {
                (measure.name, repr(pending_settings)): measure.build_index(vectors, pending_settings)
                for measure, pending_settings in context.pending_builds
                if isinstance(measure, VectorMeasure) and measure._get_sums_key(pending_settings) == sums_key
            }

        def get_pending_results() -> dict[Hashable, TopK]:
            # One cache entry serves all vectors. A result is freed when the cache evicts its vectors.
            results_by_vectors: WeakKeyDictionary[WordVectors, dict[Hashable, TopK]]
            results_by_vectors = context.get_or_compute("shared search results", WeakKeyDictionary)
            return results_by_vectors.setdefault(vectors, {})

        index = self.build_index(vectors, settings)
        return SharedPassSearch(
            index, (self.name, repr(settings)), build_pending_indexes, get_pending_results
        )

    def _get_sums_key(self, settings: Settings) -> _SumsKey:
        option_names = {option.name for option in self._option_parameters}
        vector_settings = {
            name: value for name, value in settings.items() if name not in option_names and value is not None
        }
        return _SumsKey(self._trace_formula(settings).formula.term, self.error, self.scaled, vector_settings)

    def _trace_formula(self, settings: Settings, context_count: int | None = None) -> _TracedFormula:
        """Trace `term` and `finish`. If `context_count` is None, `Word.contexts` stays a variable."""

        def trace_with_options(function: Callable[..., Operand], *symbols: object) -> Expr:
            argument_names = inspect.signature(function).parameters
            options = {
                option.name: settings[option.name]
                for option in self._option_parameters
                if option.name in argument_names
            }
            return trace_function(function, *symbols, **options)

        contexts = make_variable("contexts") if context_count is None else to_expr(context_count)
        statistics: dict[str, Statistic] = {}
        x, y = Word("x", statistics, contexts), Word("y", statistics, contexts)
        try:
            term = trace_with_options(self.term, make_variable("x"), make_variable("y"), Context())
            finish = trace_with_options(self.finish, make_variable("shared"), x, y)
        except (TypeError, ValueError, AttributeError, ArithmeticError) as error:
            raise SimstoreError(
                f"Invalid formula in the measure {self.name!r}: {error}. Write term(x, y, context) and "
                "finish(shared, x, y) with arithmetic operators and simstore's ln, exp, sqrt, acos, minimum, "
                "maximum and where."
            ) from error
        return _TracedFormula(Formula(term, finish, self.error), list(statistics.values()))


COSINE = VectorMeasure(
    name="cosine",
    formula="Σ x·y / (‖x‖ ‖y‖)",
    citation="Salton and McGill (1983), Introduction to Modern Information Retrieval",
    signed=True,
    term=lambda x, y, context: x * y,
    finish=lambda shared, x, y: normalize_dot_product(shared, x.norm, y.norm),
)


def _build_dense_cosine(
    context: BuildContext,
    words: pa.Array,
    rows: Float32Array | FloatArray,
    settings: Settings,
    details: Mapping[str, object],
    notes: Sequence[str] = (),
) -> BuildResult:
    """Return a model of the dense family, after fitting the `metric` parameter if it is set."""
    if not settings["metric"]:
        return build_dense_model(words, rows, details, notes)
    factors, held_out_rows = fit_metric(
        context, settings["metric"], words, rows.astype(np.float64, copy=False)
    )
    result = build_dense_model(words, rows * factors, {**details, "factors": factors.tolist()}, notes)
    return replace(result, build_tables=lambda: {**result.build_tables(), "_held_out": held_out_rows})


def build_cosine_model(
    words: pa.Array, contexts: pa.Array | None, matrix: CsrArray | FloatArray, notes: Sequence[str] = ()
) -> BuildResult:
    """Return a model of the cosines between the rows of `matrix`, for a measure of the family `VECTORS`.

    `matrix` is any SciPy or NumPy matrix, shape (word_count, context_count). `contexts` may be None for a
    NumPy array. A word whose row is zero is out of the vocabulary.
    """
    from scipy.sparse import csr_array

    if contexts is None:
        vectors = WordVectors.from_dense(words, matrix)
    else:
        sparse_matrix = csr_array(matrix, dtype=np.float64)
        sparse_matrix.sum_duplicates()
        sparse_matrix.eliminate_zeros()
        vectors = WordVectors.from_sparse(words, contexts, sparse_matrix)
    return make_build_result(vectors, FormulaSearch(COSINE.build_index(vectors, {})), notes, symmetric=True)
