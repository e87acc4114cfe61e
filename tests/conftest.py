import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings
from typer.testing import CliRunner

from simstore import Store
from simstore.cli import app
from tests.support.database import fetch_rows, get_database

settings.register_profile(
    "quick", derandomize=True, deadline=None, max_examples=50, suppress_health_check=list(HealthCheck)
)
settings.load_profile("quick")

LTS_DUCKDB_DIRECTORY = Path(sys.prefix) / "duckdb-lts"  # `make test` puts it there.
CLIENT_SCRIPT = """
import json, sys, duckdb
file, attach, queries = json.load(sys.stdin)
assert duckdb.__version__.startswith("1.4."), duckdb.__version__
connection = duckdb.connect().execute(attach) if attach else duckdb.connect(file, read_only=True)
print(json.dumps([connection.execute(query).fetchall() for query in queries], default=str))
"""


@pytest.fixture
def store(tmp_path):
    return Store(tmp_path / "store")


@pytest.fixture(scope="session")
def demo_store(tmp_path_factory):
    """The demo store, shared by all tests. Copy it before changing it."""
    store = Store(tmp_path_factory.mktemp("demo") / "store")
    store.demo()
    return store


@pytest.fixture
def cli(store):
    """Runs a command on `store`, in this process. Any exception but an exit fails the test."""

    def run_command(*arguments, input=None):
        environment = {"SIMSTORE": str(store.path)}
        return CliRunner().invoke(app, [*map(str, arguments)], input, environment, catch_exceptions=False)

    return run_command


@pytest.fixture(scope="session")
def both_versions():
    """Runs queries in this DuckDB and in a stock 1.4, asserts the same rows in order, and returns them."""

    def run_queries(store, queries, attach=None):
        with store.reading():
            results = [fetch_rows(store, query) for query in queries]
        client = subprocess.run(
            [sys.executable, "-c", CLIENT_SCRIPT],
            input=json.dumps([str(get_database(store).file), attach, queries]),
            env=os.environ | {"PYTHONPATH": str(LTS_DUCKDB_DIRECTORY)},
            cwd="/",
            capture_output=True,
            text=True,
        )
        assert client.returncode == 0, client.stderr
        current = json.loads(json.dumps(results, default=str))
        for query, new, old in zip(queries, current, json.loads(client.stdout), strict=True):
            assert old == [[_approximate(value) for value in row] for row in new], query
        return results

    return run_queries


def _approximate(value):
    return pytest.approx(value, rel=1e-7, abs=1e-9) if isinstance(value, float) else value
