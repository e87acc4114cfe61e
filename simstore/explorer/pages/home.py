"""The home page: the store's models and sources."""

from flask import Blueprint, render_template
from flask.typing import ResponseReturnValue

from simstore.explorer import queries
from simstore.explorer.arguments import get_database

blueprint = Blueprint("home", __name__)


@blueprint.get("/")
def show_home() -> ResponseReturnValue:
    database = get_database()
    if not database.exists():
        return render_template("home.html")
    with database.open_connection():
        sources, models = database.run_query(queries.SOURCES), database.run_query(queries.MODELS)
        source = next((row["source"] for row in models.rows + sources.rows if row["source"]), "")
        examples = database.run_query(queries.EXAMPLES, source=source)
    return render_template("home.html", sources=sources, models=models, examples=examples)
