"""The report's opening: which model ranks first, and how firm that result is."""

from collections.abc import Sequence
from decimal import Decimal
from typing import NamedTuple

from simstore.evaluation.report.rankings import Cell, Ranking
from simstore.evaluation.retrieval import EVALUATION_NAME
from simstore.retrieval import BASELINE_NAME

_SIGNIFICANCE_LEVEL = Decimal("0.05")


class Verdict(NamedTuple):
    answer: str  # One sentence that answers the report's title.
    details: list[str]  # One entry for each ranking that has a defined result.


def build_verdict(rankings: Sequence[Ranking]) -> Verdict:
    """Summarize `rankings`. A ranking with only one defined result does not decide the answer."""
    golds_by_leaders: dict[tuple[str, ...], list[str]] = {}
    details = []
    for ranking in rankings:
        if not (rows := _list_defined_rows(ranking)):
            continue
        # The table is sorted by the metric on the items that all models cover, and then by the main metric.
        metrics = [name for name in ranking.columns if name.startswith("shared_")] + [ranking.columns[1]]
        metric = next(name for name in metrics if rows[0][name] is not None)
        leaders = tuple(str(row["model"]) for row in rows if row[metric] == rows[0][metric])
        if len(rows) > 1:
            golds_by_leaders.setdefault(leaders, []).append(ranking.gold)
        coverage = _join_names([str(row["coverage"]) for row in rows[: len(leaders)]])
        detail = f"{ranking.gold}: {_join_names(leaders)}, with {metric} {rows[0][metric]}"
        detail += f" and coverage {coverage}."
        tested_rows = [_select_test(ranking, rows[0], row) for row in rows[len(leaders) :]]
        if close_models := [str(row["model"]) for row in tested_rows if _is_insignificant(row)]:
            detail += f" The lead over {_join_names(close_models)} is not significant"
            detail += f" (p ≥ {_SIGNIFICANCE_LEVEL})."
        details.append(detail)
    return Verdict(_format_answer(golds_by_leaders), details)


def _list_defined_rows(ranking: Ranking) -> list[dict[str, Cell]]:
    """Return the rows that have a value of the main metric, by column name."""
    if not ranking.main_results:
        return []
    return [dict(zip(ranking.columns, row, strict=True)) for row in ranking.rows if row[1] is not None]


def _select_test(ranking: Ranking, leader: dict[str, Cell], row: dict[str, Cell]) -> dict[str, Cell]:
    """Return `row` with the p-value of its difference from `leader`. Retrieval tests only against BM25."""
    if ranking.evaluation != EVALUATION_NAME or leader["model"] == BASELINE_NAME:
        return row
    return row | {"p_value": leader["p_value"] if row["model"] == BASELINE_NAME else None}


def _is_insignificant(row: dict[str, Cell]) -> bool:
    return isinstance(p_value := row.get("p_value"), Decimal) and p_value >= _SIGNIFICANCE_LEVEL


def _format_answer(golds_by_leaders: dict[tuple[str, ...], list[str]]) -> str:
    clauses = [
        f"{_join_names(leaders)} {'tie for' if len(leaders) > 1 else 'ranks'} first on {_join_names(golds)}"
        for leaders, golds in golds_by_leaders.items()
    ]
    if not clauses:
        return "These results cannot say: that needs two or more models with results on the same reference."
    if len(clauses) == 1:
        return f"Of the evaluated models, {clauses[0]}."
    return f"It depends on the task: {'; '.join(clauses)}."


def _join_names(names: Sequence[str]) -> str:
    *leading_names, last_name = dict.fromkeys(names)
    return f"{', '.join(leading_names)} and {last_name}" if leading_names else last_name
