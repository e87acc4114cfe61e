"""Validates model names and publishes models."""

import json
import re
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Any, NamedTuple

import pyarrow.parquet as pq

from simstore.errors import LockedError, SimstoreError, format_option
from simstore.progress import log
from simstore.storage import ObjectType, macros, staging, versions
from simstore.storage.database import Database
from simstore.storage.protocols import CatalogMeasure
from simstore.storage.records import Model, read_models
from simstore.storage.transaction import TableRows, Transaction, open_staged_transaction

# A model's name must be a valid directory name on every operating system.
_INVALID_NAME_PATTERN = re.compile(r'[<>:"/\\|?*\x00-\x1f\x7f\ud800-\udfff]|^[. ]|[. ]$')
_MAX_NAME_BYTES = 200


class Dependency(NamedTuple):
    """A source or model that a build read."""

    object_type: ObjectType
    name: str
    id: int  # Its id when it was read. Publishing fails if the id has changed since.


@dataclass(frozen=True)
class StagedModel:
    """A solved model whose Parquet files are in a stage."""

    job_hash: str  # Identifies the build's inputs, so that a rerun can find its pending result.
    record: Mapping[str, Any]  # The columns of `_models` that do not depend on the transaction.
    dependencies: Sequence[Dependency]
    tables: Mapping[str, TableRows]  # Rows by table name, without `model_id`.


def make_default_name(source_name: str, measure_name: str) -> str:
    return _INVALID_NAME_PATTERN.sub("_", f"{source_name}_{measure_name}")


def check_new_model(existing_models: Iterable[Model], name: str, replace: bool) -> Model | None:
    """Raise `SimstoreError` if `name` is invalid or in use. Return the model to be replaced, if any."""
    if not name or _INVALID_NAME_PATTERN.search(name) or len(name.encode()) > _MAX_NAME_BYTES:
        raise SimstoreError(
            f"Invalid model name {name!r}: expected a directory name of 1 to {_MAX_NAME_BYTES} bytes, "
            'without < > : " / \\ | ? * and with no dot or space at either end. '
            f"Use another {format_option('name')}."
        )
    for model in existing_models:
        if model.name == name and replace:
            return model
        # Some file systems ignore case and Unicode composition, and would map both names to one directory.
        if _fold_directory_name(model.name) == _fold_directory_name(name):
            replace_hint = f"{format_option('replace', True)}, or " if model.name == name else ""
            raise SimstoreError(
                f"There is already a model {model.name!r}. Use {replace_hint}another {format_option('name')}."
            )
    return None


def _fold_directory_name(name: str) -> str:
    return unicodedata.normalize("NFC", name).casefold()


def publish_model(
    database: Database,
    stage: Path,
    staged_model: StagedModel,
    measure: CatalogMeasure,
    replace: bool,
    memory_bytes: int | None = None,
) -> None:
    """Commit `staged_model`, whose Parquet files are in `stage`. `memory_bytes` is the job's limit.

    If the database is locked, the model is saved in `stage` as a pending result before waiting for the lock.
    After a timeout, a rerun finds it with `publish_pending_result`.
    """
    try:
        with open_staged_transaction(database, stage, wait=False) as transaction:
            transaction.limit_memory(memory_bytes)
            outdated = _insert_model(transaction, staged_model, measure, replace)
    except LockedError:
        _save_pending_result(stage, staged_model)
        staged_model = _load_pending_result(stage)
        try:
            with open_staged_transaction(database, stage) as transaction:
                transaction.limit_memory(memory_bytes)
                (stage / staging.PENDING_RESULT_FILE_NAME).unlink()
                outdated = _insert_model(transaction, staged_model, measure, replace)
        except LockedError as error:
            raise LockedError(
                f"{error} The result is saved, so a rerun of the same command will not solve again."
            ) from None
    outdated.warn_outdated()


def publish_pending_result(database: Database, job_hash: str, measure: CatalogMeasure, replace: bool) -> bool:
    """Publish the result that an earlier run with the same `job_hash` saved. Return whether there was one.

    A pending result of any job is discarded if a source or model that it was built from has since changed.
    """
    for stage in staging.iter_abandoned_stages(database.path):
        if not (stage / staging.PENDING_RESULT_FILE_NAME).exists():
            continue
        staged_model = _load_pending_result(stage)
        if dependency := _find_changed_dependency(database, staged_model.dependencies):
            log.info(
                "Discarding the saved result for %s: the %s %s has changed since.",
                staged_model.record["name"],
                dependency.object_type,
                dependency.name,
            )
            (stage / staging.PENDING_RESULT_FILE_NAME).unlink()
        elif staged_model.job_hash == job_hash:
            log.info("Publishing the result that the previous run saved.")
            publish_model(database, stage, staged_model, measure, replace)
            return True
    return False


def _find_changed_dependency(database: Database, dependencies: Iterable[Dependency]) -> Dependency | None:
    with database.open_connection():
        current = {Dependency("source", source.name, source.id) for source in database.list_sources()}
        current |= {Dependency("model", model.name, model.id) for model in database.list_models()}
    return next((dependency for dependency in dependencies if dependency not in current), None)


def _save_pending_result(stage: Path, staged_model: StagedModel) -> None:
    for table, rows in staged_model.tables.items():
        if not isinstance(rows, Path):
            pq.write_table(rows, stage / f"{table}.parquet")
    staging.write_json_atomically(
        stage / staging.PENDING_RESULT_FILE_NAME,
        [staged_model.job_hash, staged_model.record, staged_model.dependencies, list(staged_model.tables)],
    )


def _load_pending_result(stage: Path) -> StagedModel:
    text = (stage / staging.PENDING_RESULT_FILE_NAME).read_text("utf-8")
    job_hash, record, dependencies, tables = json.loads(text)
    table_files = {table: stage / f"{table}.parquet" for table in tables}
    return StagedModel(job_hash, record, list(map(Dependency._make, dependencies)), table_files)


def _insert_model(
    transaction: Transaction, staged_model: StagedModel, measure: CatalogMeasure, replace: bool
) -> versions.AffectedResults:
    """Insert `staged_model`. Return the results that are outdated if it replaces a model."""
    name, dependencies = staged_model.record["name"], staged_model.dependencies
    existing_models = read_models(transaction.connection)
    replaced_model = check_new_model(existing_models, name, replace)
    dependents = transaction.mark_dependents_stale("model", name)
    for dependency in dependencies:
        if transaction.get_ids(dependency.object_type).get(dependency.name) != dependency.id:
            raise SimstoreError(
                f"Another command changed the {dependency.object_type} {dependency.name!r} during this "
                "build. Run the build again."
            )
        if dependency.object_type == "model" and dependency.name in (name, *dependents):
            raise SimstoreError(
                f"Model {name!r} cannot be built from itself. Use another {format_option('name')}."
            )
    model_id = transaction.allocate_id("model")
    stale_keys = {("model", model.name) for model in existing_models if model.stale}
    transaction.insert_record(
        "_models",
        {
            **staged_model.record,
            "model_id": model_id,
            "is_stale": any((item.object_type, item.name) in stale_keys for item in dependencies),
            "is_default": replaced_model.is_default if replaced_model else not existing_models,
            "stage": transaction.stage.name,
            "created": datetime.now(),
        },
    )
    for dependency in dependencies:
        transaction.insert_record(
            "_needs", {"model_id": model_id, "kind": dependency.object_type, "name": dependency.name}
        )
    for table, rows in staged_model.tables.items():
        transaction.insert_rows(table, rows, model_id=model_id)
    macros.record_measures(transaction.connection, [measure])
    transaction.changed_models.add(name)
    model = next(model for model in read_models(transaction.connection) if model.id == model_id)
    ids_by_name = {existing_model.name: existing_model.id for existing_model in existing_models}
    for part_name in measure.family.list_parts(model):
        transaction.insert_record(
            "_model_parts",
            {"model_id": model_id, "name": part_name, "part_id": ids_by_name[part_name], "is_original": True},
        )
    if replaced_model is None:
        return versions.AffectedResults()
    return versions.replace_model(transaction, replaced_model, model, staged_model.tables)
