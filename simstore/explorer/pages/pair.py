"""A pair's page: its score under each model, and the evidence for that score."""

from dataclasses import replace
from typing import Any

from flask import Blueprint, render_template
from flask.typing import ResponseReturnValue

from simstore.explorer import queries
from simstore.explorer.arguments import get_database, read_model, read_selection, read_word
from simstore.explorer.categories import build_sense_pairs, label_node_codes
from simstore.explorer.descriptions import get_source_kind
from simstore.measures import registry
from simstore.query.resolver import find_resolutions, has_open_vocabulary
from simstore.query.similarity import explain_pair
from simstore.storage.records import Model

blueprint = Blueprint("pair", __name__)


@blueprint.get("/pair")
def show_pair() -> ResponseReturnValue:
    database = get_database()
    with database.open_connection():
        a, b, selection = read_word("a"), read_word("b"), read_selection()
        models = replace(selection, includes_others=True).models
        sides = [(word, database.run_query(queries.DEFINITIONS, word=word)) for word in (a, b)]
        return render_template("pair.html", a=a, b=b, models=models, sides=sides)


@blueprint.get("/part/why")
def show_why() -> ResponseReturnValue:
    database = get_database()
    with database.open_connection():
        a, b, model = read_word("a"), read_word("b"), read_model()
        # The page's SQL resolves variants, but not dictionary forms or phrases.
        resolutions = find_resolutions(database, model, [a, b]).items()
        vocabulary_words = {
            word for word, match in resolutions if match.step not in ("dictionary_form", "phrase")
        }
        if unknown := [word for word in dict.fromkeys((a, b)) if word not in vocabulary_words]:
            return render_template("parts/why.html", unknown=unknown)
        score = database.run_query(queries.PAIR, a=a, b=b, model=model.name)
        return render_template("parts/why.html", a=a, b=b, score=score, **_load_evidence(model, a, b))


def _load_evidence(model: Model, a: str, b: str) -> dict[str, Any]:
    """Return the template's `rows` or `sense_pairs`, and the `evidence_sql` or `command` behind them."""
    database = get_database()
    evidence: dict[str, Any]
    if registry.get_family(model.family).explains_with_shared_contexts:
        result = database.run_query(queries.SHARED_CONTEXTS, a=a, b=b, model=model.name)
        rows, evidence = result.rows, {"evidence_sql": result.sql}
    else:
        rows = explain_pair(database, a, b, model=model.name).to_pylist()
        evidence = {"command": database.format_command("explain", f"--model={model.name}", "--", a, b)}
    if rows and model.source and not has_open_vocabulary(model):
        if "common" in rows[0]:
            return evidence | {"sense_pairs": build_sense_pairs(database, model.source, a, b, rows)}
        if get_source_kind(model) == "thesaurus":
            rows = label_node_codes(database, model.source, rows)
    return evidence | {"rows": rows}
