"""Other programs that hold a store's files open, and a fake of the Windows rules for open files."""

import json
import os
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import psutil

from tests.support.database import get_database

_CLIENT_SCRIPT = """import duckdb, json, sys
connection = duckdb.connect(sys.argv[1], read_only=sys.argv[2] == "True")
print(flush=True)
for query in sys.stdin:
    print(json.dumps(connection.execute(query).fetchall()), flush=True)"""


class Client(subprocess.Popen):
    """A process with a DuckDB connection, which it closes at the end of its standard input."""

    def fetch_rows(self, query):
        print(query, file=self.stdin, flush=True)
        return json.loads(self.stdout.readline())


@contextmanager
def connect_client(store, read_only=True):
    command = [sys.executable, "-c", _CLIENT_SCRIPT, get_database(store).file, str(read_only)]
    with Client(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as client:
        assert client.stdout.readline()
        yield client


def forbid_changing_open_files(monkeypatch):
    """Make `os.replace` and `os.unlink` fail on a file that this process or one of its children has open."""

    def wrap_operation(operation):
        def run_operation(*paths, **options):
            processes = [psutil.Process(), *psutil.Process().children()]
            open_paths = {file.path for process in processes for file in process.open_files()}
            for path in map(Path, paths):
                if str(path) in open_paths and path.suffix in (".parquet", ".duckdb"):
                    raise PermissionError(13, "Access is denied", str(path))
            return operation(*paths, **options)

        return run_operation

    for name in ("replace", "unlink"):
        monkeypatch.setattr(os, name, wrap_operation(getattr(os, name)))
