import numpy as np
import pytest
from scipy.spatial.distance import cdist

from simstore.measures.dense import search
from simstore.measures.dense.vectors import DenseVectors
from simstore.parallel import WorkerPool

WORD_COUNT = 611
ROW_GENERATORS = {
    "normal": lambda rng: rng.normal(size=(WORD_COUNT, 37)),
    "duplicates": lambda rng: rng.normal(size=(9, 5))[rng.integers(9, size=WORD_COUNT)],
    "within float32 error": lambda rng: 1 + 3e-4 * rng.normal(size=(WORD_COUNT, 64)),
    "zero rows and cosines": lambda rng: (
        rng.integers(-1, 2, (WORD_COUNT, 20)) * (rng.random((WORD_COUNT, 20)) < 0.1)
    ),
    "extreme norms": lambda rng: (
        rng.normal(size=(WORD_COUNT, 8)) * 10.0 ** rng.integers(-40, 38, (WORD_COUNT, 1))
    ),
}


def assert_exact_top_k(rows, stride, k, worker_count):
    rows = rows.astype(np.float32)
    query_ids = np.flatnonzero(rows.any(axis=1))[::stride]
    workers = WorkerPool.from_options(worker_count)
    lists = search.find_top_k(DenseVectors.from_rows(rows), query_ids, k, workers)
    cosines = np.nan_to_num(1 - cdist(rows[query_ids].astype(float), rows.astype(float), "cosine"))
    cosines[np.arange(len(query_ids)), query_ids] = 0
    np.testing.assert_allclose(lists.scores, -np.sort(-cosines.clip(0))[:, :k], rtol=0, atol=1e-11)
    for ids, scores, row in zip(lists.ids, lists.scores, cosines, strict=True):
        assert ((ids >= 0) == (scores > 0)).all()
        ids, scores = ids[ids >= 0], scores[ids >= 0]
        assert np.abs(row[ids] - scores).max(initial=0) < 1e-11
        assert ((np.diff(scores) < 0) | (np.diff(ids) > 0)).all()
        if len(ids):  # No word that ties with the last neighbour has a lower id and is absent.
            assert set(np.flatnonzero(row[: ids[-1]] == row[ids[-1]])) <= set(ids)


@pytest.fixture(autouse=True)
def small_tiles(monkeypatch):
    monkeypatch.setattr(search, "_TILE_SIZE", 96)
    monkeypatch.setattr(search, "_TILES_PER_TASK", 3)


@pytest.mark.parametrize("name", ROW_GENERATORS)
@pytest.mark.parametrize(("stride", "k", "worker_count"), [(1, 1, 1), (1, 20, 2), (5, 20, 1), (1, 611, 1)])
def test_top_k_matches_brute_force(name, stride, k, worker_count):
    assert_exact_top_k(ROW_GENERATORS[name](np.random.default_rng(k)), stride, k, worker_count)


@pytest.mark.parametrize("threshold", [0.3, 2])
def test_overestimated_thresholds_do_not_change_the_result(monkeypatch, threshold):
    monkeypatch.setattr(
        search, "_estimate_thresholds", lambda _, ids: np.full(len(ids), threshold, np.float32)
    )
    assert_exact_top_k(ROW_GENERATORS["normal"](np.random.default_rng(0)), 1, 20, 1)


@pytest.mark.parametrize("word_count", [1, 2, 97])
def test_small_vocabularies(word_count):
    assert_exact_top_k(np.random.default_rng(0).normal(size=(word_count, 3)), 1, 1, 1)
