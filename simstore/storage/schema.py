"""Compares a store's tables, sequences, views and macros with this release's, and restores them."""

import tempfile
from pathlib import Path
from typing import NamedTuple

from simstore.errors import SimstoreError, format_command
from simstore.progress import log
from simstore.storage import macros, migrations
from simstore.storage.connection import (
    CATALOG_NAME,
    DATABASE_FILE_NAME,
    Connection,
    SchemaError,
    connect_database,
)
from simstore.storage.database import Database
from simstore.storage.protocols import MeasureLoader
from simstore.storage.transaction import Transaction, open_transaction

type Definitions = dict[tuple[str, str], str]  # SQL text by object type and name.

_DEFINITIONS_SQL = f"""
with objects(type, database_name, schema_name, name, definition) as (
    select 'table', database_name, schema_name, table_name, sql from duckdb_tables()
    union all select 'sequence', database_name, schema_name, sequence_name, '' from duckdb_sequences()
    union all select 'view', database_name, schema_name, view_name, sql from duckdb_views()
    union all select 'macro', database_name, schema_name, function_name,
        concat(parameters::varchar, macro_definition) from duckdb_functions()
)
select type, name, string_agg(definition, ';' order by definition) from objects
where database_name = '{CATALOG_NAME}' and schema_name = 'main' group by all order by all"""
# These define the models: the macros are generated from them, and a refresh cannot compute them again.
_CATALOG_TABLES = ("_models", "_needs", "_model_parts", "_retained_models", "_requested_words")


class SchemaFault(NamedTuple):
    object_type: str
    name: str
    state: str  # "missing", "altered" or "empty".
    expected_definition: str

    @property
    def description(self) -> str:
        return f"the {self.object_type} {self.name} is {self.state}"

    @property
    def is_repairable(self) -> bool:
        """Whether the object holds nothing that was ingested, so that it can be computed again."""
        if self.object_type != "table" or self.name in ("_chars", "_measures"):
            return True
        return self.state == "missing" and self.name not in _CATALOG_TABLES and self.is_model_table

    @property
    def is_model_table(self) -> bool:
        return self.object_type == "table" and "model_id" in self.expected_definition


def find_schema_faults(connection: Connection, load_measures: MeasureLoader) -> list[SchemaFault]:
    """Return the objects that differ from those of a new database with the same models."""
    actual_definitions = _read_definitions(connection)
    with tempfile.TemporaryDirectory() as directory:
        reference_file = Path(directory) / DATABASE_FILE_NAME
        with connect_database(reference_file, Path(directory) / "spill") as reference:
            reference.begin()
            migrations.create_migration_table(reference)
            migrations.apply_pending_migrations(reference)
            faults = _compare_definitions(actual_definitions, _read_definitions(reference))
            if any(fault.name in _CATALOG_TABLES for fault in faults):
                return faults
            for table in _CATALOG_TABLES:
                rows = connection.table(table).to_arrow_table()
                Transaction(reference, Path(directory)).insert_rows(table, rows)
            macros.define_macros(reference, load_measures())
            reference.commit()
        # Storing a definition can change its text, so the reference is read back from its file too.
        with connect_database(reference_file) as reference:
            faults = _compare_definitions(actual_definitions, _read_definitions(reference))
    if ("table", "_chars") in actual_definitions and not connection.execute("from _chars limit 1").fetchall():
        faults.append(SchemaFault("table", "_chars", "empty", actual_definitions["table", "_chars"]))
    return faults


def _read_definitions(connection: Connection) -> Definitions:
    rows = connection.execute(_DEFINITIONS_SQL).fetchall()
    return {(object_type, name): definition for object_type, name, definition in rows}


def _compare_definitions(actual: Definitions, expected: Definitions) -> list[SchemaFault]:
    return [
        SchemaFault(*key, "altered" if key in actual else "missing", definition)
        for key, definition in expected.items()
        if actual.get(key) != definition
    ]


def repair_schema(database: Database) -> None:
    """Restore the missing or altered objects, if any. Losing a model table makes every model stale."""
    try:
        with database.open_connection() as connection:
            if not _find_repairable_faults(database, connection):
                return
    except SchemaError:
        pass  # The migration failed. The transaction below repeats it, along with the repair.
    with open_transaction(database) as transaction:
        for fault in _find_repairable_faults(database, transaction.connection):
            log.info("Repairing the store: %s.", fault.description)
            _restore_object(transaction, fault)
        transaction.write_folding_table()
        transaction.macros_outdated = True


def _find_repairable_faults(database: Database, connection: Connection) -> list[SchemaFault]:
    """Like `find_schema_faults`, but raise `SimstoreError` if any fault is not repairable."""
    faults = find_schema_faults(connection, database.load_measures)
    if unrepairable := [fault.description for fault in faults if not fault.is_repairable]:
        raise SimstoreError(
            f"The store cannot be repaired: {', '.join(unrepairable)}. Restore {database.file} from a "
            "backup, or ingest the sources into a new store."
        )
    return faults


def _restore_object(transaction: Transaction, fault: SchemaFault) -> None:
    """Restore a table or sequence. The commit restores the views and macros."""
    if fault.object_type == "table":
        transaction.execute(f"drop table if exists {fault.name}; {fault.expected_definition}")
        if fault.is_model_table:
            transaction.execute("update _models set is_stale = true")
    elif fault.object_type == "sequence":
        object_type = fault.name.removeprefix("_").removesuffix("_ids")
        [(next_id,)] = transaction.execute(
            f"select coalesce(max({object_type}_id), 0) + 1 from _{object_type}s"
        ).fetchall()
        transaction.execute(f"create sequence {fault.name} start {next_id:d}")
    elif fault.object_type == "view" and ("table", fault.name) in _read_definitions(transaction.connection):
        raise SimstoreError(
            f"The table {fault.name} has the name of one of simstore's views. Rename it with any DuckDB "
            f"client, then run {format_command('refresh')}."
        )
