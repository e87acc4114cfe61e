"""Staging directories, which keep the Parquet files consistent with the database across crashes.

A *stage* is the directory STORE/.staging/TOKEN. Its command holds the lock TOKEN.lock while it runs, and:

1. writes the new Parquet files into the stage;
2. writes the *intent* file, which lists the models whose files may change;
3. commits the database transaction, which alone decides whether the change happened;
4. *finalizes* the stage: moves or deletes files until they match the database, then deletes the intent file.

If the command dies, its lock is released. The next command finds the *abandoned* stage and runs step 4.
Step 4 is also repeated while another program has one of the files open, since Windows cannot replace it then.

Steps 3 and 4 run under the *writer lock*, so that the files are never matched to an outdated snapshot.
"""

import json
import os
import shutil
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import duckdb

from simstore.progress import log
from simstore.storage.connection import (
    DATABASE_FILE_NAME,
    Connection,
    LockConflictError,
    LockWaiter,
    describe_process,
)

EXPORTED_VIEWS = ("models", "evaluations")  # Each is mirrored in STORE/VIEW.parquet.
# Marks a stage whose model is complete but could not be committed. A rerun of the command publishes it.
PENDING_RESULT_FILE_NAME = "kept.json"
_INTENT_FILE_NAME = "intent.json"
_MODEL_FILE_NAMES = ("S.parquet", "A.parquet", "C.parquet")
STAGING_DIRECTORY_NAME = ".staging"
_WRITER_TOKEN = "writer"  # The writer lock is the lock of this stage.


def get_model_directory(store_path: Path, model_name: str) -> Path:
    return store_path / "models" / model_name


def find_model_file(connection: Connection, store_path: Path, model_name: str, file_name: str) -> Path:
    """Return the path of a committed model file, which is in its stage until that is finalized."""
    [(token,)] = connection.execute("select stage from _models where name = ?", [model_name]).fetchall()
    staged_file: Path = store_path / STAGING_DIRECTORY_NAME / token / file_name
    return staged_file if staged_file.exists() else get_model_directory(store_path, model_name) / file_name


@contextmanager
def lock_writers(store_path: Path) -> Iterator[Path]:
    """Hold the writer lock, and yield a temporary directory. Raises `LockConflictError` if it is held."""
    stage = store_path / STAGING_DIRECTORY_NAME / _WRITER_TOKEN
    with ExitStack() as stack:
        try:
            stack.enter_context(_lock_stage(stage, timeout_seconds=0))
        except TimeoutError:
            process_ids = [int(path.name.partition("-")[0]) for path in stage.glob("*-*")]
            holder = describe_process(process_ids[0]) if process_ids else "another simstore command"
            raise LockConflictError(holder) from None
        shutil.rmtree(stage, ignore_errors=True)  # The files of a killed writer.
        stage.mkdir(exist_ok=True)
        yield Path(tempfile.mkdtemp(prefix=f"{os.getpid()}-", dir=stage))


@contextmanager
def wait_for_writers(store_path: Path) -> Iterator[None]:
    """Hold the writer lock, waiting for it for up to `SIMSTORE_WAIT` seconds."""
    waiter = LockWaiter(store_path / DATABASE_FILE_NAME)
    with ExitStack() as stack:
        while True:
            try:
                stack.enter_context(lock_writers(store_path))
                break
            except LockConflictError as holder:
                waiter.sleep_or_raise(holder)
        yield


def has_stages(store_path: Path) -> bool:
    return any((store_path / STAGING_DIRECTORY_NAME).glob("*"))


def has_unfinalized_stages(store_path: Path) -> bool:
    return any((store_path / STAGING_DIRECTORY_NAME).glob(f"*/{_INTENT_FILE_NAME}"))


@contextmanager
def open_stage(store_path: Path) -> Iterator[Path]:
    """Create, lock and yield a new stage. It is removed on exit, unless a later command needs it."""
    stage = store_path / STAGING_DIRECTORY_NAME / os.urandom(8).hex()
    new_directories = [path for path in stage.parents if not path.exists()]
    try:
        with _lock_stage(stage, timeout_seconds=-1):
            stage.mkdir()
            yield stage
    finally:
        with suppress(OSError):
            # A failed first ingest must not leave an empty store directory.
            if not (store_path / DATABASE_FILE_NAME).exists():
                for directory in new_directories:
                    directory.rmdir()


def iter_abandoned_stages(store_path: Path) -> Iterator[Path]:
    """Yield each stage whose command has ended. It is locked, then cleaned up when the iteration resumes."""
    staging_directory = store_path / STAGING_DIRECTORY_NAME
    if not os.access(staging_directory, os.W_OK):
        return
    for token in sorted({path.stem for path in staging_directory.iterdir()} - {_WRITER_TOKEN}):
        with suppress(TimeoutError), _lock_stage(staging_directory / token, timeout_seconds=0):
            yield staging_directory / token


@contextmanager
def _lock_stage(stage: Path, timeout_seconds: float) -> Iterator[None]:
    """Hold the lock of `stage`. On exit, remove the stage unless it has an intent or a pending result."""
    from filelock import FileLock

    lock_file = stage.with_suffix(".lock")
    with FileLock(lock_file, timeout=timeout_seconds):
        try:
            yield
        finally:
            if not any((stage / name).exists() for name in (PENDING_RESULT_FILE_NAME, _INTENT_FILE_NAME)):
                shutil.rmtree(stage, ignore_errors=True)
            with suppress(OSError):
                lock_file.unlink()


def write_intent(stage: Path, model_names: Iterable[str]) -> None:
    """Record, before the commit, that the files of `model_names` and of the exported views may change."""
    write_json_atomically(stage / _INTENT_FILE_NAME, sorted(model_names))


def finalize_stage(connection: Connection, stage: Path) -> list[Path]:
    """Make the files named by the intent of `stage` match the database. Idempotent.

    Returns the files that another program has open. If there are any, the intent stays for a later command.
    """
    intent_file = stage / _INTENT_FILE_NAME
    if not intent_file.exists():
        return []
    store_path = stage.parent.parent
    locked_files = []

    def update_file(file: Path, staged_file: Path | None) -> None:
        try:
            if staged_file:
                staged_file.replace(file)
            else:
                file.unlink(missing_ok=True)
        except PermissionError:
            locked_files.append(file)

    rows = connection.execute("select name, stage, json_keys(files) from _models").fetchall()
    committed_models = {name: (token, file_names) for name, token, file_names in rows}
    for model_name in json.loads(intent_file.read_text("utf-8")):
        token, file_names = committed_models.get(model_name, (None, ()))
        # False if the transaction did not commit, or if a later one replaced or dropped the model.
        is_from_this_stage = token == stage.name
        model_directory = get_model_directory(store_path, model_name)
        # Where the file system ignores case, a later model may own the directory of a dropped one.
        if token is None and _is_model_directory(model_directory, committed_models):
            continue
        for file_name in _MODEL_FILE_NAMES:
            if file_name not in file_names:
                update_file(model_directory / file_name, None)
            elif is_from_this_stage and (stage / file_name).exists():
                model_directory.mkdir(parents=True, exist_ok=True)
                update_file(model_directory / file_name, stage / file_name)
        if is_from_this_stage:
            (stage / PENDING_RESULT_FILE_NAME).unlink(missing_ok=True)
        with suppress(OSError):
            model_directory.rmdir()  # Succeeds only if it is empty.
    for view in EXPORTED_VIEWS:
        staged_file = stage / f"{view}.parquet"
        # `check` reports a damaged view, and its repair exports it again.
        with suppress(duckdb.CatalogException, duckdb.BinderException):
            _export_view(connection, view, staged_file)
            update_file(store_path / staged_file.name, sync_file(staged_file))
    if not locked_files:
        intent_file.unlink()
    return locked_files


def _export_view(connection: Connection, view: str, file: Path) -> None:
    relation = connection.table(view)
    # Polars reads Parquet's JSON type as binary, so JSON columns are written as text.
    columns = [
        f'"{name}"::varchar as "{name}"' if str(column_type) == "JSON" else f'"{name}"'
        for name, column_type in zip(relation.columns, relation.types, strict=True)
    ]
    relation.project(", ".join(columns)).write_parquet(str(file))


def _is_model_directory(directory: Path, model_names: Iterable[str]) -> bool:
    paths = (directory.with_name(name) for name in model_names)
    return directory.exists() and any(path.exists() and path.samefile(directory) for path in paths)


def finalize_own_stage(connection: Connection, stage: Path) -> None:
    """Like `finalize_stage`, but warn of each file that stays outdated."""
    for file in finalize_stage(connection, stage):
        warn_of_locked_file(file)


def warn_of_locked_file(file: Path) -> None:
    log.warning("%s is open in another program. The first command after it is closed updates it.", file)


def finalize_abandoned_stages(connection: Connection, store_path: Path) -> None:
    for stage in iter_abandoned_stages(store_path):
        finalize_stage(connection, stage)


def write_json_atomically(file: Path, value: object) -> None:
    temporary_file = file.with_suffix(".tmp")
    temporary_file.write_text(json.dumps(value), "utf-8")
    sync_file(temporary_file).replace(file)


def sync_file(file: Path) -> Path:
    """Call fsync on `file`, and return `file`."""
    with file.open("rb+") as stream:
        os.fsync(stream)
    return file
