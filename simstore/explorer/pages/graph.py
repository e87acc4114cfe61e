"""The graph of a word's neighbours, and of theirs."""

from flask import Blueprint, render_template
from flask.typing import ResponseReturnValue

from simstore.explorer import queries
from simstore.explorer.arguments import (
    MAX_GRAPH_NEIGHBORS,
    get_database,
    is_word,
    read_model,
    read_selection,
    read_word,
)
from simstore.explorer.graph_layout import compute_layout
from simstore.explorer.pages.search import handle_unknown_word

blueprint = Blueprint("graph", __name__)


@blueprint.get("/graph")
def show_graph() -> ResponseReturnValue:
    database = get_database()
    with database.open_connection():
        word, selection, model = read_word("w"), read_selection(MAX_GRAPH_NEIGHBORS), read_model()
        links = database.run_query(queries.LINKS, word=word, k=selection.k, model=model.name)
        if not links.rows and not is_word(word):
            return handle_unknown_word(word)
    layout = compute_layout(word, links.rows) if links.rows else None
    return render_template(
        "graph.html", word=word, selection=selection, model=model, links=links, graph=layout
    )
