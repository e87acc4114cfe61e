"""Queries on a model's stored neighbour lists (`_neighbors`).

Rank 0 of a list is the word itself, and ranks from 1 to at most `Model.top` are its neighbours. Word ids are
row numbers of `vocabulary.load_model_words`.
"""

from collections.abc import Iterable
from typing import TYPE_CHECKING, NamedTuple

from simstore.storage.database import Database
from simstore.storage.records import Model
from simstore.types import IntArray

if TYPE_CHECKING:
    import pyarrow as pa


class ScoreRange(NamedTuple):
    """The extreme scores of one stored list, including rank 0."""

    max_score: float
    min_score: float | None  # The lowest finite score, or None if no score is finite.


def load_neighbors(
    database: Database, model_id: int, word_ids: IntArray, max_rank: int | None = None
) -> pa.Table:
    """Return `word_id, rank, neighbor_id, score` for `word_ids`, in no particular order.

    The ranks run from 0 to `max_rank`, or to the end of each list if that is None.
    """
    import pyarrow as pa

    # The literal range lets DuckDB skip row groups by their zone maps.
    min_id, max_id = (int(word_ids.min()), int(word_ids.max())) if len(word_ids) else (0, -1)
    with database.open_connection() as connection:
        connection.register("_query_ids", pa.table({"word_id": word_ids}))
        return database.fetch_table(
            """select word_id, rank, neighbor_id, score
            from _neighbors semi join _query_ids using (word_id)
            where model_id = $1 and word_id between $2 and $3 and ($4::bigint is null or rank <= $4)""",
            [model_id, min_id, max_id, max_rank],
        )


def load_all_neighbors(database: Database, model_id: int) -> pa.Table:
    """Return `rank, neighbor_id, score` of every list, by word and rank. Rank 0 identifies a list's word."""
    # The rows are stored in this order, which a scan preserves.
    return database.fetch_table(
        f"select rank, neighbor_id, score from _neighbors where model_id = {model_id:d}"
    )


def get_self_scores(database: Database, model_id: int) -> dict[str, float]:
    """Return each indexed word's score with itself, in code-point order."""
    return dict(
        database.fetch_rows(
            """select word, score from _neighbors join _model_words using (model_id, word_id)
            where model_id = ? and rank = 0 order by word_id""",
            [model_id],
        )
    )


def get_score_ranges(database: Database, model_id: int, words: Iterable[str]) -> dict[str, ScoreRange]:
    """Return the score range of each of the normalised `words` that has a stored list."""
    rows = database.fetch_rows(
        f"""select word, max(score), min(score) filter (isfinite(score))
        from _model_words
        join _neighbors on _neighbors.model_id = {model_id:d} and _neighbors.word_id = _model_words.word_id
        where _model_words.model_id = {model_id:d} and word in (select unnest(?::varchar[]))
        group by word""",
        [list(set(words))],
    )
    return {word: ScoreRange(max_score, min_score) for word, max_score, min_score in rows}


def load_neighbor_weights(database: Database, model: Model, k: int) -> pa.Table:
    """Return `weight, word_id, neighbor_id` for ranks 1 to `k` of every list.

    `weight` is the score mapped to [0, 1] by the macro `_score_weight`, over the list's `ScoreRange`.
    """
    return database.fetch_table(
        """with score_ranges as (
            select word_id, max(score) as max_score, min(score) filter (isfinite(score)) as min_score
            from _neighbors where model_id = $1 group by word_id
        )
        select _score_weight(score, max_score, min_score, $2::double) as weight, word_id, neighbor_id
        from _neighbors join score_ranges using (word_id)
        where model_id = $1 and rank between 1 and $3""",
        [model.id, model.floor, k],
    )
