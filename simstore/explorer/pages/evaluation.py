"""The evaluation report, inside the explorer's layout and as a standalone page."""

import base64
import hashlib
import re
import threading

from flask import Blueprint, g, render_template
from flask.typing import ResponseReturnValue

from simstore.explorer import queries
from simstore.explorer.arguments import get_database

blueprint = Blueprint("evaluation", __name__)

_MATPLOTLIB_LOCK = threading.Lock()  # Matplotlib's settings are global.


@blueprint.get("/evaluation")
def show_evaluation() -> ResponseReturnValue:
    from simstore.evaluation.report.page import extract_article

    database = get_database()
    with database.open_connection():
        [(result_count,)] = database.fetch_rows("select count(*) from evaluations")
        golds = [source.name for source in database.list_sources() if source.kind == "gold"]
    article = extract_article(_render_report()) if result_count else None
    return render_template("evaluation.html", article=article, golds=golds, statements=queries.EVALUATIONS)


@blueprint.get("/report")
def show_report() -> ResponseReturnValue:
    return _render_report()


def _render_report() -> str:
    """Return the report's page, and allow its inline style sheets in the response's security policy."""
    from simstore.evaluation.report.sections import render_report

    with _MATPLOTLIB_LOCK:
        page = render_report(get_database())
    digests = (hashlib.sha256(css.encode()).digest() for css in re.findall("(?s)<style>(.*?)</style>", page))
    g.style_sources = [f"'sha256-{base64.b64encode(digest).decode()}'" for digest in digests]
    return page
