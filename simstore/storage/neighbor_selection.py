"""Selection of a top k from the stored neighbour lists, for the words whose lists are sufficient.

A stored list holds at most `Model.top` neighbours. It is *sufficient* for a request if no word beyond its end
could be in the result, which is so in three cases:

- The list is shorter than `Model.top`, so every other word scores at the measure's floor.
- The list contains `k` of the candidates, or all of them.
- The list ends below `min_score`.

The caller must compute the top k of every other word. One query serves both result types: `select_rows` loads
neither NumPy nor pyarrow, and `select_table` creates no Python object for each neighbour.
"""

import json
import math
from collections.abc import Collection
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

from simstore.storage.database import Database
from simstore.storage.records import Model
from simstore.text.normalization import replace_surrogates

if TYPE_CHECKING:
    import pyarrow as pa

# In the `Model.details` of a model whose ties are ordered by `Scorer.compute_tie_keys`, after the query word
# itself. Any other model's ties are in code-point order. sql/neighbors.sql tests for it too.
FREQUENCY_TIES = {"ties": "frequency"}

# The result has a row for each selected neighbour, and a marker row of rank 0 for each sufficient list.
_SELECTION_SQL = """
with query_words as (
    select word_id, word from _model_words
    where model_id = {model_id:d} and listed and word in (select unnest(from_json($1, '["varchar"]')))
),
candidates as (
    select word_id as neighbor_id, word as neighbor from _model_words
    where model_id = {model_id:d} {candidate_filter}
),
stored_rows as not materialized (
    select word_id, rank, neighbor_id, score from _neighbors
    where model_id = {model_id:d} and rank <= {max_rank:d}
),
sufficient_words as (
    {sufficient_words}
),
selected_rows as (
    select word, {output_rank} as output_rank, neighbor, score
    from stored_rows
    join sufficient_words using (word_id)
    join candidates using (neighbor_id)
    where score >= $2 and (rank > 0 or ({include_self} and score > $3 and not isnan(score)))
)
select word, output_rank::integer as rank, neighbor, score from selected_rows where output_rank <= {k:d}
union all
select word, 0, null, null from sufficient_words
order by word, rank"""

# The query word has its row wherever it ranks. It counts as a match only above the end of the list, because
# unstored words may rank between that end and a lower self-score.
_SUFFICIENT_WORDS_SQL = """
    select word_id, word
    from stored_rows
    join query_words using (word_id)
    left join candidates using (neighbor_id)
    group by word_id, word
    having max(rank) < {top:d}
        or min(score) filter (rank > 0) < $2
        or count(neighbor) filter (rank > 0) + if(
            {include_self}
                and max(score) filter (rank = 0 and neighbor is not null) > min(score) filter (rank > 0),
            1, 0
        ) >= {required_count:d}"""


class NeighborRow(NamedTuple):
    word: str
    rank: int  # From 1, among the candidates.
    neighbor: str
    score: float


class SelectionResult[T](NamedTuple):
    neighbors: T  # `word, rank, neighbor, score`, sorted by word and rank.
    remaining_words: list[str]  # The sorted query words whose stored list is missing or insufficient.


@dataclass(frozen=True)
class NeighborRequest:
    """The top `k` (at least 1) of each of `words` under `model`. All words must be normalised."""

    model: Model
    words: Collection[str]
    k: int
    candidates: Collection[str] | None = None  # None for the whole vocabulary.
    include_self: bool = False
    min_score: float | None = None


def has_frequency_ties(model: Model) -> bool:
    """Return whether the model's details include `FREQUENCY_TIES`."""
    return FREQUENCY_TIES.items() <= model.details.items()


def select_rows(database: Database, request: NeighborRequest) -> SelectionResult[list[NeighborRow]]:
    """Answer `request` from the sufficient lists, as Python rows."""
    rows = list(map(NeighborRow._make, database.fetch_rows(*_render_query(request))))
    remaining_words = set(request.words).difference(row.word for row in rows)
    return SelectionResult([row for row in rows if row.rank > 0], sorted(remaining_words))


def select_table(database: Database, request: NeighborRequest) -> SelectionResult[pa.Table]:
    """Answer `request` from the sufficient lists, as an Arrow table."""
    import pyarrow.compute as pc

    table = database.fetch_table(*_render_query(request))
    is_marker = pc.equal(table["rank"], 0)
    remaining_words = set(request.words).difference(table["word"].filter(is_marker).to_pylist())
    return SelectionResult(table.filter(pc.invert(is_marker)), sorted(remaining_words))


def _render_query(request: NeighborRequest) -> tuple[str, list[object]]:
    """Return the selection query and its bound values."""
    model, k, candidates = request.model, request.k, request.candidates
    min_score = -math.inf if request.min_score is None else request.min_score
    values: list[object] = [_encode_words(request.words), min_score, model.floor]
    if candidates is not None:
        values.append(_encode_words(candidates))
    if candidates is None and k <= model.top:
        # Every list is sufficient, so there is nothing to count.
        max_rank, sufficient_words = k, "from query_words"
    else:
        max_rank = model.top
        sufficient_words = _SUFFICIENT_WORDS_SQL.format(
            top=model.top,
            include_self=request.include_self,
            required_count=k if candidates is None else min(k, len(candidates)),
        )
    if request.include_self:
        tie_key = "rank" if has_frequency_ties(model) else "neighbor_id"
        output_rank = f"row_number() over (partition by word_id order by score desc, {tie_key})"
    else:
        output_rank = (
            "rank" if candidates is None else "row_number() over (partition by word_id order by rank)"
        )
    sql = _SELECTION_SQL.format(
        model_id=model.id,
        candidate_filter=""
        if candidates is None
        else """and word in (select unnest(from_json($4, '["varchar"]')))""",
        max_rank=max_rank,
        sufficient_words=sufficient_words,
        output_rank=output_rank,
        include_self=request.include_self,
        k=k,
    )
    return sql, values


def _encode_words(words: Collection[str]) -> str:
    """Return a JSON array. DuckDB binds one long string much faster than a Python list."""
    return replace_surrogates(json.dumps(list(words), ensure_ascii=False))
