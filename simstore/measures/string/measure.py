"""The declaration of a spelling measure, and the build of its model."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import pyarrow as pa

from simstore.errors import SimstoreError, format_parameter
from simstore.formula.expression import Expr, make_variable, where
from simstore.measures.base import BuildContext, BuildResult, Measure, Settings
from simstore.measures.counts import MIN_COUNT
from simstore.measures.parameters import Parameter, parse_boolean
from simstore.measures.string.alignment import Alignment
from simstore.measures.string.family import SpellingFamily, build_spelling_tables
from simstore.measures.string.scorer import SpellingScorer
from simstore.sources.corpus.count_matrix import resolve_count_options
from simstore.storage.vocabulary import load_source_word_counts, load_source_words

_READING = Parameter(
    "reading",
    False,
    "Compare kana readings instead of spellings. SQL then scores only the source's words.",
    parse_boolean,
)


@dataclass(frozen=True, kw_only=True)
class SpellingMeasure(Measure):
    """A measure whose `score` is a function of the match count (see `Alignment`) and the two lengths."""

    allows_substitution: bool
    score: Callable[[Expr, Expr, Expr], Expr]

    family = SpellingFamily()

    @property
    def kinds(self) -> Sequence[str]:
        return ("dictionary", "corpus", "thesaurus", "vectors", "gold")

    def list_parameters(self, kind: str) -> Sequence[Parameter]:
        return [_READING, MIN_COUNT] if kind == "corpus" else [_READING]

    def build_model(self, context: BuildContext, settings: Settings) -> BuildResult:
        x_length, y_length = make_variable("x"), make_variable("y")
        # Two empty strings are identical.
        formula = where(x_length + y_length > 0, self.score(make_variable("matched"), x_length, y_length), 1)
        alignment = Alignment(self.allows_substitution, formula)
        scorer = SpellingScorer(_load_vocabulary(context, settings), alignment, settings["reading"])
        return BuildResult(
            scorer=scorer,
            build_tables=lambda: build_spelling_tables(scorer, context.workers),
            symmetric=True,
            details=alignment.to_details(),
        )


def _load_vocabulary(context: BuildContext, settings: Settings) -> pa.Array:
    """Return the source's words in code-point order; for a corpus, those that reach `min_count`."""
    source = context.source
    if source.kind != "corpus":
        return load_source_words(context.database, source.id)
    _, min_count = resolve_count_options(source, None, settings["min_count"])
    table = load_source_word_counts(context.database, source.id)
    words = table["word"].combine_chunks().filter(table["count"].to_numpy() >= min_count)
    if not len(words):
        raise SimstoreError(
            f"Corpus {source.name!r} has no word with a frequency of {min_count:g} or more. "
            f"Use {format_parameter('min_count', 1)}, or more text."
        )
    return words
