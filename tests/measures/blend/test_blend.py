"""Blends: scores in Python and SQL, neighbours, dependencies, and cross-validation without leakage."""

import shutil
from dataclasses import replace

import numpy as np
import pytest
from scipy import stats

from simstore import SimstoreError, Store
from simstore.measures.blend.fitting import NearMisses, fit_terms
from simstore.measures.blend.scales import Curve
from simstore.measures.blend.terms import Term, combine_scores
from simstore.sources.gold.dataset import assign_folds
from tests.support.database import fetch_rows, get_database
from tests.support.rated_stores import (
    add_cosine_model,
    add_counts,
    add_gold,
    compute_cosines,
    get_result,
    make_rated_rows,
    make_words,
    sample_id_pairs,
)

RNG = np.random.default_rng(0)
ONE_COUNTS, TWO_COUNTS, FEW_COUNTS = (RNG.integers(1, 999, (size, 4)) for size in (40, 40, 30))
WORDS = make_words(40)
FIRST_IDS, SECOND_IDS = sample_id_pairs(40, 400)
RATINGS = 2 * stats.rankdata(compute_cosines(ONE_COUNTS)[FIRST_IDS, SECOND_IDS]) - stats.rankdata(
    compute_cosines(TWO_COUNTS)[FIRST_IDS, SECOND_IDS]
)


@pytest.fixture(scope="module")
def template_store(tmp_path_factory):
    store = Store(tmp_path_factory.mktemp("blend") / "store")
    for name, matrix in {"one": ONE_COUNTS, "two": TWO_COUNTS, "few": FEW_COUNTS}.items():
        add_cosine_model(store, name, matrix, top=3)
    add_gold(store, "gold", make_rated_rows(FIRST_IDS, SECOND_IDS, RATINGS))
    return store


@pytest.fixture
def store(template_store, tmp_path):
    return Store(shutil.copytree(template_store.path, tmp_path / "store"))


def score_all_pairs(store, model):
    pairs = [(a, b) for a in WORDS for b in WORDS]
    return store.similarities(pairs, model=model)["score"].to_numpy().reshape(40, 40)


def compute_rarity_scale(matrix):
    scores = compute_cosines(matrix).round(7)
    tail_counts = (scores[:, :, None] <= scores.ravel()).sum(axis=2)
    return np.log((scores.size + 1) / tail_counts) / np.log(2 * (scores.size + 1))


@pytest.mark.parametrize(("weights", "a", "b"), [(None, 1, 1), ("3,1", 3, 1), ([2, -1], 2, -1)])
def test_score_is_weighted_mean_with_zero_for_missing_part(store, weights, a, b):
    store.blend("one", "few", name="both", weights=weights)
    few_scale = np.pad(compute_rarity_scale(FEW_COUNTS), (0, 10))
    expected = (a * compute_rarity_scale(ONE_COUNTS) + b * few_scale) / (abs(a) + abs(b))
    assert score_all_pairs(store, "both") == pytest.approx(expected, abs=0.01)  # The scale has 100 steps.


def test_word_that_only_a_weak_part_knows_ranks_low(store):
    """The last word is a copy of the first in the weak part, and is absent from the strong one."""
    add_cosine_model(store, "weak", np.vstack([TWO_COUNTS[:30], TWO_COUNTS[0]]), top=3)
    store.blend("few", "weak", name="both", weights="5,1", top=30)
    assert store.neighbors("w000", model="weak")["neighbor"][0].as_py() == "w030"
    assert store.neighbors("w000", model="both", k=30)["neighbor"].to_pylist().index("w030") >= 5
    assert len(store.neighbors("w030", model="both")) == 10


def test_stored_term_without_missing_value_is_omitted_from_both_sums():
    """Unfitted blends of earlier releases store such terms."""
    scale = Curve(np.array([0.0, 1]), np.array([0.0, 1]))
    terms = [replace(Term.from_weight(scale, weight), missing_value=None) for weight in (0.75, 0.25)]
    assert combine_scores(terms, np.array([[0.4, np.nan], [0.8, 0.8]])) == pytest.approx([0.5, 0.8])


def test_lists_of_a_small_vocabulary_are_exact(store):
    store.blend("one", "two", "few", name="all")
    scores = score_all_pairs(store, "all") - 9 * np.eye(40)
    rows = fetch_rows(store, "select neighbor, score from neighbors where model = 'all' order by word, rank")
    expected_ids = np.argsort(-scores, axis=1, kind="stable")[:, :3]
    assert [neighbor for neighbor, _ in rows] == [WORDS[index] for index in expected_ids.ravel()]
    assert [score for _, score in rows] == pytest.approx(np.take_along_axis(scores, expected_ids, 1).ravel())


def test_sql_matches_python_for_nested_blends(store, both_versions):
    store.solve("few", "edit", top=0)
    store.blend("one", "two", "few", name="inner", fit="gold")
    store.blend("inner", "few", "few_edit", name="outer", weights="2,-1,1")
    pairs = [*zip(WORDS, WORDS[::-1], strict=True), ("w001", "w001"), ("w001", "w002"), ("w001", "unseen")]
    table = (
        f"(values {', '.join(repr((index, *pair)) for index, pair in enumerate(pairs))}) as pairs(id, a, b)"
    )
    queries = [
        query
        for model in ("inner", "outer")
        for query in (
            f"select similarity(a, b, model := '{model}') from {table} order by id",
            f"select similarity('W000', 'w039', model := '{model}')",
            f"select sum(contribution) from shared_contexts('w000', 'w039', model := '{model}')",
        )
    ]
    answers = both_versions(store, queries)
    for model, (columns, constant, total) in {"inner": answers[:3], "outer": answers[3:]}.items():
        expected = store.similarities(pairs, model=model)["score"].to_pylist()
        assert expected[-1] is None  # Only an encoder part opens the vocabulary of a blend.
        assert [score for (score,) in columns] == pytest.approx(expected, abs=1e-4)
        assert constant[0][0] == pytest.approx(total[0][0]) == expected[0]


def test_explain_returns_share_of_each_part(store, cli):
    assert cli("blend", "one", "two", "few", "--name", "all", "--weights", "1,3,4").exit_code == 0
    rows = {row["part"]: row for row in store.explain("w000", "w039", model="all").to_pylist()}
    assert (rows["few"]["score"], rows["few"]["weight"]) == (None, 0.5)
    assert rows["two"]["score"] == pytest.approx(compute_cosines(TWO_COUNTS)[0, 39])
    one, two = rows["one"]["scaled"], 3 * rows["two"]["scaled"]
    assert rows["two"]["share"] == pytest.approx(two / (one + two))
    assert store.similarity("w000", "w039", model="all") == pytest.approx((one + two) / 8)


def test_fit_recovers_weights_and_reports_same_spearman_as_evaluate(store, cli):
    stderr = cli("blend", "one", "two", "few", "--name", "best", "--fit", "gold").stderr
    weights = {row["part"]: row["weight"] for row in store.explain("w000", "w001", model="best").to_pylist()}
    assert weights == pytest.approx({"one": 2 / 3, "two": -1 / 3, "few": 0}, abs=0.05)
    rows = store.evaluate()
    best = get_result(rows, "best", "spearman", held_out=400)["value"]
    assert best > 0.98 > 0.92 > get_result(rows, "one", "spearman")["value"]
    assert f"{best:.3f}, over 400 of 400" in stderr


def compute_held_out_scores(store, ratings):
    """Return the evaluated scores of a fitted blend, and of its part that has a fitted metric."""
    add_gold(store, "gold", make_rated_rows(FIRST_IDS, SECOND_IDS, ratings), replace=True)
    store.solve("one", name="learnt", top=0, parameters={"dim": 4, "metric": "gold"}, replace=True)
    store.blend("learnt", "two", "few", name="fitted", fit="gold", top=0, replace=True)
    store.evaluate(model=["learnt", "fitted"])
    return (
        get_database(store)
        .fetch_table("select score from pair_scores order by model, pair")["score"]
        .to_numpy()
        .reshape(2, -1)
    )


def test_held_out_score_is_independent_of_ratings_in_its_fold(store):
    is_changed = assign_folds([row[:2] for row in make_rated_rows(FIRST_IDS, SECOND_IDS, RATINGS)], 0) == 2
    before, after = (
        compute_held_out_scores(store, ratings)
        for ratings in (RATINGS, np.where(is_changed, -RATINGS, RATINGS))
    )
    assert after[:, is_changed] == pytest.approx(before[:, is_changed], abs=1e-9)
    assert (after[:, ~is_changed] != before[:, ~is_changed]).mean(axis=1).min() > 0.9
    store.blend("fitted", "two", name="plain", top=0)
    assert get_result(store.evaluate(model="plain"), "plain", "spearman")["held_out"] == 400


def test_cross_validated_spearman_is_low_for_random_ratings(store):
    """Both fits have enough parameters to overfit these 40 pairs."""
    add_counts(store, "wide", RNG.integers(0, 9, (40, 40)))
    names = ["one", "two", "few"]
    names += store.solve("wide", ["dice", "csm", "lin", "l2", "hindle"], top=0)["model"].to_pylist()
    i, j = sample_id_pairs(30, 40)
    pairs, ratings = [row[:2] for row in make_rated_rows(i, j, i)], np.random.default_rng(1).random(40)
    add_gold(store, "noise", make_rated_rows(i, j, ratings))
    store.blend(*names, name="fitted", fit="noise", top=0)
    store.solve("wide", name="learnt", top=0, parameters={"dim": 35, "metric": "noise"})
    rows = store.evaluate("noise", model=["fitted", "learnt"])
    for model in ("fitted", "learnt"):
        assert get_result(rows, model, "spearman", held_out=40)["value"] < 0.25
    assert stats.spearmanr(store.similarities(pairs, model="fitted")["score"], ratings)[0] > 0.3


def test_staleness_refresh_and_drop_propagate_through_nested_blends(store):
    store.blend("one", "two", name="inner", fit="gold")
    store.blend("inner", "few", name="outer")

    def list_stale_models():
        return [model.name for model in store.models() if model.stale]

    before = score_all_pairs(store, "outer")
    store.solve("two", "cosine", name="two", top=3, parameters={"weight": "log"}, replace=True)
    assert list_stale_models() == ["inner", "outer"]
    assert store.refresh()["model"].to_pylist() == ["inner", "outer"]
    assert list_stale_models() == []
    assert np.abs(score_all_pairs(store, "outer") - before).max() > 0.01
    add_gold(store, "gold", make_rated_rows(FIRST_IDS, SECOND_IDS, -RATINGS), replace=True)
    assert list_stale_models() == ["inner", "outer"]
    with pytest.raises(SimstoreError, match="inner, outer"):
        store.drop("gold")
    with pytest.raises(SimstoreError, match="from itself"):
        store.blend("outer", "one", name="inner", replace=True)
    store.drop("inner", cascade=True)
    assert {model.name for model in store.models()} == {"one", "two", "few"}
    assert fetch_rows(
        store,
        "select count(*) from (select model_id from _held_out union all select model_id from _blend_knots)",
    ) == [(0,)]


@pytest.mark.parametrize(
    ("models", "options", "message"),
    [
        (["one"], {}, "expected two or more distinct models"),
        (["one", "one"], {}, r"\['one', 'one'\]: expected two or more distinct"),
        (["one", "tow"], {}, "two"),
        (["one", "two"], {"weights": "1"}, "Invalid `weights` '1': expected 2 numbers"),
        (["one", "two"], {"weights": "1,x"}, "a number for each"),
        (["one", "two"], {"weights": "0,-1"}, "above 0"),
        (
            ["one", "two"],
            {"weights": "1,1", "fit": "gold"},
            "`fit` learns the weights, so it conflicts with `weights`",
        ),
    ],
)
def test_invalid_arguments_are_rejected(template_store, models, options, message):
    with pytest.raises(SimstoreError, match=message):
        template_store.blend(*models, name="new", **options)


def test_zero_weight_part_adds_no_words(store):
    store.blend("one", "few", name="new", weights="0,1")
    assert fetch_rows(store, "select count(distinct word) from neighbors where model = 'new'") == [(30,)]
    assert fetch_rows(store, "select similarity('w000', 'w039', model := 'new')") == [(None,)]


def test_fit_learns_nonlinear_curve_and_missing_value():
    """Ratings follow the first part in its upper half only, and are low where the second has no score."""
    x, y = np.random.default_rng(0).random((2, 2000))
    scores = np.array([x, np.where(y < 0.2, np.nan, 1)])
    scores[1, y > 0.6] = 2
    ratings = np.maximum(x, 0.5) - 0.1 * (y < 0.2)
    terms = fit_terms(scores, ratings)
    low, middle, high, unknown = combine_scores(terms, np.array([[0.1, 0.4, 0.9, 0.4], [1, 1, 1, np.nan]]))
    assert low == pytest.approx(middle, abs=0.05)
    assert unknown + 0.2 < middle < high - 0.3
    assert combine_scores(terms, scores).mean() == pytest.approx(0.5, abs=0.01)


def test_near_misses_lower_a_part_that_rated_pairs_cannot_tell_from_another():
    """The parts agree on every rated pair, but only the second scores the near misses highly."""
    rng = np.random.default_rng(0)
    ratings = rng.random(500)
    scores = ratings + rng.normal(0, 0.05, (2, 500))
    misses = NearMisses(np.arange(500), np.array([rng.uniform(0.6, 0.8, 500), np.full(500, 1.1)]))
    pair_and_miss = np.array([[0.85, 0.75], [0.85, 1.1]])
    assert np.diff(combine_scores(fit_terms(scores, ratings), pair_and_miss)) > 0
    assert np.diff(combine_scores(fit_terms(scores, ratings, misses), pair_and_miss)) < 0


@pytest.mark.parametrize("seed", range(5))
def test_fitted_curves_are_monotonic(seed):
    rng = np.random.default_rng(seed)
    scores = rng.random((3, 80))
    for term in fit_terms(scores, np.sin(9 * scores[0]) + scores[1] - scores[2]):
        assert (np.diff(term.curve.values) * term.weight >= -1e-12).all()


def test_fit_rejects_too_few_pairs(store):
    add_gold(store, "short", make_rated_rows(FIRST_IDS[:9], SECOND_IDS[:9], RATINGS[:9]))
    with pytest.raises(SimstoreError, match="needs 10"):
        store.blend("one", "two", name="new", fit="short")
