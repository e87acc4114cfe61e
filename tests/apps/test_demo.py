"""The demo store."""

import shutil

import pytest

from simstore.apps.demo import MODELS, SOURCES
from simstore.errors import SimstoreError
from tests.support.database import fetch_rows, get_database


def test_demo_builds_declared_sources_and_models(demo_store):
    store = demo_store
    assert tuple(source.name for source in store.sources()) == SOURCES
    assert tuple(model.name for model in store.models()) == MODELS
    assert store.model().name == "dictionary_recall"
    assert store.source("corpus").settings["relations"] == ["window:5", "case"]
    assert {model for (model,) in fetch_rows(store, "select model from evaluations")} == set(MODELS)


@pytest.mark.parametrize("model", MODELS)
def test_every_model_ranks_expected_neighbors(demo_store, model):
    for word, expected in [("猫", "犬"), ("地震", "余震"), ("被害", "損害")]:
        assert expected in demo_store.neighbors(word, model=model)["neighbor"].to_pylist()


def test_cli_replace_prints_queries_without_step_messages(cli, store, demo_store):
    shutil.copytree(demo_store.path, store.path)
    result = cli("demo", "--replace")
    assert result.exit_code == 0
    assert "from nearest('猫'" in result.stdout
    assert "子猫" in result.stdout
    assert "stale" not in result.stderr.lower()
    assert "dictionary_recall" not in result.stderr
    assert [(model.name, model.stale) for model in store.models()] == [(name, False) for name in MODELS]


@pytest.mark.parametrize(("source", "model"), [(SOURCES[-1], "user"), ("user", MODELS[-1].upper())])
def test_name_conflict_raises_before_any_write(store, tmp_path, source, model):
    (file := tmp_path / "user.tsv").write_text("cat\tpet animal\ndog\tpet\n")
    store.ingest_dictionary(file, name=source, tokenizer="whitespace")
    store.solve(source, name=model, workers=1)
    original_content = get_database(store).file.read_bytes()
    with pytest.raises(SimstoreError, match=f"already has ({source}|{model}).*replace=True"):
        store.demo()
    assert get_database(store).file.read_bytes() == original_content


def test_demo_preserves_default_model(store, tmp_path):
    (file := tmp_path / "user.tsv").write_text("cat\tpet animal\ndog\tpet\n")
    store.ingest_dictionary(file, tokenizer="whitespace")
    store.solve("user", workers=1)
    assert all(len(table) for table in store.demo(replace=True).values())
    assert store.model().name == "user_recall"
    assert store.similarity("cat", "dog") > 0
