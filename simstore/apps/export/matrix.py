"""Export of a model's scores as a labelled matrix."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy.sparse import coo_array

from simstore.apps.export.matrix_market import write_matrix_market
from simstore.apps.selection import Selection
from simstore.errors import SimstoreError, format_option
from simstore.io.atomic import OutputPath, open_atomic
from simstore.io.spreadsheet_output import write_number_table
from simstore.measures.context import load_scorer
from simstore.parallel import WorkerPool
from simstore.query.brute_force import compute_score_matrix
from simstore.query.neighbors import DEFAULT_K
from simstore.storage.neighbors import get_self_scores
from simstore.types import FloatArray

MAX_DENSE_CELLS = 25_000_000


def export_matrix(
    selection: Selection,
    to: OutputPath,
    *,
    has_words: bool,
    has_among: bool,
    k: int | None,
    min_score: float | None,
    mutual: bool,
    is_matrix_market: bool,
) -> pa.Table:
    """Write the matrix as CSV or Matrix Market, and return its row labels as the column `word`.

    `has_words` and `has_among` say whether the user passed those lists. The matrix is dense by default. With
    `k`, `min_score` or `mutual`, or in Matrix Market with neither list, it has only the selected pairs and
    the diagonal.
    """
    database, model, row_words = selection.database, selection.model, selection.words
    column_words = (selection.candidates or []) if has_among else row_words
    is_whole_model = not has_words and not has_among
    is_sparse = k is not None or min_score is not None or mutual or (is_matrix_market and is_whole_model)
    if len(row_words) * len(column_words) > MAX_DENSE_CELLS and not (is_matrix_market and is_sparse):
        raise SimstoreError(
            f"A matrix of {len(row_words):,} x {len(column_words):,} scores exceeds the limit of "
            f"{MAX_DENSE_CELLS:,}. Shorten {format_option('words')}, or use {format_option('format', 'mtx')} "
            f"with {format_option('k')} for a sparse matrix."
        )
    matrix: FloatArray | coo_array
    if is_sparse:
        if has_words and not has_among:
            selection = replace(selection, candidates=row_words, reverse_candidates=row_words)
        if k is None:
            k = len(column_words) if has_words and not mutual else model.top or DEFAULT_K
        pairs = selection.find_pairs(k, min_score, mutual)
        if is_whole_model:  # If the model was solved for a subset of words, a neighbour may have no row.
            column_words = list(dict.fromkeys([*row_words, *pairs["neighbor"].unique().to_pylist()]))
        matrix = cells = _build_sparse_matrix(selection, pairs, row_words, column_words)
        if not is_matrix_market:
            matrix = np.full(cells.shape, np.nan)
            matrix[cells.coords] = cells.data
    else:
        _, scorer = load_scorer(database, model.name)
        matrix = compute_score_matrix(scorer, row_words, column_words, WorkerPool.from_options())
    with open_atomic(to) as stream:
        if is_matrix_market:
            write_matrix_market(row_words, column_words, matrix, stream.buffer)
        else:
            write_number_table(row_words, column_words, matrix, stream)
    return pa.table({"word": row_words})


def _build_sparse_matrix(
    selection: Selection, pairs: pa.Table, row_words: Sequence[str], column_words: Sequence[str]
) -> coo_array:
    """Return the scores of `pairs`, and the self-score of each word that labels both a row and a column."""
    self_scores = _load_self_scores(selection, set(row_words) & set(column_words))
    diagonal_words = pa.array(list(self_scores), pa.string())
    scores = np.concatenate([pairs["score"], list(self_scores.values())])
    coordinates = [
        pc.index_in(pa.chunked_array([*pairs[column].chunks, diagonal_words]), pa.array(labels)).to_numpy()
        for column, labels in (("word", row_words), ("neighbor", column_words))
    ]
    return coo_array((scores, coordinates), shape=(len(row_words), len(column_words)))


def _load_self_scores(selection: Selection, words: set[str]) -> dict[str, float]:
    """Return each word's self-score, stored if possible: computing all can take as long as solving."""
    database, model = selection.database, selection.model
    self_scores = {
        word: score for word, score in get_self_scores(database, model.id).items() if word in words
    }
    if unindexed_words := sorted(words - self_scores.keys()):
        _, scorer = load_scorer(database, model.name)
        scores = scorer.score_words(unindexed_words, unindexed_words, WorkerPool.from_options())
        self_scores |= zip(unindexed_words, scores, strict=True)
    return self_scores
