"""The direct measures: how strongly two words co-occur, from their count and the matrix's marginal totals."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from simstore.formula.expression import Expr, ln, make_variable, maximum, to_expr, where
from simstore.formula.score import Formula
from simstore.measures.base import BuildContext, BuildResult, Settings
from simstore.measures.counts import CountMeasure, Counts, list_count_parameters
from simstore.measures.parameters import Parameter
from simstore.measures.vector.family import VECTORS
from simstore.measures.vector.scorer import make_index
from simstore.measures.vector.search.formula_search import FormulaSearch
from simstore.measures.vector.tables import make_build_result
from simstore.measures.vector.vectors import WordVectors


class ContingencyTable(NamedTuple):
    """The 2 x 2 table of the query word x as a word and the target word y as a context."""

    joint: Expr  # The count of (x, y).
    row_total: Expr  # The count of x with any context.
    column_total: Expr  # The count of y with any word.
    total: Expr  # The sum of all counts.


class _WordCounts(NamedTuple):
    vectors: WordVectors  # Its contexts are its words.
    is_symmetric: bool


@dataclass(frozen=True, kw_only=True)
class DirectMeasure(CountMeasure):
    score: Callable[[ContingencyTable], Expr]
    floor: float = -np.inf

    family = VECTORS

    def list_parameters(self, kind: str) -> Sequence[Parameter]:
        return list_count_parameters(kind)

    def build_from_counts(self, counts: Counts, context: BuildContext, settings: Settings) -> BuildResult:
        vectors, is_symmetric = context.get_or_compute((counts, "direct"), lambda: _aggregate_by_word(counts))
        row_totals, (column_totals, _) = vectors.matrix.sum(axis=1), vectors.context_statistics
        statistics = np.array([row_totals, column_totals])
        table = ContingencyTable(
            make_variable("shared"), make_variable("x0"), make_variable("y1"), to_expr(row_totals.sum())
        )
        index = make_index(
            vectors, Formula(make_variable("x"), self.score(table)), statistics, is_direct=True
        )
        return make_build_result(vectors, FormulaSearch(index), symmetric=is_symmetric)


def _aggregate_by_word(counts: Counts) -> _WordCounts:
    """Return a square count matrix, in which a context such as を:食べる is merged into its word, 食べる."""
    from scipy.sparse import csr_array

    matrix, context_labels = counts.matrix, counts.context_labels
    observed_words = [counts.words.filter(counts.has_vector), context_labels.filter(matrix.sum(axis=0) > 0)]
    words = pc.unique(pa.concat_arrays(observed_words)).sort()
    # A label that is not in `words` has no entries, so its placeholder index is never used.
    row_ids, column_ids = (
        pc.index_in(labels, value_set=words).fill_null(0).to_numpy()
        for labels in (counts.words, context_labels)
    )
    coordinates = np.repeat(row_ids, np.diff(matrix.indptr)), column_ids[matrix.indices]
    square_matrix = csr_array((matrix.data, coordinates), shape=(len(words), len(words)))
    is_symmetric = not (square_matrix != square_matrix.T).nnz
    return _WordCounts(WordVectors.from_sparse(words, words, square_matrix), is_symmetric)


def _apply_sign(statistic: Expr, table: ContingencyTable) -> Expr:
    """Negate `statistic` if the pair is rarer than expected. Return 0 if a margin of `table` is 0."""
    joint, row_total, column_total, total = table
    margin_product = row_total * (total - row_total) * column_total * (total - column_total)
    sign = where(joint * total < row_total * column_total, -1, 1)
    return to_expr(where(margin_product > 0, sign * statistic, 0))


def _compute_chi2(table: ContingencyTable) -> Expr:
    joint, row_total, column_total, total = table
    determinant = joint * total - row_total * column_total
    margin_product = row_total * (total - row_total) * (column_total * (total - column_total))
    return _apply_sign(total * determinant**2 / margin_product, table)


def _compute_log_likelihood(table: ContingencyTable) -> Expr:
    joint, row_total, column_total, total = table
    determinant = joint * total - row_total * column_total

    def compute_cell_term(observed: Expr, row_sum: Expr, column_sum: Expr, sign: int) -> Expr:
        """Return O ln(O / E) for one cell, where O / E = 1 + u."""
        u = sign * determinant / (row_sum * column_sum)
        # The cell of neither word has a huge O and a tiny u, so `ln` would lose digits. Use its series there.
        series = u * (1 - u * (0.5 - u * (1 / 3)))
        log_ratio = where(abs(u) < 1e-4, series, ln(observed * total / (row_sum * column_sum)))
        return to_expr(where(observed > 0, observed * log_ratio, 0))

    other_rows, other_columns = total - row_total, total - column_total
    both = compute_cell_term(joint, row_total, column_total, 1)
    only_x = compute_cell_term(row_total - joint, row_total, other_columns, -1)
    only_y = compute_cell_term(column_total - joint, other_rows, column_total, -1)
    neither = compute_cell_term(total - (row_total + column_total) + joint, other_rows, other_columns, 1)
    return _apply_sign(2 * maximum(both + neither + (only_x + only_y), 0), table)


MEASURES = [
    DirectMeasure(
        name="pmi",
        formula="ln(P(x, y) / (P(x) P(y)))",
        citation="Church and Hanks (1990), Computational Linguistics 16(1)",
        score=lambda table: ln(table.joint * table.total / (table.row_total * table.column_total)),
    ),
    DirectMeasure(
        name="log_dice",
        formula="14 + log₂(2 f(x, y) / (f(x) + f(y)))",
        citation="Rychlý (2008), A Lexicographer-Friendly Association Score",
        score=lambda table: 14 + ln(2 * table.joint / (table.row_total + table.column_total)) / ln(2),
    ),
    DirectMeasure(
        name="chi2",
        formula="Σ (O − E)² / E over the 2 × 2 table, negated where the pair is rarer than expected",
        citation="Pearson (1900), Philosophical Magazine 50",
        score=_compute_chi2,
    ),
    DirectMeasure(
        name="log_likelihood",
        formula="2 Σ O ln(O / E) over the 2 × 2 table, negated where the pair is rarer than expected",
        citation="Dunning (1993), Computational Linguistics 19(1)",
        score=_compute_log_likelihood,
    ),
]
