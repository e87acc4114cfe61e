"""The queries that each model helps and hurts most, and the synonym rules that hurt."""

from collections.abc import Iterator, Sequence

from simstore.storage.database import Database
from simstore.types import Rows

_MAX_RULE_COUNT = 20
_QUERIES_SQL = """select query_id, text, round(ndcg, 3), round(ndcg_change, 3)
    from query_scores where gold = $1 and model = $2 and $3 * ndcg_change > 1e-9
    order by $3 * ndcg_change desc, query_id limit $4"""
_RULES_SQL = f"""select line, rule, queries, round(ndcg_change, 3)
    from rule_scores where gold = $1 and model = $2 and ndcg_change < -1e-9
    order by queries * ndcg_change, line limit {_MAX_RULE_COUNT}"""
_QUERY_COLUMNS = {"query_id": "string", "text": "string", "ndcg": "double", "ndcg_change": "double"}
_RULE_COLUMNS = {"line": "int32", "rule": "string", "queries": "int32", "ndcg_change": "double"}


def load_details(database: Database, gold: str, models: Sequence[str], query_count: int) -> dict[str, Rows]:
    """Return the non-empty tables of the stored results of `models` on `gold`, by title."""
    with database.open_connection():
        return {
            title: rows
            for model in models
            for title, rows in _iter_tables(database, gold, model, query_count)
            if rows.values
        }


def _iter_tables(database: Database, gold: str, model: str, query_count: int) -> Iterator[tuple[str, Rows]]:
    for verb, sign in (("helps", 1), ("hurts", -1)):
        values = database.fetch_rows(_QUERIES_SQL, [gold, model, sign, query_count])
        yield f"Queries that {model} {verb} most", Rows(_QUERY_COLUMNS, values)
    yield f"Rules of {model} that hurt", Rows(_RULE_COLUMNS, database.fetch_rows(_RULES_SQL, [gold, model]))
