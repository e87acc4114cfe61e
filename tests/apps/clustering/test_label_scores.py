"""Purity and the adjusted Rand index, against hand counts and a count over all pairs."""

import shutil
from itertools import combinations

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx

from simstore import SimstoreError, Store
from simstore.evaluation.clustering import score_clustering
from tests.support.applications import TOPICS, WORDS, to_tuples
from tests.support.corpora import write_text_file
from tests.support.database import fetch_rows


@pytest.fixture
def store(topic_store, tmp_path):
    return Store(shutil.copytree(topic_store.path, tmp_path / "store"))


@given(st.lists(st.tuples(st.integers(0, 3), st.sampled_from("abc")), min_size=2, max_size=20))
def test_adjusted_rand_equals_the_pair_confusion_formula(items):
    outcomes = [(first[0] == second[0], first[1] == second[1]) for first, second in combinations(items, 2)]
    tp, fp, fn, tn = (outcomes.count((same, label)) for same in (True, False) for label in (True, False))
    expected = 2 * (tp * tn - fn * fp) / ((tp + fn) * (fn + tn) + (tp + fp) * (fp + tn)) if fp or fn else 1
    clusters, labels = (dict(enumerate(column)) for column in zip(*items, strict=True))
    assert score_clustering("m", "g", labels, clusters, None)[0].value == approx(expected)


def test_file_is_scored_on_the_ids_that_it_clusters(store, cli, tmp_path):
    labels = write_text_file(tmp_path / "topics.csv", "id,label\nA,x\nB,x\nC,x\nD,y\nE,y\nF,y\nG,y\n")
    groups = "id,cluster,label\nA,1,p\nB,1,p\nC,2,p\nD,2,p\nE,3,p\nF,3,p\nG,,\n"
    arguments = "--labels", labels, "--clustering", write_text_file(tmp_path / "groups.csv", groups)
    result = cli("evaluate", *arguments, "--report", tmp_path / "report.html")
    assert result.stdout.splitlines()[3].split() == ["groups", "0.242", "6/7", "0.833"]
    assert "adjusted_rand" in (tmp_path / "report.html").read_text("utf-8")
    # 2 of 15 pairs share both, 3 share a cluster and 6 a label: (2 - 1.2) / (4.5 - 1.2).
    assert fetch_rows(store, "select metric, value from evaluations order by metric") == [
        ("adjusted_rand", approx(8 / 33)),
        ("purity", approx(5 / 6)),
    ]


def test_models_and_stored_clusterings_recover_the_planted_topics(store):
    labels = {"word": [*map(str.upper, WORDS), "unknown"], "label": [*map(str, TOPICS), "0"]}
    columns = ["model", "value", "covered", "total"]
    assert (
        to_tuples(store.evaluate(labels=labels, model="cosine").select(columns))
        == [("cosine", 1, 24, 25)] * 2
    )
    store.cluster(model="cosine", clusters=1, name="one")
    assert to_tuples(store.evaluate(labels=labels, clustering="one").select(columns)) == [
        ("cosine:one", 0, 24, 25),
        ("cosine:one", approx(1 / 3), 24, 25),
    ]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"labels": None, "clustering": "latest"}, "Add `labels`"),
        ({"clustering": "missing"}, "neither a file nor"),
        ({"agreement": True}, "does not apply"),
        ({"labels": {"word": ["a", "a"], "label": ["x", "y"]}}, "Keep one"),
    ],
)
def test_invalid_arguments_are_rejected(store, options, message):
    with pytest.raises(SimstoreError, match=message):
        store.evaluate(**{"labels": {"word": ["a"], "label": ["x"]}, **options})
