"""The search box: suggestions, redirects to a word, category or pair, and the words that match a text."""

import re
from collections.abc import Iterator
from functools import cache
from itertools import chain

from flask import Blueprint, jsonify, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue

from simstore.explorer import queries
from simstore.explorer.arguments import (
    fetch_result_page,
    find_spelling,
    get_database,
    is_word,
    read_raw_text,
    read_word,
)
from simstore.explorer.database import QueryResult
from simstore.query.resolver import find_resolutions
from simstore.text.forms import find_dictionary_forms
from simstore.text.normalization import list_spellings

blueprint = Blueprint("search", __name__)

_SUGGESTION_COUNT, _PAGE_SIZE = 10, 50
_MAX_TERMS = 8  # A longer text is treated as one term, which bounds the number of lookups.
_PUNCTUATION_PATTERN = re.compile("[,、;・/]")  # After NFKC, which maps the full-width forms to these.
_TO_KATAKANA = {code: code + 0x60 for code in range(ord("ぁ"), ord("ゖ") + 1)}


@blueprint.get("/suggest")
def suggest_words() -> ResponseReturnValue:
    if not (text := list_spellings(read_raw_text("q")).folded):
        return jsonify([])
    values = _build_text_values(text)
    rows = get_database().run_query(queries.MATCHES, limit=_SUGGESTION_COUNT, offset=0, **values).rows
    return jsonify([{"word": row["word"], "definition": row["definition"]} for row in rows])


@blueprint.get("/search")
def resolve_search() -> ResponseReturnValue:
    """Redirect to a word, a category or a pair, or else say which of the typed words are unknown."""
    if not (text := list_spellings(read_raw_text("q")).cleaned):
        return redirect(url_for("home.show_home"))
    with get_database().open_connection():
        if is_word(word := find_spelling(text)):
            return redirect(url_for("word.show_word", w=word))
        if len(terms := _split_terms(text)) > _MAX_TERMS or terms in ([], [text]) or _is_category(word):
            return handle_unknown_word(word)
        resolve_term = cache(_resolve_term)
        if " " in (phrase := resolve_term(text) or ""):  # An inflected phrase: ice creams.
            return redirect(url_for("word.show_word", w=phrase, typed=text))
        for split in _list_splits(text, terms):
            if all(words := [resolve_term(term) or "" for term in split]):
                typed = [term for term in split if resolve_term(term) != find_spelling(term)]
                if len(words) == 1:
                    return redirect(url_for("word.show_word", w=words[0], typed=typed))
                return redirect(url_for("pair.show_pair", a=words[0], b=words[1], typed=typed))
        term_rows = [
            (
                term,
                resolve_term(term),
                None if resolve_term(term) else _find_close_spellings(find_spelling(term)),
            )
            for term in dict.fromkeys(terms)
        ]
        return _render_matches(word, terms=term_rows)


@blueprint.get("/matches")
def show_matches() -> ResponseReturnValue:
    with get_database().open_connection():
        return _render_matches(read_word("q"))


def handle_unknown_word(text: str) -> ResponseReturnValue:
    """Redirect to the category `text` or to its dictionary form, or else list close spellings."""
    if _is_category(text):
        return redirect(url_for("category.show_category", c=text))
    if form := _find_stored_form(text):
        return redirect(url_for("word.show_word", w=form, typed=text))
    return _render_matches(text), 200 if request.endpoint == "search.resolve_search" else 404


def _split_terms(text: str) -> list[str]:
    """Split `text` at punctuation or, if that gives fewer than two terms, at whitespace."""
    terms = [term for raw_term in _PUNCTUATION_PATTERN.split(text) if (term := raw_term.strip())]
    return terms[0].split() if len(terms) == 1 else terms


def _list_splits(text: str, terms: list[str]) -> Iterator[list[str]]:
    """Yield each reading of `terms` as one word or a pair. Either word of a pair may contain spaces."""
    if len(terms) <= 2:
        yield terms
    elif terms == text.split():
        for index in range(1, len(terms)):
            yield [" ".join(terms[:index]), " ".join(terms[index:])]


def _resolve_term(term: str) -> str | None:
    return word if is_word(word := find_spelling(term)) else _find_stored_form(word)


def _find_stored_form(text: str) -> str | None:
    """Return a model's variant or dictionary form of `text`, or else a dictionary form that a source has."""
    database = get_database()
    resolutions = (find_resolutions(database, model, [text]).get(text) for model in database.list_models())
    words = (resolution.word for resolution in resolutions if resolution)
    return next(filter(is_word, chain(words, find_dictionary_forms(text))), None)


def _is_category(label: str) -> bool:
    return bool(get_database().run_query(queries.CATEGORY_SOURCES, label=label).rows)


def _build_text_values(text: str) -> dict[str, str]:
    """Hiragana also matches katakana, for unconverted IME input."""
    return {"text": text, "katakana": text.translate(_TO_KATAKANA)}


def _find_close_spellings(text: str) -> QueryResult:
    return get_database().run_query(queries.CLOSE_SPELLINGS, **_build_text_values(text))


def _render_matches(text: str, **context: object) -> str:
    return render_template(
        "search.html",
        text=text,
        is_word=is_word(text),
        matches=fetch_result_page(queries.MATCHES, _PAGE_SIZE, **_build_text_values(text)),
        spellings=_find_close_spellings(text),
        **context,
    )
