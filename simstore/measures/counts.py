"""Loads a corpus or a dictionary as a word-by-context count matrix, the input of the count-based measures."""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from simstore.measures.base import BuildContext, BuildResult, Measure, Settings
from simstore.measures.parameters import Parameter, make_float_parser
from simstore.sources.corpus.count_matrix import load_count_matrix, resolve_count_options
from simstore.sources.dictionary.tables import load_definition_counts
from simstore.storage.vocabulary import load_source_word_counts
from simstore.types import BoolArray, CsrArray, FloatArray, Int32Array

RELATION = Parameter(
    "relation",
    None,
    "The corpus relation to use. Default: the first that was counted.",
    lambda raw_value: str(raw_value).strip().lower(),
)
MIN_COUNT = Parameter(
    "min_count",
    None,
    "Drop words and contexts with a lower frequency. Default: the value used when ingesting the corpus.",
    make_float_parser(0),
)


@dataclass(frozen=True, eq=False)
class Counts:
    """A count matrix with its labels. It is cached across builds, so its arrays must not be modified."""

    words: pa.Array  # Shape (word_count,), sorted by code point.
    contexts: pa.Array  # Shape (context_count,), sorted by code point. For a dictionary it equals `words`.
    matrix: CsrArray  # Shape (word_count, context_count), float64, with sorted indices and no stored zero.
    frequencies: FloatArray  # Shape (word_count,): each word's frequency in the source.
    # Shape (context_count,): the index in `words` of the word that a context is or contains, or -1.
    context_words: Int32Array

    @property
    def has_vector(self) -> BoolArray:
        """Shape (word_count,): whether the word's row has any entry."""
        return np.asarray(np.diff(self.matrix.indptr) > 0)

    @property
    def context_labels(self) -> pa.Array:
        """Shape (context_count,): the word of `context_words`, or the context itself where there is none."""
        word_indices = pa.array(self.context_words, mask=self.context_words < 0)
        return pc.coalesce(self.words.take(word_indices), self.contexts)


@dataclass(frozen=True, kw_only=True)
class CountMeasure(Measure):
    """A measure that can be built from any `Counts`, such as a corpus's with some pairs held out."""

    reads_counts = True

    @property
    def kinds(self) -> Sequence[str]:
        return ("corpus", "dictionary")

    def build_model(self, context: BuildContext, settings: Settings) -> BuildResult:
        return self.build_from_counts(load_counts(context, settings), context, settings)

    @abstractmethod
    def build_from_counts(self, counts: Counts, context: BuildContext, settings: Settings) -> BuildResult:
        """Build a model from `counts`, which replace the stored counts of `context.source`."""


def list_count_parameters(kind: str) -> list[Parameter]:
    """Return the parameters that `load_counts` reads for a source of the kind `kind`."""
    return [RELATION, MIN_COUNT] if kind == "corpus" else []


def load_counts(context: BuildContext, settings: Settings) -> Counts:
    """Return the counts of `context.source`. `settings` may omit any of `list_count_parameters`."""
    source = context.source
    if source.kind == "dictionary":
        return context.get_or_compute("counts", lambda: _load_dictionary_counts(context))
    relation, min_count = resolve_count_options(source, settings.get("relation"), settings.get("min_count"))
    with context.database.open_connection():  # One connection for the loader's many queries.
        return context.get_or_compute(
            ("counts", relation, min_count),
            lambda: Counts(
                *load_count_matrix(context.database, source, relation, min_count, context.workers)
            ),
        )


def _load_dictionary_counts(context: BuildContext) -> Counts:
    """Entry (i, j) is the number of occurrences of word j in the definitions of word i."""
    from scipy.sparse import csr_array

    vocabulary = load_source_word_counts(context.database, context.source.id)
    words = vocabulary["word"].combine_chunks()
    triples = load_definition_counts(context.database, context.source)
    word_ids, context_ids, counts = (column.to_numpy() for column in triples.columns)
    matrix = csr_array((counts, (word_ids, context_ids)), shape=(len(words), len(words)))
    return Counts(words, words, matrix, vocabulary["count"].to_numpy(), np.arange(len(words), dtype=np.int32))
