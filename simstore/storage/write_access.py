"""Gets write access to the database: in place if it is free, and through a copy if only readers hold it.

A copy is renamed over the database after its commit, and the readers keep the old file until they reconnect.
From the copy to the rename, the writer lock excludes simstore's other writers, and a read-only connection to
the old file excludes every other DuckDB client that could write.
"""

import os
import shutil
import subprocess
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from simstore.errors import SimstoreError
from simstore.progress import log
from simstore.storage import staging
from simstore.storage.connection import (
    Connection,
    LockConflictError,
    LockWaiter,
    attempt_connection,
    connect_database,
    get_wal_file,
)
from simstore.storage.protocols import WriteTarget

type FileVersion = tuple[int, int, int, int]  # Inode, size, modification time and write-ahead log size.

# A writer waits for readers about as long as a copy would take, so that a brief reader never causes one.
_MIN_READER_WAIT_SECONDS = 0.5
_COPY_BYTES_PER_SECOND = 200e6
_FREE_SPACE_FACTOR = 1.5  # Relative to the database's size: the copy, and a margin for the write.


@dataclass(frozen=True)
class WriteAccess:
    connection: Connection  # To the database file. It is read-only unless `is_exclusive`.
    is_exclusive: bool  # False if readers hold the file, which must then be replaced and not modified.
    replacement_file: Path  # An unused path on the same file system, which is deleted when the access ends.


@contextmanager
def acquire_write_access(database: WriteTarget, stage: Path, *, wait: bool = True) -> Iterator[WriteAccess]:
    """Hold the writer lock and a connection. If `wait` is false, the access is exclusive or it fails."""
    database.release_connection()
    waiter = LockWaiter(database.file, wait=wait)
    can_replace = wait
    while True:
        with ExitStack() as stack:
            try:
                directory = stack.enter_context(staging.lock_writers(database.path))
                replacement_file = directory / database.file.name
                try:
                    connection, is_exclusive = attempt_connection(database.file, stage / "spill"), True
                except LockConflictError:
                    if not (can_replace and _should_replace(database.file, replacement_file, waiter)):
                        raise
                    connection, is_exclusive = attempt_connection(database.file), False
                stack.enter_context(connection)
            except LockConflictError as holder:
                stack.close()
                waiter.sleep_or_raise(holder)
                continue
            if is_exclusive or not get_wal_file(database.file).exists():
                yield WriteAccess(connection, is_exclusive, replacement_file)
                return
            # No rename can replace the file and its write-ahead log together. The log is also valid for an
            # identical copy, which no reader holds, so the next attempt writes to that in place.
            version = get_file_version(database.file)
            _copy_file(database.file, replacement_file)
            replace_database(database.file, replacement_file, version)
            can_replace = False


def _should_replace(file: Path, replacement_file: Path, waiter: LockWaiter) -> bool:
    """Return whether the readers of `file` have had their time, and a copy can take its place."""
    file_size = file.stat().st_size
    reader_wait_seconds = _MIN_READER_WAIT_SECONDS + file_size / _COPY_BYTES_PER_SECOND
    if waiter.elapsed_seconds < reader_wait_seconds and not waiter.has_timed_out():
        return False
    if os.name == "nt" or file.is_symlink() or not os.access(file, os.W_OK):
        return False
    if shutil.disk_usage(file.parent).free < file_size * _FREE_SPACE_FACTOR:
        return False
    # Renaming a hard link over its own file changes nothing, and fails where an open file cannot be replaced.
    link = replacement_file.with_suffix(".link")
    try:
        link.hardlink_to(file)
        link.replace(file)
    except OSError:
        return False
    finally:
        link.unlink(missing_ok=True)
    return True


@contextmanager
def open_copy(file: Path, access: WriteAccess, stage: Path) -> Iterator[Connection]:
    """Yield a connection to a copy of `file`, which replaces `file` unless the block raises an exception."""
    log.info("Writing to a copy of the database. Its readers see the change when they reconnect.")
    version = get_file_version(file)
    _copy_file(file, access.replacement_file)
    with connect_database(access.replacement_file, stage / "spill") as connection:
        yield connection
        connection.execute("checkpoint")
    replace_database(file, access.replacement_file, version)


def _copy_file(source: Path, destination: Path) -> None:
    # Closing a descriptor of `source` in this process would release the POSIX lock of its connections.
    result = subprocess.run(
        ["cp", "-p", source, destination], capture_output=True, text=True, restore_signals=False, check=False
    )
    if result.returncode:
        raise SimstoreError(
            f"Copying {source} failed: {result.stderr.strip()}\nNo existing data was lost. Free some disk "
            "space, or close the programs that read the database."
        )


def get_file_version(file: Path) -> FileVersion:
    status, wal_file = file.stat(), get_wal_file(file)
    wal_size = wal_file.stat().st_size if wal_file.exists() else 0
    return status.st_ino, status.st_size, status.st_mtime_ns, wal_size


def replace_database(file: Path, replacement_file: Path, expected_version: FileVersion) -> None:
    """Rename `replacement_file` to `file`, if that still has `expected_version`. Needs the writer lock."""

    def try_rename() -> bool:
        if get_file_version(file) != expected_version:
            raise SimstoreError(f"Another program wrote to {file} during this command. Run it again.")
        with suppress(PermissionError):
            replacement_file.replace(file)
            return True
        return False

    staging.sync_file(replacement_file)
    waiter = LockWaiter(file)
    while True:
        with connect_database(file):  # Excludes read-write connections.
            if try_rename():
                return
        # Windows refuses the rename while any connection is open, which excludes them just as well.
        if try_rename():
            return
        waiter.sleep_or_raise("another process")
