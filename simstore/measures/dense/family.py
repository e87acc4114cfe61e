"""The tables and queries of dense models."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from simstore.formula.sql import render_rounding_sql
from simstore.measures.base import BuildResult, CosineVectors, Family, ModelReader, Tables
from simstore.measures.dense.scorer import DenseScorer
from simstore.measures.dense.vectors import DenseVectors
from simstore.measures.sql_templates import render_branch_sql, render_model_ids
from simstore.numeric.dense import convert_to_csr
from simstore.storage.records import Model
from simstore.types import Float32Array, FloatArray, WordPair

_COMPONENTS_PER_CHUNK = 2**21
_COLUMN_BY_DTYPE = {"float32": "vector", "float64": "double_vector"}
# The labels of `make_dimension_labels`, for the list `{0}`.
_LABEL_SQL = "'dim' || lpad(generate_subscripts({0}, 1)::varchar, len(len({0})::varchar)::integer, '0')"


class DenseFamily(Family):
    name = "dense"

    def scores_any_word(self, model: Model) -> bool:
        return "encoder" in model.details

    def is_cosine(self, model: Model) -> bool:
        return True

    def load_scorer(self, reader: ModelReader) -> DenseScorer:
        words, in_vocabulary = reader.load_vocabulary()
        if reader.requested_words is None:
            table = reader.load_table("_dense_vectors")
        else:
            is_requested = pc.is_in(words, pa.array(list(reader.requested_words), pa.string()))
            table = reader.fetch_table(
                "from _dense_vectors where model_id = $1 and word_id in (select unnest($2::integer[]))",
                [reader.model.id, pc.indices_nonzero(is_requested).to_pylist()],
            )
        # The pages of rows that are not loaded are never touched, so they take no memory.
        rows = np.zeros((len(words), reader.model.details["dimensions"]), reader.model.details["dtype"])
        norms, column = np.zeros(len(words)), _COLUMN_BY_DTYPE[rows.dtype.name]
        for batch in table.to_batches():
            word_ids = batch["word_id"].to_numpy()
            rows[word_ids] = batch[column].flatten().to_numpy().reshape(-1, rows.shape[1])
            norms[word_ids] = batch["norm"].to_numpy()
        rows.flags.writeable = False
        return DenseScorer(words, in_vocabulary, DenseVectors(rows, norms), reader.model.details)

    def render_pair_sql(self, models: Sequence[Model]) -> str:
        cosine = "greatest(least(list_dot_product(x, y) / norm_product, 1), -1)"
        return (
            f"select model_id, {render_rounding_sql(cosine)} as score from ({_render_pairs(models, '_miss')})"
        )

    def render_contexts_sql(self, models: Sequence[Model]) -> str:
        model_ids = render_model_ids(models)
        return f"""select context, weight
        from (
            select {_LABEL_SQL.format("x")} as context, unnest(x) as weight
            from (
                select coalesce(double_vector, vector::double[]) as x
                from (select model_id, i as word_id from _asked where model_id in ({model_ids}))
                join _dense_vectors using (model_id, word_id)
            )
        )
        where weight <> 0"""

    def render_shared_contexts_sql(self, models: Sequence[Model]) -> str:
        return f"""select context, {render_rounding_sql("term")} as contribution
        from (
            select {_LABEL_SQL.format("x")} as context, unnest(x) * unnest(y) / norm_product as term
            from ({_render_pairs(models, "_pair")})
        )
        where term <> 0"""

    def summarize_pairs(self, reader: ModelReader, pairs: Sequence[WordPair]) -> list[str]:
        from simstore.measures.reasons import describe_shared_neighbors  # Loads SciPy.

        return describe_shared_neighbors(reader, pairs)

    def load_cosine_vectors(self, reader: ModelReader) -> CosineVectors:
        return CosineVectors(convert_to_csr(self.load_scorer(reader).vectors.rows), is_dense=True)


DENSE = DenseFamily()


def build_dense_model(
    words: pa.Array,
    rows: Float32Array | FloatArray,
    details: Mapping[str, Any],
    notes: Sequence[str] = (),
) -> BuildResult:
    """Return a model of the cosines of `rows`, stored in their dtype. A zero row is out of the vocabulary.

    `DenseScorer` documents `details`.
    """
    vectors = DenseVectors.from_rows(rows)
    details = {**details, "dimensions": rows.shape[1], "dtype": rows.dtype.name}
    return BuildResult(
        scorer=DenseScorer(words, vectors.norms > 0, vectors, details),
        build_tables=lambda: _build_tables(vectors),
        symmetric=True,
        floor=0.0,
        details=details,
        notes=notes,
        family=DENSE,
    )


def _build_tables(vectors: DenseVectors) -> Tables:
    """The list column shares the memory of `vectors`. It is chunked, because its offsets have 32 bits."""
    word_count, dimension_count = vectors.rows.shape
    chunk_size = max(1, _COMPONENTS_PER_CHUNK // dimension_count)
    chunks = [
        pa.ListArray.from_arrays(np.arange(len(rows) + 1, dtype=np.int32) * dimension_count, rows.ravel())
        for rows in np.split(vectors.rows, range(chunk_size, word_count, chunk_size))
    ]
    word_ids = np.arange(word_count, dtype=np.int32)
    table = pa.table(
        {
            "word_id": word_ids,
            "norm": vectors.norms,
            _COLUMN_BY_DTYPE[vectors.rows.dtype.name]: pa.chunked_array(chunks),
        }
    )
    return {"_dense_vectors": table if vectors.norms.all() else table.filter(vectors.norms > 0)}


def _render_pairs(models: Sequence[Model], relation: str) -> str:
    return render_branch_sql("dense", model_ids=render_model_ids(models), pairs=relation)
