"""Every measure on counts, through Python, SQL and the CLI, against tests/support/vector_oracle.py."""

import json
from itertools import product
from math import log

import numpy as np
import pytest

from simstore import SimstoreError, Store
from simstore.measures.weighting import WEIGHTS
from tests.support import vector_oracle as oracle
from tests.support.database import fetch_rows
from tests.support.vector_oracle import (
    DIRECT_MEASURES,
    INDIRECT_MEASURES,
    approx_scores,
    make_words,
    write_counts,
)

COUNTS = oracle.generate_counts(1)
WORDS = make_words(len(COUNTS))
PAIRS = list(product(WORDS, WORDS))
MEASURES = [*INDIRECT_MEASURES, *DIRECT_MEASURES]
PAIRS_SQL = f"unnest({WORDS}) as xs(x), unnest({WORDS}) as ys(y) order by x, y"
TOP = 4
FLOORS = {"l1": -2, "jensen_shannon": -log(2), "skew": log(0.01), "fisher_rao": -np.pi} | dict.fromkeys(
    ["csm", "l2", "kl", "kendall", *DIRECT_MEASURES], -np.inf
)


@pytest.fixture(scope="module")
def expected_scores():
    square_counts = np.pad(COUNTS, ((0, 0), (0, len(COUNTS) - COUNTS.shape[1])))
    return {
        m: oracle.compute_direct_scores(m, square_counts)
        if m in DIRECT_MEASURES
        else oracle.compute_indirect_scores(m, COUNTS)
        for m in MEASURES
    }


@pytest.fixture(scope="module")
def solved_store(tmp_path_factory):
    store = Store(tmp_path_factory.mktemp("vectors") / "store")
    write_counts(store, COUNTS)
    assert set(MEASURES) <= set(store.solve("c", "all", top=TOP)["measure"].to_pylist())
    return store


def score_pairs(store, model=None, pairs=PAIRS):
    return store.similarities(pairs, model=model)["score"].to_numpy()


@pytest.mark.parametrize("measure", MEASURES)
def test_python_scores_and_top_k_match_oracle(solved_store, expected_scores, measure):
    name, expected = f"c_{measure}", expected_scores[measure]
    assert score_pairs(solved_store, name) == approx_scores(expected)
    model = solved_store.model(name)
    assert model.floor == pytest.approx(FLOORS.get(measure, 0))
    assert model.symmetric == np.allclose(expected, expected.T)
    oracle.assert_stored_neighbors(solved_store, name, expected)


def test_sql_scores_match_oracle_for_column_and_constant_arguments(
    solved_store, expected_scores, both_versions
):
    queries = [
        query
        for measure in MEASURES
        for query in (
            f"select similarity(x, y, model := 'c_{measure}') from {PAIRS_SQL}",
            f"select similarity('W002', '{WORDS[-1]}', model := 'c_{measure}')",
        )
    ]
    results = iter(both_versions(solved_store, queries))
    for measure in MEASURES:
        assert np.ravel(next(results)) == approx_scores(expected_scores[measure]), measure
        assert np.ravel(next(results)) == approx_scores(expected_scores[measure][2, -1]), measure


def test_cli_scores_and_neighbors_match_oracle(solved_store, expected_scores, cli):
    for measure in MEASURES:
        options = "--store", solved_store.path, "--model", f"c_{measure}", "--output", "json"
        [row] = json.loads(cli("similarity", "w001", "w002", *options).stdout)
        assert float(row["score"]) == pytest.approx(expected_scores[measure][1, 2]), measure
        expected_ids = oracle.select_top_k(expected_scores[measure], 2, TOP, FLOORS.get(measure, 0))
        rows = json.loads(cli("neighbors", "w002", "-k", TOP, *options).stdout)
        assert [row["neighbor"] for row in rows] == [WORDS[word_id] for word_id in expected_ids], measure


def test_weight_set_in_cli_applies_in_sql(store, cli, both_versions):
    write_counts(store, COUNTS)
    measure_by_weight = dict(
        zip(WEIGHTS, ["lin", "cosine", "kl", "confusion", "skew", "hindle"], strict=True)
    )
    for weight, measure in measure_by_weight.items():
        cli("solve", "c", "--measure", measure, "--set", f"weight={weight}", "--top", 0)
    queries = [
        f"select similarity(x, y, model := 'c_{measure}') from {PAIRS_SQL}"
        for measure in measure_by_weight.values()
    ]
    for (weight, measure), rows in zip(measure_by_weight.items(), both_versions(store, queries), strict=True):
        assert np.ravel(rows) == approx_scores(oracle.compute_indirect_scores(measure, COUNTS, weight)), (
            weight
        )


def test_context_macros_return_weights_and_contributions(solved_store, expected_scores, both_versions):
    weights = oracle.compute_weights(COUNTS, "ppmi")
    queries = ["from contexts('w001', k := 99)", "from shared_contexts('w001', 'w002', k := 99)"]
    queries += [
        f"from shared_contexts('w001', 'w002', k := 99, model := 'c_{m}')" for m in ("l1", "kendall", "pmi")
    ]
    queries += ["select count(*) from unnest(['w001', 'w002', 'x']) as t(w), contexts(w, k := 99)"]
    vector, cosine, l1, kendall, pmi, lateral = both_versions(solved_store, queries)
    assert dict(vector) == pytest.approx({WORDS[k]: w for k, w in enumerate(weights[1]) if w})
    contributions = weights[1] * weights[2] / np.linalg.norm(weights[1]) / np.linalg.norm(weights[2])
    assert cosine and dict(cosine) == pytest.approx(
        {WORDS[k]: contribution for k, contribution in enumerate(contributions) if contribution}
    )
    assert sum(dict(l1).values()) == pytest.approx(expected_scores["l1"][1, 2] + 2)
    assert dict(kendall) == pytest.approx({context: contribution / 2 for context, contribution in l1})
    assert pmi == ([("w002", COUNTS[1, 2])] if COUNTS[1, 2] else [])
    assert lateral == [(np.count_nonzero(weights[1:3]),)]
    matrix, _, contexts = solved_store.matrix("c_cosine", "A")
    assert matrix.toarray().ravel() == approx_scores(
        weights[:, [WORDS.index(context) for context in contexts]]
    )


def solve_counts(store, vectors, measure="cosine", top=100):
    words = sorted(vectors)
    write_counts(store, np.array([vectors[word] for word in words], float), words)
    store.solve("c", measure, top=top, parameters={"weight": "count"})


def list_neighbors(store, word):
    return store.neighbors(word, k=store.model().top)["neighbor"].to_pylist()


def test_top_k_excludes_query_word(store):
    solve_counts(store, {"a": (1, 0), "b": (1, 1)}, top=1)
    assert fetch_rows(store, "select neighbor, score from nearest('a', k := 1)") == [
        ("b", pytest.approx(0.5**0.5))
    ]


def test_ties_are_broken_by_code_point(store):
    solve_counts(store, dict.fromkeys("bzaq", (1, 2)), top=2)
    assert (list_neighbors(store, "q"), list_neighbors(store, "b")) == (["a", "b"], ["a", "q"])


def test_disjoint_vectors_score_zero_and_missing_vector_scores_null(store):
    solve_counts(store, {"a": (1, 0), "b": (0, 1), "z": (0, 0)})
    assert fetch_rows(store, "select similarity('a', 'b'), similarity('a', 'z'), similarity('z', 'z')") == [
        (0, None, None)
    ]
    assert fetch_rows(store, "from neighbors") == []


def test_jensen_shannon_matches_closed_form_values(store):
    vectors = {"a": (1, 2), "b": (0.3, 0.6), "x": (1, 0), "y": (0, 1), "z": (1, 1)}
    solve_counts(store, vectors, "jensen_shannon", top=0)
    expected = approx_scores([0, -log(2), -0.75 * log(4 / 3)])
    assert score_pairs(store, pairs=[("a", "b"), ("x", "y"), ("z", "x")]) == expected
    [row] = fetch_rows(store, "select similarity('a', 'b'), similarity('x', 'y'), similarity('z', 'x')")
    assert row == expected and row[0] == 0


def test_large_counts_do_not_overflow(store):
    solve_counts(store, {"a": (60000, 80000), "b": (80000, 60000)})
    assert store.similarity("a", "b") == 0.96


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"relation": "case"}, "no counts for relation=case"),
        ({"min_count": 1000}, "1000 or more.*'min_count': 1"),
        ({"level": 2}, "level=2 requires attributes.*'attributes': 'THESAURUS'"),
        ({"expand": True}, "Unknown cosine parameter"),
        ({"attributes": "c"}, "thesaurus"),
    ],
)
def test_invalid_parameter_error_names_next_step(solved_store, settings, message):
    with pytest.raises(SimstoreError, match=message):
        solved_store.solve("c", name="bad", parameters=settings)
