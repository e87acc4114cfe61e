"""Replaces and deletes versions of models and sources, without losing what refers to them.

A *version* is one `model_id` or `source_id`. A blend is bound to versions of its parts (`_model_parts`). A
version that is replaced or dropped while a blend uses it is *retained* (`_retained_models`) until none does.

Clusterings and evaluations outlive a replacement, and are then *outdated*. In `_evaluations`, the id of a
replaced version becomes 0, which no version has.
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from simstore.errors import format_command
from simstore.progress import log
from simstore.storage import ObjectType
from simstore.storage.records import SCORING_COLUMNS, Model
from simstore.storage.transaction import Transaction

# The columns of `_evaluations` that refer to an object: each id column, with the column of the object's name.
_EVALUATION_REFERENCES: Mapping[ObjectType, Mapping[str, str]] = {
    "model": {"model_id": "model", "other_id": "gold"},
    "source": {"source_id": "gold", "documents_id": "documents"},
}


@dataclass
class AffectedResults:
    """The clusterings and evaluations that a command outdated or deleted."""

    clusterings: set[tuple[str, str]] = field(default_factory=set)  # (clustering name, model name).
    evaluations: set[tuple[str, str]] = field(default_factory=set)  # (model name, gold name).

    def warn_outdated(self) -> None:
        if self.clusterings:
            log.warning(
                "Clusterings kept, and marked outdated: %s. Recompute them with %s.",
                self._describe_clusterings(),
                format_command("cluster", model="MODEL", name="NAME", replace=True),
            )
        if self.evaluations:
            log.warning(
                "Evaluations moved to the view outdated_evaluations: %s. Recompute them with %s.",
                self._describe_evaluations(),
                format_command("evaluate"),
            )

    def warn_deleted(self) -> None:
        if self.clusterings:
            log.warning("Deleted clusterings: %s.", self._describe_clusterings())
        if self.evaluations:
            log.warning("Deleted evaluations: %s.", self._describe_evaluations())

    def _describe_clusterings(self) -> str:
        return ", ".join(f"{name} of {model}" for name, model in sorted(self.clusterings))

    def _describe_evaluations(self) -> str:
        return ", ".join(f"{model} on {gold}" for model, gold in sorted(self.evaluations))


def replace_model(
    transaction: Transaction, old: Model, new: Model, table_names: Iterable[str]
) -> AffectedResults:
    """Remove the version `old` in favour of `new`, whose rows are in `table_names`. Return what it outdates.

    If the two versions are identical, every reference moves to `new`, and nothing is outdated.
    """
    outdated = AffectedResults()
    if _are_identical(transaction, old, new, table_names):
        references = [
            ("_model_parts", "part_id"),
            ("_evaluations", "model_id"),
            ("_evaluations", "other_id"),
            ("_pair_scores", "model_id"),
        ]
    else:
        references = []
        outdated.evaluations = _outdate_evaluations(transaction, "model", old.id)
        transaction.execute("update _evaluations set other_id = 0 where against = ?", [old.name])
        outdated.clusterings = _list_clusterings(transaction, old.id, old.name)
        transaction.execute("delete from _outdated_clusterings where model_id = ?", [old.id])
        for name, _ in outdated.clusterings:
            transaction.insert_record("_outdated_clusterings", {"model_id": old.id, "name": name})
    for table, column in [*references, ("_clusters", "model_id"), ("_outdated_clusterings", "model_id")]:
        transaction.execute(f"update {table} set {column} = ? where {column} = ?", [new.id, old.id])
    _retire_model(transaction, old.id)
    return outdated


def replace_source(transaction: Transaction, source_id: int) -> AffectedResults:
    """Delete the version `source_id`, which is about to be replaced. Return what that outdates."""
    outdated = AffectedResults(evaluations=_outdate_evaluations(transaction, "source", source_id))
    transaction.delete_object("source", source_id)
    return outdated


def drop_objects(transaction: Transaction, objects: Iterable[tuple[ObjectType, str]]) -> AffectedResults:
    """Delete the named sources and models, with their clusterings and evaluations, and return those."""
    deleted = AffectedResults()
    for object_type, name in objects:
        if (object_id := transaction.get_ids(object_type).get(name)) is None:
            continue  # Another command has dropped it.
        for id_column, name_column in _EVALUATION_REFERENCES[object_type].items():
            rows_sql = f"from _evaluations where {id_column} in (0, ?) and {name_column} = ?"
            rows = transaction.execute(f"select model, gold {rows_sql}", [object_id, name]).fetchall()
            deleted.evaluations.update(rows)
            transaction.execute(f"delete {rows_sql}", [object_id, name])
        if object_type == "model":
            deleted.clusterings |= _list_clusterings(transaction, object_id, name)
            _retire_model(transaction, object_id)
            transaction.changed_models.add(name)
        else:
            transaction.delete_object(object_type, object_id)
    return deleted


def _are_identical(transaction: Transaction, old: Model, new: Model, table_names: Iterable[str]) -> bool:
    """Return whether two versions have the same definition, and the same rows in each of `table_names`."""
    fields = ("source", "measure", "family", "details", "top", "floor", "symmetric")
    # A later release may give a measure more parameters, which only `new` records.
    if any(getattr(old, name) != getattr(new, name) for name in fields) or not (
        old.parameters.items() <= new.parameters.items()
    ):
        return False
    return all(
        _hash_rows(transaction, table, old.id) == _hash_rows(transaction, table, new.id)
        for table in ["_model_parts", *table_names]
    )


def _hash_rows(transaction: Transaction, table: str, model_id: int) -> object:
    """Return a hash of the model's rows in `table`, regardless of their order and of `model_id`."""
    return transaction.execute(
        f"""select sum(hash(_row))
        from (select * exclude (model_id) from {table} where model_id = {model_id:d}) as _row"""
    ).fetchall()


def _list_clusterings(transaction: Transaction, model_id: int, model_name: str) -> set[tuple[str, str]]:
    rows = transaction.execute("select distinct name from _clusters where model_id = ?", [model_id])
    return {(name, model_name) for (name,) in rows.fetchall()}


def _outdate_evaluations(
    transaction: Transaction, object_type: ObjectType, object_id: int
) -> set[tuple[str, str]]:
    """Detach the evaluations that refer to a version from it, and return their `model, gold`."""
    evaluations = set()
    for id_column in _EVALUATION_REFERENCES[object_type]:
        condition = f"where {id_column} = {object_id:d}"
        evaluations.update(
            transaction.execute(f"select model, gold from _evaluations {condition}").fetchall()
        )
        transaction.execute(f"update _evaluations set {id_column} = 0 {condition}")
    return evaluations


def _retire_model(transaction: Transaction, model_id: int) -> None:
    """Unpublish the version `model_id`, then delete every retained version that no published model uses."""
    transaction.execute(
        f"insert into _retained_models by name select {SCORING_COLUMNS} from _models where model_id = ?",
        [model_id],
    )
    for table in ("_models", "_clusters", "_outdated_clusterings", "_pair_scores"):
        transaction.execute(f"delete from {table} where model_id = ?", [model_id])
    unused_rows = transaction.execute(
        """with recursive used(model_id) as (
            select model_id from _models
            union
            select part_id from used join _model_parts using (model_id)
        )
        select model_id from _retained_models anti join used using (model_id)"""
    ).fetchall()
    for (unused_id,) in unused_rows:
        transaction.delete_object("model", unused_id)
