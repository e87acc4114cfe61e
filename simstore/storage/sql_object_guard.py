"""Refuses a user's transaction that changes simstore's own tables, rows, views, macros or sequences."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from simstore.errors import SimstoreError, format_command
from simstore.storage import migrations
from simstore.storage.connection import CATALOG_NAME, Connection
from simstore.storage.sql_tokens import tokenize_statement

_TRANSACTION_KEYWORDS = ("begin", "start", "commit", "end", "rollback", "abort")
# These words can modify a table that the text does not name.
_INDIRECT_WORDS = {"import", "database", "query", "json_execute_serialized_sql"}
# A macro with the name of a built-in function would replace that function inside simstore's macros.
_OBJECTS_SQL = f"""
with functions as materialized (from system.main.duckdb_functions()),
objects(database_name, schema_name, name, oid, definition) as (
    select database_name, schema_name, table_name, table_oid, sql from system.main.duckdb_tables()
    union all select database_name, schema_name, view_name, view_oid, sql from system.main.duckdb_views()
    union all select database_name, schema_name, sequence_name, sequence_oid, sql
    from system.main.duckdb_sequences()
    union all select database_name, schema_name, table_name, index_oid, sql from system.main.duckdb_indexes()
    union all select database_name, schema_name, table_name, trigger_oid, sql
    from system.main.duckdb_triggers()
    union all select database_name, schema_name, function_name, function_oid, macro_definition from functions
)
select name, oid, definition from objects
where database_name in ('{CATALOG_NAME}', 'temp') and schema_name = 'main' and system.main.lower(name) in (
    select unnest($1::varchar[]) union all select function_name from functions where internal
)"""


@contextmanager
def protect_own_objects(connection: Connection, statements: Sequence[str]) -> Iterator[None]:
    """Raise `SimstoreError` if `statements`, which the block runs, change an object of simstore's.

    The caller's transaction must then be rolled back. Only the tables that the text names are scanned.
    """
    for statement in statements:
        if (tokens := tokenize_statement(statement)) and tokens[0].keyword in _TRANSACTION_KEYWORDS:
            raise SimstoreError(
                f"Invalid statement {statement.strip()!r}: the whole query already runs in one transaction. "
                "Remove that statement."
            )
    own_names = migrations.list_own_names()
    words = set(re.findall(r"\w+", " ".join(statements).lower()))
    # A rollback does not undo a change to a sequence.
    if sequences := words & own_names & _list_names(connection, "sequence"):
        raise _make_refusal(sequences)
    tables = own_names & _list_names(connection, "table")
    if not words & _INDIRECT_WORDS:
        tables &= words
    old_objects = _read_objects(connection, own_names)
    old_checksums = {table: _compute_table_checksum(connection, table) for table in tables}
    yield
    connection.execute(f"use {CATALOG_NAME}.main")
    if changed_objects := old_objects ^ _read_objects(connection, own_names):
        raise _make_refusal({name for name, _, _ in changed_objects})
    for table, old_checksum in old_checksums.items():
        if _compute_table_checksum(connection, table) != old_checksum:
            raise _make_refusal({table})


def _list_names(connection: Connection, object_type: str) -> set[str]:
    rows = connection.execute(
        f"select {object_type}_name from duckdb_{object_type}s() where schema_name = 'main'"
    ).fetchall()
    return {name for (name,) in rows}


def _read_objects(connection: Connection, own_names: set[str]) -> set[tuple[str, int, str]]:
    return set(connection.execute(_OBJECTS_SQL, [sorted(own_names)]).fetchall())


def _compute_table_checksum(connection: Connection, table: str) -> object:
    return connection.execute(f"select count(*), sum(hash(rowid, *columns(*))) from {table}").fetchall()


def _make_refusal(names: set[str]) -> SimstoreError:
    return SimstoreError(
        f"This query changes {', '.join(sorted(names))}, which simstore depends on, so nothing was written. "
        "Give your own objects other names, and delete a source or model with "
        f"{format_command('drop', 'NAME')}."
    )
