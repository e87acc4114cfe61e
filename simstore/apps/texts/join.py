"""The `join` command: each row of one table with the most similar rows of another."""

from collections.abc import Sequence

from simstore.apps.texts.nearest import find_nearest_texts
from simstore.apps.texts.rows import TextRows, get_optional_model
from simstore.errors import SimstoreError, format_option
from simstore.io.options import ReadOptions
from simstore.parallel import WorkerPool
from simstore.query.validation import check_positive
from simstore.storage.database import Database
from simstore.types import Rows, TableInput

_RESULT_COLUMNS = {
    "left_id": "string",
    "rank": "int32",
    "right_id": "string",
    "score": "double",
    "left_text": "string",
    "right_text": "string",
    "alignment": "string",
}


def join_tables(
    database: Database,
    left: TableInput | Sequence[str],
    right: TableInput | Sequence[str],
    *,
    on: str | int | None = None,
    right_on: str | int | None = None,
    id: str | int | None = None,
    right_id: str | int | None = None,
    model: str | None = None,
    k: int = 1,
    min_score: float = 0.0,
    encoding: str | None = None,
    sheet: str | int | None = None,
    right_sheet: str | int | None = None,
    workers: int | None = None,
) -> Rows:
    """Return a left outer join in the order of `left`. `Store.join` documents the parameters."""
    check_positive("k", k)
    if not 0 <= min_score <= 1:
        raise SimstoreError(
            f"Invalid {format_option('min_score', min_score)}: expected a number from 0 to 1."
        )
    pool = WorkerPool.from_options(workers)
    left_rows = TextRows.from_table(left, ReadOptions.from_arguments(encoding=encoding, sheet=sheet), on, id)
    right_rows = TextRows.from_table(
        right,
        ReadOptions.from_arguments(encoding=encoding, sheet=right_sheet),
        on if right_on is None else right_on,
        right_id,
        "right_id",
    )
    model_record = get_optional_model(database, model)
    match_lists = find_nearest_texts(database, model_record, left_rows.texts, right_rows.texts, k, pool)
    rows: list[tuple[object, ...]] = []
    for left_id, text, matches in zip(*left_rows, match_lists, strict=True):
        rows += [
            (left_id, rank, right_rows.ids[index], score, text, right_rows.texts[index], alignment)
            for rank, (index, score, alignment) in enumerate(matches, 1)
            if score >= min_score
        ] or [(left_id, None, None, None, text, None, None)]
    return Rows(_RESULT_COLUMNS, rows)
