"""Interrupts real processes during a write, and verifies the state that the next command finds."""

import multiprocessing
import os
import random
import re
import resource
import shutil
import signal
import sys
import time
from collections import Counter
from contextlib import nullcontext
from itertools import count

import duckdb
import pyarrow.parquet as pq

from simstore import Store
from simstore.cli import app, main
from simstore.storage import migrations, write_access
from tests.support.database import fetch_rows, get_database
from tests.support.lock_holders import connect_client
from tests.support.recall_oracle import TOY_ENTRIES, ingest_entries

# Children fork from a server that has done the imports, so that a signal arrives during the command itself.
_PROCESS_CONTEXT = multiprocessing.get_context("forkserver")
_PROCESS_CONTEXT.set_forkserver_preload(["tests.support.kills", "simstore.measures.recall.solver"])
_FILE_OPERATION_EVENTS = ("os.rename", "os.remove", "os.rmdir", "os.mkdir")
_UNHANDLED_EXCEPTION_EXIT_CODE = 70


def read_state(store):
    """Return the store's user-visible contents, or None if it does not exist."""
    if not get_database(store).exists():
        return None
    with store.reading():
        return [
            fetch_rows(store, f"{query} order by all")
            for query in (
                "select name, checksum from sources",
                "from definitions",
                "select name, parameters, is_stale, is_default from models",
                "from neighbors",
                "select similarity('a', 'e', model := name) from models",
                "select name from _migrations",
            )
        ]


def _read_parquet_rows(file):
    with file.open("rb") as stream:
        return pq.ParquetFile(stream).read().to_pylist()


def assert_consistent(store):
    """Assert that the Parquet files match the database, and that the store has no other files."""
    neighbors_sql = (
        "select word, neighbor, score, rank, model from neighbors where model = ? order by word, rank"
    )
    with store.reading():
        assert store.check().num_rows == 0
        expected_files = {"simstore.duckdb", "models.parquet", "evaluations.parquet"}
        for name, file_names in fetch_rows(store, "select name, json_keys(files) from _models"):
            expected_files |= {f"models/{name}/{file_name}" for file_name in file_names}
            rows = _read_parquet_rows(store.path / "models" / name / "S.parquet")
            actual_neighbors = [tuple(row.values()) for row in rows if row["rank"]]
            assert actual_neighbors == fetch_rows(store, neighbors_sql, [name])
        expected_models = get_database(store).fetch_table("from models").to_pylist()
        assert _read_parquet_rows(store.path / "models.parquet") == expected_models
    actual_files = {str(path.relative_to(store.path)) for path in store.path.rglob("*") if path.is_file()}
    assert actual_files <= expected_files, actual_files - expected_files
    assert not any(store.path.glob(".staging/*"))


def revert_recent_migrations(store):
    """Revert the migrations from the newest one that creates a table, so that migrating has work to do."""
    with duckdb.connect(get_database(store).file) as connection:
        for name, script in reversed(migrations.read_migrations().items()):
            for table, column in re.findall(r"alter table (\w+) add column (?:if not exists )?(\w+)", script):
                connection.execute(f"alter table {table} drop column {column}")
            tables = re.findall(r"create table (\w+)", script)
            for table in tables:
                connection.execute(f"drop table {table}")
            connection.execute("delete from _migrations where name = ?", [name])
            if tables:
                break


def build_scenarios(directory):
    """Create initial stores in `directory`. Return the arguments of `FaultInjector` by scenario name."""
    store, outdated_store = Store(directory / "initial"), Store(directory / "outdated")
    ingest_entries(store)
    store.solve("toy", top=3)
    store.solve("toy", name="other", top=1)
    shutil.copytree(store.path, outdated_store.path)
    revert_recent_migrations(outdated_store)
    file = directory / "extended.tsv"
    file.write_text(
        "".join(f"{headword}\t{definition}\n" for headword, definition in [*TOY_ENTRIES, ("e", "a k")])
    )
    ingest_command = ["ingest", "dictionary", str(file), "--tokenizer", "whitespace", "--name", "toy"]
    return {
        "first ingest": (None, ingest_command),
        "ingest --replace": (store.path, [*ingest_command, "--replace"]),
        "solve": (store.path, ["solve", "toy", "--name", "third"]),
        "solve --replace": (store.path, ["solve", "toy", "--set", "a=0.5", "--replace"]),
        "drop": (store.path, ["drop", "toy", "--cascade"]),
        "migration": (outdated_store.path, ["info"]),
        "compact": (store.path, ["check", "--compact"]),
        "drop with a reader": (store.path, ["drop", "toy_recall"], True),
        "solve with a reader": (store.path, ["solve", "toy", "--set", "a=0.5", "--replace"], True),
        "compact with a reader": (store.path, ["check", "--compact"], True),
    }


def _run_child(arguments, started_event, kill_at_operation, max_file_bytes):
    sys.stdout = sys.stderr = open(os.devnull, "w")  # noqa: PTH123, SIM115
    operation_numbers = count(1)
    write_access._MIN_READER_WAIT_SECONDS = 0  # So that a signal arrives during the write, not the wait.

    def kill_on_file_operation(event, _):
        if event in _FILE_OPERATION_EVENTS and next(operation_numbers) == kill_at_operation:
            os.kill(os.getpid(), signal.SIGKILL)

    sys.addaudithook(kill_on_file_operation)
    if max_file_bytes:  # Larger writes then fail, as on a full disk.
        resource.setrlimit(resource.RLIMIT_FSIZE, (max_file_bytes, max_file_bytes))
    started_event.set()
    try:
        sys.argv[1:] = arguments
        main()
    except Exception:
        os._exit(_UNHANDLED_EXCEPTION_EXIT_CODE)


class FaultInjector:
    """Runs `command` repeatedly, each time on a fresh copy of the store at `initial_path`, or on no store.

    If `has_reader` is true, another process holds the database open, and must keep its snapshot.
    """

    def __init__(self, directory, initial_path, command, has_reader=False):
        self.has_reader = has_reader
        self.store, self.initial_path, self.command = Store(directory / "store"), initial_path, command
        self.arguments = [*command, "--store", str(self.store.path)]
        self._reset_store()
        self.old_state = read_state(self.store)
        self.duration_seconds = 0  # Of the first, uninterrupted run.
        assert self._run_command() == 0
        self.new_state = read_state(self.store)

    def _reset_store(self):
        shutil.rmtree(self.store.path, ignore_errors=True)
        if self.initial_path:
            shutil.copytree(self.initial_path, self.store.path)

    def _run_command(self, **fault):
        """Return the exit code of a run with `fault`, the keywords of `_run_process`."""
        self._reset_store()
        with connect_client(self.store) if self.has_reader else nullcontext() as reader:
            exit_code = self._run_process(**fault)
            if reader:
                assert list(map(tuple, reader.fetch_rows("from neighbors order by all"))) == self.old_state[3]
        return exit_code

    def _run_process(self, signal_number=None, delay_fraction=0, kill_at_operation=None, max_file_bytes=None):
        """Return the exit code. `signal_number` is sent after `delay_fraction` of the command's duration."""
        started_event = _PROCESS_CONTEXT.Event()
        child = _PROCESS_CONTEXT.Process(
            target=_run_child, args=(self.arguments, started_event, kill_at_operation, max_file_bytes)
        )
        child.start()
        started_event.wait()
        start_time = time.perf_counter()
        if signal_number:
            time.sleep(delay_fraction * self.duration_seconds)
            if child.is_alive():
                os.kill(child.pid, signal_number)
        child.join()
        self.duration_seconds = self.duration_seconds or time.perf_counter() - start_time
        return child.exitcode

    def inject_fault(self, **fault):
        """Run the command with `fault`, the keywords of `_run_process`, and assert that no data is lost.

        Returns the resulting state, "old" or "new", or None if the command completed.
        """
        exit_code = self._run_command(**fault)
        assert exit_code != _UNHANDLED_EXCEPTION_EXIT_CODE, f"{self.command} crashed under {fault}"
        if self.initial_path is None and not get_database(self.store).exists():
            app(self.arguments, standalone_mode=False)
            assert read_state(self.store) == self.new_state
            assert_consistent(self.store)
            return "old"
        state = read_state(self.store)
        assert state == self.new_state or (exit_code and state == self.old_state), (
            f"{self.command} lost data under {fault}"
        )
        assert_consistent(self.store)
        return None if exit_code == 0 else "new" if state == self.new_state else "old"


def inject_faults(harness, round_count, seed=0, operation_stride=1):
    """Return a `Counter` of `(fault type, resulting state)` over the runs that were interrupted.

    Each round injects one SIGKILL, one SIGINT and one write failure at random points. After the rounds, the
    command is killed at every `operation_stride`-th file operation.
    """
    rng, outcomes = random.Random(seed), Counter()
    for _ in range(round_count):
        outcomes[
            "kill -9", harness.inject_fault(signal_number=signal.SIGKILL, delay_fraction=rng.random())
        ] += 1
        outcomes[
            "Ctrl-C", harness.inject_fault(signal_number=signal.SIGINT, delay_fraction=rng.random())
        ] += 1
        outcomes["failed write", harness.inject_fault(max_file_bytes=int(10 ** rng.uniform(1, 6.7)))] += 1
    for operation_number in count(rng.randint(1, operation_stride), operation_stride):
        if not (state := harness.inject_fault(kill_at_operation=operation_number)):
            break
        outcomes["kill -9", state] += 1
    return Counter({(fault_type, state): total for (fault_type, state), total in outcomes.items() if state})
