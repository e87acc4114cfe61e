"""Writes and reads a vector model: `_vectors`, `_vector_contexts`, `_vector_statistics` and its formula."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa

from simstore.formula.expression import Expr
from simstore.formula.score import Formula
from simstore.measures.base import BuildResult, ModelReader, Tables
from simstore.measures.vector.scorer import make_scorer
from simstore.measures.vector.search.formula_search import FormulaSearch
from simstore.measures.vector.vectors import WordVectors
from simstore.storage.records import Model
from simstore.types import FloatArray, IntArray


def build_vector_tables(vectors: WordVectors) -> Tables:
    """Return the rows of `_vectors` and `_vector_contexts`."""
    matrix, (totals, shares) = vectors.matrix, vectors.context_statistics
    word_ids = np.repeat(np.arange(matrix.shape[0], dtype=np.int32), np.diff(matrix.indptr))
    return {
        "_vectors": pa.table({"word_id": word_ids, "context_id": matrix.indices, "weight": matrix.data}),
        "_vector_contexts": pa.table(
            {
                "context_id": np.arange(len(totals)),
                "context": vectors.contexts,
                "total": totals,
                "share": shares,
            }
        ),
    }


def make_build_result(
    vectors: WordVectors, search: FormulaSearch, notes: Sequence[str] = (), *, symmetric: bool
) -> BuildResult:
    """Return a model of the vector family, with its formula in `details`."""
    scorer, index = make_scorer(vectors, search), search.index

    def build_tables() -> Tables:
        statistic_count, word_count = index.statistics.shape
        offsets = np.arange(word_count + 1, dtype=np.int32) * statistic_count
        lists = pa.ListArray.from_arrays(offsets, index.statistics.T.ravel())
        statistics = pa.table({"word_id": np.flatnonzero(scorer.in_vocabulary), "statistics": lists})
        return {**build_vector_tables(vectors), "_vector_statistics": statistics}

    details = {
        "term": index.formula.term.to_json(),
        "finish": index.formula.finish.to_json(),
        "error": index.formula.error,
        "direct": index.is_direct,
    }
    return BuildResult(
        scorer=scorer,
        build_tables=build_tables,
        symmetric=symmetric,
        floor=index.formula.floor,
        details=details,
        notes=notes,
    )


def parse_formula(model: Model) -> Formula:
    details = model.details
    return Formula(Expr.from_json(details["term"]), Expr.from_json(details["finish"]), details["error"])


def is_direct_model(model: Model) -> bool:
    """Return whether `model` is of a direct measure. A Kendall model has no such key."""
    return bool(model.details.get("direct"))


def load_vectors(reader: ModelReader, words: pa.Array, word_ids: IntArray | None = None) -> WordVectors:
    """Load the vectors of the model's `words`. If `word_ids` is not None, all other rows are left empty."""
    from scipy.sparse import csr_array

    entries = _load_word_rows(reader, "_vectors", word_ids, order_by="word_id, context_id")
    contexts = reader.load_table("_vector_contexts")
    indptr = np.searchsorted(entries["word_id"].to_numpy(), np.arange(len(words) + 1, dtype=np.int32))
    indptr = indptr.astype(np.int32 if len(entries) < 2**31 else np.int64)
    # Arrow's buffers are read-only, and numba would compile each kernel again for read-only arrays.
    weights, context_ids = (
        np.require(entries[column].to_numpy(), requirements="W") for column in ("weight", "context_id")
    )
    matrix = csr_array((weights, context_ids, indptr), shape=(len(words), len(contexts)))
    context_statistics = np.array([contexts["total"], contexts["share"]])
    return WordVectors(words, contexts["context"].combine_chunks(), matrix, context_statistics)


def load_statistics(reader: ModelReader, word_ids: IntArray | None = None) -> FloatArray:
    """Load `VectorIndex.statistics`, for all in-vocabulary words or for those among `word_ids`."""
    rows = _load_word_rows(reader, "_vector_statistics", word_ids, order_by="word_id")
    values = rows["statistics"].combine_chunks().flatten().to_numpy()
    return np.asarray(values.reshape(len(rows), -1).T.copy())


def _load_word_rows(reader: ModelReader, table: str, word_ids: IntArray | None, *, order_by: str) -> pa.Table:
    if word_ids is None:
        return reader.load_table(table)
    return reader.fetch_table(
        f"""select * exclude (model_id) from {table}
        where model_id = $1 and word_id in (select unnest($2::integer[]))
        order by {order_by}""",
        [reader.model.id, word_ids.tolist()],
    )
