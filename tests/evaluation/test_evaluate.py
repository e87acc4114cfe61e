"""The five evaluations, against SciPy and plain loops."""

import json
from itertools import product

import numpy as np
import pyarrow.parquet as pq
import pytest
from scipy import stats

from simstore import SimstoreError, Store
from simstore.evaluation.pseudo_words import PseudoWordEvaluator
from simstore.parallel import WorkerPool
from tests.support.database import fetch_rows, get_database
from tests.support.rated_stores import (
    add_cosine_model,
    add_counts,
    add_gold,
    compute_cosines,
    get_result,
    make_rated_rows,
    sample_id_pairs,
    write_tsv,
)

RNG = np.random.default_rng(0)
# The model `poor` lacks the last five words.
GOOD_COUNTS, POOR_COUNTS = RNG.integers(1, 99, (30, 5)), RNG.integers(1, 99, (25, 5))
FIRST_IDS, SECOND_IDS = sample_id_pairs(30, 120)
RATINGS = (compute_cosines(GOOD_COUNTS)[FIRST_IDS, SECOND_IDS] + RNG.normal(0, 0.05, 120)).round(1)
IS_SHARED = SECOND_IDS < 25


def find_nearest(matrix, k):
    return np.argsort(np.eye(len(matrix)) * 9 - compute_cosines(matrix), axis=1)[:, :k]


@pytest.fixture(scope="module")
def two_model_store(tmp_path_factory):
    store = Store(tmp_path_factory.mktemp("two") / "store")
    add_cosine_model(store, "good", GOOD_COUNTS, top=5)
    add_cosine_model(store, "poor", POOR_COUNTS)
    add_gold(store, "ratings", make_rated_rows(FIRST_IDS, SECOND_IDS, RATINGS))
    return store


def test_correlations_match_scipy_on_covered_and_shared_pairs(two_model_store, both_versions):
    rows = two_model_store.evaluate("ratings")
    good, poor = (
        compute_cosines(GOOD_COUNTS)[FIRST_IDS, SECOND_IDS],
        compute_cosines(POOR_COUNTS)[FIRST_IDS[IS_SHARED], SECOND_IDS[IS_SHARED]],
    )
    for model, metric, oracle, scores, ratings in [
        ("good", "spearman", stats.spearmanr, good, RATINGS),
        ("good", "pearson", stats.pearsonr, good, RATINGS),
        ("good", "shared_spearman", stats.spearmanr, good[IS_SHARED], RATINGS[IS_SHARED]),
        ("poor", "spearman", stats.spearmanr, poor, RATINGS[IS_SHARED]),
        ("poor", "shared_spearman", stats.spearmanr, poor, RATINGS[IS_SHARED]),
    ]:
        row = get_result(rows, model, metric)
        assert row["value"] == pytest.approx(oracle(scores, ratings)[0], abs=1e-6)
        assert row["low"] < row["value"] < row["high"]
        assert row["coverage"] == len(scores) / 120
    assert get_result(rows, "poor", "p_value", against="good")["value"] == 2 / 1001

    stored, pairs = both_versions(
        two_model_store,
        [
            "select value from evaluations where (model, metric) = ('good', 'spearman')",
            "select score, rank from pair_scores where (model, gold) = ('good', 'ratings') order by pair",
        ],
    )
    assert stored == [(get_result(rows, "good", "spearman")["value"],)]
    assert [score for score, _ in pairs] == pytest.approx(good)
    lists = find_nearest(GOOD_COUNTS, 5).tolist()
    ranks = [
        lists[i].index(j) + 1 if j in lists[i] else None for i, j in zip(FIRST_IDS, SECOND_IDS, strict=True)
    ]
    assert [rank for _, rank in pairs] == ranks
    assert stored[0][0] in pq.read_table(two_model_store.path / "evaluations.parquet")["value"].to_pylist()


def test_seed_determines_interval_and_rerun_replaces_rows(two_model_store):
    runs = [two_model_store.evaluate("ratings", model="good", seed=seed) for seed in (1, 2, 1)]
    lows = [get_result(rows, "good", "spearman")["low"] for rows in runs]
    assert lows[0] == lows[2] != lows[1]
    assert fetch_rows(
        two_model_store, "select low from evaluations where (model, metric) = ('good', 'spearman')"
    ) == [(lows[0],)]


def test_rerun_from_stored_scores_gives_identical_results(two_model_store):
    add_gold(two_model_store, "again", make_rated_rows(FIRST_IDS, SECOND_IDS, RATINGS))
    runs = [
        (two_model_store.evaluate("again"), fetch_rows(two_model_store, "from pair_scores order by all"))
        for _ in range(2)
    ]
    assert runs[0] == runs[1]


def test_oov_pair_is_excluded_and_case_is_folded(store, cli):
    scores = np.array([0.1, 0.9, 0.5])
    matrix = np.vstack([[1, 0], np.column_stack([scores, np.sqrt(1 - scores**2)])])
    add_cosine_model(store, "model", matrix, ["cat", "a", "b", "c"])
    add_gold(store, "gold", [("Cat", "a", 1), ("Cat", "b", 2), ("CAT", "c", 3), ("Cat", "unseen", 4)])
    score_file = write_tsv(store, "external.tsv", [("cat", "a", 0.1), ("b", "Cat", 0.9), ("cat", "c", 0.5)])
    rows = json.loads(cli("evaluate", "--scores", score_file, "--output", "json").stdout)
    actual = {row["model"]: (row["value"], row["coverage"]) for row in rows if row["metric"] == "spearman"}
    assert actual == dict.fromkeys(["model", "external"], pytest.approx((0.5, 3 / 4)))
    assert [row["value"] for row in rows if row["metric"] == "p_value"] == [1]
    assert store.similarity("Cat", "b") == pytest.approx(0.9)
    assert fetch_rows(store, "select score from pair_scores where pair = 4") == [(None,), (None,)]


def test_inflected_entries_are_matched_and_counted(store, cli):
    add_cosine_model(store, "model", GOOD_COUNTS[:4], ["悲しい", "走る", "mouse", "走った"])
    add_gold(store, "gold", [("悲しかった", "走る", 1), ("mice", "走った", 2), ("悲しかった", "mouse", 3)])
    assert "inflected" in cli("evaluate").stdout
    assert fetch_rows(store, "select distinct covered, inflected from evaluations") == [(3, 2)]
    forms = [("悲しい", "走る"), ("mouse", "走った"), ("悲しい", "mouse")]
    assert fetch_rows(store, "select form1, form2 from pair_scores order by pair") == forms


def test_direction_combines_asymmetric_scores(store):
    add_counts(store, "text", GOOD_COUNTS)
    store.solve("text", "skew", top=0, workers=1)
    add_gold(store, "gold", make_rated_rows(FIRST_IDS, SECOND_IDS, RATINGS))
    p = GOOD_COUNTS / GOOD_COUNTS.sum(axis=1, keepdims=True)
    forward, backward = (
        -stats.entropy(p[y], 0.99 * p[x] + 0.01 * p[y], axis=1)
        for x, y in [(FIRST_IDS, SECOND_IDS), (SECOND_IDS, FIRST_IDS)]
    )
    for options, expected in [
        ({}, (forward + backward) / 2),
        ({"direction": "forward"}, forward),
        ({"direction": "backward"}, backward),
        ({"direction": "max"}, np.maximum(forward, backward)),
        ({"direction": "min"}, np.minimum(forward, backward)),
    ]:
        store.evaluate(**options)
        scores = (
            get_database(store).fetch_table("select score from pair_scores order by pair")["score"].to_numpy()
        )
        assert scores == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize(
    ("rows", "reason"),
    [
        ([("x", "y", 1), ("w000", "w001", 2)], "fewer than two"),
        ([("x", "y", 1), ("y", "z", 2)], "fewer than two"),
        ([("w000", "w001", 1), ("w001", "w000", 2)], "scores are equal"),
        ([("w000", "w001", 1), ("w001", "w002", 1)], "ratings are equal"),
    ],
)
def test_undefined_correlation_is_null_with_reason(two_model_store, rows, reason):
    add_gold(two_model_store, "odd", rows, replace=True)
    actual = two_model_store.evaluate("odd").to_pylist()
    assert len(actual) == 4
    assert all(row["value"] is row["low"] is None and reason in row["reason"] for row in actual)


def test_infinite_scores_have_spearman_but_no_pearson(store):
    store.ingest_corpus(
        write_tsv(store, "text.txt", [["a b"], ["a b"], ["c d"]]), tokenizer="whitespace", min_count=1
    )
    store.solve("text", "pmi", name="pmi", top=0)
    add_gold(store, "gold", [("a", "c", 1), ("a", "b", 2), ("c", "d", 3)])
    rows = store.evaluate()
    assert get_result(rows, "pmi", "spearman")["value"] == pytest.approx(1)
    assert get_result(rows, "pmi", "pearson", value=None)["reason"] == "some scores are infinite"


@pytest.mark.parametrize("k", [4, 12])  # Within, and beyond, the stored neighbours.
def test_word_list_mrr_and_within_rank_match_known_ranks(two_model_store, k):
    order = find_nearest(GOOD_COUNTS, 29)
    ranks = {0: [2, 4], 1: [1, 20], 2: [10]}
    listed_pairs = [(f"w{cue:03}", f"w{order[cue, rank - 1]:03}") for cue in ranks for rank in ranks[cue]]
    add_gold(two_model_store, "lists", [*listed_pairs, ("w000", "unseen")], replace=True)
    rows = two_model_store.evaluate("lists", model="good", k=k)
    mrr = get_result(rows, "good", "mrr")
    assert mrr["value"] == pytest.approx((1 / 2 + 1 + (k >= 10) / 10) / 3)
    assert mrr["coverage"] == 5 / 6
    curve = [get_result(rows, "good", "within_rank", k=cutoff)["value"] for cutoff in range(1, k + 1)]
    assert curve == pytest.approx(
        [sum(rank <= cutoff for rank in (2, 4, 1, 20, 10)) / 5 for cutoff in range(1, k + 1)]
    )


def test_model_agreement_matches_dense_overlap_and_spearman(two_model_store):
    rows = two_model_store.evaluate(agreement=True, k=5)
    shared = [
        len({*a} & {*b}) / 5
        for a, b in zip(find_nearest(GOOD_COUNTS, 5), find_nearest(POOR_COUNTS, 5), strict=False)
    ]
    assert get_result(rows, "good", "overlap", gold="poor")["value"] == pytest.approx(np.mean(shared))
    draws = np.unique(np.random.default_rng(0).integers(25, size=(500, 2)), axis=0)
    i, j = draws[draws[:, 0] != draws[:, 1]].T
    expected = stats.spearmanr(
        compute_cosines(GOOD_COUNTS)[i, j].round(9), compute_cosines(POOR_COUNTS)[i, j].round(9)
    )[0]
    assert get_result(rows, "poor", "rank_correlation")["value"] == pytest.approx(expected, abs=1e-6)


def test_thesaurus_agreement_counts_shared_neighbors(store):
    paths = [("word", "path"), ("a", "x/p"), ("b", "x/p"), ("c", "y/q"), ("d", "y/q"), ("e", "z")]
    store.ingest_thesaurus(write_tsv(store, "tree.tsv", paths))
    # The nearest of a is b, of b a, of c d, and of d b: three of four as in the thesaurus.
    angles = np.radians([0, 10, 80, 40])
    add_cosine_model(store, "model", np.column_stack([np.cos(angles), np.sin(angles)]), [*"abcd"])
    rows = store.evaluate(thesaurus="tree", k=1)
    assert get_result(rows, "model", "found", coverage=4 / 5)["value"] == 3 / 4
    assert get_result(rows, "model", "lin_agreement")["value"] == pytest.approx(3 / 4)


def test_pseudo_word_error_rate_matches_majority_vote(store):
    rng = np.random.default_rng(1)
    counts = rng.poisson(rng.gamma(0.3, 2, (4, 60))[np.arange(40) % 4])
    add_counts(store, "text", counts)
    store.solve("text", "cosine", name="model", top=0, parameters={"weight": "count"})
    evaluator = PseudoWordEvaluator(
        get_database(store), store.source("text"), 5, 40, 0, WorkerPool.from_options(1)
    )
    counts, training = counts[:, counts.any(axis=0)], evaluator.training_matrix.toarray()
    assert 0.1 < 1 - np.count_nonzero(training) / np.count_nonzero(counts) < 0.3
    neighbors, errors = find_nearest(training, 5), []
    for noun, verb, decoy in zip(*evaluator.cases, strict=True):
        assert counts[noun, verb] > 0 == training[noun, verb] == counts[noun, decoy]
        low, high = sorted(training.sum(axis=0)[[verb, decoy]])
        assert not any(low < total < high for total in training.sum(axis=0))
        vote = sum(np.sign(training[other, verb] - training[other, decoy]) for other in neighbors[noun])
        errors.append(0 if vote > 0 else 1 if vote < 0 else 0.5)
    add_cosine_model(store, "half", counts[:20])
    rows = store.evaluate(pseudo_words="text", model=["model", "half"], k=5)
    shared = np.array(errors)[evaluator.cases.noun_indices < 20]
    assert get_result(rows, "model", "shared_error_rate")["value"] == pytest.approx(shared.mean())
    assert get_result(rows, "model", "error_rate", k=5)["value"] == pytest.approx(np.mean(errors))
    assert np.mean(errors) < 0.3


def test_pseudo_word_training_excludes_held_out_pairs(store):
    """The counts are random, so an error rate below chance would indicate a leak."""
    add_counts(store, "text", (np.random.default_rng(2).random((150, 80)) < 0.3).astype(int))
    store.solve("text", ["cosine", "jaccard", "edit"], top=0)
    store.blend("text_cosine", "text_jaccard", name="both")
    rows = store.evaluate(pseudo_words="text", model=[model.name for model in store.models()], k=10)
    for model in store.models():
        assert get_result(rows, model.name, "error_rate", k=10)["value"] == pytest.approx(0.5, abs=0.07)
    evaluator = PseudoWordEvaluator(
        get_database(store), store.source("text"), 10, 150, 0, WorkerPool.from_options(1)
    )
    leaked_neighbors = find_nearest(np.random.default_rng(2).random((150, 80)) < 0.3, 10)
    assert evaluator.compute_errors(leaked_neighbors)[:, -1].mean() < 0.4


def test_held_out_pair_is_removed_from_every_relation(demo_store):
    evaluator = PseudoWordEvaluator(
        get_database(demo_store), demo_store.source("corpus"), 5, 50, 0, WorkerPool.from_options(1)
    )
    contexts = fetch_rows(
        demo_store, "select distinct context from cooccurrences where relation = 'case' order by 1"
    )
    held_out_pairs = {
        (evaluator.nouns[noun].as_py(), contexts[context][0].partition(":")[2])
        for noun, context, _ in zip(*evaluator.cases, strict=True)
    }
    model = get_database(demo_store).get_model("corpus_cosine")
    for relation, is_reversed in product(["window:5", "case"], [False, True]):
        modified_model = type(model)(
            **vars(model) | {"parameters": {"relation": relation, "weight": "count"}}
        )
        vectors = evaluator.retrain_model(modified_model).vectors
        rows, columns = vectors.matrix.nonzero()
        words, labels = vectors.words.take(rows).to_pylist(), vectors.contexts.take(columns).to_pylist()
        training_pairs = {(word, label.rpartition(":")[2]) for word, label in zip(words, labels, strict=True)}
        assert len(training_pairs) > len(held_out_pairs) > 5
        assert not training_pairs & {pair[::-1] if is_reversed else pair for pair in held_out_pairs}


@pytest.mark.parametrize(
    ("golds", "options", "message"),
    [
        (["rating"], {}, "ratings"),
        (["good"], {}, "gold"),
        ([], {"direction": "up"}, "forward"),
        ([], {"k": 0}, "Invalid `k` 0: expected an integer from 1"),
        ([], {"model": "good", "agreement": True}, "agreement=True requires two models"),
        ([], {"sample": 1}, "Invalid `sample` 1: expected 2 or more"),
        ([], {"report": "/"}, "expected a file path"),
    ],
)
def test_invalid_arguments_are_rejected(two_model_store, golds, options, message):
    with pytest.raises(SimstoreError, match=message):
        two_model_store.evaluate(*golds, **options)
