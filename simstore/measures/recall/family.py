"""Published recall models: their tables and their SQL."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa

from simstore.measures.base import Family, ModelReader, Tables
from simstore.measures.recall.definitions import Definitions
from simstore.measures.recall.gram import CHUNK_CELLS, CellFormat, Factors, GramIndex
from simstore.measures.recall.scorer import RecallScorer
from simstore.measures.sql_templates import render_branch_sql
from simstore.storage.records import Model
from simstore.types import CsrArray, WordPair


def build_recall_tables(scorer: RecallScorer) -> Tables:
    """Return the rows from which `RecallFamily.load_scorer` restores `scorer`."""
    definitions, word_count = scorer.definitions, len(scorer.words)
    links = definitions.matrix.tocoo()
    totals = np.zeros(word_count)
    totals[definitions.context_ids] = scorer.totals
    return {
        "_recall_links": pa.table(
            {
                "word_id": links.row,
                "context_id": links.col,
                "weight": links.data,
                "is_inner": np.isin(links.row, definitions.context_ids),
            }
        ),
        "_recall_words": pa.table(
            {
                "word_id": np.arange(word_count),
                "scale": definitions.scales,
                "prior": scorer.prior,
                "total": totals,
            }
        ),
    }


def build_gram_tables(index: GramIndex) -> Tables:
    """Return the rows from which `_load_gram_index` restores `index`."""
    core, outer = (matrix.tocoo() for matrix in index.factors)
    chunk_bytes = CHUNK_CELLS * index.cell_format.cell_bytes
    offsets = np.append(np.arange(0, index.cells.size, chunk_bytes), index.cells.size)
    buffers = [None, pa.py_buffer(offsets), pa.py_buffer(index.cells)]
    chunks = pa.Array.from_buffers(pa.large_binary(), len(offsets) - 1, buffers)
    return {
        "_recall_core_weights": pa.table({"word_id": core.row, "core_id": core.col, "weight": core.data}),
        "_recall_outer_weights": pa.table(
            {"word_id": outer.row, "context_id": outer.col, "weight": outer.data}
        ),
        "_recall_gram": pa.table({"chunk_id": np.arange(len(chunks), dtype=np.int32), "cells": chunks}),
    }


def _load_matrix(reader: ModelReader, table_name: str, column_name: str, word_count: int) -> CsrArray:
    """Load `word_id`, `column_name` and `weight` as a (word_count, word_count) matrix."""
    from scipy.sparse import csr_array

    table = reader.load_table(table_name)
    rows, columns, weights = (table[name].to_numpy() for name in ("word_id", column_name, "weight"))
    return csr_array((weights, (rows, columns)), shape=(word_count, word_count))


def _get_cell_format(model: Model) -> CellFormat | None:
    """Return None if `model` has no Gram matrix."""
    fields = model.details.get("gram")
    return CellFormat(**fields) if fields else None


def _load_gram_index(reader: ModelReader, word_count: int) -> GramIndex | None:
    if not (cell_format := _get_cell_format(reader.model)):
        return None
    factors = Factors(
        _load_matrix(reader, "_recall_core_weights", "core_id", word_count),
        _load_matrix(reader, "_recall_outer_weights", "context_id", word_count),
    )
    chunks = reader.load_table("_recall_gram")["cells"].cast(pa.large_binary()).combine_chunks()
    cells = np.frombuffer(chunks.buffers()[2], np.uint8, count=chunks.total_values_length)
    return GramIndex(factors, cell_format, cells.reshape(-1, cell_format.cell_bytes))


class RecallFamily(Family):
    """Stores the sparse matrix A, to expand a word at query time, and a `GramIndex` for pairs."""

    name = "recall"
    one_branch_per_model = True

    def load_scorer(self, reader: ModelReader) -> RecallScorer:
        words, _ = reader.load_vocabulary()
        word_rows, settings = reader.load_table("_recall_words"), reader.model.parameters
        matrix = _load_matrix(reader, "_recall_links", "context_id", len(words))
        definitions = Definitions(matrix, settings["a"], settings["depths"])
        definitions.scales = word_rows["scale"].to_numpy()
        totals = word_rows["total"].to_numpy()[definitions.context_ids]
        return RecallScorer(
            words,
            definitions,
            word_rows["prior"].to_numpy(),
            totals,
            settings["keep"],
            _load_gram_index(reader, len(words)),
        )

    def is_outdated(self, model: Model) -> bool:
        return "gram" not in model.details

    def render_pair_sql(self, models: Sequence[Model]) -> str:
        [model] = models
        if cell_format := _get_cell_format(model):
            return render_branch_sql(
                "recall_gram",
                model_id=model.id,
                chunk_cells=CHUNK_CELLS,
                cell_bytes=cell_format.cell_bytes,
                min_log=f"{cell_format.min_log!r}::double",
                log_step=f"{cell_format.log_step!r}::double",
            )
        return f"""{_render_expansion_ctes(model, "_miss", "j")}
            select model_id, coalesce((select sum(term) from _terms), 0) as score
            from _miss
            where model_id = {model.id}"""

    def render_contexts_sql(self, models: Sequence[Model]) -> str:
        [model] = models
        return f"""{_render_expansion_ctes(model, "_asked", "i")}
            select context, x as weight from _labeled_terms"""

    def render_shared_contexts_sql(self, models: Sequence[Model]) -> str:
        [model] = models
        return f"""{_render_expansion_ctes(model, "_pair", "j")}
            select context, term as contribution from _labeled_terms where term > 0"""

    def summarize_pairs(self, reader: ModelReader, pairs: Sequence[WordPair]) -> list[str]:
        """Name the three contexts that contribute most to each score, according to C.parquet."""
        from simstore.measures.reasons import describe_shared_features
        from simstore.storage.matrices import WordMatrix, load_matrix

        expanded, words, contexts = load_matrix(reader.database, reader.model.name, "C")
        # The score divides each context's term by that context's total.
        scaled = expanded.multiply(1 / np.sqrt(expanded.sum(axis=0))).tocsr()
        reasons = describe_shared_features(WordMatrix(scaled, words, contexts), pairs, "contexts", 3)
        if all(reasons):
            return reasons
        # If only some words were solved, C lacks most neighbours, but A has their definitions.
        definitions = load_matrix(reader.database, reader.model.name, "A")
        fallbacks = describe_shared_features(definitions, pairs, "contexts", 3)
        return [reason or fallback for reason, fallback in zip(reasons, fallbacks, strict=True)]


def _render_expansion_ctes(model: Model, input_relation: str, target_column: str) -> str:
    """Return the `with` clause that expands the words `i` and `target_column` of `input_relation`."""
    depths, decay = model.parameters["depths"], model.parameters["a"]
    step_weight = f"({depths}::double[])[depth]" if depths else f"pow({decay!r}::double, depth - 1)"
    return render_branch_sql(
        "recall",
        model_id=model.id,
        input_relation=input_relation,
        target_column=target_column,
        step_count=model.details["steps"],
        step_weight=step_weight,
        max_later_weight=repr(sum(depths)) if depths else step_weight,
    )
