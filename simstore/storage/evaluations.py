"""Reads and writes evaluation results (`_evaluations`, `_pair_scores`) and held-out scores (`_held_out`)."""

from collections.abc import Iterable

import pyarrow as pa
import pyarrow.compute as pc

from simstore.errors import SimstoreError
from simstore.storage import ObjectType
from simstore.storage.database import Database
from simstore.storage.transaction import Transaction, open_transaction


def load_pair_scores(database: Database, model_id: int, source_id: int, direction: str | None) -> pa.Table:
    """Return the model's stored scores on the gold set `source_id`, in the gold set's order.

    The columns are `form1, form2, score, rank, is_held_out`; `rank` is 0 where there is none. The table is
    empty unless the stored evaluation used `direction`, which is None for a symmetric model.
    """
    return database.fetch_table(
        """select form1, form2, score, coalesce(rank, 0) as rank, is_held_out
        from _pair_scores
        semi join (from _evaluations where direction is not distinct from ?) using (model_id, source_id)
        where model_id = ? and source_id = ? order by pair""",
        [direction, model_id, source_id],
    )


def load_fold_scores(database: Database, model_id: int) -> pa.Table:
    """Return the cross-validation scores of a model that was fitted to rated pairs, or no rows.

    The columns are `word1, word2, fold, is_held_out, score`, with one row for each pair and fold.
    `is_held_out` marks the row whose fit did not see the pair.
    """
    return database.fetch_table(
        "select word1, word2, fold, is_held_out, score from _held_out where model_id = ?", [model_id]
    )


def load_held_out_scores(database: Database, model_id: int) -> pa.Table:
    """Return the rows of `load_fold_scores` where `is_held_out` is true."""
    return load_fold_scores(database, model_id).filter(pc.field("is_held_out"))


def write_results(database: Database, results: pa.Table, pair_scores: Iterable[pa.Table]) -> None:
    """Store `results` in `_evaluations` and `pair_scores` in `_pair_scores`, in one transaction.

    They replace the earlier rows of the same models and gold sets, outdated or not. Raises `SimstoreError` if
    a model or source in `results` has been replaced or dropped since it was evaluated.
    """
    with open_transaction(database) as transaction:
        _check_ids_exist(
            transaction, "model", results["model_id"].to_pylist() + results["other_id"].to_pylist()
        )
        _check_ids_exist(transaction, "source", results["source_id"].to_pylist())
        transaction.connection.register("_new", results)
        transaction.execute(
            """delete from _evaluations as _old using _new
            where (_old.gold, _old.evaluation) = (_new.gold, _new.evaluation) and (
                _old.model = _new.model
                -- Metrics on the pairs that several models share are comparable only within one run.
                or (_old.against is not null and _new.against is not null)
            )"""
        )
        transaction.execute(
            """delete from _pair_scores as _old using _new
            where (_old.model, _old.source_id) = (_new.model, _new.source_id)"""
        )
        transaction.insert_rows("_evaluations", results)
        for rows in pair_scores:
            transaction.insert_rows("_pair_scores", rows)


def write_retrieval_results(
    transaction: Transaction,
    results: pa.Table,
    query_scores: Iterable[pa.Table],
    rule_scores: Iterable[pa.Table],
) -> None:
    """Store one gold set's `results`, with their rows of `_query_scores` and `_rule_scores`.

    They replace the gold set's earlier rows for the same models, and those for any other collection. Raises
    `SimstoreError` as `write_results` does.
    """
    _check_ids_exist(transaction, "model", results["model_id"].to_pylist())
    [first], models = results[:1].to_pylist(), results["model"].unique().to_pylist()
    _check_ids_exist(transaction, "source", [first["source_id"], first["documents_id"]])
    transaction.execute(
        """delete from _evaluations
        where gold = ? and evaluation = ? and (list_contains(?, model) or documents <> ?)""",
        [first["gold"], first["evaluation"], models, first["documents"]],
    )
    for table, tables in (("_query_scores", query_scores), ("_rule_scores", rule_scores)):
        transaction.execute(
            f"""delete from {table}
            where source_id = $1 and model not in (select model from _evaluations where source_id = $1)""",
            [first["source_id"]],
        )
        for rows in tables:
            transaction.insert_rows(table, rows, source_id=first["source_id"])
    transaction.insert_rows("_evaluations", results)


def _check_ids_exist(transaction: Transaction, object_type: ObjectType, ids: Iterable[int | None]) -> None:
    if not {*ids} <= {*transaction.get_ids(object_type).values(), None}:
        raise SimstoreError(
            f"Another command changed a {object_type} during this evaluation. Run the evaluation again."
        )
