"""Opens the database file. DuckDB allows one writing process or many reading ones, so opening may block."""

import os
import re
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import duckdb

from simstore.errors import LockedError, SimstoreError, format_command, format_option
from simstore.progress import log

type Connection = duckdb.DuckDBPyConnection

CATALOG_NAME = "simstore"
DATABASE_FILE_NAME = f"{CATALOG_NAME}.duckdb"
WRITE_MEMORY_BYTES = 2_000_000_000
STORAGE_VERSION = "v1.4.0"  # The oldest DuckDB release that must be able to read a store.
_DEFAULT_LOCK_TIMEOUT_SECONDS = 60
_WARNING_DELAY_SECONDS = 0.2
_RETRY_INTERVAL_SECONDS = 0.05
_LOCK_CONFLICT_MESSAGES = (
    "Could not set lock",
    "already open",
    "different configuration",
    "file handle conflict",
)
# DuckDB takes `?` for the start of a URL's query when it names the write-ahead log, and `\` for a separator.
_UNSUPPORTED_PATH_PATTERN = re.compile(r"[?\\\x00\ud800-\udfff]")
_DESCRIPTOR_DIRECTORY = Path("/dev/fd")

_instance_cache_lock = threading.Lock()
_attached_inodes: set[int] = set()  # Of the files that `_open_reader` opened outside the instance cache.


class LockConflictError(Exception):
    """One attempt to get a lock failed. The argument describes the holder."""


class LockWaiter:
    """Paces the attempts to lock `file`, for `SIMSTORE_WAIT` seconds or, if `wait` is false, for none."""

    def __init__(self, file: Path, *, wait: bool = True) -> None:
        self._file, self._wait = file, wait
        self._start_time, self._has_warned = time.monotonic(), False

    @property
    def elapsed_seconds(self) -> float:
        return time.monotonic() - self._start_time

    def has_timed_out(self) -> bool:
        return not self._wait or self.elapsed_seconds >= _get_lock_timeout_seconds()

    def sleep_or_raise(self, holder: object) -> None:
        """Sleep until the next attempt, or raise a `LockedError` that names `holder` after the timeout."""
        if self.has_timed_out():
            raise LockedError(
                f"{self._file} is locked by {holder}. Close that connection and retry, "
                "or set SIMSTORE_WAIT to a longer timeout in seconds."
            ) from None
        if self.elapsed_seconds > _WARNING_DELAY_SECONDS and not self._has_warned:
            log.warning("Waiting for %s, which holds the lock on %s.", holder, self._file)
            self._has_warned = True
        time.sleep(_RETRY_INTERVAL_SECONDS)


def check_store_path(store_path: Path) -> None:
    """Raise `SimstoreError` if DuckDB cannot use a database in the directory `store_path`."""
    match = _UNSUPPORTED_PATH_PATTERN.search("".join(store_path.parts[1:]))
    if not match:
        store_path = store_path.resolve()
        match = _UNSUPPORTED_PATH_PATTERN.search("".join(store_path.parts[1:]))
    if match:
        raise SimstoreError(
            f"Invalid store path {str(store_path)!r}: DuckDB does not support the character {match[0]!r} in "
            f"a database path. Rename the directory, or use another {format_option('path')}."
        )


def connect_database(file: Path, spill_directory: Path | None = None, *, wait: bool = True) -> Connection:
    """Open `file`: read-only if `spill_directory` is None, and otherwise for writing.

    Raises `LockedError` if another connection holds a conflicting lock: immediately if `wait` is false, and
    otherwise after `SIMSTORE_WAIT` seconds.
    """
    waiter = LockWaiter(file, wait=wait)
    while True:
        try:
            return attempt_connection(file, spill_directory)
        except LockConflictError as holder:
            waiter.sleep_or_raise(holder)


def attempt_connection(file: Path, spill_directory: Path | None = None) -> Connection:
    """Like `connect_database`, but raise `LockConflictError` instead of waiting."""
    try:
        while True:
            inode = get_inode(file)
            connection = _open_writer(file, spill_directory) if spill_directory else _open_reader(file, inode)
            if inode in (None, get_inode(file)):
                # In a notebook or `python -c`, DuckDB would draw a progress bar on standard output.
                # In Jupyter without ipywidgets, the bar is already off and the setting is refused.
                with suppress(duckdb.InvalidInputException):
                    connection.execute("set enable_progress_bar = false")
                return connection
            connection.close()  # A writer replaced the file while it was being opened.
    except duckdb.Error as error:
        if "Could not write" in str(error):
            raise
        if _is_lock_conflict(error, file, os.W_OK if spill_directory else os.R_OK):
            raise LockConflictError(_describe_lock_holder(error)) from error
        raise SimstoreError(
            f"Cannot open {file}: {error}\nIf it is damaged, restore it from a backup, or ingest the "
            "sources into a new store. The Parquet files in models/ are readable without it."
        ) from error


def _open_writer(file: Path, spill_directory: Path) -> Connection:
    config: dict[str, str | bool | int | float | list[str]] = {
        "storage_compatibility_version": STORAGE_VERSION,
        "temp_directory": str(spill_directory),
        # Writes are streamed, so the limit only stops DuckDB from caching everything that it writes.
        "memory_limit": f"{WRITE_MEMORY_BYTES}B",
    }
    return duckdb.connect(file, config=config)


def _open_reader(file: Path, inode: int | None) -> Connection:
    """Return a read-only connection to the file that is now at the path `file`, and has `inode`.

    DuckDB caches one instance for each path. While this process has a connection to a file that was since
    replaced, the cache returns that snapshot, so the new file is attached to an in-memory instance instead.
    All connections to an inode share one instance: closing any descriptor releases the process's POSIX lock.
    """
    if inode is None or not _DESCRIPTOR_DIRECTORY.is_dir():  # Windows never replaces an open file.
        return duckdb.connect(file, read_only=True)
    instance_name, config = f":memory:{CATALOG_NAME}-{inode}", {"temp_directory": f"{file}.tmp"}
    with _instance_cache_lock:
        if inode in _attached_inodes:
            connection = duckdb.connect(instance_name, config={**config})
            with suppress(duckdb.CatalogException):
                return connection.execute(f"use {CATALOG_NAME}")
            connection.close()  # The instance ended with its last connection.
            _attached_inodes.remove(inode)
        connection = duckdb.connect(file, read_only=True)
        if _is_open_in_this_process(inode) or inode != get_inode(file):
            return connection
        connection.close()
        connection = duckdb.connect(instance_name, config={**config})
        connection.execute(f"attach {quote_path(file)} as {CATALOG_NAME} (read_only); use {CATALOG_NAME}")
        _attached_inodes.add(inode)
        return connection


def _is_open_in_this_process(inode: int) -> bool:
    for descriptor in _DESCRIPTOR_DIRECTORY.iterdir():
        with suppress(OSError):
            if os.fstat(int(descriptor.name)).st_ino == inode:
                return True
    return False


@contextmanager
def translate_write_errors(store_path: Path) -> Iterator[None]:
    """Convert DuckDB's I/O errors, such as a full disk, to `SimstoreError` inside the `with` block."""
    try:
        yield
    except (duckdb.IOException, duckdb.TransactionException, duckdb.FatalException) as error:
        raise SimstoreError(
            f"Writing to {store_path} failed: {error}\nNo existing data was lost. Free some disk space, then "
            f"check the store's contents with {format_command('info')}."
        ) from error


class SchemaError(SimstoreError):
    """One of simstore's own tables, views, macros or sequences is missing or altered."""


@contextmanager
def translate_schema_errors() -> Iterator[None]:
    """Convert the errors of simstore's own SQL on a damaged schema to `SchemaError`."""
    try:
        yield
    except (duckdb.CatalogException, duckdb.BinderException) as error:
        raise SchemaError(
            f"The store's schema is damaged: {str(error).splitlines()[0]}\n"
            f"Run {format_command('check')} to find out how to repair it."
        ) from error


def quote_string(text: str) -> str:
    """Return `text` as a SQL string literal."""
    return "'" + text.replace("'", "''") + "'"


def quote_path(path: Path) -> str:
    """Return `path` as a SQL string literal."""
    return quote_string(str(path))


def get_inode(file: Path) -> int | None:
    return file.stat().st_ino if file.exists() else None


def get_wal_file(file: Path) -> Path:
    return file.with_name(f"{file.name}.wal")


def _is_lock_conflict(error: duckdb.Error, file: Path, access_mode: int) -> bool:
    # The text of a Windows sharing violation is localised, and says "already open" only if the holder lasts.
    is_sharing_violation = (
        "Cannot open file" in str(error) and os.access(file, access_mode) and "open files" not in str(error)
    )
    return is_sharing_violation or any(message in str(error) for message in _LOCK_CONFLICT_MESSAGES)


def _describe_lock_holder(error: duckdb.Error) -> str:
    if isinstance(error, duckdb.ConnectionException) or "file handle conflict" in str(error):
        return "another connection in this process"
    match = re.search(r"PID (\d+)", str(error))
    return describe_process(int(match[1])) if match else "another process"


def describe_process(process_id: int) -> str:
    import psutil

    try:
        command = " ".join(Path(argument).name for argument in psutil.Process(process_id).cmdline()[:4])
    except psutil.Error:
        return f"process {process_id}"
    return f"process {process_id} ({' '.join(command.split())[:60]})"


def _get_lock_timeout_seconds() -> float:
    text = os.environ.get("SIMSTORE_WAIT") or str(_DEFAULT_LOCK_TIMEOUT_SECONDS)
    try:
        return float(text)
    except ValueError:
        raise SimstoreError(f"Invalid SIMSTORE_WAIT {text!r}: expected a number of seconds.") from None
