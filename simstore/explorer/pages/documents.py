"""Pages on a collection of documents: a query under BM25 and under a model, and a word's concordance."""

from flask import Blueprint, abort, render_template, request
from flask.typing import ResponseReturnValue

from simstore.explorer.arguments import get_database, read_model, read_raw_text, read_selection, read_word
from simstore.sources.documents.tables import get_document_source, has_documents

blueprint = Blueprint("documents", __name__)

_MAX_CONCORDANCE_ROWS = 50


@blueprint.get("/documents")
def show_search() -> ResponseReturnValue:
    from simstore.apps.search.documents import search_documents

    database = get_database()
    with database.open_connection():
        collections, query, selection = list_collections(), read_raw_text("q").strip(), read_selection()
        collection = _read_collection(collections) if collections else None
        model = read_model() if selection.all_models else None
        rankings = []
        if collection and query:
            for ranking_model in [None, model] if model else [None]:
                name = ranking_model.name if ranking_model else None
                hits = search_documents(database, collection, query, model=name, baseline=name is None)
                option = f"--model={name}" if name else "--baseline"
                command = database.format_command("search", option, "--", collection, query)
                rankings.append((ranking_model, hits.to_pylist(), command))
    return render_template(
        "documents.html",
        collections=collections,
        collection=collection,
        query=query,
        selection=selection,
        model=model,
        rankings=rankings,
    )


@blueprint.get("/concordance")
def show_concordance() -> ResponseReturnValue:
    from simstore.apps.texts.concordance import find_concordance

    database = get_database()
    with database.open_connection():
        word, collections = read_word("w"), list_collections()
        collection = _read_collection(collections)
        # One more row than is shown tells whether there are more.
        rows = find_concordance(
            database, word, documents=collection, k=_MAX_CONCORDANCE_ROWS + 1
        ).to_records()
    return render_template(
        "concordance.html",
        word=word,
        collections=collections,
        collection=collection,
        rows=rows[:_MAX_CONCORDANCE_ROWS],
        has_more=len(rows) > _MAX_CONCORDANCE_ROWS,
        command=database.format_command("concordance", f"--documents={collection}", "--", word),
    )


def list_collections() -> list[str]:
    """Return the names of the sources that keep documents."""
    return [source.name for source in get_database().list_sources() if has_documents(source)]


def _read_collection(collections: list[str]) -> str:
    if name := request.args.get("source"):
        return get_document_source(get_database(), name).name
    return (
        collections[0]
        if collections
        else abort(404, "The store has no documents. Add some with `simstore ingest documents`.")
    )
