"""`store.model()`, and analogies."""

import math
import shutil
from itertools import product

import numpy as np
import pytest

from simstore import SimstoreError, Store, UnknownWordError
from simstore.apps.demo import MODELS
from simstore.measures.context import load_scorer
from simstore.parallel import WorkerPool
from tests.support.database import get_database

WORDS = ["猫", "犬", "鼠", "地震", "津波"]
VECTORS = np.random.default_rng(0).normal(size=(40, 6)).astype(np.float32)
UNIT_VECTORS = VECTORS / np.linalg.norm(VECTORS, axis=1, keepdims=True)
VECTOR_WORDS = [f"w{index:02}" for index in range(40)]


@pytest.fixture(scope="module")
def vector_store(tmp_path_factory):
    store = Store(tmp_path_factory.mktemp("vectors") / "store")
    store.ingest_vectors(VECTORS, words=VECTOR_WORDS)
    store.solve("vectors", top=3, words=VECTOR_WORDS[:30], workers=1)
    return store


def rank_by_cosine(weights, count):
    """The oracle: gensim's definition of `most_similar`. `weights` maps a row to its weight."""
    target = sum(weight * UNIT_VECTORS[row] for row, weight in weights.items())
    cosines = UNIT_VECTORS @ target / np.linalg.norm(target)
    rows = [row for row in np.argsort(-cosines) if row not in weights][:count]
    return [(VECTOR_WORDS[row], pytest.approx(cosines[row], abs=1e-6)) for row in rows]


@pytest.mark.parametrize("name", MODELS)
def test_answers_equal_those_of_sql(demo_store, name):
    model = demo_store.model(name)
    pairs = list(product(WORDS, repeat=2))
    expected = demo_store.sql(
        "select similarity(column0, column1, model := ?) as score from pair_list",
        [name],
        tables={"pair_list": pairs},
    )
    assert sorted(model.similarity(*pair) for pair in pairs) == pytest.approx(
        sorted(expected["score"].to_pylist()), rel=1e-5
    )
    rows = demo_store.neighbors(*WORDS, model=name, k=7).to_pylist()
    assert [pair for word in WORDS for pair in model.most_similar(word, topn=7)] == [
        (row["neighbor"], row["score"]) for row in rows
    ]
    assert model in demo_store.models()


def test_single_pair_equals_the_batch_under_every_measure(demo_store, tmp_path):
    store = Store(shutil.copytree(demo_store.path, tmp_path / "copy"))
    names = []
    for source, measures in {
        "corpus": ["jaccard", "jensen_shannon", "skew", "pmi"],
        "thesaurus": ["path", "lin_ic", "jiang_conrath", "leacock_chodorow"],
    }.items():
        names += store.solve(source, measures, top=0, workers=1)["model"].to_pylist()
    workers = WorkerPool.from_options(1)
    for name in [*MODELS, *names]:
        scorer = load_scorer(get_database(store), name)[1]
        queries, targets = np.random.default_rng(0).choice(np.flatnonzero(scorer.in_vocabulary), (2, 60))
        targets[:5] = queries[:5]
        scores = [scorer.score_ids(queries[[n]], targets[[n]], workers)[0] for n in range(60)]
        assert scores == pytest.approx(scorer.score_ids(queries, targets, workers), rel=1e-9, nan_ok=True), (
            name
        )


def test_model_answers_after_its_store_is_deleted(demo_store, tmp_path):
    store = Store(shutil.copytree(demo_store.path, tmp_path / "copy"))
    model = store.model("combined")
    store.drop("combined")  # This would wait for a lock.
    shutil.rmtree(store.path)
    assert model.similarity("ネコ", "走った") == pytest.approx(
        demo_store.similarity("猫", "走る", model="combined"), rel=1e-5
    )
    assert model.most_similar("猫", topn=150)[:3] == [
        (word, pytest.approx(score, rel=1e-5)) for word, score in model.most_similar(" 猫", topn=3)
    ]


def test_phrase_is_scored_as_in_the_store(demo_store):
    model, phrase = demo_store.model(), "猫 犬"
    assert model.similarity(phrase, "虎") == pytest.approx(demo_store.similarity(phrase, "虎"), rel=1e-5)
    assert phrase not in model


def test_vocabulary_and_vectors(vector_store):
    model = vector_store.model()
    assert (len(model), model.words, model.top) == (40, VECTOR_WORDS, 3)
    assert [word in model for word in ("w01", "Ｗ01", "xqzzwv", None)] == [True, True, False, False]
    assert model.get_vector("w07") == pytest.approx(VECTORS[7])
    assert model.get_vector("w07", norm=True) == pytest.approx(UNIT_VECTORS[7])
    assert model.similarity("w01", "w02") == pytest.approx(UNIT_VECTORS[1] @ UNIT_VECTORS[2], abs=1e-6)


def test_sparse_vector_is_the_row_of_the_matrix(demo_store):
    matrix, words, _ = demo_store.matrix("corpus_cosine", "A")
    vector = demo_store.model("corpus_cosine").get_vector("猫")
    row = matrix[[list(words).index("猫")]].toarray()[0]
    assert vector[vector != 0] == pytest.approx(row[row != 0], rel=1e-6)


@pytest.mark.parametrize(
    ("arguments", "weights"),
    [
        ({"positive": "w01", "topn": 2}, {1: 1}),
        ({"positive": ["w01"], "topn": 8}, {1: 1}),  # Beyond the stored list.
        ({"positive": "w35", "topn": 2}, {35: 1}),  # No stored list.
        ({"positive": ["w01", "w02"], "negative": ["w03"], "topn": 99}, {1: 1, 2: 1, 3: -1}),
        ({"positive": [("w01", 2.5), "w02"], "topn": 5}, {1: 2.5, 2: 1}),
        ({"negative": "w03", "topn": 5}, {3: -1}),
    ],
)
def test_most_similar_follows_gensim(vector_store, arguments, weights):
    assert vector_store.model().most_similar(**arguments) == rank_by_cosine(weights, arguments["topn"])


def test_analogy_under_another_measure_averages_the_scores(demo_store):
    model = demo_store.model("thesaurus_wu_palmer")
    for word, score in model.most_similar(["猫", "地震"], ["犬"], topn=3):
        cat, quake, dog = (model.similarity(term, word) for term in ("猫", "地震", "犬"))
        assert score == pytest.approx((cat + quake - dog) / 2)


def test_plus_and_minus_in_the_store_and_the_cli(vector_store, cli):
    expected = rank_by_cosine({1: 1, 2: 1, 3: -1}, 5)
    rows = vector_store.neighbors("w01", plus="w02", minus=["w03"], k=5).to_pylist()
    assert [(row["neighbor"], row["score"]) for row in rows] == expected
    among = [expected[4][0], expected[2][0], "xqzzwv"]
    assert vector_store.neighbors("w01", plus="w02", minus="w03", among=among)["neighbor"].to_pylist() == [
        expected[2][0],
        expected[4][0],
    ]
    arguments = ["w01", "--plus", "w02", "--minus", "w03", "-k", 1, "--store", vector_store.path]
    assert expected[0][0] in cli("neighbors", *arguments).stdout


def test_errors(demo_store, vector_store):
    model = vector_store.model()
    for word in ("xqzzwv", "", math.nan):
        with pytest.raises(UnknownWordError):
            model.similarity("w01", word)
    for arguments, message in [
        ({}, "Expected a word"),
        ({"positive": "w01", "topn": 0}, "topn=0"),
        ({"positive": "w01", "negative": "w01"}, "sum to zero"),
    ]:
        with pytest.raises(SimstoreError, match=message):
            model.most_similar(**arguments)
    with pytest.raises(SimstoreError, match="single words"):
        demo_store.neighbors("猫", plus="犬", by_sense=True)
    with pytest.raises(SimstoreError, match="has no vectors"):
        demo_store.model("thesaurus_wu_palmer").get_vector("猫")
