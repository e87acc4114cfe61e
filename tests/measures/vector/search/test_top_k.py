"""The compiled search algorithms, which small inputs would not select, against the dense oracle."""

from dataclasses import replace
from functools import cache

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.sparse import csr_array

from simstore import SimstoreError, VectorMeasure, ln
from simstore.measures import registry
from simstore.measures.vector.measure import build_cosine_model
from simstore.measures.vector.search import inverted_index, pairs, prefilter
from simstore.measures.vector.vectors import WordVectors
from simstore.measures.weighting import Margins, apply_weighting, normalize_rows
from simstore.parallel import WorkerPool
from tests.support import vector_oracle as oracle

SUM_MEASURES = [name for name in oracle.INDIRECT_MEASURES if name != "kendall"]
ONE_WORKER, THREE_WORKERS = WorkerPool.from_options(1), WorkerPool.from_options(3)


def build_index(measure, counts):
    counts = csr_array(counts[:, counts.any(axis=0)])
    words, contexts = (pa.array(oracle.make_words(size)) for size in counts.shape)
    weights = apply_weighting(counts, measure.weight, 0.75, Margins.from_counts(counts))
    vectors = WordVectors.from_sparse(words, contexts, weights)
    if measure.scaled:
        vectors = replace(vectors, matrix=normalize_rows(weights))
    return measure.build_index(vectors, {"alpha": 0.99, "background": 0.01})


def generate_zipf_counts(seed, word_count=150, context_count=90):
    """Return counts with common and rare contexts and many duplicate rows. The default fills three tiles."""
    rng = np.random.default_rng(seed)
    rates = np.outer(rng.uniform(0.3, 2, word_count), 4 / np.arange(2, context_count + 2))
    counts = rng.poisson(rates) + np.eye(context_count)[rng.integers(context_count, size=word_count)]
    counts[rng.choice(word_count, word_count // 6)] = counts[0]
    counts[-2:] += 1  # The pair kernel has a separate branch for vectors with every context.
    return counts


@cache
def compute_expected_scores(measure_name):
    return oracle.compute_indirect_scores(measure_name, generate_zipf_counts(0, 70, 40))


def run_prefilter(indexes, query_ids, k, workers=ONE_WORKER):
    return prefilter.find_top_k(indexes, query_ids, k, np.inf, workers)


def assert_top_k(actual, expected_scores, query_ids, k, floor, skipped_rows=()):
    for row in np.setdiff1d(np.arange(len(query_ids)), skipped_rows):
        expected_ids = oracle.select_top_k(expected_scores, query_ids[row], k, floor)
        is_above_floor = actual.scores[row] > floor
        assert actual.ids[row][is_above_floor].tolist() == expected_ids
        assert actual.scores[row][is_above_floor] == pytest.approx(
            expected_scores[query_ids[row], expected_ids], rel=1e-9, abs=1e-9
        )


@pytest.mark.parametrize("measure_name", SUM_MEASURES)
def test_kernels_match_oracle(measure_name, monkeypatch):
    monkeypatch.setattr(pairs, "MAX_NUMPY_ENTRIES", 0)
    index = build_index(registry.get_measure(measure_name), generate_zipf_counts(0, 70, 40))
    expected, word_ids, floor = compute_expected_scores(measure_name), np.arange(70), index.formula.floor
    pair_scores = pairs.score_pairs(index, np.repeat(word_ids, 70), np.tile(word_ids, 70), ONE_WORKER)
    assert pair_scores == pytest.approx(expected.ravel(), rel=1e-9, abs=1e-9)
    assert_top_k(inverted_index.find_top_k(index, word_ids, 3, ONE_WORKER), expected, word_ids, 3, floor)
    [(actual, unverified_rows)] = run_prefilter([index], word_ids, 3)
    assert len(unverified_rows) < 35
    assert_top_k(actual, expected, word_ids, 3, floor, unverified_rows)


@settings(max_examples=40)
@given(
    st.integers(0, 2**32), st.sampled_from(SUM_MEASURES), st.integers(1, 20), st.sampled_from([0.1, 0.6, 1])
)
def test_prefilter_matches_inverted_index_for_any_worker_count(seed, measure_name, k, query_fraction):
    rng = np.random.default_rng(seed)
    index = build_index(
        registry.get_measure(measure_name), generate_zipf_counts(seed, int(rng.integers(30, 400)))
    )
    query_ids = np.sort(rng.choice(index.word_count, int(query_fraction * index.word_count), replace=False))
    expected = inverted_index.find_top_k(index, query_ids, k, ONE_WORKER)
    for workers in (ONE_WORKER, THREE_WORKERS):
        [(actual, unverified_rows)] = run_prefilter([index], query_ids, k, workers)
        is_verified = ~np.isin(np.arange(len(query_ids)), unverified_rows)[:, None] & (expected.ids >= 0)
        assert is_verified.any()
        assert np.array_equal(actual.ids[is_verified], expected.ids[is_verified])
        assert np.array_equal(actual.scores[is_verified], expected.scores[is_verified])


def test_shared_pass_returns_lists_for_each_measure():
    counts, word_ids = generate_zipf_counts(0, 70, 40), np.arange(70)
    measure_names = ["dice", "csm", "overlap", "jaccard"]
    indexes = [build_index(registry.get_measure(name), counts) for name in measure_names]
    results = run_prefilter(indexes, word_ids, 3)
    for name, index, (actual, unverified_rows) in zip(measure_names, indexes, results, strict=True):
        assert len(unverified_rows) < 35
        assert_top_k(actual, compute_expected_scores(name), word_ids, 3, index.formula.floor, unverified_rows)


def test_memory_limit_reduces_measures_in_shared_pass():
    indexes, word_ids = (
        [build_index(registry.get_measure("dice"), generate_zipf_counts(0))] * 3,
        np.arange(150),
    )
    assert len(run_prefilter(indexes, word_ids, 3, WorkerPool(1, 400_000))) == 1
    with pytest.raises(SimstoreError, match="lower `top` or `workers`"):
        run_prefilter(indexes, word_ids, 3, WorkerPool(1, 200_000))


def test_prefilter_supports_negative_weights(monkeypatch):
    monkeypatch.setattr(pairs, "MAX_NUMPY_ENTRIES", 0)
    rows, word_ids = np.random.default_rng(0).normal(size=(200, 20)), np.arange(200)
    index = build_cosine_model(pa.array(oracle.make_words(200)), None, rows).scorer.search.index
    rows /= np.linalg.norm(rows, axis=1, keepdims=True)
    [(actual, unverified_rows)] = run_prefilter([index], word_ids, 5)
    assert not len(unverified_rows)
    assert_top_k(actual, rows @ rows.T, word_ids, 5, -np.inf)


def test_scores_within_float32_error_are_unverified():
    counts = 1e6 + np.random.default_rng(0).integers(0, 4, (80, 6))
    [result] = run_prefilter([build_index(registry.get_measure("l1"), counts)], np.arange(80), 2)
    assert len(result.unverified_rows) == 80


@pytest.mark.parametrize("scale", [1e-30, 1e30])
def test_prefilter_rejects_weights_outside_float32_range(scale):
    index = build_index(registry.get_measure("confusion"), generate_zipf_counts(0) * scale)
    assert run_prefilter([index], np.arange(150), 3) is None


def test_prefilter_rejects_term_with_cancellation():
    measure = VectorMeasure(
        name="log_ratio", term=lambda x, y, context: ln(x) - ln(y), finish=lambda shared, x, y: shared
    )
    assert run_prefilter([build_index(measure, generate_zipf_counts(0))], np.arange(50), 3) is None
