"""A thesaurus category's page: its position in the hierarchy, its subcategories and its words."""

from flask import Blueprint, abort, render_template, request
from flask.typing import ResponseReturnValue

from simstore.explorer import queries
from simstore.explorer.arguments import fetch_result_page, get_database, is_word, read_raw_text
from simstore.text.normalization import list_spellings

blueprint = Blueprint("category", __name__)

_PAGE_SIZE = 200


@blueprint.get("/category")
def show_category() -> ResponseReturnValue:
    """Show the classes labelled `c` in the thesaurus `source`, by default the first that has one."""
    database, spellings = get_database(), list_spellings(read_raw_text("c"))
    with database.open_connection():
        for label in dict.fromkeys(spellings):
            sources = [
                row["source"] for row in database.run_query(queries.CATEGORY_SOURCES, label=label).rows
            ]
            if (source := request.args.get("source", next(iter(sources), ""))) in sources:
                break
        else:
            abort(
                404, f"There is no category {spellings.typed!r} in {source or 'any thesaurus'}. Search above."
            )
        return render_template(
            "category.html",
            label=label,
            source=source,
            other_sources=[name for name in sources if name != source],
            is_word=is_word(label),
            paths=database.run_query(queries.CATEGORY_PATHS, source=source, label=label),
            subcategories=database.run_query(queries.SUBCATEGORIES, source=source, label=label),
            words=fetch_result_page(queries.CATEGORY_WORDS, _PAGE_SIZE, source=source, label=label),
        )
