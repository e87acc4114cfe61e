"""The content of each object's HTML. Everything but the charts' markup is escaped."""

import json
import secrets
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from jinja2 import Environment, PackageLoader, StrictUndefined

from simstore.apps.notebook.charts import NotebookChartRenderer
from simstore.errors import SimstoreError, format_command
from simstore.evaluation.report.page import Table
from simstore.evaluation.report.rankings import Cell, ResultRow, build_rankings
from simstore.io.row_output import escape_control_characters
from simstore.storage.database import Database
from simstore.storage.inventory import describe_store
from simstore.storage.records import Model
from simstore.types import ArrowTable, FloatArray

_WORD_MAP_COLUMNS = ["word", "x", "y", "is_query"]
_EVALUATION_COLUMNS = {"evaluation", "model", "gold", "metric", "value", "coverage", "covered", "total"}


class _Block(NamedTuple):
    title: str = ""
    svg: str = ""
    table: Table | None = None
    notes: Sequence[str] = ()


def render_store(database: Database) -> str:
    """Return the sources, the models and the stored evaluations."""
    title = f"Store {database.path}"
    try:
        with database.open_connection():
            inventory = describe_store(database)
            results = database.fetch_table("from evaluations").to_pylist()
    except SimstoreError as error:  # For example, nothing was ingested yet.
        return _render_blocks([_Block(title, notes=[str(error)])])
    blocks, chart_css = _build_evaluation_blocks(results)
    return _render_blocks(
        [_Block(title, table=Table([*inventory.columns], inventory.values)), *blocks], chart_css
    )


def render_model(
    model: Model, word_count: int, examples: Mapping[str, Sequence[str]], score_quartiles: FloatArray
) -> str:
    """Return the model's settings, the neighbours of the words `examples`, and a chart of its scores."""
    origin = f"{model.measure} of {model.source}" if model.source else model.measure
    notes = [f"{origin}; {word_count:,} words; up to {model.top:,} stored neighbours for each."]
    settings = (f"{name}={json.dumps(value, ensure_ascii=False)}" for name, value in model.parameters.items())
    if model.parameters:
        notes.append(f"Parameters: {', '.join(settings)}")
    if model.stale:
        notes.append(f"It is stale. Rebuild it with {format_command('refresh')}.")
    blocks, charts = [_Block(f"Model {model.name}", notes=notes)], NotebookChartRenderer([])
    if examples:
        rows = [(word, ", ".join(neighbors)) for word, neighbors in examples.items()]
        blocks.append(_Block(table=Table(["word", "nearest words"], rows)))
    if score_quartiles.size:
        with charts.apply_style():
            blocks.append(_Block(svg=charts.draw_score_quartiles(score_quartiles)))
    return _render_blocks(blocks, charts.css)


def render_table(table: ArrowTable) -> str | None:
    """Return the chart of a word map or the rankings of an evaluation, or None for any other table."""
    if len(table) and table.column_names == _WORD_MAP_COLUMNS:
        charts = NotebookChartRenderer([])
        with charts.apply_style():
            return _render_blocks([_Block(svg=charts.draw_word_map(table))], charts.css)
    if not len(table) or not _EVALUATION_COLUMNS.issubset(table.column_names):
        return None
    try:
        return _render_blocks(*_build_evaluation_blocks(table.to_pylist()))
    except KeyError:  # The user removed a metric or a column that a ranking needs.
        return None


def _build_evaluation_blocks(results: Sequence[ResultRow]) -> tuple[list[_Block], str]:
    """Return a block for each ranking, and the style sheet of their charts."""
    charts, blocks = NotebookChartRenderer([*dict.fromkeys(result["model"] for result in results)]), []
    with charts.apply_style():
        for ranking in build_rankings(results):
            svg = (
                charts.draw_ranking(ranking.main_results, ranking.columns[1]) if ranking.main_results else ""
            )
            blocks.append(_Block(ranking.title, svg, Table(ranking.columns, ranking.rows), ranking.notes))
    return blocks, charts.css


def _render_blocks(blocks: Sequence[_Block], chart_css: str = "") -> str:
    environment = Environment(
        loader=PackageLoader("simstore.apps.notebook", "."),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
    )
    environment.filters["text"] = _format_cell
    # All outputs of a notebook share one document, so each needs its own scope for its styles.
    element_id = f"simstore-{secrets.token_hex(6)}"
    return environment.get_template("output.html").render(
        blocks=blocks, chart_css=chart_css, element_id=element_id
    )


def _format_cell(value: Cell) -> str:
    return (
        "" if value is None else escape_control_characters(f"{value:,}" if type(value) is int else str(value))
    )
