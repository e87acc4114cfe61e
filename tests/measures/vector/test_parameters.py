"""Each parameter of the vector measures, against dense formulas."""

from itertools import product

import numpy as np
import pytest

from simstore import SimstoreError, Store
from simstore.measures import registry
from simstore.measures.context import StoreBuildContext
from simstore.measures.parameters import parse_settings
from simstore.measures.weighting import WEIGHTS
from simstore.parallel import WorkerPool
from simstore.sources.corpus import count_matrix
from tests.support import vector_oracle as oracle
from tests.support.database import fetch_rows, get_database
from tests.support.vector_oracle import approx_scores, make_words, write_counts

COUNTS = oracle.generate_counts(4)
WORDS = make_words(len(COUNTS))
# The last two words have no definition.
DEFINITIONS = np.pad(oracle.generate_counts(5, 12, 14, 0.2), ((0, 2), (0, 0)))
WORKERS = WorkerPool.from_options(1)


@pytest.fixture(scope="module")
def source_store(tmp_path_factory):
    store = Store(tmp_path_factory.mktemp("settings") / "store")
    write_counts(store, COUNTS)
    write_counts(store, DEFINITIONS, name="d", kind="dictionary")
    with store.reading():
        yield store


def build_model(store, source_name, name, **parameters):
    measure, source = registry.get_measure(name), store.source(source_name)
    settings = parse_settings(name, measure.list_parameters(source.kind), parameters)
    return measure.build_model(StoreBuildContext(get_database(store), source, WORKERS), settings)


def assert_model_scores(model, expected, words=WORDS, tolerance=1e-9, floor_tolerance=0):
    scorer = model.scorer
    scores = scorer.score_words(*zip(*product(words, words), strict=True), WORKERS)
    assert scores == pytest.approx(expected.ravel(), rel=tolerance, abs=tolerance, nan_ok=True)
    query_ids = np.flatnonzero(scorer.in_vocabulary)
    neighbors, floor = (
        scorer.find_top_k(query_ids, 3, WORKERS),
        -np.inf if model.floor is None else model.floor,
    )
    neighbors.ids[neighbors.scores < floor + floor_tolerance] = -1
    for query_id, ids in zip(query_ids, neighbors.ids, strict=True):
        assert ids[ids >= 0].tolist() == oracle.select_top_k(expected, query_id, 3, floor)


def compute_cosines(rows):
    with np.errstate(invalid="ignore"):
        rows = rows / np.linalg.norm(rows, axis=1, keepdims=True)
    return rows @ rows.T


@pytest.mark.parametrize("weight", WEIGHTS)
def test_measures_match_oracle_under_each_weighting(source_store, weight):
    for name in oracle.INDIRECT_MEASURES:
        assert_model_scores(
            build_model(source_store, "c", name, weight=weight),
            oracle.compute_indirect_scores(name, COUNTS, weight),
        )


def test_measures_match_oracle_on_dictionary(source_store):
    for name in oracle.INDIRECT_MEASURES:
        assert_model_scores(
            build_model(source_store, "d", name), oracle.compute_indirect_scores(name, DEFINITIONS)
        )


@pytest.mark.parametrize(
    ("name", "settings"),
    [("skew", {"alpha": 0.5}), ("kl", {"background": 0.3}), ("cosine", {"smoothing": 1})],
)
def test_measure_options_match_oracle(source_store, name, settings):
    assert_model_scores(
        build_model(source_store, "c", name, **settings),
        oracle.compute_indirect_scores(name, COUNTS, **settings),
    )


def test_min_count_drops_words_and_contexts_across_batches(source_store, monkeypatch):
    monkeypatch.setattr(count_matrix, "_ROWS_PER_QUERY", 7)
    is_frequent = COUNTS.sum(axis=1) >= 9
    assert 3 < is_frequent.sum() < 12
    expected = oracle.compute_indirect_scores("l1", COUNTS[is_frequent][:, is_frequent[: COUNTS.shape[1]]])
    assert_model_scores(
        build_model(source_store, "c", "l1", min_count=9), expected, np.array(WORDS)[is_frequent].tolist()
    )


def test_labeled_contexts_have_separate_totals_and_merge_in_direct_measures(store):
    counts = np.array([[3, 2, 1], [1, 4, 0], [5, 0, 0]], float)
    write_counts(store, counts, ["a", "b", "c"], ["obj:b", "subj:b", "subj:c"])
    model = build_model(store, "c", "cosine", weight="count", min_count=2)
    assert_model_scores(model, compute_cosines(counts[:, :2]), ["a", "b", "c"])
    by_word = np.array([[0, 5, 1], [0, 5, 0], [0, 5, 0]], float)
    assert_model_scores(
        build_model(store, "c", "chi2"), oracle.compute_direct_scores("chi2", by_word), ["a", "b", "c"]
    )


def test_kendall_covers_the_most_frequent_words(source_store):
    expected = oracle.compute_indirect_scores("kendall", COUNTS)
    rare_ids = np.argsort(-COUNTS.sum(axis=1), kind="stable")[5:]
    expected[rare_ids], expected[:, rare_ids] = np.nan, np.nan
    assert_model_scores(build_model(source_store, "c", "kendall", words=5), expected)


def test_kendall_top_k_of_query_subset_searches_all_words(source_store):
    query_ids, expected = np.array([1, 4, 9]), oracle.compute_indirect_scores("kendall", COUNTS)
    neighbors = build_model(source_store, "c", "kendall").scorer.find_top_k(
        query_ids, 4, WorkerPool.from_options(2)
    )
    assert neighbors.ids.tolist() == [
        oracle.select_top_k(expected, query_id, 4, -np.inf) for query_id in query_ids
    ]


def normalize_rows(counts):
    return counts / np.maximum(counts.sum(axis=1, keepdims=True), 1e-300)


@pytest.mark.parametrize(
    ("weight", "a", "keep"), [*((weight, 0.9, 300) for weight in WEIGHTS), ("ppmi", 0.5, 3)]
)
def test_expand_matches_matrix_power_series(source_store, weight, a, keep):
    transition = normalize_rows(DEFINITIONS)
    expansion = normalize_rows(sum(a**n * np.linalg.matrix_power(transition, n + 1) for n in range(300)))
    weights = oracle.compute_weights(a * expansion + (1 - a) * np.diag(DEFINITIONS.any(axis=1)), weight)
    np.put_along_axis(weights, np.argsort(-weights.round(9), axis=1, kind="stable")[:, keep:], 0, 1)
    model = build_model(source_store, "d", "cosine", expand=True, weight=weight, a=a, keep=keep)
    assert_model_scores(model, compute_cosines(weights), tolerance=1e-6)


def test_kasahara_matches_dense_formula(source_store):
    k = normalize_rows(DEFINITIONS).T
    columns = (k + 0.5 * k @ k + 0.2 * k.T) * DEFINITIONS.any(axis=1)
    assert_model_scores(build_model(source_store, "d", "kasahara", beta=0.5), compute_cosines(columns.T))


def compute_truncated_svd(matrix, dimensions):
    u, values, _ = np.linalg.svd(matrix, full_matrices=False)
    return (u * values)[:, :dimensions]


def test_dim_matches_truncated_svd(source_store):
    rows = compute_truncated_svd(oracle.compute_weights(COUNTS, "ppmi"), 4)
    rows[np.linalg.norm(rows, axis=1) < 1e-9] = 0
    assert_model_scores(build_model(source_store, "c", "cosine", dim=4), compute_cosines(rows))
    assert_model_scores(
        build_model(source_store, "c", "cosine", dim=99),
        oracle.compute_indirect_scores("cosine", COUNTS),
        floor_tolerance=1e-12,
    )


def test_attributes_aggregates_contexts_by_category(store, tmp_path):
    paths = ["a/p", "a/p", "a/q", "a/q", "b/r", "b/r", "b/s", "b/s", "b/s", "c/t"]
    senses = [*enumerate(paths), (0, "b/s")]
    (tmp_path / "t.tsv").write_text(
        "word\tpath\n" + "".join(f"{WORDS[word_id]}\t{path}\n" for word_id, path in senses)
    )
    write_counts(store, COUNTS)
    store.ingest_thesaurus(tmp_path / "t.tsv")
    for level, length in ((None, 3), (1, 1)):
        categories = sorted({path[:length] for path in paths})
        membership = np.zeros((COUNTS.shape[1], len(categories)))
        for word_id, path in senses:
            membership[word_id, categories.index(path[:length])] = 1
        model = build_model(store, "c", "l1", attributes="t", level=level)
        assert_model_scores(model, oracle.compute_indirect_scores("l1", COUNTS @ membership))


def test_metric_fits_dimension_weights_to_ratings(store, tmp_path):
    rng, words = np.random.default_rng(0), make_words(40)
    counts = rng.geometric(0.2, (40, 12)) * 1.0
    rows, pairs = compute_truncated_svd(counts, 6), list(zip(*np.triu_indices(40, 1), strict=True))[::3]
    ratings = compute_cosines(rows * [1, 3, 0, 0, 0, 0])
    (tmp_path / "g.tsv").write_text("".join(f"{words[i]}\t{words[j]}\t{ratings[i, j]}\n" for i, j in pairs))
    write_counts(store, counts)
    store.ingest_gold(tmp_path / "g.tsv")
    store.solve("c", name="plain", top=0, parameters={"weight": "count", "dim": 6})
    store.solve("c", name="learnt", top=0, parameters={"weight": "count", "dim": 6, "metric": "g"})
    results = {row["model"]: row for row in store.evaluate("g").to_pylist() if row["metric"] == "spearman"}
    assert results["learnt"]["held_out"] == len(pairs)
    assert results["learnt"]["value"] > max(0.9, results["plain"]["value"] + 0.1)
    vectors = store.matrix("learnt", "A").matrix.toarray()
    assert np.ptp(np.abs(vectors / rows), axis=0) == approx_scores(
        np.zeros(6)
    )  # One factor for each dimension.
    assert fetch_rows(store, "select similarity('w000', 'w001', model := 'learnt')")[0] == approx_scores(
        compute_cosines(vectors)[0, 1]
    )
    with pytest.raises(SimstoreError, match=r"metric=g requires dim.*'dim': 300"):
        build_model(store, "c", "cosine", metric="g")


def test_measures_with_equal_terms_share_prefilter_pass(store, monkeypatch):
    counts, query_ids = oracle.generate_counts(6, 40, 30), list(range(0, 40, 2))
    write_counts(store, counts)
    pass_sizes = oracle.force_prefilter(monkeypatch)
    measures = ["dice", "hindle", "jaccard", "csm", "weighted_jaccard"]
    store.solve("c", measures, top=3, words=[make_words(40)[word_id] for word_id in query_ids], workers=2)
    assert pass_sizes == [3, 2]
    for name in measures:
        oracle.assert_stored_neighbors(
            store, f"c_{name}", oracle.compute_indirect_scores(name, counts), query_ids
        )


def test_solve_raises_above_memory_limit(source_store):
    with pytest.raises(SimstoreError, match="Raise min_count, or raise `memory`"):
        source_store.solve("c", memory="1KB")
