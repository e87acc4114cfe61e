"""Clustering and classification of model-written texts whose topics are known."""

import shutil

import numpy as np
import pytest

from simstore import SimstoreError, Store
from simstore.apps.clustering.kmeans import cluster_vectors
from simstore.numeric.dense import normalize_dense_rows
from simstore.sources.documents.ingest import ingest_documents
from tests.support.applications import to_tuples
from tests.support.corpora import write_text_file
from tests.support.database import get_database

ANSWERS = {
    "p1": "The price is too high",
    "d1": "Delivery was late",
    "p2": "A high price for shipping",
    "d2": "Late delivery and a lost parcel",
    "p3": "Lower the price",
    "empty": "!",
}


def ingest_texts(store, text_by_id, name):
    rows = "".join(f"{row_id},{text}\n" for row_id, text in text_by_id.items())
    path = write_text_file(store.path.parent / f"{name}.csv", f"id,text\n{rows}")
    ingest_documents(get_database(store), path, workers=1)
    return store


@pytest.fixture(scope="module")
def answer_store(tmp_path_factory):
    return ingest_texts(Store(tmp_path_factory.mktemp("answers") / "store"), ANSWERS, "answers")


def test_clusters_are_numbered_by_size_and_labelled(answer_store):
    rows = to_tuples(answer_store.cluster(documents="answers", clusters=2))
    assert {row_id: number for row_id, number, _ in rows} == dict(
        zip(ANSWERS, [1, 2, 1, 2, 1, None], strict=True)
    )
    assert rows[0][2].startswith("price, high, ")
    assert rows[3][2].startswith("delivery, late, ")
    assert rows[5] == ("empty", None, None)


def test_model_groups_texts_that_share_no_word(demo_store, tmp_path):
    store = Store(shutil.copytree(demo_store.path, tmp_path / "store"))
    ingest_texts(store, {"a": "地震", "b": "電車", "c": "津波", "d": "バス"}, "words")
    rows = to_tuples(store.cluster(documents="words", clusters=2, model="combined"))
    assert {row_id: number for row_id, number, _ in rows} == {"a": 1, "b": 2, "c": 1, "d": 2}


def test_identical_documents_stay_in_one_cluster(store):
    ingest_texts(store, {"a": "404", "b": "404"}, "codes")
    assert store.cluster(documents="codes", clusters=2)["cluster"].to_pylist() == [1, 1]


@pytest.mark.parametrize("seed", range(3))
def test_kmeans_recovers_planted_clusters(seed):
    rng = np.random.default_rng(seed)
    topics = rng.integers(8, size=300)
    assignments, _ = cluster_vectors(
        normalize_dense_rows(np.eye(8)[topics] + rng.normal(0, 0.1, (300, 8))), 8
    )
    assert len(set(zip(topics, assignments, strict=True))) == len(set(assignments)) == 8


@pytest.mark.parametrize(
    ("options", "message"), [({"clusters": 7}, "the 6 documents"), ({"svg": "a"}, "svg")]
)
def test_invalid_cluster_options_are_rejected(answer_store, options, message):
    with pytest.raises(SimstoreError, match=message):
        answer_store.cluster(documents="answers", **options)


@pytest.mark.parametrize("content", ["id,label\np1,cost\nd1,speed\n", "p1,cost\nd1,speed\n", None])
def test_documents_are_classified_from_labelled_ids(answer_store, tmp_path, content):
    labels = write_text_file(tmp_path / "labels.csv", content) if content else {"p1": "cost", "d1": "speed"}
    assert to_tuples(answer_store.classify(labels, documents="answers").drop_columns("text")) == [
        ("p2", "cost", 1, "p1"),
        ("d2", "speed", 1, "d1"),
        ("p3", "cost", 1, "p1"),
        ("empty", None, None, None),
    ]


def test_labelled_texts_are_not_confused_with_ids(answer_store, tmp_path):
    labels = write_text_file(tmp_path / "labels.csv", "id,comment,label\np1,delivery,speed\nd1,price,cost\n")
    rows = answer_store.classify(labels, documents="answers")
    assert rows["label"].to_pylist() == ["cost", "speed", "cost", "speed", "cost", None]


def test_labelled_texts_may_be_pairs(answer_store):
    labels = [("late delivery", "speed of service"), ("high price", "cost of goods")]
    assert answer_store.classify(labels, texts=["the price"])["label"].to_pylist() == ["cost of goods"]


def test_unknown_labelled_id_is_rejected(answer_store):
    with pytest.raises(SimstoreError, match="no document with the id 'p9'"):
        answer_store.classify({"p1": "cost", "p9": "cost"}, documents="answers")


def test_text_header_selects_texts_and_no_text_votes_for_itself(answer_store, tmp_path):
    labels = write_text_file(
        tmp_path / "l.csv", "text,label\ngood food,positive\nfood was not good,negative\n"
    )
    assert answer_store.classify(labels, ["not good at all"])["label"].to_pylist() == ["negative"]
    assert answer_store.classify(labels, texts=labels)["label"].to_pylist() == ["negative", "positive"]
