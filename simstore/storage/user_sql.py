"""Runs a user's SQL on the store, without letting it change simstore's own objects or files."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress

import duckdb
import pyarrow as pa

from simstore.errors import SimstoreError, format_option
from simstore.io.frames import convert_table
from simstore.storage import migrations
from simstore.storage.connection import Connection
from simstore.storage.database import Database, execute_to_arrow, translate_sql_errors
from simstore.storage.sql_file_guard import check_output_paths
from simstore.storage.sql_object_guard import protect_own_objects
from simstore.storage.transaction import open_transaction
from simstore.types import TableData


def run_user_sql(
    database: Database,
    query: str,
    values: Sequence[object] = (),
    *,
    tables: Mapping[str, TableData] | None = None,
    write: bool = False,
) -> pa.Table:
    """Return the result of the last statement of `query`, with `values` bound to its `?` placeholders.

    The connection is read-only unless `write` is true, in which case `query` runs in one transaction.
    `tables` are visible to this query only, as views.
    """
    arrow_tables = _convert_tables({} if tables is None else tables)
    with database.open_connection() as connection, translate_sql_errors():
        statements = [statement.query for statement in connection.extract_statements(query)]
        if not statements:
            raise SimstoreError("The query is empty: expected a SQL statement, such as `from models`.")
        if not write:
            try:
                with _register_tables(connection, arrow_tables):
                    return _run_statements(database, connection, statements, values)
            except duckdb.Error as error:
                if "read-only mode" in str(error):
                    raise SimstoreError(
                        f"This query modifies the store. Add {format_option('write', True)} to allow that."
                    ) from None
                raise
    with (
        open_transaction(database) as transaction,
        translate_sql_errors(),
        _register_tables(transaction.connection, arrow_tables),
        protect_own_objects(transaction.connection, statements),
    ):
        return _run_statements(database, transaction.connection, statements, values)


def _convert_tables(tables: Mapping[str, TableData]) -> dict[str, pa.Table]:
    option = format_option("tables")
    if not isinstance(tables, Mapping):
        raise SimstoreError(f"Invalid {option}: expected a mapping from name to table, such as {{'df': df}}.")
    for name, table in tables.items():
        if name.lower() in migrations.list_own_names():
            raise SimstoreError(f"Invalid name {name!r} in {option}: simstore uses it. Choose another name.")
        if isinstance(table, str):
            raise SimstoreError(
                f"Invalid table {name!r} in {option}: it is a string. Name a file in the SQL."
            )
    return {name: convert_table(table).arrow for name, table in tables.items()}


@contextmanager
def _register_tables(connection: Connection, tables: Mapping[str, pa.Table]) -> Iterator[None]:
    try:
        for name, table in tables.items():
            connection.register(name, table)
        yield
    finally:
        for name in tables:
            with suppress(duckdb.Error):  # An aborted transaction discards the view itself.
                connection.unregister(name)


def _run_statements(
    database: Database, connection: Connection, statements: Sequence[str], values: Sequence[object]
) -> pa.Table:
    """Check each statement just before it runs, since an earlier one may set a variable that it uses."""
    for statement in statements[:-1]:
        check_output_paths(connection, database.path, statement, ())
        connection.execute(statement)
    check_output_paths(connection, database.path, statements[-1], values)
    return execute_to_arrow(connection, statements[-1], values)
