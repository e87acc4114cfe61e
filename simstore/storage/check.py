"""Verifies the integrity of a store's database and Parquet files."""

import json
from collections.abc import Iterator
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import NamedTuple

import duckdb
import pyarrow as pa
import pyarrow.parquet as pq

from simstore.errors import format_command
from simstore.progress import log
from simstore.storage import migrations, parquet, schema, staging
from simstore.storage.compaction import compact_database
from simstore.storage.connection import DATABASE_FILE_NAME, Connection, SchemaError, connect_database
from simstore.storage.database import Database
from simstore.types import Rows

_RESTORE_REMEDY = "restore the file from a backup, or ingest the sources into a new store"


class IntegrityProblem(NamedTuple):
    file: str  # Relative to the store's directory.
    problem: str
    remedy: str


def check_store(database: Database, *, compact: bool = False) -> Rows:
    """Return `file, problem, remedy` for each missing or damaged file or database object.

    If `compact` is true, the database file is then compacted.
    """
    problems = list(_find_problems(database))
    if compact:
        old_size = database.file.stat().st_size
        compact_database(database)
        new_size = database.file.stat().st_size
        log.info("Compacted the database from %.1f MB to %.1f MB.", old_size / 1e6, new_size / 1e6)
    return Rows(dict.fromkeys(IntegrityProblem._fields, "string"), [*problems])


def _find_problems(database: Database) -> Iterator[IntegrityProblem]:
    database.release_connection()
    try:
        with database.open_connection() as connection:
            connection.execute("select 1")  # Reopens a released connection, which finalizes the stages.
    except SchemaError as error:  # The damage prevents a migration.
        yield IntegrityProblem(DATABASE_FILE_NAME, str(error).splitlines()[0], _format_refresh_remedy())
        return
    database.release_connection()
    with ExitStack() as stack:
        # A writer would replace the files during the check. The lock is unavailable in a read-only store.
        with suppress(OSError):
            stack.enter_context(staging.wait_for_writers(database.path))
        connection = stack.enter_context(connect_database(database.file))
        try:
            faults = schema.find_schema_faults(connection, database.load_measures)
        except duckdb.IOException:
            if not (problems := list(_check_tables(connection))):
                raise
            yield from problems
            return
        if faults:
            for fault in faults:
                remedy = _format_refresh_remedy() if fault.is_repairable else _RESTORE_REMEDY
                yield IntegrityProblem(DATABASE_FILE_NAME, fault.description, remedy)
            return  # The other checks query these objects.
        yield from list(_check_tables(connection)) or _check_neighbor_counts(connection, database.path)
        yield from _check_model_files(connection, database.path)
        yield from _check_exported_views(connection, database.path)


def _check_tables(connection: Connection) -> Iterator[IntegrityProblem]:
    """Scan every column, since DuckDB verifies a block's checksum when it reads the block."""
    for table in migrations.list_tables():
        try:
            connection.execute(f"select max(hash(columns(*))) from {table}").fetchall()
        except duckdb.Error as error:
            problem = f"{table} cannot be read: {str(error).splitlines()[0]}"
            yield IntegrityProblem(DATABASE_FILE_NAME, problem, _RESTORE_REMEDY)


def _check_neighbor_counts(connection: Connection, store_path: Path) -> Iterator[IntegrityProblem]:
    """Compare each model's rows in `_neighbors` with those of its S.parquet, to detect deleted rows."""
    for model_name, row_count in connection.execute(
        """select name, count(word_id) from _models left join _neighbors using (model_id)
        group by name order by name"""
    ).fetchall():
        file = staging.find_model_file(connection, store_path, model_name, "S.parquet")
        # `_check_model_files` reports an unreadable file.
        with suppress(OSError, pa.ArrowException), file.open("rb") as stream:
            if row_count != (expected_count := pq.ParquetFile(stream).metadata.num_rows):
                problem = f"model {model_name!r} has {row_count} stored neighbours, expected {expected_count}"
                yield IntegrityProblem(DATABASE_FILE_NAME, problem, _format_refresh_remedy(model_name))


def _check_model_files(connection: Connection, store_path: Path) -> Iterator[IntegrityProblem]:
    for model_name, checksums in connection.execute(
        "select name, files from _models order by name"
    ).fetchall():
        for file_name, expected_checksum in json.loads(checksums).items():
            file = staging.get_model_directory(store_path, model_name) / file_name
            current_file = staging.find_model_file(connection, store_path, model_name, file_name)
            try:
                if not current_file.is_file() or parquet.compute_checksum(current_file) != expected_checksum:
                    yield _describe_file_problem(store_path, file, model_name)
                elif current_file != file:
                    staging.warn_of_locked_file(file)
            except PermissionError as error:
                _warn_of_unreadable_file(file, error)


def _check_exported_views(connection: Connection, store_path: Path) -> Iterator[IntegrityProblem]:
    for view in staging.EXPORTED_VIEWS:
        file = store_path / f"{view}.parquet"
        try:
            with file.open("rb") as stream:
                row_count = pq.ParquetFile(stream).read().num_rows
            is_valid = row_count == len(connection.table(view)) or staging.has_unfinalized_stages(store_path)
        except PermissionError as error:
            _warn_of_unreadable_file(file, error)
            continue
        except OSError, pa.ArrowException:
            is_valid = False
        if not is_valid:
            yield _describe_file_problem(store_path, file)


def _warn_of_unreadable_file(file: Path, error: PermissionError) -> None:
    log.warning("%s was not checked: %s. Another program may have locked it.", file, error.strerror)


def _format_refresh_remedy(*arguments: str) -> str:
    return format_command("refresh", *arguments).strip("`")


def _describe_file_problem(store_path: Path, file: Path, *refresh_arguments: str) -> IntegrityProblem:
    return IntegrityProblem(
        file.relative_to(store_path).as_posix(),
        "damaged" if file.is_file() else "missing",
        _format_refresh_remedy(*refresh_arguments),
    )
