"""The explorer's read-only database access. Each result keeps its SQL text, which the page displays."""

import os
import re
import shlex
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass
from typing import Any

from simstore.errors import SimstoreError, format_command
from simstore.explorer.throttle import ReadThrottle
from simstore.storage import migrations
from simstore.storage.connection import Connection, connect_database, quote_string
from simstore.storage.database import Database, translate_sql_errors
from simstore.store import load_measures

type SqlValue = str | int | list[str]


@dataclass(frozen=True)
class QueryResult:
    sql: str
    rows: list[dict[str, Any]]


class ExplorerDatabase(Database):
    """A `Database` that never waits for a writer, migrates the store or finalizes abandoned stages."""

    def __init__(self, path: str | os.PathLike[str] | None = None) -> None:
        super().__init__(path, load_measures)
        self._throttle = ReadThrottle()

    @contextmanager
    def open_connection(self) -> Iterator[Connection]:
        is_nested = getattr(self._thread_state, "connection", None) is not None
        with (
            nullcontext() if is_nested else self._throttle.admit_reader(),
            super().open_connection() as connection,
        ):
            yield connection

    def _create_connection(self) -> Connection:
        if not self.exists():
            return super()._create_connection()  # Raises the error for a missing store.
        connection = connect_database(self.file, wait=False)
        try:
            if migrations.list_pending_migrations(connection):
                raise SimstoreError(
                    f"{self.path} is in an earlier format. Run {format_command('check')} to migrate it."
                )
        except BaseException:
            connection.close()
            raise
        return connection

    def format_command(self, command: str, *arguments: str) -> str:
        """Return a shell command on this store, for a panel whose rows have no SQL macro."""
        return shlex.join(["simstore", command, f"--store={self.path.resolve()}", *arguments])

    def run_query(self, sql: str, **values: SqlValue) -> QueryResult:
        """Run `sql` with each `$name` bound to `values[name]`."""
        with self.open_connection() as connection, translate_sql_errors():
            result = connection.execute(sql, values)
            names = [column[0] for column in result.description]
            rows = [dict(zip(names, row, strict=True)) for row in result.fetchall()]
        return QueryResult(inline_values(sql, **values), rows)


def inline_values(sql: str, **values: SqlValue) -> str:
    """Return `sql` with `values` as literals, for display. The explorer never runs this text."""
    return re.sub(r"\$(\w+)", lambda name: _format_literal(values[name[1]]), sql) + ";"


def _format_literal(value: SqlValue) -> str:
    if isinstance(value, list):
        return f"[{', '.join(map(_format_literal, value))}]"
    return quote_string(value) if isinstance(value, str) else str(value)
