"""The iterative path of `reduce_rows`, against NumPy's dense SVD."""

import numpy as np
import pytest
from scipy.sparse import csr_array, random_array

from simstore.numeric import svd
from simstore.parallel import WorkerPool


@pytest.mark.parametrize(("shape", "rank"), [((700, 500), 500), ((500, 700), 500), ((600, 600), 7)])
def test_sparse_svd_matches_numpy_for_any_worker_count(shape, rank, monkeypatch):
    monkeypatch.setattr(svd, "_MAX_DENSE_SIZE", 0)
    matrix = random_array((rank, shape[1]), density=0.03, rng=0).toarray()[np.arange(shape[0]) % rank]
    u, singular_values, _ = np.linalg.svd(matrix, full_matrices=False)
    expected = (u * singular_values)[:, :20]
    actual = svd.reduce_rows(csr_array(matrix), 20, WorkerPool.from_options(2))
    assert np.abs(actual @ actual.T - expected @ expected.T).max() < 1e-4
    assert np.array_equal(actual, svd.reduce_rows(csr_array(matrix), 20, WorkerPool.from_options(1)))
