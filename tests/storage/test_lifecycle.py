"""What replacing, refreshing and dropping do to blends, clusterings, evaluations and pending results."""

import shutil

import duckdb
import polars
import pytest

from simstore import LockedError, SimstoreError, Store
from simstore.measures.string.measure import SpellingMeasure
from simstore.storage import migrations
from tests.support.database import fetch_rows, get_database
from tests.support.kills import assert_consistent
from tests.support.lifecycle import (
    PAIRS,
    TEXTS,
    WORDS,
    approximate_scores,
    ingest_ratings,
    ingest_text,
    score_all_pairs,
)
from tests.support.lock_holders import connect_client, forbid_changing_open_files

RESULT_VIEWS = ("clusters", "evaluations", "outdated_evaluations", "pair_scores")


@pytest.fixture(scope="module")
def initial_store(tmp_path_factory):
    store = Store(tmp_path_factory.mktemp("lifecycle") / "store")
    ingest_text(store, TEXTS[0])
    ingest_ratings(store)
    store.solve("text", "cosine", name="one", top=2, parameters={"weight": "count"})
    store.solve("text", "edit", name="two", top=2)
    store.blend("one", "two", name="both", top=2)
    store.cluster(model="one", name="topics", clusters=2)
    store.evaluate("gold", agreement=True, k=2)
    return store


@pytest.fixture
def store(initial_store, tmp_path):
    return Store(shutil.copytree(initial_store.path, tmp_path / "store"))


def read_results(store):
    with store.reading():
        return {view: fetch_rows(store, f"from {view} order by all") for view in RESULT_VIEWS}


def list_stored_ids(store):
    """Return every `model_id` that has rows in a private table."""
    with store.reading() as connection:
        tables = migrations.list_tables_with_column(connection, "model_id")
        rows = fetch_rows(store, " union ".join(f"select model_id from {table}" for table in tables))
    return {model_id for (model_id,) in rows} - {0}


def test_blend_keeps_its_scores_until_refresh_when_a_part_is_replaced(store, both_versions):
    queries = [
        f"select b, similarity('cat', b, model := 'both') from unnest({WORDS}) as words(b) order by b",
        "from shared_contexts('cat', 'rat', model := 'both')",
    ]

    def read_answers():
        explanation = store.explain("cat", "rat", model="both").to_pylist()
        return score_all_pairs(store)["both"], explanation, both_versions(store, queries)

    scores, *answers = read_answers()
    store.solve("text", "jaccard", name="one", top=2, replace=True)
    store.solve("text", "lcs", name="two", top=2, replace=True)
    new_scores, *new_answers = read_answers()
    assert new_scores == approximate_scores(scores) and new_answers == answers
    assert len(list_stored_ids(store)) == 5
    assert fetch_rows(store, "select measure from models order by 1") == [("blend",), ("jaccard",), ("lcs",)]
    assert_consistent(store)

    store.refresh()
    assert score_all_pairs(store)["both"] != approximate_scores(scores)
    assert list_stored_ids(store) == {model.id for model in store.models()}


def test_nested_blend_keeps_a_dropped_model_that_only_its_retained_part_uses(store):
    store.solve("text", "lcs", name="three", top=2)
    store.blend("both", "three", name="outer", top=2)
    expected = score_all_pairs(store)["outer"]
    store.blend("two", "three", name="both", top=2, replace=True)
    assert store.drop("one") == ["one"]
    assert score_all_pairs(store)["outer"] == approximate_scores(expected)
    store.drop("outer")
    assert list_stored_ids(store) == {model.id for model in store.models()}


def test_blend_whose_part_was_replaced_in_an_earlier_format_has_one_score(store, caplog):
    stored_scores = fetch_rows(store, "select word, neighbor, score from neighbors where model = 'both'")
    store.solve("text", "jaccard", name="one", top=2, replace=True)
    with duckdb.connect(get_database(store).file) as connection:
        for table in migrations.list_tables_with_column(connection, "model_id"):
            connection.execute(f"delete from {table} where model_id not in (select model_id from _models)")
        for table in ("_model_parts", "_retained_models", "_requested_words", "_outdated_clusterings"):
            connection.execute(f"drop table {table}")
        connection.execute("delete from _migrations where name = '014_model_versions'")
    scores = dict(zip(PAIRS, score_all_pairs(store)["both"], strict=True))
    assert [(a, b, scores[a, b]) for a, b, _ in stored_scores] == stored_scores
    assert "An earlier release replaced a part of both" in caplog.text
    store.refresh()
    caplog.clear()
    assert score_all_pairs(store)["both"] != approximate_scores([*scores.values()])
    assert not caplog.text


def test_pending_blend_is_solved_again_after_a_part_is_replaced(store, monkeypatch):
    monkeypatch.setenv("SIMSTORE_WAIT", "0")
    forbid_changing_open_files(monkeypatch)
    with connect_client(store), pytest.raises(LockedError, match="saved"):
        store.blend("one", "two", name="pending", top=2)
    store.solve("text", "jaccard", name="one", top=2, replace=True)
    store.blend("one", "two", name="pending", top=2)
    store.refresh()
    scores = score_all_pairs(store)
    assert scores["pending"] == approximate_scores(scores["both"])
    assert_consistent(store)


@pytest.mark.parametrize("names", [["one"], []])
def test_refresh_restores_a_deleted_file_and_keeps_results_current(store, names, caplog):
    expected = read_results(store)
    assert expected["clusters"] and expected["evaluations"] and expected["pair_scores"]
    (store.path / "models/one/S.parquet").unlink()
    assert store.refresh(*names)["model"].to_pylist() == ["one", "both"]
    assert read_results(store) == expected and not caplog.text
    assert list_stored_ids(store) == {model.id for model in store.models()}
    assert_consistent(store)


def test_changed_model_keeps_its_results_as_outdated_until_they_are_recomputed(store, cli):
    old = read_results(store)
    result = cli("solve", "text", "--measure", "jaccard", "--name", "one", "--top", 2, "--replace")
    assert "topics of one" in result.stderr and "one on gold" in result.stderr
    new = read_results(store)
    assert new["clusters"] == [(*row[:-1], True) for row in old["clusters"]]
    # A row may name the model as `model`, as `gold`, or as `against`.
    assert new["outdated_evaluations"] == [row for row in old["evaluations"] if "one" in row]
    assert new["evaluations"] == [row for row in old["evaluations"] if "one" not in row]
    store.refresh("one")  # An identical rebuild must not make outdated results current.
    assert read_results(store)["clusters"] == new["clusters"]

    store.cluster(model="one", name="topics", clusters=2, replace=True)
    store.evaluate("gold", agreement=True, k=2)
    assert fetch_rows(store, "select distinct is_outdated from clusters") == [(False,)]
    assert read_results(store)["outdated_evaluations"] == []


def test_replaced_gold_set_outdates_its_evaluations_and_drop_deletes_them(store, cli, caplog):
    expected = [row for row in read_results(store)["evaluations"] if row[1] == "gold"]
    ingest_ratings(store, replace=True)
    assert read_results(store)["outdated_evaluations"] == expected and "one on gold" in caplog.text
    assert "Deleted evaluations: both on gold, one on gold, two on gold." in cli("drop", "gold").stderr
    assert read_results(store)["outdated_evaluations"] == []


def test_drop_names_the_new_default_and_the_deleted_results(store, cli):
    stderr = cli("drop", "one", "--cascade").stderr
    for text in ("default model is now two", "topics of one", "one on gold", "both on gold"):
        assert text in stderr
    assert fetch_rows(store, "select distinct model, gold from _evaluations") == [("two", "gold")]
    assert "no default model" in cli("drop", "two").stderr


@pytest.mark.parametrize("words", [["cat", "owl"], ["cat", "cart", "dog", "fox", "rat"]])
def test_refresh_uses_the_requested_word_list(store, words):
    options = {"words": words, "top": 2, "parameters": {"weight": "count"}}
    store.solve("text", "cosine", name="listed", **options)
    ingest_text(store, TEXTS[1], append=True)
    store.refresh("listed")
    store.solve("text", "cosine", name="fresh", **options)
    actual, expected = (
        fetch_rows(store, "select * exclude (model) from neighbors where model = ? order by all", [model])
        for model in ("listed", "fresh")
    )
    assert actual == expected and {row[0] for row in actual} == set(words)


def test_refresh_rebuilds_the_other_models_when_some_fail(store, cli, monkeypatch):
    store.solve("text", "cosine", name="listed", words=["owl", "dog"], top=2)
    store.solve("text", "jaccard", name="last", top=2)
    ingest_text(store, "cat rat fox\nrat cart fox cat\n", replace=True)
    monkeypatch.setattr(SpellingMeasure, "build_model", lambda *_: 1 / 0)
    result = cli("refresh")
    assert result.exit_code == 1
    for text in (
        "two: ZeroDivisionError",
        "listed: None of",
        "both: It depends on two",
        "Rebuilt: one, last",
    ):
        assert text in " ".join(result.stderr.split())
    assert [model.name for model in store.models() if model.stale] == ["two", "both", "listed"]
    assert_consistent(store)


@pytest.mark.parametrize("measure", ["edit", "lcs"])
def test_spelling_measure_applies_the_corpus_min_count(store, measure):
    ingest_text(store, "cat cat cart cart car\n", name="rare", min_count=2)
    for min_count, expected in [(None, ["cart"]), (1, ["car", "cart"])]:
        store.solve("rare", measure, name="spelling", parameters={"min_count": min_count}, replace=True)
        assert sorted(store.neighbors("cat", model="spelling")["neighbor"].to_pylist()) == expected
    with pytest.raises(SimstoreError, match="no word with a frequency of 3"):
        store.solve("rare", measure, parameters={"min_count": 3})


def test_polars_reads_json_columns_as_text(store):
    files = list(store.path.rglob("*.parquet"))
    assert len(files) > 4
    assert [file for file in files if polars.Binary in polars.read_parquet(file).dtypes] == []
    models = polars.read_parquet(store.path / "models.parquet").filter(model="one")
    assert models["parameters"].str.json_path_match("$.weight").to_list() == ["count"]
