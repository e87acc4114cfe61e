"""Kendall's τa, the only vector measure that is not a sum over shared contexts."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from simstore.formula.sql import render_rounding_sql
from simstore.measures.base import BuildContext, BuildResult, ModelReader, Scorer, Settings
from simstore.measures.counts import CountMeasure, Counts
from simstore.measures.parameters import Parameter, make_integer_parser
from simstore.measures.sql_templates import render_branch_sql
from simstore.measures.vector.family import VectorFamily
from simstore.measures.vector.preprocessing import build_weighted_vectors, list_vector_parameters
from simstore.measures.vector.scorer import VectorScorer
from simstore.measures.vector.tables import build_vector_tables, load_vectors
from simstore.measures.vector.vectors import WordVectors
from simstore.storage.records import Model

_WORDS = Parameter(
    "words", 2000, "How many of the most frequent words the model covers.", make_integer_parser(1)
)


def _make_scorer(vectors: WordVectors) -> VectorScorer:
    from simstore.measures.vector.search.kendall_tau import KendallSearch  # Loads numba.

    return VectorScorer(vectors, vectors.has_vector, KendallSearch(vectors.drop_empty_rows()))


class KendallFamily(VectorFamily):
    """Stores vectors as `VectorFamily` does, but no formula and no statistics."""

    name = "kendall"
    one_branch_per_model = True

    def load_scorer(self, reader: ModelReader) -> Scorer:
        words, _ = reader.load_vocabulary()
        return _make_scorer(load_vectors(reader, words))

    def render_pair_sql(self, models: Sequence[Model]) -> str:
        [model] = models
        context_count = int(model.details["contexts"])
        score = render_rounding_sql(f"kendall_s / {max(1, context_count * (context_count - 1) // 2)}")
        return render_branch_sql("kendall", model_id=model.id, context_count=context_count, score=score)

    def render_shared_contexts_sql(self, models: Sequence[Model]) -> str:
        """τa has no term for a context, so its contribution is the smaller of its two weights."""
        [model] = models
        return f"""select context, min(weight) as contribution
        from (select unnest([i, j]) as word_id from _pair where model_id = {model.id}) as _pair_words
        join _vectors on _vectors.model_id = {model.id} and _vectors.word_id = _pair_words.word_id
        join _vector_contexts using (model_id, context_id)
        group by context
        having count(*) = 2"""

    def load_cosine_vectors(self, reader: ModelReader) -> None:
        return None


@dataclass(frozen=True, kw_only=True)
class KendallMeasure(CountMeasure):
    family = KendallFamily()

    def list_parameters(self, kind: str) -> Sequence[Parameter]:
        return [*list_vector_parameters(kind, "probability"), _WORDS]

    def build_from_counts(self, counts: Counts, context: BuildContext, settings: Settings) -> BuildResult:
        from scipy.sparse import diags_array

        vectors = build_weighted_vectors(context, counts, settings, normalize=False)
        word_ids, max_words = np.flatnonzero(vectors.has_vector), settings["words"]
        row_mask = np.zeros(len(vectors.words))
        row_mask[word_ids[np.argsort(-counts.frequencies[word_ids], kind="stable")[:max_words]]] = 1
        vectors = replace(vectors, matrix=(diags_array(row_mask) @ vectors.matrix).sorted_indices())
        notes = []
        if len(word_ids) > max_words:
            notes.append(
                f"The model covers the {max_words:,} most frequent of {len(word_ids):,} words. "
                "Raise the parameter words to cover more."
            )
        return BuildResult(
            scorer=_make_scorer(vectors),
            build_tables=lambda: build_vector_tables(vectors),
            symmetric=True,
            details={"contexts": len(vectors.contexts)},
            notes=notes,
        )


KENDALL = KendallMeasure(
    name="kendall",
    formula="τa: (concordant − discordant pairs of contexts) / all pairs of contexts",
    citation="Kendall (1938), Biometrika 30; Lee (1999), Measures of Distributional Similarity",
    floor=-np.inf,
)
