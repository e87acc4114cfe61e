"""`Database`: read access to a store."""

import os
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any, cast

import duckdb

from simstore.errors import SimstoreError, format_command, format_option, make_unknown_name_error
from simstore.storage import migrations, staging
from simstore.storage.connection import (
    DATABASE_FILE_NAME,
    Connection,
    LockConflictError,
    check_store_path,
    connect_database,
    get_inode,
    get_wal_file,
    translate_schema_errors,
)
from simstore.storage.protocols import MeasureLoader
from simstore.storage.records import Model, Source, read_models, read_sources

if TYPE_CHECKING:
    import pyarrow as pa

type SqlValues = Sequence[object] | Mapping[str, object]  # For positional or for named placeholders.


class _ReopeningConnection:
    """A proxy for a read-only connection, which opens a new one on the first use after `release`."""

    def __init__(self, create_connection: Callable[[], Connection]) -> None:
        self._create_connection = create_connection
        self._connection, self._should_reopen = create_connection(), False

    def __getattr__(self, name: str) -> Any:
        if self._should_reopen:
            self._connection, self._should_reopen = self._create_connection(), False
        return getattr(self._connection, name)

    def release(self, *, permanently: bool = False) -> None:
        self._connection.close()
        self._should_reopen = not permanently


class Database:
    """The store in the directory `path`, which defaults to $SIMSTORE and then to ./store.

    The database file is open only during a call or an `open_connection` block, so that other processes can
    write in between. `load_measures` supplies the measure families when a write regenerates the macros.
    """

    def __init__(self, path: str | os.PathLike[str] | None, load_measures: MeasureLoader) -> None:
        self.load_measures = load_measures
        self.path = Path(path or os.environ.get("SIMSTORE") or "store").expanduser().absolute()
        check_store_path(self.path)
        self.file = self.path / DATABASE_FILE_NAME
        self._thread_state = threading.local()

    def __repr__(self) -> str:
        return f"{type(self).__name__}({str(self.path)!r})"

    def exists(self) -> bool:
        """Return whether the database file exists. The first ingest creates it."""
        return self.file.is_file()

    @contextmanager
    def open_connection(self) -> Iterator[Connection]:
        """Yield a read-only connection that this thread's queries reuse until the block ends.

        Blocks may be nested. The outermost one migrates the store and recovers from a crash, if necessary.
        It reads one snapshot of the store, until this thread writes.
        """
        if (active_connection := getattr(self._thread_state, "connection", None)) is not None:
            yield active_connection
            return
        connection = self._thread_state.connection = _ReopeningConnection(self._create_connection)
        try:
            yield cast("Connection", connection)
        finally:
            self._thread_state.connection = None
            connection.release(permanently=True)

    def release_connection(self) -> None:
        """Release the lock of this thread's `open_connection` block, if any, until its next query."""
        if (active_connection := getattr(self._thread_state, "connection", None)) is not None:
            active_connection.release()

    def _create_connection(self) -> Connection:
        """Return a new read-only connection, after any pending migration and crash recovery."""
        if not self.exists():
            raise SimstoreError(
                f"There is no store in {self.path}. Set {format_option('path')} or $SIMSTORE to an existing "
                f"store, or create one by ingesting a source or with {format_command('demo')}."
            )
        inode = get_inode(self.file)
        connection = connect_database(self.file)
        try:
            if not (pending_migrations := migrations.list_pending_migrations(connection)):
                self._recover_stages(connection, inode)
                if not (get_wal_file(self.file).exists() and os.access(self.path, os.W_OK)):
                    return connection
        except BaseException:
            connection.close()
            raise
        connection.close()
        from simstore.storage.transaction import checkpoint_wal, upgrade_store  # Loads pyarrow.

        if pending_migrations:
            upgrade_store(self)
        else:
            checkpoint_wal(self)
        return connect_database(self.file)

    def _recover_stages(self, connection: Connection, inode: int | None) -> None:
        """Finalize the abandoned stages, if `connection`, opened on the file `inode`, is not outdated."""
        if not staging.has_stages(self.path):
            return
        # Queries do not need the Parquet files, so after any failure a later command finalizes them.
        with suppress(OSError, duckdb.Error, LockConflictError), staging.lock_writers(self.path):
            if inode == get_inode(self.file):
                staging.finalize_abandoned_stages(connection, self.path)

    def fetch_table(self, sql: str, values: SqlValues = ()) -> pa.Table:
        """Run the query `sql`, with `values` bound to its placeholders, and return an Arrow table."""
        with self.open_connection() as connection, translate_sql_errors():
            return execute_to_arrow(connection, sql, values)

    def fetch_rows(self, sql: str, values: SqlValues = ()) -> list[tuple[Any, ...]]:
        """Like `fetch_table`, but return tuples and do not load pyarrow."""
        with self.open_connection() as connection, translate_sql_errors():
            return connection.execute(sql, values).fetchall()

    def fetch_column(self, sql: str, values: SqlValues = ()) -> list[Any]:
        """Like `fetch_rows`, but return the values of a single-column query."""
        return [value for (value,) in self.fetch_rows(sql, values)]

    def list_sources(self) -> list[Source]:
        """Return every source, oldest first."""
        with self.open_connection() as connection, translate_schema_errors():
            return read_sources(connection)

    def list_models(self) -> list[Model]:
        """Return every model, oldest first."""
        with self.open_connection() as connection, translate_schema_errors():
            return read_models(connection)

    def get_source(self, name: str, *kinds: str) -> Source:
        """Return the source `name`. If `kinds` is not empty, the source's kind must be one of them."""
        sources = self.list_sources()
        valid_sources = {source.name: source for source in sources if not kinds or source.kind in kinds}
        if name in valid_sources:
            return valid_sources[name]
        for source in sources:
            if source.name == name:
                raise SimstoreError(
                    f"Invalid source {name!r}: it is a {source.kind} source, expected {' or '.join(kinds)}."
                )
        raise make_unknown_name_error("source", name, valid_sources)

    def get_model(self, name: str | None = None) -> Model:
        """Return the model `name`, or the default model if `name` is None."""
        models = self.list_models()
        for model in models:
            if model.is_default if name is None else model.name == name:
                return model
        if name is None:
            raise SimstoreError(
                f"The store has no model yet. Create one with {format_command('solve', 'SOURCE')}."
            )
        raise make_unknown_name_error("model", name, [model.name for model in models])

    def open_scratch_directory(self) -> AbstractContextManager[Path]:
        """Create a temporary directory on the store's disk. After a crash, the next command removes it."""
        return staging.open_stage(self.path)


def execute_to_arrow(connection: Connection, sql: str, values: SqlValues) -> pa.Table:
    """Run `sql` and return its result. A statement without a result returns a table with no columns."""
    import pyarrow as pa

    result = connection.sql(sql, params=values or None)
    return pa.table({}) if result is None else result.to_arrow_table()


@contextmanager
def translate_sql_errors() -> Iterator[None]:
    """Convert DuckDB's errors, including those that the macros raise, to `SimstoreError`."""
    try:
        yield
    except duckdb.Error as error:
        raise SimstoreError(str(error).removeprefix("Invalid Input Error: ")) from error
