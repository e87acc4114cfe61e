"""Queries on a published model that has a vector for each word and a formula."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from simstore.formula.expression import Expr, make_variable, maximum, minimum
from simstore.formula.score import DOT_PRODUCT_TERM
from simstore.measures.ancestor_reasons import describe_common_ancestors
from simstore.measures.base import CosineVectors, Family, ModelReader, Scorer
from simstore.measures.vector import branch_sql
from simstore.measures.vector.scorer import make_index, make_scorer
from simstore.measures.vector.search.formula_search import FormulaSearch
from simstore.measures.vector.tables import is_direct_model, load_statistics, load_vectors, parse_formula
from simstore.storage.records import Model
from simstore.types import WordPair

_MAX_REASON_FEATURES = 3


def normalize_dot_product(dot_product: Expr, x_norm: Expr, y_norm: Expr) -> Expr:
    """Return the cosine, clamped to [-1, 1] against rounding error."""
    cosine: Expr = maximum(minimum(dot_product / (x_norm * y_norm), 1), -1)
    return cosine


class VectorFamily(Family):
    """The formula is stored in `Model.details`, so a model answers without the plug-in that declared it."""

    name = "vector"

    def load_scorer(self, reader: ModelReader) -> Scorer:
        words, in_vocabulary = reader.load_vocabulary()
        is_direct, word_ids = is_direct_model(reader.model), None
        # A direct model's index has a row for every word, so it is always loaded in full.
        if reader.requested_words is not None and not is_direct:
            requested_words = pa.array(list(reader.requested_words), pa.string())
            is_requested = pc.is_in(words, requested_words).to_numpy(zero_copy_only=False)
            is_requested[in_vocabulary.argmax()] = True  # An index needs at least one vector.
            word_ids = np.flatnonzero(is_requested)
        vectors, statistics = load_vectors(reader, words, word_ids), load_statistics(reader, word_ids)
        index = make_index(vectors, parse_formula(reader.model), statistics, is_direct=is_direct)
        return make_scorer(vectors, FormulaSearch(index))

    def render_pair_sql(self, models: Sequence[Model]) -> str:
        return branch_sql.render_pair_sql(models)

    def render_contexts_sql(self, models: Sequence[Model]) -> str:
        return branch_sql.render_contexts_sql(models)

    def render_shared_contexts_sql(self, models: Sequence[Model]) -> str:
        return branch_sql.render_shared_contexts_sql(models)

    def summarize_pairs(self, reader: ModelReader, pairs: Sequence[WordPair]) -> list[str]:
        # These modules load SciPy.
        from simstore.measures.reasons import describe_shared_features, describe_shared_neighbors
        from simstore.storage.matrices import load_matrix

        database, model = reader.database, reader.model
        if is_direct_model(model):
            return ["seen together"] * len(pairs)
        if _get_source_kind(reader) == "thesaurus":
            return describe_common_ancestors(reader, pairs)
        if not _has_dense_vectors(reader):
            weights = load_matrix(database, model.name, "A")
            return describe_shared_features(weights, pairs, "contexts", _MAX_REASON_FEATURES)
        return describe_shared_neighbors(reader, pairs)

    def is_cosine(self, model: Model) -> bool:
        formula = parse_formula(model)
        cosine = normalize_dot_product(*map(make_variable, ["shared", "x0", "y0"]))
        return formula.term == DOT_PRODUCT_TERM and formula.finish == cosine

    def load_cosine_vectors(self, reader: ModelReader) -> CosineVectors | None:
        if not self.is_cosine(reader.model):
            return None
        words, _ = reader.load_vocabulary()
        vectors = load_vectors(reader, words)
        # The stored formula does not define `x0` and `y0`, and a plug-in may divide by another statistic.
        norms = np.sqrt(vectors.drop_empty_rows().power(2).sum(axis=1))
        if not np.allclose(load_statistics(reader)[0], norms, rtol=1e-9, atol=0):
            return None
        return CosineVectors(vectors.matrix, _has_dense_vectors(reader))


def _get_source_kind(reader: ModelReader) -> str:
    return reader.database.get_source(reader.model.source or "").kind


def _has_dense_vectors(reader: ModelReader) -> bool:
    return bool(reader.model.parameters.get("dim")) or _get_source_kind(reader) == "vectors"


VECTORS = VectorFamily()
