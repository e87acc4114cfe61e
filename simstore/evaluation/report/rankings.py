"""Rows of `evaluations`, pivoted into one table for each evaluation and gold set, best model first."""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal
from typing import Any, NamedTuple

type ResultRow = Mapping[str, Any]  # A row of the `evaluations` view, by column name.
type Cell = str | int | float | Decimal | None
type _Metrics = dict[str, ResultRow]  # One model's results, by column heading.


class _Layout(NamedTuple):
    title: str
    main_metric: str
    shared_metric: str | None = None  # The main metric on the items that all models cover. It ranks first.
    is_lower_better: bool = False


_LAYOUTS = {
    "clustering": _Layout("clustering against labels", "adjusted_rand"),
    "rated_pairs": _Layout("rated pairs", "spearman", "shared_spearman"),
    "word_lists": _Layout("word lists", "mrr", "shared_mrr"),
    "pseudo_words": _Layout(
        "pseudo-words (a lower error rate is better)", "error_rate", "shared_error_rate", is_lower_better=True
    ),
    "thesaurus": _Layout("agreement with the thesaurus", "found"),
    "retrieval": _Layout("document retrieval", "ndcg"),
}
_DISPLAYED_CUTOFFS = (1, 10)  # The values of k that get a column, besides the largest.


@dataclass(frozen=True)
class Ranking:
    """A table of one evaluation's results, with its footnotes."""

    title: str
    columns: list[str]
    rows: list[tuple[Cell, ...]]
    notes: list[str]
    evaluation: str
    gold: str  # Empty for the agreement between models.
    main_results: list[ResultRow]  # The main metric of each of `rows`. Empty for the agreement.


def build_rankings(results: Iterable[ResultRow]) -> Iterator[Ranking]:
    """Yield a ranking for each evaluation and gold set in `results`, in order of first appearance."""
    groups: dict[tuple[str, str], list[ResultRow]] = {}
    for result in results:
        gold = "" if result["evaluation"] == "agreement" else result["gold"]
        groups.setdefault((result["evaluation"], gold), []).append(result)
    for (evaluation, gold), group in groups.items():
        yield _build_model_ranking(evaluation, gold, group) if gold else _build_agreement_ranking(group)


def _build_model_ranking(evaluation: str, gold: str, results: Sequence[ResultRow]) -> Ranking:
    layout = _LAYOUTS[evaluation]
    main_metric = layout.main_metric
    metrics_by_model = _pivot_results(results)
    ranked_models = sorted(metrics_by_model, key=lambda metrics: _compute_sort_key(metrics, layout))
    main_results = [metrics[main_metric] for metrics in ranked_models]
    other_metrics = [
        *dict.fromkeys(name for metrics in metrics_by_model for name in metrics if name != main_metric)
    ]
    count_columns = [name for name in ("inflected", "held_out") if any(row[name] for row in main_results)]
    rows = [
        (
            result["model"],
            _round_value(result["value"]),
            None if result["low"] is None else f"{result['low']:.3f} to {result['high']:.3f}",
            f"{result['covered']:,}/{result['total']:,}",
            *(_round_value(metrics[name]["value"]) if name in metrics else None for name in other_metrics),
            *(result[name] for name in count_columns),
        )
        for result, metrics in zip(main_results, ranked_models, strict=True)
    ]
    max_k = max(result["k"] or 0 for result in results if result["metric"] == main_metric)
    main_column = main_metric if main_metric == "spearman" or not max_k else f"{main_metric}@{max_k}"
    columns = ["model", main_column, "95% interval", "coverage", *other_metrics, *count_columns]
    notes = [*_describe_columns(results), *_describe_undefined_metrics(results)]
    title = f"{gold}: {layout.title}" + (f" in {results[0]['documents']}" if results[0]["documents"] else "")
    return Ranking(title, columns, rows, notes, evaluation, gold, main_results)


def _pivot_results(results: Sequence[ResultRow]) -> list[_Metrics]:
    """Group the results to display by model. A point of a curve over k gets the heading `metric@k`."""
    max_k_by_model: dict[str, int] = {}
    for result in results:
        max_k_by_model[result["model"]] = max(max_k_by_model.get(result["model"], 0), result["k"] or 0)
    metrics_by_model: dict[str, _Metrics] = {}
    for result in results:
        metric, k, max_k = result["metric"], result["k"], max_k_by_model[result["model"]]
        if k in (None, max_k, *_DISPLAYED_CUTOFFS) and metric != "shared_within_rank":
            is_retrieval_metric = result["evaluation"] == "retrieval" and metric in ("map", "recall")
            has_suffix = (
                is_retrieval_metric or metric == "within_rank" or (metric == "error_rate" and k != max_k)
            )
            heading = f"{metric}@{k}" if has_suffix else metric
            metrics_by_model.setdefault(result["model"], {})[heading] = result
    return list(metrics_by_model.values())


def _compute_sort_key(metrics: _Metrics, layout: _Layout) -> list[float]:
    """Order by the shared metric and then the main one, best first, with undefined values last."""
    sign = 1 if layout.is_lower_better else -1
    values = [
        metrics[name]["value"] if name in metrics else None
        for name in (layout.shared_metric, layout.main_metric)
    ]
    return [math.inf if value is None else sign * value for value in values]


def _describe_columns(results: Sequence[ResultRow]) -> list[str]:
    shared_metrics = {layout.shared_metric for layout in _LAYOUTS.values()}
    notes = []
    for result in results:
        if result["metric"] in shared_metrics:
            notes.append(f"{result['metric']} is on the {result['covered']:,} pairs that all of them cover.")
        if result["evaluation"] == "retrieval":
            if result["against"]:
                notes.append(f"difference and p_value compare ndcg with {result['against']}, query by query.")
            if result["held_out"]:
                notes.append(f"The figures of {result['model']} are cross-validated.")
            continue
        if result["metric"] == "p_value" and result["value"] is not None:
            notes.append(f"p_value tests the difference from {result['against']} there.")
        if result["held_out"]:
            notes.append("held_out pairs were learnt from, so their scores are cross-validated.")
        if result["inflected"]:
            notes.append("inflected counts the entries that were matched to their dictionary form.")
    return [*dict.fromkeys(notes)]


def _describe_undefined_metrics(results: Sequence[ResultRow]) -> list[str]:
    metrics_by_cause: dict[tuple[str, str], list[str]] = {}
    for result in results:
        if result["reason"]:
            metrics_by_cause.setdefault((result["model"], result["reason"]), []).append(result["metric"])
    return [
        f"{model} has no {' or '.join(dict.fromkeys(metrics))}: {reason.rstrip('.')}."
        for (model, reason), metrics in metrics_by_cause.items()
    ]


def _build_agreement_ranking(results: Sequence[ResultRow]) -> Ranking:
    """Return one row for each unordered pair of models, by descending overlap."""
    metrics_by_pair: dict[frozenset[str], _Metrics] = {}
    for result in results:
        metrics = metrics_by_pair.setdefault(frozenset([result["model"], result["gold"]]), {})
        metrics.setdefault(result["metric"], result)
    rows: list[tuple[Cell, ...]] = [
        (
            metrics["overlap"]["model"],
            metrics["overlap"]["gold"],
            _round_value(metrics["overlap"]["value"]),
            _round_value(metrics["rank_correlation"]["value"]),
            metrics["overlap"]["covered"],
        )
        for metrics in sorted(
            metrics_by_pair.values(), key=lambda metrics: -(metrics["overlap"]["value"] or 0)
        )
    ]
    columns = ["model", "other", f"overlap@{results[0]['k']}", "rank_correlation", "words"]
    notes = _describe_undefined_metrics(results)
    return Ranking("Agreement between models", columns, rows, notes, "agreement", "", [])


def _round_value(value: float | None) -> Decimal | None:
    """Round to three decimals. A `Decimal` prints its trailing zeros and still aligns as a number."""
    return None if value is None else Decimal(f"{value:z.3f}")
