"""A word's page: its definitions, its categories, and its neighbours under each model."""

from dataclasses import dataclass

from flask import Blueprint, render_template
from flask.typing import ResponseReturnValue

from simstore.explorer import queries
from simstore.explorer.arguments import (
    MAX_GRAPH_NEIGHBORS,
    get_database,
    read_model,
    read_selection,
    read_word,
)
from simstore.explorer.database import QueryResult, inline_values
from simstore.explorer.pages.documents import list_collections
from simstore.explorer.pages.search import handle_unknown_word
from simstore.query.resolver import filter_in_vocabulary
from simstore.storage.records import Model

blueprint = Blueprint("word", __name__)

_EAGER_LIST_COUNT = 4  # The lists of further models load lazily.


@dataclass(frozen=True)
class NeighborList:
    """A word's neighbours under one model."""

    model: Model
    result: QueryResult
    in_vocabulary: bool

    def compute_bar_length(self, score: float) -> float:
        """Return `score` relative to the best score, from 0 to 1. Distances are stored negated."""
        best = self.result.rows[0]["score"]
        return 1 if score == best else max(0, score / best if best > 0 else best / score)


@blueprint.get("/word")
def show_word() -> ResponseReturnValue:
    database = get_database()
    with database.open_connection():
        word, selection = read_word("w"), read_selection()
        occurrences = database.run_query(queries.OCCURRENCES, word=word)
        lists = [_load_neighbors(model, word, selection.k) for model in selection.models[:_EAGER_LIST_COUNT]]
        models_with_rows = [neighbors.model for neighbors in lists if neighbors.result.rows]
        # A stale model can know a word that its source has lost.
        if not occurrences.rows and not models_with_rows:
            return handle_unknown_word(word)
        graph_model = next(iter(selection.named_models + models_with_rows + selection.models), None)
        return render_template(
            "word.html",
            word=word,
            selection=selection,
            graph_arguments=selection.build_arguments(graph_model, MAX_GRAPH_NEIGHBORS),
            lists=lists,
            occurrences=occurrences,
            definitions=database.run_query(queries.DEFINITIONS, word=word),
            categories=database.run_query(queries.CATEGORIES, word=word),
            variants=database.run_query(queries.VARIANTS, word=word),
            has_documents=bool(list_collections()),
            broader_sql=inline_values(queries.BROADER, word=word),
        )


@blueprint.get("/part/neighbors")
def show_neighbors() -> ResponseReturnValue:
    with get_database().open_connection():
        word, selection = read_word("w"), read_selection()
        neighbors = _load_neighbors(read_model("list"), word, selection.k)
    return render_template("parts/neighbors.html", word=word, selection=selection, list=neighbors)


@blueprint.get("/part/broader")
def show_broader() -> ResponseReturnValue:
    broader = get_database().run_query(queries.BROADER, word=read_word("w"))
    return render_template("parts/broader.html", broader=broader)


def _load_neighbors(model: Model, word: str, k: int) -> NeighborList:
    database = get_database()
    result = database.run_query(queries.NEIGHBORS, word=word, k=k, model=model.name)
    return NeighborList(model, result, bool(result.rows or filter_in_vocabulary(database, model, [word])))
