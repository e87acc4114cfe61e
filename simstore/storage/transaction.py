"""Write transactions. Every change to a store is one short transaction, followed by finalization."""

import json
import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path

import duckdb
import pyarrow as pa

from simstore.errors import LockedError, SimstoreError, format_command, format_option
from simstore.storage import ObjectType, macros, migrations, staging
from simstore.storage.connection import (
    DATABASE_FILE_NAME,
    WRITE_MEMORY_BYTES,
    Connection,
    connect_database,
    translate_schema_errors,
    translate_write_errors,
)
from simstore.storage.protocols import WriteTarget
from simstore.storage.write_access import acquire_write_access, open_copy
from simstore.text.normalization import build_character_table

type TableRows = pa.Table | pa.RecordBatchReader | Path  # Rows to insert; a path is a Parquet file.

_MIN_WRITE_MEMORY_BYTES = 200_000_000  # An insert needs a few row groups in memory.
_ROW_GROUP_SIZE = 122_880  # DuckDB's row group size: such batches load in parallel and need no merging.


@dataclass
class Transaction:
    """An open write transaction. The `with` block of `open_transaction` commits it."""

    connection: Connection
    stage: Path
    changed_models: set[str] = field(default_factory=set)  # Names of added, replaced or dropped models.
    macros_outdated: bool = False  # Regenerates the macros even if `changed_models` is empty.

    def execute(self, sql: str, values: Sequence[object] = ()) -> Connection:
        return self.connection.execute(sql, values)

    def limit_memory(self, job_bytes: int | None) -> None:
        """Keep DuckDB's cache of written blocks to a quarter of `job_bytes`, if that is below its default."""
        if job_bytes is not None and job_bytes // 4 < WRITE_MEMORY_BYTES:
            self.execute(f"set memory_limit = '{max(job_bytes // 4, _MIN_WRITE_MEMORY_BYTES):d}B'")

    def insert_rows(self, table: str, rows: TableRows, **constant_columns: object) -> None:
        """Append `rows` to `table` in order, matching columns by name. A keyword adds a constant column."""
        if isinstance(rows, Path):
            import pyarrow.parquet as pq

            # DuckDB's Parquet reader would treat * or [ in the path as a glob pattern.
            file = pq.ParquetFile(rows)
            rows = pa.RecordBatchReader.from_batches(file.schema_arrow, file.iter_batches(_ROW_GROUP_SIZE))
        elif isinstance(rows, pa.Table):
            rows = rows.to_reader(_ROW_GROUP_SIZE)
        self.connection.register("_input_rows", rows.__arrow_c_stream__())
        placeholders = "".join(f", ? as {name}" for name in constant_columns)
        self.execute(
            f"insert into {table} by name select *{placeholders} from _input_rows",
            [*constant_columns.values()],
        )
        self.connection.unregister("_input_rows")

    def insert_record(self, table: str, record: Mapping[str, object]) -> None:
        """Append one row to `table`. A value that is a mapping is stored as JSON."""
        values = [
            json.dumps(value, ensure_ascii=False) if isinstance(value, Mapping) else value
            for value in record.values()
        ]
        placeholders = ", ".join("?" * len(record))
        self.execute(f"insert into {table} ({', '.join(record)}) values ({placeholders})", values)

    def write_folding_table(self) -> None:
        """Replace the rows of `_chars`, with which the macros normalise a word."""
        self.execute("delete from _chars")
        self.insert_rows("_chars", pa.table(build_character_table()))

    def allocate_id(self, object_type: ObjectType) -> int:
        """Return a new `source_id` or `model_id`. Ids are never reused."""
        return int(self.execute(f"select nextval('_{object_type}_ids')").fetchall()[0][0])

    def get_ids(self, object_type: ObjectType) -> dict[str, int]:
        """Return the current id of each source or each model, by name."""
        return dict(self.execute(f"select name, {object_type}_id from _{object_type}s").fetchall())

    def delete_object(self, object_type: ObjectType, object_id: int) -> None:
        """Delete the rows of a source or model from every table."""
        for table in migrations.list_tables_with_column(self.connection, f"{object_type}_id"):
            self.execute(f"delete from {table} where {object_type}_id = {object_id:d}")

    def list_dependents(self, object_type: ObjectType, name: str) -> list[str]:
        """Return the names of the models that transitively depend on a source or model, oldest first."""
        rows = self.execute(
            """with recursive reachable(kind, name) as (
                select $1::varchar, $2::varchar
                union
                select 'model', _models.name
                from reachable join _needs using (kind, name) join _models using (model_id)
            )
            select name from reachable join _models using (name)
            where kind = 'model' and (kind, name) != ($1, $2) order by model_id""",
            [object_type, name],
        ).fetchall()
        return [dependent for (dependent,) in rows]

    def mark_dependents_stale(self, object_type: ObjectType, name: str) -> list[str]:
        """Mark the models of `list_dependents` as stale, and return their names."""
        names = self.list_dependents(object_type, name)
        self.execute("update _models set is_stale = true where list_contains(?::varchar[], name)", [names])
        return names


@contextmanager
def open_transaction(database: WriteTarget, *, create: bool = False) -> Iterator[Transaction]:
    """Yield a transaction in a new stage, and commit it on exit. `create` creates a missing store.

    New readers may block while it is open, so finish any long computation first.
    """
    from filelock import FileLock

    with staging.open_stage(database.path) as stage:
        if create and not database.exists():
            with FileLock(stage.with_name("create.lock")):
                if not database.exists():
                    with _open_first_transaction(database, stage) as transaction:
                        yield transaction
                    return
        with open_staged_transaction(database, stage) as transaction:
            yield transaction


@contextmanager
def open_staged_transaction(
    database: WriteTarget, stage: Path, *, wait: bool = True
) -> Iterator[Transaction]:
    """Like `open_transaction`, for a command whose files are already in `stage`.

    If `wait` is false, any other connection causes a `LockedError`.
    """
    if not database.exists():
        raise SimstoreError(
            f"There is no store in {database.path}. Set {format_option('path')} or $SIMSTORE to an existing "
            "store."
        )
    with (
        translate_write_errors(database.path),
        translate_schema_errors(),
        acquire_write_access(database, stage, wait=wait) as access,
    ):
        if access.is_exclusive:
            with _run_transaction(database, access.connection, stage) as transaction:
                yield transaction
            staging.finalize_own_stage(access.connection, stage)
            return
        with (
            open_copy(database.file, access, stage) as connection,
            _run_transaction(database, connection, stage) as transaction,
        ):
            yield transaction
        access.connection.close()
        # If another client has already locked the new file, the next command finalizes the stage.
        with suppress(LockedError), connect_database(database.file, wait=False) as connection:
            staging.finalize_own_stage(connection, stage)


@contextmanager
def _run_transaction(database: WriteTarget, connection: Connection, stage: Path) -> Iterator[Transaction]:
    """Migrate the database, yield a transaction, then record the stage's intent and commit."""
    connection.begin()
    was_migrated = migrations.apply_pending_migrations(connection)
    transaction = Transaction(connection, stage, macros_outdated=was_migrated)
    staging.finalize_abandoned_stages(connection, database.path)
    yield transaction
    if was_migrated:
        transaction.write_folding_table()
        _write_missing_variants(transaction, database)
    if transaction.changed_models or transaction.macros_outdated:
        macros.define_macros(connection, database.load_measures())
    staging.write_intent(stage, transaction.changed_models)
    connection.commit()


def _write_missing_variants(transaction: Transaction, database: WriteTarget) -> None:
    """Give variants to the models that an earlier release published."""
    from simstore.storage.model_variants import build_variant_table  # Imports the morphological analysers.

    string_families = [
        measure.family.name for measure in database.load_measures() if measure.family.open_vocabulary
    ]
    model_ids = transaction.execute(
        """select model_id from _models anti join _word_variants using (model_id)
        left join _sources on _sources.name = source
        where not list_contains(?, family) and (settings ->> 'encoder') is null""",
        [string_families],
    ).fetchall()
    for (model_id,) in model_ids:
        words = transaction.connection.sql(
            f"from _model_words where model_id = {model_id:d}"
        ).to_arrow_table()
        transaction.insert_rows("_word_variants", build_variant_table(words), model_id=model_id)


@contextmanager
def _open_first_transaction(database: WriteTarget, stage: Path) -> Iterator[Transaction]:
    """Build the database file in `stage` and rename it after the commit, so that creation is atomic."""
    staged_file = stage / DATABASE_FILE_NAME
    with translate_write_errors(database.path):
        with connect_database(staged_file, stage / "spill") as connection:
            connection.begin()
            migrations.create_migration_table(connection)
            migrations.apply_pending_migrations(connection)
            transaction = Transaction(connection, stage)
            transaction.write_folding_table()
            macros.define_macros(connection, database.load_measures())
            yield transaction
            connection.commit()
            connection.execute("checkpoint")
        staging.write_intent(stage, ())
        staged_file.replace(database.file)
        with staging.wait_for_writers(database.path), connect_database(database.file) as connection:
            staging.finalize_abandoned_stages(connection, database.path)
            staging.finalize_own_stage(connection, stage)


def upgrade_store(database: WriteTarget) -> None:
    """Migrate a store from an earlier release to the current format."""
    if not os.access(database.file, os.W_OK):
        raise SimstoreError(
            f"{database.path} is read-only and in an earlier format. Run {format_command('check')} on a "
            "writable copy to migrate it. Any DuckDB client can query it without migrating."
        )
    with open_transaction(database):
        pass


def checkpoint_wal(database: WriteTarget) -> None:
    """Merge a killed writer's write-ahead log into the database file. On failure, readers replay the log."""
    with (
        suppress(SimstoreError, OSError, duckdb.Error),
        staging.open_stage(database.path) as stage,
        acquire_write_access(database, stage, wait=False) as access,
    ):
        access.connection.execute("checkpoint")
