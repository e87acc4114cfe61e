"""The hooks of `VectorFamily`: cosine vectors, pair summaries and loading only the requested words."""

from itertools import product

import numpy as np
import pytest

import simstore
from simstore import Store, VectorMeasure, maximum, minimum
from simstore.measures import registry
from simstore.measures.context import StoredModel
from simstore.parallel import WorkerPool
from tests.support import vector_oracle as oracle
from tests.support.database import get_database

COUNTS = oracle.generate_counts(1)
WORDS = oracle.make_words(len(COUNTS))
WORKERS = WorkerPool.from_options(1)


@pytest.fixture(scope="module")
def solved_store(tmp_path_factory):
    store = Store(tmp_path_factory.mktemp("family") / "store")
    oracle.write_counts(store, COUNTS)
    store.solve("c", ["cosine", "l2", "kendall", "pmi"], top=3)
    store.solve("c", "cosine", name="c_svd", top=3, parameters={"dim": 4})
    return store


def open_reader(store, model_name, requested_words=None):
    return StoredModel(get_database(store), store.model(model_name), requested_words)


def load_cosine_vectors(store, model_name):
    reader = open_reader(store, model_name)
    return registry.get_family(reader.model.family).load_cosine_vectors(reader)


def test_cosine_vectors_are_the_weight_matrix(solved_store):
    matrix, is_dense = load_cosine_vectors(solved_store, "c_cosine")
    expected = oracle.compute_weights(COUNTS[:, COUNTS.any(axis=0)], "ppmi")
    assert matrix.toarray().ravel() == oracle.approx_scores(expected)
    assert not is_dense


def test_svd_vectors_are_dense(solved_store):
    matrix, is_dense = load_cosine_vectors(solved_store, "c_svd")
    assert matrix.shape == (len(WORDS), 4)
    assert is_dense


@pytest.mark.parametrize("model_name", ["c_l2", "c_kendall", "c_pmi"])
def test_other_formulas_have_no_cosine_vectors(solved_store, model_name):
    assert load_cosine_vectors(solved_store, model_name) is None


def test_cosine_formula_with_another_statistic_has_no_cosine_vectors(store, monkeypatch):
    monkeypatch.setattr(registry, "_registered", {})
    measure = VectorMeasure(
        name="l1_normalized",
        term=lambda x, y, context: x * y,
        finish=lambda shared, x, y: maximum(minimum(shared / (x.total * y.total), 1), -1),
    )
    simstore.register(measure)
    oracle.write_counts(store, COUNTS)
    store.solve("c", measure.name, top=0)
    assert load_cosine_vectors(store, "c_l1_normalized") is None


@pytest.mark.parametrize("measure", ["cosine", "l2"])
def test_scorer_loads_only_requested_words(solved_store, measure):
    word_ids = [2, 4, 7]
    words = [WORDS[word_id] for word_id in word_ids]
    scorer = open_reader(solved_store, f"c_{measure}", {*words, "unknown"}).load_scorer()
    assert np.flatnonzero(scorer.in_vocabulary).tolist() == [0, *word_ids]  # The first word is always loaded.
    actual = scorer.score_words(*zip(*product(words, words), strict=True), WORKERS)
    assert actual == oracle.approx_scores(
        oracle.compute_indirect_scores(measure, COUNTS)[np.ix_(word_ids, word_ids)]
    )


def test_scorer_loads_when_no_requested_word_is_in_vocabulary(solved_store):
    scorer = open_reader(solved_store, "c_cosine", {"unknown"}).load_scorer()
    assert np.isnan(scorer.score_words(["unknown"], ["unknown"], WORKERS)).all()


def test_pair_summaries_depend_on_vector_type(store):
    counts = np.array([[1, 5, 0], [2, 4, 0], [3, 3, 0], [0, 0, 1]], float)
    oracle.write_counts(store, counts, ["a", "b", "c", "d"], ["x", "y", "z"])
    store.solve("c", "cosine", name="sparse", top=2, parameters={"weight": "count"})
    store.solve("c", "cosine", name="dense", top=2, parameters={"weight": "count", "dim": 2})
    store.solve("c", "pmi", name="direct", top=2)
    assert open_reader(store, "sparse").summarize_pairs([("a", "b"), ("a", "d")]) == ["contexts: y, x", ""]
    assert open_reader(store, "dense").summarize_pairs([("a", "b")]) == ["both near: c"]
    assert open_reader(store, "direct").summarize_pairs([("a", "x")]) == ["seen together"]
