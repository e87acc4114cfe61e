"""Every thesaurus measure against its definition on random thesauri: pairs, top-k lists and SQL."""

import math
import pickle
from collections import OrderedDict
from itertools import product

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from simstore import Store
from simstore.measures import registry
from simstore.measures.taxonomy.senses import SENSE_RULES
from simstore.parallel import WorkerPool
from simstore.sources.thesaurus.tables import write_thesaurus
from tests.support.database import get_database
from tests.support.scorers import assert_exact_top_k, build_scorer, open_model, score_all_pairs
from tests.support.thesaurus_oracle import TREE_MEASURES, generate_oracle

LENGTHS = {"length.antonym": 2.5, "length.similar": 0.1}
CONFIGURATIONS = [
    *((measure, {"senses": rule}) for measure in (*TREE_MEASURES, "network") for rule in SENSE_RULES),
    *(("network", {"senses": rule} | LENGTHS) for rule in ("max", "median")),
    ("link", {}),
    ("link", {"type": "similar"}),
    ("edr", {}),
]
UNIT_INTERVAL_MEASURES = ("wu_palmer", "leaf", "path", "lin_ic", "link", "edr")


def create_store(directory, oracle):
    """Return a store with the oracle's thesaurus as the source `t`."""
    store = Store(directory)
    write_thesaurus(get_database(store), oracle.to_thesaurus(), name="t", settings={})
    return store


@pytest.fixture(scope="module")
def large_oracle():
    return generate_oracle(5, node_count=30, word_count=25)


@pytest.fixture(scope="module")
def large_store(tmp_path_factory, large_oracle):
    return create_store(tmp_path_factory.mktemp("large"), large_oracle)


@settings(max_examples=8)
@given(
    seed=st.integers(0, 2**32),
    node_count=st.integers(1, 14),
    word_count=st.integers(1, 12),
    k=st.integers(1, 5),
)
def test_scores_and_top_k_equal_brute_force(tmp_path_factory, seed, node_count, word_count, k):
    oracle = generate_oracle(seed, node_count, word_count)
    store = create_store(tmp_path_factory.mktemp("t"), oracle)
    source, words, cache = store.source("t"), sorted(oracle.senses), OrderedDict()
    for measure, parameters in CONFIGURATIONS:
        scorer, floor = (
            build_scorer(store, source, measure, parameters, cache),
            registry.get_measure(measure).floor,
        )
        expected = np.array([[oracle.score_words(measure, a, b, parameters) for b in words] for a in words])
        scores = score_all_pairs(scorer)
        assert scores == pytest.approx(expected, abs=1e-10), (measure, parameters)
        assert scores == pytest.approx(scores.T, abs=2e-12)
        assert (scores >= floor).all()
        assert scores.max() <= (1 if measure in UNIT_INTERVAL_MEASURES else 0 if floor < 0 else math.inf)

        def get_tie_key(query_id, target_id, measure=measure, parameters=parameters):
            return oracle.get_tie_key(measure, words[query_id], words[target_id], parameters)

        assert_exact_top_k(scorer, expected, floor, k, get_tie_key=get_tie_key)
    walk_scorer = build_scorer(store, source, "walk", {"epsilon": 1e-12}, cache)
    assert score_all_pairs(walk_scorer) == pytest.approx(oracle.compute_walk_scores(), abs=1e-5)


@pytest.mark.parametrize(
    ("measure", "parameters"),
    [
        ("wu_palmer", {}),
        ("lin_ic", {"senses": "mean"}),
        ("network", LENGTHS),
        ("edr", {}),
        ("walk", {"keep": 9}),
    ],
)
def test_results_are_independent_of_task_size_workers_and_pickling(
    large_store, monkeypatch, measure, parameters
):
    source, workers = large_store.source("t"), WorkerPool(2, 10**9)
    expected = score_all_pairs(build_scorer(large_store, source, measure, parameters))
    for module in ("sense_scorer", "links.scorer"):
        monkeypatch.setattr(f"simstore.measures.taxonomy.{module}.ENTRIES_PER_TASK", 200)
    scorer = pickle.loads(pickle.dumps(build_scorer(large_store, source, measure, parameters)))
    assert np.array_equal(score_all_pairs(scorer, workers), expected)
    for k in (3, 25):
        assert_exact_top_k(scorer, expected, registry.get_measure(measure).floor, k, workers)


def test_sql_and_loaded_scorers_equal_brute_force(large_oracle, large_store, both_versions):
    rules = ["max", "min", "mean", "weighted", "max", "median", "median"]
    configurations = [(measure, {"senses": rule}) for measure, rule in zip(TREE_MEASURES, rules, strict=True)]
    configurations += [("network", LENGTHS), ("network", {"senses": "median"}), ("link", {}), ("edr", {})]
    pairs = list(product(sorted(large_oracle.senses), repeat=2))
    pair_relation = "(select x.word as a, y.word as b from words x, words y)"
    queries = []
    for index, (measure, parameters) in enumerate(configurations):
        large_store.solve("t", measure, name=f"m{index}", top=index % 2, parameters=parameters)
        model = f"model := 'm{index}'"
        queries.append(f"select similarity(a, b, {model}) from {pair_relation} order by a, b")
        queries.append(f"select similarity('w03', 'W17', {model}), similarity('w03', 'x', {model})")
    results = iter(both_versions(large_store, queries))
    for index, (measure, parameters) in enumerate(configurations):
        expected = [large_oracle.score_words(measure, *pair, parameters) for pair in pairs]
        assert [score for (score,) in next(results)] == pytest.approx(expected, abs=1e-10), measure
        assert next(results) == [(pytest.approx(expected[pairs.index(("w03", "w17"))], abs=1e-10), None)]
        loaded_scores = score_all_pairs(open_model(large_store, f"m{index}").load_scorer())
        assert loaded_scores.ravel() == pytest.approx(expected, abs=1e-10)
