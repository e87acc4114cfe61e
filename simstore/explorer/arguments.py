"""The current request's database and validated query arguments.

Words are passed in the query string, where a slash or a dot has no special meaning.
"""

from dataclasses import dataclass
from typing import Any

from flask import abort, g, request

from simstore.explorer import queries
from simstore.explorer.database import ExplorerDatabase, QueryResult
from simstore.storage.records import Model
from simstore.text.normalization import list_spellings

MAX_WORD_LENGTH = 500
MAX_NEIGHBORS, MAX_GRAPH_NEIGHBORS = 100, 30
_DEFAULT_K = 10
_MAX_PAGE_NUMBER = 1_000_000


@dataclass(frozen=True)
class Selection:
    """The state of the controls that the word page and the graph page share."""

    k: int
    named_models: list[Model]  # From the repeatable argument `model`. The graph draws the first.
    all_models: list[Model]  # The default model is first.
    includes_others: bool  # Whether the word page also lists the models that are not named.

    @property
    def models(self) -> list[Model]:
        """The models that the word page lists, in order."""
        other_models = [model for model in self.all_models if model not in self.named_models]
        return self.named_models + other_models * self.includes_others

    def build_arguments(self, first_model: Model | None = None, max_k: int = MAX_NEIGHBORS) -> dict[str, Any]:
        """Return the `url_for` arguments that reproduce this selection, with `first_model` first."""
        names = [*dict.fromkeys(model.name for model in (first_model, *self.named_models) if model)]
        return {
            "k": None if self.k == _DEFAULT_K else min(self.k, max_k),
            "model": names,
            "others": "all" if names and self.includes_others else None,
        }


@dataclass(frozen=True)
class ResultPage:
    """One page of a query whose rows have the column `total`, which is the row count of all pages."""

    result: QueryResult
    number: int  # Starts at 1.
    size: int

    @property
    def offset(self) -> int:
        return (self.number - 1) * self.size

    @property
    def total(self) -> int:
        return int(self.result.rows[0]["total"]) if self.result.rows else 0


def get_database() -> ExplorerDatabase:
    database: ExplorerDatabase = g.database
    return database


def read_raw_text(key: str) -> str:
    if len(text := request.args.get(key, "")) > MAX_WORD_LENGTH:
        abort(400, f"A word can have up to {MAX_WORD_LENGTH} characters.")
    return text


def read_word(key: str) -> str:
    return find_spelling(read_raw_text(key)) or abort(400, "The address lacks a word. Search for one above.")


def read_model(key: str = "model") -> Model:
    return get_database().get_model(request.args.get(key))


def read_selection(max_k: int = MAX_NEIGHBORS) -> Selection:
    k, database = _read_integer("k", _DEFAULT_K, max_k), get_database()
    models = sorted(database.list_models(), key=lambda model: not model.is_default)
    model_by_name = {model.name: model for model in models}
    names = dict.fromkeys(request.args.getlist("model"))
    named_models = [model_by_name.get(name) or database.get_model(name) for name in names]
    return Selection(k, named_models, models, not names or request.args.get("others") == "all")


def fetch_result_page(sql: str, size: int, **values: str) -> ResultPage:
    """Run `sql` with the `$limit` and `$offset` of the request's `page` argument."""
    number = _read_integer("page", 1, _MAX_PAGE_NUMBER)
    result = get_database().run_query(sql, limit=size, offset=(number - 1) * size, **values)
    if number > 1 and not result.rows:
        abort(404, f"The results end before page {number}. Choose a lower page number.")
    return ResultPage(result, number, size)


def find_spelling(text: str) -> str:
    """Return the first of the spellings of `text` that a source has, or else the case-folded one."""
    *unfolded_spellings, folded = dict.fromkeys(list_spellings(text))
    return next(filter(is_word, unfolded_spellings), folded)


def is_word(word: str) -> bool:
    return bool(get_database().run_query(queries.OCCURRENCES, word=word).rows)


def _read_integer(key: str, default: int, max_value: int) -> int:
    value = request.args.get(key, type=int) if key in request.args else default
    if not value or not 0 < value <= max_value:
        abort(400, f"{key} must be an integer from 1 to {max_value}.")
    return value
