"""`familiarity`: a prior for blends, which ranks a common word above a rare one of the same meaning."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from simstore.errors import SimstoreError, format_parameter
from simstore.formula.expression import minimum
from simstore.measures.base import BuildContext, BuildResult, Measure, Settings
from simstore.measures.parameters import Parameter
from simstore.measures.vector.family import VECTORS
from simstore.measures.vector.measure import VectorMeasure
from simstore.measures.vector.search.formula_search import FormulaSearch
from simstore.measures.vector.tables import make_build_result
from simstore.measures.vector.vectors import WordVectors
from simstore.storage.vocabulary import load_source_word_counts, load_source_words

_PARAMETERS = (Parameter("vocabulary", None, "The thesaurus whose words are scored. Required.", str),)
# Each word's vector has one component, its log frequency.
_MINIMUM = VectorMeasure(
    name="minimum", term=lambda x, y, context: minimum(x, y), finish=lambda shared, x, y: shared
)


@dataclass(frozen=True, kw_only=True)
class FamiliarityMeasure(Measure):
    """The vocabulary is restricted: a word that only this part knew would have arbitrary neighbours."""

    family = VECTORS
    has_required_parameters = True

    @property
    def kinds(self) -> Sequence[str]:
        return ("dictionary", "corpus")

    def list_parameters(self, kind: str) -> Sequence[Parameter]:
        return _PARAMETERS

    def build_model(self, context: BuildContext, settings: Settings) -> BuildResult:
        if settings["vocabulary"] is None:
            raise SimstoreError(
                f"familiarity requires a thesaurus: add {format_parameter('vocabulary', 'SOURCE')}."
            )
        vocabulary = load_source_words(
            context.database, context.require_source(settings["vocabulary"], "thesaurus").id
        )
        counts = load_source_word_counts(context.database, context.source.id)
        counts = counts.filter(pc.field("word").isin(vocabulary) & (pc.field("count") > 0))
        if not len(counts):
            raise SimstoreError(
                f"No word of {format_parameter('vocabulary', settings['vocabulary'])} occurs in the text of "
                f"{context.source.name!r}. Use sources of the same language."
            )
        from scipy.sparse import csr_array

        matrix = csr_array(np.log1p(counts["count"].to_numpy())[:, None])
        vectors = WordVectors.from_sparse(counts["word"].combine_chunks(), pa.array(["frequency"]), matrix)
        return make_build_result(vectors, FormulaSearch(_MINIMUM.build_index(vectors, {})), symmetric=True)


FAMILIARITY = FamiliarityMeasure(name="familiarity", formula="ln(1 + the frequency of the rarer word)")
