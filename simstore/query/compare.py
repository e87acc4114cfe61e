"""One word's neighbours, or one pair's score, under several models."""

from collections.abc import Mapping, Sequence
from functools import cache

from simstore.errors import UnknownWordError
from simstore.progress import log
from simstore.query.neighbors import find_neighbors
from simstore.query.resolver import resolve_words
from simstore.query.similarity import compute_score
from simstore.storage.database import Database
from simstore.storage.records import Model
from simstore.text.normalization import normalize_word
from simstore.types import Rows


def compare_models(
    database: Database,
    word: str,
    other: str | None = None,
    *,
    model: str | Sequence[str] | None = None,
    k: int | None = None,
    exact: bool = False,
) -> Rows:
    """Compare the models named by `model`, or all models.

    With `other`, return `model, measure, score, rank` for the pair, with nulls where a model lacks a word.
    Without it, return `model, rank, neighbor, score` for the top `k` (default 10) of `word`, sorted by rank.
    """
    with database.open_connection():
        # If the store has no model, `get_model` raises the error that says so.
        models = select_models(database, model) or [database.get_model()]
        if other is not None:
            words_by_model = _resolve_for_each_model(database, models, [word, other], exact)
            return _compare_pair(database, models, words_by_model, is_all_models=not model)
        if not model:
            models = [model_record for model_record in models if model_record.top] or models
        rows = [
            (model_name, *row[1:])
            for model_name, words in _resolve_for_each_model(database, models, [word], exact).items()
            for row in find_neighbors(database, *words, model=model_name, k=k).values
        ]
    columns = {"model": "string", "rank": "int32", "neighbor": "string", "score": "double"}
    return Rows(columns, sorted(rows, key=lambda row: row[1]))


def select_models(database: Database, names: str | Sequence[str] | None) -> list[Model]:
    """Return the distinct models of `names`, in order, or all models if `names` is None or an empty list."""
    names = [names] if isinstance(names, str) else names or ()
    return [database.get_model(name) for name in dict.fromkeys(names)] or database.list_models()


def _resolve_for_each_model(
    database: Database, models: Sequence[Model], raw_words: Sequence[str], exact: bool
) -> dict[str, list[str]]:
    """Return the resolved words by model name. Skip a model that lacks a word, and raise if all do."""
    words_by_model, errors = {}, {}
    for model in models:
        try:
            words_by_model[model.name] = resolve_words(database, model, raw_words, exact=exact)
        except UnknownWordError as error:
            errors[model.name] = error
    if not words_by_model:
        raise errors[models[0].name]
    if errors:
        log.info("Not in the vocabulary of: %s.", ", ".join(errors))
    return words_by_model


def _compare_pair(
    database: Database, models: Sequence[Model], words_by_model: Mapping[str, list[str]], is_all_models: bool
) -> Rows:
    @cache
    def fetch_scores(a: str, b: str, model_name: str | None) -> dict[int, tuple[float | None, int | None]]:
        """Return (score, rank) by model id. If `model_name` is None, one query covers every model."""
        rows = database.fetch_rows("from _scores(?, ?, ?)", [a, b, model_name])
        return {model_id: (score, rank) for model_id, score, rank in rows}

    rows = []
    for model in models:
        score, rank = None, None
        if words := words_by_model.get(model.name):
            # In the query for every model, each part of a blend would normalise a stored spelling for itself.
            shares_query = is_all_models and words == list(map(normalize_word, words))
            score, rank = fetch_scores(*words, None if shares_query else model.name).get(
                model.id, (None, None)
            )
            if score is None:
                score = compute_score(database, model, *words)
        rows.append((model.name, model.measure, score, rank))
    return Rows({"model": "string", "measure": "string", "score": "double", "rank": "int32"}, rows)
