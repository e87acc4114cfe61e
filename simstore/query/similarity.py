"""Exact scores of word pairs, and their explanations. `score_pair` normally needs only DuckDB."""

import math
from collections.abc import Iterable
from operator import attrgetter
from typing import TYPE_CHECKING

from simstore.errors import UnknownWordError
from simstore.progress import log
from simstore.query.resolver import find_resolutions, resolve_batch, resolve_words
from simstore.query.validation import check_positive
from simstore.storage.database import Database
from simstore.storage.records import Model
from simstore.types import TableInput

if TYPE_CHECKING:
    import pyarrow as pa


def score_pair(database: Database, a: str, b: str, *, model: str | None = None, exact: bool = False) -> float:
    """Return the score of `b` as a neighbour of `a`. Raises `UnknownWordError` for an unresolved word."""
    with database.open_connection():
        model_record = database.get_model(model)
        words = resolve_words(database, model_record, [a, b], exact=exact)
        [(score,)] = database.fetch_rows(
            "select similarity(?, ?, model := ?, exact := true)", [*words, model_record.name]
        )
    if score is None:
        score = compute_score(database, model_record, *words)
    if score is None:
        raise UnknownWordError(f"{model_record.name} has no score for {a!r} and {b!r}.")
    return float(score)


def compute_score(database: Database, model: Model, a: str, b: str) -> float | None:
    """Score two resolved words in Python, for a pair that SQL cannot score.

    SQL scores no phrase, and has the kana readings of only the source's words.
    """
    from simstore.parallel import WorkerPool
    from simstore.query.scorers import load_text_scorer

    [score] = load_text_scorer(database, model.name)[1].score_words([a], [b], WorkerPool.from_options())
    return None if math.isnan(score) else float(score)


def score_pairs(
    database: Database,
    pairs: TableInput,
    *,
    model: str | None = None,
    exact: bool = False,
    workers: int | None = None,
    format: str | None = None,
    encoding: str | None = None,
    sheet: str | int | None = None,
    columns: str | Iterable[str | int] | None = None,
) -> pa.Table:
    """Return `word1, word2, score` for each of `pairs`, in order. An unscorable pair has a null score.

    `format`, `encoding` and `sheet` apply if `pairs` is a file.
    """
    import pyarrow as pa

    from simstore.io.options import ReadOptions
    from simstore.io.word_lists import read_pairs
    from simstore.parallel import WorkerPool
    from simstore.query.scorers import load_text_scorer

    query_words, target_words = read_pairs(
        pairs, ReadOptions.from_arguments(format, encoding, sheet, columns)
    )
    with database.open_connection():
        model_record, scorer = load_text_scorer(database, model)
        words = pa.array(
            resolve_batch(database, model_record, [*query_words, *target_words], exact=exact), pa.string()
        )
    pair_count = len(query_words)
    scores = scorer.score_words(words[:pair_count], words[pair_count:], WorkerPool.from_options(workers))
    return pa.table(
        {
            "word1": pa.array(query_words, pa.string()),
            "word2": pa.array(target_words, pa.string()),
            "score": pa.array(scores, from_pandas=True),  # NaN becomes null.
        }
    )


def explain_pair(
    database: Database, a: str, b: str, *, model: str | None = None, k: int = 10, exact: bool = False
) -> pa.Table:
    """Return a score's evidence: shared contexts, a common ancestor, an alignment or a blend's parts.

    For a composed phrase, it is the evidence for its head.
    """
    from simstore.measures import registry
    from simstore.measures.context import StoredModel

    check_positive("k", k)
    with database.open_connection():
        model_record = database.get_model(model)
        words = resolve_words(database, model_record, [a, b], exact=exact)
        resolutions = find_resolutions(database, model_record, words)
        a, b = (max(resolutions[word].list_parts(), key=attrgetter("weight")).word for word in words)
        if [a, b] != words:
            log.warning("The evidence is for the heads %s and %s.", a, b)
        return registry.get_family(model_record.family).explain_pair(
            StoredModel(database, model_record), a, b, k
        )
