"""Building the HTML report from the stored evaluations, with one section for each ranking."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from simstore.evaluation.report.page import Section, Subsection, Table, render_page
from simstore.evaluation.report.rankings import Ranking, ResultRow, build_rankings
from simstore.evaluation.report.verdict import build_verdict
from simstore.evaluation.retrieval import EVALUATION_NAME
from simstore.evaluation.retrieval.details import load_details
from simstore.numeric.statistics import compute_ranks, compute_spearman
from simstore.storage.database import Database
from simstore.types import FloatArray

if TYPE_CHECKING:
    from simstore.evaluation.report.charts import ChartRenderer, Curve

_MAX_ERROR_ROWS = 10
_MAX_CURVE_K = 100
# $1 is a list of gold sets and $2 a list of models. An empty list selects all.
_FILTER_SQL = """(len($1::text[]) = 0 or list_contains($1, gold))
    and (len($2::text[]) = 0 or list_contains($2, model))"""


def render_report(database: Database, *golds: str, model: str | Sequence[str] | None = None) -> str:
    """Return a self-contained HTML page of the stored results of `golds` and `model`; by default, of all."""
    filter_values = [[*golds], [model] if isinstance(model, str) else [*(model or ())]]
    with database.open_connection():
        results = database.fetch_table(f"from evaluations where {_FILTER_SQL}", filter_values).to_pylist()
        rated_pairs = database.fetch_table(
            f"from pair_scores where {_FILTER_SQL} and rating is not null order by pair", filter_values
        )
        top_by_model = {record.name: record.top for record in database.list_models()}
    if not results:
        return render_page([], "")
    from simstore.evaluation.report.charts import ChartRenderer  # matplotlib is slow to import.

    charts = ChartRenderer(_list_model_names(results))
    rankings = [*build_rankings(results)]
    builder = _SectionBuilder(database, charts, results, rated_pairs, top_by_model)
    with charts.apply_style():
        sections = [builder.build_section(ranking) for ranking in rankings]
    return render_page(sections, charts.css, build_verdict(rankings))


@dataclass(frozen=True)
class _SectionBuilder:
    database: Database
    charts: ChartRenderer
    results: list[ResultRow]
    rated_pairs: pa.Table  # The rows of `pair_scores` that have a rating.
    top_by_model: dict[str, int]  # The length of each model's stored neighbour lists.

    def build_section(self, ranking: Ranking) -> Section:
        if ranking.main_results:
            svg = self.charts.draw_ranking(ranking.main_results, ranking.columns[1])
        else:
            svg = self._draw_overlaps()
        subsections: list[Subsection] = []
        largest_errors: dict[str, Table] = {}
        details: dict[str, Table] = {}
        if ranking.evaluation == EVALUATION_NAME:
            models = [result["model"] for result in ranking.main_results]
            for title, rows in load_details(self.database, ranking.gold, models, _MAX_ERROR_ROWS).items():
                details[title] = Table([*rows.columns], rows.values)
        elif ranking.evaluation == "rated_pairs":
            pairs_by_model = self._group_rated_pairs(ranking)
            subsections += self._build_rated_subsections(pairs_by_model)
            largest_errors = {model: _build_error_table(pairs) for model, pairs in pairs_by_model.items()}
        elif curves := self._collect_curves(ranking, "within_rank"):
            # The stored values are shares of the covered pairs, which differ between models.
            coverage_by_model = {result["model"]: result["coverage"] for result in ranking.main_results}
            curves = {
                model: {k: share * coverage_by_model[model] for k, share in curve.items()}
                for model, curve in curves.items()
            }
            caption = (
                "The share of all the listed words that a model has among a word's k nearest. A pair that it "
                "does not cover is a miss here, whereas the table counts only covered pairs."
            )
            subsections.append(self._build_within_rank_subsection(curves, caption))
        elif curves := self._collect_curves(ranking, "error_rate"):
            title = "Error rate by the number of neighbours that vote"
            subsections.append(Subsection(title, self.charts.draw_curves(curves, "error rate")))
        table = Table(ranking.columns, ranking.rows)
        return Section(ranking.title, svg, table, ranking.notes, subsections, largest_errors, details)

    def _collect_curves(self, ranking: Ranking, metric: str) -> dict[str, Curve]:
        """Return the stored values of `metric` by k, for each model of `ranking` that has any."""
        curves: dict[str, dict[int, float]] = {result["model"]: {} for result in ranking.main_results}
        key = ranking.evaluation, ranking.gold, metric
        for result in self.results:
            if (result["evaluation"], result["gold"], result["metric"]) == key and result[
                "value"
            ] is not None:
                curves[result["model"]][result["k"]] = result["value"]
        return {model: curve for model, curve in curves.items() if curve}

    def _build_within_rank_subsection(self, curves: Mapping[str, Curve], caption: str) -> Subsection:
        return Subsection("Within rank k", self.charts.draw_curves(curves, "within rank k"), caption)

    def _draw_overlaps(self) -> str:
        results = [row for row in self.results if row["metric"] == "overlap" and row["value"] is not None]
        if not (models := _list_model_names(results)):
            return ""
        overlaps = np.where(np.eye(len(models)), 1, np.nan)
        for result in results:
            overlaps[models.index(result["model"]), models.index(result["gold"])] = result["value"]
        return self.charts.draw_heat_map(models, overlaps, "Overlap of the models' neighbours")

    def _group_rated_pairs(self, ranking: Ranking) -> dict[str, pa.Table]:
        """Return all the gold set's pairs, in order, for each model of `ranking` that has a correlation."""
        pairs = self.rated_pairs.filter(pc.field("gold") == ranking.gold)
        return {
            result["model"]: pairs.filter(pc.field("model") == result["model"])
            for result in ranking.main_results
            if result["value"] is not None
        }

    def _build_rated_subsections(self, pairs_by_model: Mapping[str, pa.Table]) -> Iterator[Subsection]:
        if not pairs_by_model:
            return
        min_rating = np.percentile(next(iter(pairs_by_model.values()))["rating"], 75)
        curves: dict[str, Curve] = {}
        points = {}
        for model, pairs in pairs_by_model.items():
            covered = _filter_covered(pairs)
            points[model] = covered["rating"].to_numpy(), _compute_percentiles(covered["score"])
            ranks = pairs.filter(pc.field("rating") >= min_rating)["rank"].to_numpy()  # NaN if not stored.
            if (max_k := min(self.top_by_model.get(model, 0), _MAX_CURVE_K)) and len(ranks):
                curves[model] = {k: float(np.mean(ranks <= k)) for k in range(1, max_k + 1)}
        if curves:
            yield self._build_within_rank_subsection(
                curves,
                f"The share of the pairs rated {min_rating:.3g} or more that have word2 among word1's k "
                "nearest. A pair that a model does not cover, or stores no neighbours for, is a miss.",
            )
        yield Subsection("Score against rating", self.charts.draw_scatter(points))
        if len(pairs_by_model) > 1:
            scores = [pairs["score"].to_numpy() for pairs in pairs_by_model.values()]
            correlations = np.array(
                [[compute_spearman(x[~np.isnan(y)], y[~np.isnan(y)]) for y in scores] for x in scores]
            )
            yield Subsection(
                "Agreement between the models",
                self.charts.draw_heat_map(
                    [*pairs_by_model], correlations, "Spearman between the models' scores"
                ),
                "Spearman between their scores. Good models that disagree have most to gain from a blend.",
            )


def _list_model_names(results: Iterable[ResultRow]) -> list[str]:
    """Return the distinct models of `results`. In the agreement between models, `gold` is a model too."""
    names = []
    for result in results:
        names.append(result["model"])
        if result["evaluation"] == "agreement":
            names.append(result["gold"])
    return [*dict.fromkeys(names)]


def _filter_covered(pairs: pa.Table) -> pa.Table:
    return pairs.filter(pc.field("score").is_valid())


def _compute_percentiles(column: pa.ChunkedArray) -> FloatArray:
    return (compute_ranks(column.to_numpy()) - 0.5) / len(column) * 100


def _build_error_table(pairs: pa.Table) -> Table:
    """Return the covered pairs whose score percentile differs most from their rating percentile."""
    pairs = _filter_covered(pairs)
    rating_percentiles, score_percentiles = (
        _compute_percentiles(pairs[name]) for name in ("rating", "score")
    )
    errors = score_percentiles - rating_percentiles
    order = np.argsort(-np.abs(errors), kind="stable")[: min(_MAX_ERROR_ROWS, np.count_nonzero(errors))]
    columns = ["word1", "word2", "rating", "score"]
    rows = [
        (
            *row.values(),
            round(rating_percentiles[index]),
            round(score_percentiles[index]),
            "too high" if errors[index] > 0 else "too low",
        )
        for index, row in zip(order, pairs.select(columns).take(order).to_pylist(), strict=True)
    ]
    return Table([*columns, "rating's percentile", "score's percentile", "the model's score is"], rows)
