"""The data that report.html displays, and its rendering. Everything but the charts' markup is escaped."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from typing import NamedTuple

from simstore.errors import format_command
from simstore.evaluation.report.rankings import Cell
from simstore.evaluation.report.verdict import Verdict
from simstore.io.row_output import escape_control_characters


@dataclass(frozen=True)
class Table:
    """An HTML table. Each of `rows` has one cell for each of `columns`."""

    columns: Sequence[str]
    rows: Sequence[Sequence[Cell]]

    @property
    def numeric_columns(self) -> list[bool]:
        """Whether each column contains a number, and so is aligned right."""
        return [
            any(isinstance(row[index], int | float | Decimal) for row in self.rows)
            for index in range(len(self.columns))
        ]


@dataclass(frozen=True)
class Subsection:
    """A chart under its own heading."""

    title: str
    svg: str
    caption: str = ""


@dataclass(frozen=True)
class Section:
    """The part of the report for one `Ranking`."""

    title: str
    svg: str  # The summary chart, or "" if there is nothing to draw.
    table: Table
    notes: Sequence[str]
    subsections: Sequence[Subsection] = ()
    largest_errors: dict[str, Table] = field(default_factory=dict)  # By model, best model first.
    details: dict[str, Table] = field(default_factory=dict)  # By title.


class Article(NamedTuple):
    """The report without its page, for embedding. `css` applies only inside `html`."""

    css: str
    html: str


def render_page(sections: Sequence[Section], chart_css: str, verdict: Verdict | None = None) -> str:
    """Return the HTML page. Without `sections`, it says how to run an evaluation."""
    from jinja2 import Environment, PackageLoader, StrictUndefined

    environment = Environment(
        loader=PackageLoader("simstore.evaluation.report", "."),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["text"] = _format_text
    return environment.get_template("report.html").render(
        sections=sections, chart_css=chart_css, verdict=verdict, evaluate_command=format_command("evaluate")
    )


def extract_article(page: str) -> Article:
    """Return the parts of a `page` from `render_page` that another page needs to embed it."""
    [(css, html)] = re.findall("(?s)<style>(.*?)</style>.*?(<article.*</article>)", page)
    return Article(css, html)


def _format_text(value: Cell) -> str:
    """Return `value` as plain text, with control characters made visible. The template escapes it."""
    if value is None:
        return ""
    return f"{value:.4g}" if isinstance(value, float) else escape_control_characters(str(value))
