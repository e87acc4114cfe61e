"""A store in each released format migrates, passes the integrity check and returns its recorded results."""

import json
import tarfile

import pytest

from simstore import Store
from simstore.storage import migrations
from simstore.storage.transaction import open_transaction
from tests.support.database import fetch_rows, get_database
from tests.support.format_samples import SAMPLE_DIRECTORY, compute_results


def extract_store(sample, directory):
    with tarfile.open(sample) as archive:
        archive.extractall(directory)
    return Store(directory / "store")


@pytest.mark.parametrize("sample", sorted(SAMPLE_DIRECTORY.glob("*.tar.xz")), ids=lambda sample: sample.name)
def test_released_store_returns_recorded_results(sample, tmp_path):
    store = extract_store(sample, tmp_path)
    queries, expected_results = json.loads((tmp_path / "answers.json").read_text("utf-8"))
    actual_results = compute_results(store, queries)
    for key, expected_rows in expected_results.items():
        assert actual_results[key] == [pytest.approx(row, abs=1e-6) for row in expected_rows], key
    assert store.check().num_rows == 0


def test_newest_sample_has_current_views_and_macros(tmp_path):
    """A change to the SQL needs a migration and a sample: reads regenerate the macros only by migrating."""
    newest_migration = list(migrations.read_migrations())[-1]
    store = extract_store(SAMPLE_DIRECTORY / f"{newest_migration}.tar.xz", tmp_path)
    definitions_sql = """select function_name, macro_definition from duckdb_functions()
        where database_name = 'simstore'
        union select view_name, sql from duckdb_views() where not internal order by all"""
    stored_definitions = fetch_rows(store, definitions_sql)
    with open_transaction(get_database(store)) as transaction:
        transaction.macros_outdated = True
    assert fetch_rows(store, definitions_sql) == stored_definitions


def test_refresh_adds_the_gram_matrix_to_a_released_recall_model(tmp_path):
    store = extract_store(SAMPLE_DIRECTORY / "011_clusters.tar.xz", tmp_path)
    query = "select similarity('猫', 'パン', model := 'dictionary_recall')"
    [(expected,)] = fetch_rows(store, query)
    assert store.refresh()["model"].to_pylist() == ["dictionary_recall", "combined"]
    assert store.model("dictionary_recall").details["gram"]
    assert fetch_rows(store, query) == [(pytest.approx(expected, rel=1e-6),)]
    assert store.refresh().num_rows == 0
