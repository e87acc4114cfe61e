"""Writes while other programs hold the store's files open, on POSIX and with a fake of Windows."""

import logging
import shutil
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from types import SimpleNamespace

import duckdb
import pyarrow.parquet as pq
import pytest

from simstore import LockedError, SimstoreError, Store
from simstore.storage import write_access
from tests.support.database import fetch_rows, get_database
from tests.support.kills import assert_consistent
from tests.support.lock_holders import connect_client, forbid_changing_open_files

MODEL_NAMES_SQL = "select name from models order by name"


@pytest.fixture
def no_reader_wait(monkeypatch):
    monkeypatch.setattr(write_access, "_MIN_READER_WAIT_SECONDS", 0)


def get_inode(store):
    return get_database(store).file.stat().st_ino


def test_reader_keeps_its_snapshot_until_it_reconnects(solved_store, monkeypatch):
    monkeypatch.setenv("SIMSTORE_WAIT", "0")
    get_database(solved_store).file.chmod(0o640)
    with connect_client(solved_store) as old_client:
        solved_store.solve("toy", name="second")
        with connect_client(solved_store) as new_client:
            solved_store.check(compact=True)
            solved_store.drop("toy_recall")
            assert new_client.fetch_rows(MODEL_NAMES_SQL) == [["second"], ["toy_recall"]]
        assert old_client.fetch_rows("select distinct model from neighbors") == [["toy_recall"]]
    assert fetch_rows(solved_store, MODEL_NAMES_SQL) == [("second",)]
    assert get_database(solved_store).file.stat().st_mode & 0o777 == 0o640
    assert_consistent(solved_store)


def test_brief_reader_causes_no_copy(solved_store, monkeypatch):
    monkeypatch.setattr(write_access, "_COPY_BYTES_PER_SECOND", 1e4)  # As if the store were large.
    inode = get_inode(solved_store)
    with connect_client(solved_store) as client:
        threading.Timer(0.8, client.stdin.close).start()
        solved_store.drop("toy_recall")
    assert get_inode(solved_store) == inode


def test_failed_write_leaves_the_file_in_place(solved_store, no_reader_wait):
    inode = get_inode(solved_store)
    with connect_client(solved_store), pytest.raises(SimstoreError, match="missing_table"):
        solved_store.sql("create table mine (x int); from missing_table", write=True)
    assert get_inode(solved_store) == inode
    assert_consistent(solved_store)


def test_read_write_client_is_waited_for(solved_store, no_reader_wait):
    with connect_client(solved_store, read_only=False) as client, ThreadPoolExecutor() as pool:
        drop = pool.submit(solved_store.drop, "toy_recall")
        client.fetch_rows("create table mine as select 7")
        with pytest.raises(TimeoutError):
            drop.result(0.4)
        client.stdin.close()
    assert drop.result() and fetch_rows(solved_store, "from mine") == [(7,)]


def test_concurrent_writers_lose_no_rows(solved_store):
    solved_store.sql("create table mine (x int)", write=True)
    # Each write finds a reader of the current file, so each goes through a copy.
    script = """import sys
from simstore import Store
from simstore.storage import write_access
write_access._MIN_READER_WAIT_SECONDS = 0
for value in sys.argv[2:]:
    with Store(sys.argv[1]).reading():
        Store(sys.argv[1]).sql(f"insert into mine values ({value})", write=True)"""
    writers = [
        subprocess.Popen([sys.executable, "-c", script, solved_store.path, *values])
        for values in ("0123", "4567")
    ]
    assert [writer.wait() for writer in writers] == [0, 0]
    assert fetch_rows(solved_store, "from mine order by x") == [(value,) for value in range(8)]
    assert_consistent(solved_store)


def test_write_ahead_log_of_a_killed_client_is_applied_once(solved_store, no_reader_wait):
    solved_store.sql("create table mine (x int)", write=True)
    with connect_client(solved_store, read_only=False) as client:
        client.fetch_rows("insert into mine values (1)")
        client.kill()
    assert (solved_store.path / "simstore.duckdb.wal").exists()
    with connect_client(solved_store) as client:
        solved_store.sql("insert into mine values (2)", write=True)
        assert client.fetch_rows("from mine") == [[1]]
    assert fetch_rows(solved_store, "from mine") == [(1,), (2,)]
    assert_consistent(solved_store)


def test_connection_in_this_process_does_not_hide_later_writes(solved_store, no_reader_wait):
    with duckdb.connect(get_database(solved_store).file, read_only=True) as connection:
        solved_store.solve("toy", name="second")
        with Store(solved_store.path).reading() as second_connection:
            solved_store.drop("toy_recall")
            assert fetch_rows(solved_store, MODEL_NAMES_SQL) == [("second",)]
            assert second_connection.execute(MODEL_NAMES_SQL).fetchall() == [("second",), ("toy_recall",)]
        assert connection.execute(MODEL_NAMES_SQL).fetchall() == [("toy_recall",)]
        assert_consistent(solved_store)


def test_write_inside_reading_block_neither_waits_nor_copies(solved_store, monkeypatch):
    monkeypatch.setenv("SIMSTORE_WAIT", "0")
    inode = get_inode(solved_store)
    with solved_store.reading() as connection:
        expected_count = solved_store.cluster().num_rows
        assert connection.execute("select count(*) from clusters").fetchall() == [(expected_count,)]
        assert solved_store.solve("toy", name="second")["model"].to_pylist() == ["second"]
    assert get_inode(solved_store) == inode
    with pytest.raises(duckdb.ConnectionException):
        connection.execute("select 1")


@pytest.mark.parametrize("obstacle", ["Windows", "full disk"])
def test_writer_waits_for_readers_if_it_cannot_replace_the_file(solved_store, monkeypatch, obstacle):
    monkeypatch.setenv("SIMSTORE_WAIT", "0")
    if obstacle == "Windows":
        forbid_changing_open_files(monkeypatch)
    else:
        monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=1000))
    with connect_client(solved_store) as client:
        for write in (lambda: solved_store.drop("toy_recall"), lambda: solved_store.check(compact=True)):
            with pytest.raises(LockedError, match=f"process {client.pid}"):
                write()
    inode = get_inode(solved_store)
    solved_store.check(compact=True)
    assert get_inode(solved_store) != inode
    assert_consistent(solved_store)


def test_windows_parquet_file_is_updated_after_it_is_closed(solved_store, monkeypatch, caplog):
    forbid_changing_open_files(monkeypatch)
    solved_store.solve("toy", name="dropped")
    file = solved_store.path / "models/toy_recall/S.parquet"
    with (
        file.open("rb"),
        (solved_store.path / "models/dropped/S.parquet").open("rb"),
        (solved_store.path / "models.parquet").open("rb"),
        caplog.at_level(logging.WARNING),
    ):
        solved_store.solve("toy", top=2, replace=True)
        solved_store.solve("toy", top=1, replace=True)
        solved_store.drop("dropped")
        assert f"{file} is open in another program" in caplog.text
        assert max(pq.read_table(file)["rank"].to_pylist()) == 3
        assert solved_store.check(compact=True).num_rows == 0
    assert fetch_rows(solved_store, "select max(rank) from neighbors") == [(1,)]
    assert max(pq.read_table(file)["rank"].to_pylist()) == 1
    assert_consistent(solved_store)


def test_windows_sharing_violation_is_not_reported_as_damage(solved_store, monkeypatch):
    file, connect, open_path = get_database(solved_store).file, duckdb.connect, Path.open
    errors = [duckdb.IOException(f'IO Error: Cannot open file "{file}": 別のプロセスが使用中です。')] * 2

    def connect_after_errors(*arguments, **options):
        if errors:
            raise errors.pop()
        return connect(*arguments, **options)

    def open_unless_parquet(path, *arguments, **options):
        if path.suffix == ".parquet":
            raise PermissionError(13, "Permission denied")
        return open_path(path, *arguments, **options)

    monkeypatch.setattr(duckdb, "connect", connect_after_errors)
    monkeypatch.setattr(Path, "open", open_unless_parquet)
    assert solved_store.check().num_rows == 0 and not errors
