"""A word's senses, each with its own neighbours under one model."""

from itertools import groupby

from flask import Blueprint, render_template
from flask.typing import ResponseReturnValue

from simstore.explorer.arguments import get_database, read_model, read_selection, read_word
from simstore.query.sense_neighbors import find_sense_neighbors

blueprint = Blueprint("senses", __name__)


@blueprint.get("/senses")
def show_senses() -> ResponseReturnValue:
    database = get_database()
    with database.open_connection():
        word, selection, model = read_word("w"), read_selection(), read_model()
        rows = find_sense_neighbors(database, word, model=model.name).to_records()
    senses = [list(sense_rows) for _, sense_rows in groupby(rows, key=lambda row: row["sense"])]
    command = database.format_command("neighbors", "--by-sense", f"--model={model.name}", "--", word)
    return render_template(
        "senses.html", word=word, selection=selection, model=model, senses=senses, command=command
    )
