"""Schema versions. Each script in migrations/ is applied once, and recorded in the table `_migrations`."""

import re
from importlib.resources import files

import duckdb

from simstore import __version__
from simstore.errors import SimstoreError, format_option
from simstore.storage.connection import Connection


def read_sql_scripts(package: str) -> dict[str, str]:
    """Return the text of each SQL file that is bundled in `package`, by file stem, in file name order."""
    return {
        file.name.removesuffix(".sql"): file.read_text("utf-8")
        for file in sorted(files(package).iterdir(), key=lambda file: file.name)
        if file.name.endswith(".sql")
    }


def read_migrations() -> dict[str, str]:
    """Return this release's migration scripts by name, oldest first."""
    return read_sql_scripts("simstore.migrations")


def list_pending_migrations(connection: Connection) -> dict[str, str]:
    """Return the scripts that the store lacks, by name. Raises `SimstoreError` if it has an unknown one."""
    try:
        version_by_applied_name = dict(connection.execute("select name, version from _migrations").fetchall())
    except duckdb.CatalogException:
        raise SimstoreError(
            f"The store's database was not created by simstore. Use another {format_option('path')}."
        ) from None
    scripts = read_migrations()
    if newest_name := max(version_by_applied_name.keys() - scripts.keys(), default=None):
        raise SimstoreError(
            f"This store was written by a newer simstore ({version_by_applied_name[newest_name]}, format "
            f"{newest_name}), and this is {__version__}. Upgrade simstore to open it."
        )
    return {name: script for name, script in scripts.items() if name not in version_by_applied_name}


def create_migration_table(connection: Connection) -> None:
    connection.execute("create table _migrations (name varchar, version varchar, applied timestamp)")


def apply_pending_migrations(connection: Connection) -> bool:
    """Apply the pending migrations in the caller's transaction. Return whether there were any."""
    pending_migrations = list_pending_migrations(connection)
    for name, script in pending_migrations.items():
        connection.execute(script)
        connection.execute("insert into _migrations values (?, ?, localtimestamp)", [name, __version__])
    return bool(pending_migrations)


def list_tables() -> list[str]:
    """Return the names of the tables that the migrations create. A user's tables are never included."""
    return re.findall(r"create table (\w+)", "".join(read_migrations().values()))


def list_own_names() -> set[str]:
    """Return the names of simstore's tables, sequences, views and macros."""
    scripts = [*read_migrations().values(), *read_sql_scripts("simstore.sql").values()]
    pattern = r"(?m)^create (?:or replace )?(?:table|sequence|view|macro) (\w+)"
    return {"_migrations", *re.findall(pattern, "\n".join(scripts))}


def list_tables_with_column(connection: Connection, column: str) -> list[str]:
    """Return the elements of `list_tables` that have `column`."""
    migration_tables = list_tables()
    rows = connection.execute(
        "select table_name from duckdb_columns() where column_name = ? and schema_name = 'main'", [column]
    ).fetchall()
    return [table for (table,) in rows if table in migration_tables]
