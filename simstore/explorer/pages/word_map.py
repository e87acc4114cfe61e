"""A two-dimensional map of a word and its neighbours."""

import numpy as np
from flask import Blueprint, render_template
from flask.typing import ResponseReturnValue

from simstore.explorer.arguments import (
    MAX_GRAPH_NEIGHBORS,
    get_database,
    read_model,
    read_selection,
    read_word,
)
from simstore.explorer.graph_layout import position_labels

blueprint = Blueprint("word_map", __name__)

_HALF_SIZE = (400, 200)  # In pixels.


@blueprint.get("/map")
def show_map() -> ResponseReturnValue:
    from simstore.apps.word_map import compute_word_map

    database = get_database()
    with database.open_connection():
        word, selection, model = read_word("w"), read_selection(MAX_GRAPH_NEIGHBORS), read_model()
        table = compute_word_map(database, [word], model=model.name, k=min(selection.k, model.top))
    rings = {row["word"]: 0 if row["is_query"] else 1 for row in table.to_pylist()}
    layout = position_labels(rings, np.column_stack([table["x"], table["y"]]) * _HALF_SIZE)
    return render_template("map.html", word=word, selection=selection, model=model, graph=layout)
