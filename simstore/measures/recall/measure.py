"""The parameters of `recall`, and the build of a model from a count matrix."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from simstore.errors import SimstoreError, format_option, format_parameter
from simstore.measures.base import BuildContext, BuildResult, Settings, Tables
from simstore.measures.counts import CountMeasure, Counts, list_count_parameters
from simstore.measures.frequencies import load_corpus_frequencies
from simstore.measures.parameters import Parameter, make_float_parser, make_integer_parser
from simstore.measures.recall.definitions import Definitions
from simstore.measures.recall.family import RecallFamily, build_gram_tables, build_recall_tables
from simstore.measures.recall.gram import CellFormat, GramIndex, compute_factors, find_core
from simstore.measures.recall.scorer import RecallScorer
from simstore.parallel import WorkerPool
from simstore.types import CsrArray, FloatArray

_MAX_DEPTH = 1000


def _parse_depths(value: str | Iterable[float]) -> list[float]:
    parse_weight = make_float_parser(0)
    try:
        weights = [parse_weight(item) for item in (value.split(",") if isinstance(value, str) else value)]
    except TypeError, ValueError:
        weights = []
    if not 0 < len(weights) <= _MAX_DEPTH or not weights[0]:
        raise ValueError(
            f"up to {_MAX_DEPTH} non-negative weights such as 0.5,0.3,0.2, with the first above 0"
        )
    return weights


_PARAMETERS = (
    Parameter(
        "a",
        0.9,
        "The decay: the weight of each step of the expansion relative to the previous step.",
        make_float_parser(0, 0.999),
    ),
    Parameter(
        "depths",
        None,
        "The step weights of a finite expansion, such as 0.5,0.3,0.2. Overrides a.",
        _parse_depths,
    ),
    Parameter(
        "keep",
        100,
        "The number of entries per word to store in C.parquet; 0 stores every entry of 1e-6 or more.",
        make_integer_parser(0),
    ),
    Parameter(
        "max_core",
        20_000,
        "The largest core, in words, for which to store the matrix that makes pairs fast; 0 never stores it.",
        make_integer_parser(0),
    ),
    Parameter("prior", None, "A corpus whose word frequencies are the prior; by default uniform.", str),
)
_CONTEXTS = Parameter(
    "contexts", 8000, "The number of most frequent words to use as contexts.", make_integer_parser(1)
)


@dataclass(frozen=True, kw_only=True)
class RecallMeasure(CountMeasure):
    """Recall on a dictionary, or on a corpus in which a word's contexts serve as its definition."""

    family = RecallFamily()

    def list_parameters(self, kind: str) -> Sequence[Parameter]:
        return [*_PARAMETERS, *list_count_parameters(kind), *([_CONTEXTS] if kind == "corpus" else [])]

    def build_from_counts(self, counts: Counts, context: BuildContext, settings: Settings) -> BuildResult:
        is_corpus = "contexts" in settings
        matrix = _map_contexts_to_words(counts, settings["contexts"]) if is_corpus else counts.matrix
        if not matrix.nnz:
            raise SimstoreError(
                f"No word of source {context.source.name!r} has another word as its context, "
                "which recall requires. Use another measure or source."
            )
        definitions = Definitions(matrix, settings["a"], settings["depths"])
        prior = _load_prior(context, settings["prior"], counts.words)
        totals = definitions.compute_totals(prior)
        scorer = RecallScorer(counts.words, definitions, prior, totals, settings["keep"])
        notes = []
        if undefined_count := np.count_nonzero(~scorer.in_vocabulary):
            noun = "context" if is_corpus else "definition"
            notes.append(f"Words with no {noun}, and so no vector or neighbours: {undefined_count:,}.")
        core = find_core(definitions)
        cell_format = CellFormat.from_core(definitions, totals[core])
        obstacle = _find_gram_obstacle(len(core), cell_format, settings["max_core"], context.workers)
        factors = None if obstacle else compute_factors(definitions, totals, core)
        if factors is None:
            reason = obstacle or "the expansions outside the core are too large to store"
            notes.append(
                f"In SQL, each pair outside the stored neighbours needs a slow recursive query: {reason}."
            )

        def build_tables() -> Tables:
            if factors is None:
                return build_recall_tables(scorer)
            cells = scorer.compute_gram_cells(core, cell_format, context.workers)
            return {
                **build_recall_tables(scorer),
                **build_gram_tables(GramIndex(factors, cell_format, cells)),
            }

        return BuildResult(
            scorer=scorer,
            build_tables=build_tables,
            symmetric=settings["prior"] is None,
            details={
                "steps": definitions.count_steps_to_converge(),
                "gram": factors and cell_format._asdict(),
            },
            notes=notes,
        )


def _find_gram_obstacle(
    core_size: int, cell_format: CellFormat, max_core: int, workers: WorkerPool
) -> str | None:
    """Return the reason that the Gram matrix cannot be stored, if there is one."""
    if core_size > max_core:
        return f"the core has {core_size:,} words, which exceeds {format_parameter('max_core', max_core)}"
    # The solver may take the other half of the memory, and storing the matrix copies it.
    if cell_format.cell_bytes * core_size**2 > workers.memory_bytes / 2:
        return f"the matrix of the {core_size:,} core words does not fit in {format_option('memory')}"
    return None


def _map_contexts_to_words(counts: Counts, max_context_words: int) -> CsrArray:
    """Return counts of shape (word_count, word_count), with each context replaced by the word it contains.

    Only the contexts of the `max_context_words` most frequent such words are counted.
    """
    from scipy.sparse import csr_array

    word_ids = np.unique(counts.context_words[counts.context_words >= 0])
    frequent_ids = word_ids[np.argsort(-counts.frequencies[word_ids], kind="stable")[:max_context_words]]
    context_ids = np.flatnonzero(np.isin(counts.context_words, frequent_ids))
    context_to_word = csr_array(
        (np.ones(len(context_ids)), (context_ids, counts.context_words[context_ids])),
        shape=counts.matrix.shape[::-1],
    )
    return (counts.matrix @ context_to_word).sorted_indices()


def _load_prior(context: BuildContext, corpus_name: str | None, words: pa.Array) -> FloatArray:
    """Return π for `words`: add-one corpus counts, or ones. Normalising it would not change a score."""
    if corpus_name is None:
        return np.ones(len(words))
    return load_corpus_frequencies(context, corpus_name, words) + 1
