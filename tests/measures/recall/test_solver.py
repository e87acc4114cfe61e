"""The recall solver and its kernels, on random dictionaries."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.sparse import csr_array

from simstore.measures.recall import expansion
from simstore.measures.recall.block_kernels import LANES, select_lane_top_k
from simstore.measures.recall.definitions import Definitions
from simstore.measures.recall.hubs import order_hubs_first
from simstore.measures.recall.resolvents import EliminationResolvent, SeriesResolvent
from simstore.measures.recall.solver import RecallSolver
from simstore.numeric.pairs import IdPairs
from simstore.parallel import WorkerPool
from tests.support.recall_oracle import assert_within_precision, compute_dense_recall, generate_zipfian_counts


def create_solver(counts, decay, memory="1GB"):
    definitions, prior = Definitions(csr_array(counts.T), decay), np.ones(len(counts))
    return RecallSolver(
        definitions, prior, definitions.compute_totals(prior), 10**6, WorkerPool.from_options(1, memory)
    )


def assert_top_k_matches_oracle(solver, counts, decay, k):
    ids, scores, self_scores, _ = solver.find_top_k(np.arange(len(counts)), k, keep=5)
    expected = compute_dense_recall(counts, decay)[2].T
    assert_within_precision(self_scores, expected.diagonal())
    np.fill_diagonal(expected, 0)
    assert_within_precision(scores, -np.sort(-expected)[:, :k])
    assert_within_precision(scores, np.where(ids >= 0, np.take_along_axis(expected, ids, axis=1), 0))


@settings(max_examples=100)
@given(st.integers(0, 10**6), st.integers(1, 70), st.integers(1, 6), st.sampled_from([0.1, 0.9, 0.99]))
def test_top_k_matches_dense_formulas(seed, word_count, max_length, decay):
    counts = generate_zipfian_counts(seed, word_count, max_length)
    assert_top_k_matches_oracle(create_solver(counts, decay), counts, decay, k=min(word_count, 5))


@pytest.mark.parametrize(
    ("memory", "resolvent_type", "has_hub_columns"),
    [
        ("1GB", EliminationResolvent, True),
        ("500KB", EliminationResolvent, False),
        ("1KB", SeriesResolvent, False),
    ],
)
def test_every_resolvent_meets_precision_in_float32(monkeypatch, memory, resolvent_type, has_hub_columns):
    monkeypatch.setattr(expansion, "_MAX_FLOAT64_WORDS", 0)
    counts = generate_zipfian_counts(1, 900, 9)
    solver = create_solver(counts, 0.9, memory)
    assert type(solver.expansion.resolvent) is resolvent_type
    assert (solver.expansion.hub_columns is not None) == has_hub_columns
    assert_top_k_matches_oracle(solver, counts, 0.9, k=20)
    pairs = IdPairs(*np.sort(np.random.default_rng(0).integers(0, 900, (2, 500))))
    assert_within_precision(
        solver.score_pairs(pairs), compute_dense_recall(counts)[2][pairs.target_ids, pairs.query_ids]
    )


@given(st.integers(0, 10**6), st.integers(1, 60))
def test_non_hubs_are_in_topological_order(seed, node_count):
    graph = generate_zipfian_counts(seed, node_count, 5).T
    order, hub_count = order_hubs_first(csr_array(graph))
    assert sorted(order) == list(range(node_count))
    assert not np.triu(graph[order][:, order][hub_count:, hub_count:], 1).any()


@given(st.integers(0, 10**6), st.integers(1, 300), st.integers(1, 12))
def test_lane_top_k_breaks_ties_by_id(seed, row_count, k):
    random = np.random.default_rng(seed)
    block = random.integers(0, 4, (row_count, LANES)).astype(np.float32)
    row_ids = random.permutation(row_count).astype(np.int32)
    excluded_ids = random.integers(0, row_count, 20, np.int32)
    for lane, ids in enumerate(select_lane_top_k(block, row_ids, excluded_ids, k).ids):
        ranking = sorted(zip(-block[:, lane], row_ids, strict=True))
        expected = [row_id for value, row_id in ranking if value and row_id != excluded_ids[lane]]
        assert ids.tolist() == [*expected, *[-1] * k][:k]
