"""Correlations, intervals and the bootstrap, against SciPy."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from simstore.numeric import statistics

POINTS = st.lists(st.tuples(st.integers(-3, 3), st.integers(-3, 3)), min_size=1, max_size=20)


@given(POINTS, st.sampled_from([1e-200, 1e-7, 1, 1e200]))
def test_correlations_match_scipy_with_ties_at_any_scale(points, scale):
    x, y = np.array(points, float).T
    if len(set(x)) == 1 or len(set(y)) == 1:
        assert statistics.explain_undefined_correlation(x * scale, y)
        assert np.isnan(statistics.compute_spearman(x * scale, y))
    else:
        assert statistics.compute_spearman(x * scale, y) == pytest.approx(stats.spearmanr(x, y)[0], abs=1e-12)
        assert statistics.compute_pearson(x * scale, y) == pytest.approx(stats.pearsonr(x, y)[0], abs=1e-12)


@pytest.mark.parametrize(("by_rank", "oracle"), [(True, stats.spearmanr), (False, stats.pearsonr)])
def test_bootstrap_matches_correlation_of_expanded_resamples(by_rank, oracle):
    x, y = np.random.default_rng(0).integers(6, size=(2, 30)).astype(float)
    [actual] = statistics.bootstrap_correlations(x[None], y, 3, by_rank=by_rank)
    draw_counts = np.concatenate([*statistics.draw_resamples(30, 3)]).astype(int)
    assert draw_counts.shape == (1000, 30)
    assert (draw_counts.sum(axis=1) == 30).all()
    expected = [oracle(x.repeat(row), y.repeat(row))[0] for row in draw_counts[::50]]
    assert actual[::50] == pytest.approx(expected)


def test_percentile_interval_matches_scipy_bootstrap():
    rng = np.random.default_rng(1)
    x = rng.normal(size=200)
    y = x + rng.normal(size=200)

    def correlate_ranks(a, b, axis):
        return stats.pearsonr(stats.rankdata(a, axis=axis), stats.rankdata(b, axis=axis), axis=axis)[0]

    reference = stats.bootstrap(
        (x, y), correlate_ranks, paired=True, method="percentile", n_resamples=3000, rng=0
    )
    actual = statistics.compute_percentile_interval(statistics.bootstrap_correlations(x[None], y, 0)[0])
    assert actual == pytest.approx(tuple(reference.confidence_interval), abs=0.012)


def test_p_value_is_two_sided_and_positive():
    assert statistics.compute_p_value(np.r_[np.ones(95), -np.ones(4)]) == 2 * 5 / 100
    assert statistics.compute_p_value(-np.ones(99)) == 2 / 100
    assert statistics.compute_p_value(np.zeros(99)) == 1


def test_mean_interval_matches_normal_approximation():
    values = np.array([0, 1, 1, 0.5, 0.25])
    expected = stats.norm.interval(0.95, values.mean(), stats.sem(values))
    assert statistics.compute_mean_interval(values) == pytest.approx(expected)
