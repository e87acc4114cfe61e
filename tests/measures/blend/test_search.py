"""A blend's approximate neighbour search, against a dense matrix of all its scores."""

import logging
import re

import numpy as np
import pytest

from simstore import Store
from simstore.measures.context import load_scorer
from simstore.parallel import WorkerPool
from tests.support.database import fetch_rows, get_database
from tests.support.rated_stores import add_cosine_model

WORDS = [f"w{index:04}" for index in range(1200)]
WORKERS = WorkerPool.from_options(1)


@pytest.fixture(scope="module")
def store(tmp_path_factory):
    """The parts are independent, so their stored lists miss most neighbours. Only `wide` has every word."""
    store, rng = Store(tmp_path_factory.mktemp("search") / "store"), np.random.default_rng(0)
    for name, word_count, top in [("one", 1100, 5), ("two", 1000, 5), ("wide", 1200, 0)]:
        add_cosine_model(store, name, rng.integers(1, 999, (word_count, 5)), WORDS, top=top)
    return store


def load_score_matrix(store, name):
    _, scorer = load_scorer(get_database(store), name)
    scores = scorer.score_ids(*np.indices((1200, 1200)).reshape(2, -1), WORKERS).reshape(1200, 1200)
    np.fill_diagonal(scores, 0)
    return scorer, scores


def test_lists_reach_the_required_recall_and_report_it(store, caplog):
    with caplog.at_level(logging.INFO, "simstore"):
        store.blend("one", "two", "wide", name="all", weights="3,2,1", top=10, workers=1)
    expected_ids = np.argsort(-load_score_matrix(store, "all")[1], axis=1)[:, :10]
    lists = fetch_rows(
        store, "select list(neighbor) from neighbors where model = 'all' group by word order by word"
    )
    assert [len(neighbors) for (neighbors,) in lists] == [10] * 1200
    recall = np.mean(
        [[WORDS[i] in row for i in ids] for (row,), ids in zip(lists, expected_ids, strict=True)]
    )
    assert recall >= 0.95
    assert float(re.search(r"Recall@10 .*: ([\d.]+),", caplog.text)[1]) == pytest.approx(recall, abs=0.015)


def test_word_of_a_part_without_stored_lists_has_neighbors(store):
    store.blend("one", "wide", name="skewed", weights="100,1", top=5, workers=1)
    assert fetch_rows(store, "select count(*) from neighbors where model = 'skewed'") == [(5 * 1200,)]


@pytest.mark.parametrize("weights", ["3,2,1", "2,-1,1"])
def test_search_for_few_words_is_exact(store, weights, monkeypatch):
    monkeypatch.setattr("simstore.measures.blend.search._MAX_BRUTE_FORCE_PAIRS", 0)
    monkeypatch.setattr("simstore.measures.blend.search._DEPTHS", (60,))  # Leaves some lists unproven.
    store.blend("one", "two", "wide", name="few", weights=weights, top=0, replace=True, workers=1)
    scorer, scores = load_score_matrix(store, "few")
    neighbors = scorer.find_top_k(np.arange(0, 1200, 6), 10, WORKERS)
    assert neighbors.scores == pytest.approx(-np.sort(-scores[::6], axis=1)[:, :10], abs=1e-9)
