"""Spherical k-means, in memory proportional to the number of rows."""

import math

import numpy as np
from scipy.sparse import csr_array

from simstore.numeric.dense import normalize_dense_rows
from simstore.types import Float32Array, IntArray

_MAX_ITERATION_COUNT = 30
_MAX_RESTART_COUNT = 10
_RESTART_BUDGET = 2_000_000  # Rows times clusters, summed over the restarts.
_CELLS_PER_BLOCK = 4_000_000
_MAX_SEEDING_SAMPLE_SIZE = 10_000


def cluster_vectors(vectors: Float32Array, cluster_count: int) -> tuple[IntArray, Float32Array]:
    """Return each unit row's cluster, and its cosine with that cluster's centroid. The result is seeded.

    No cluster is empty if `vectors` has at least `cluster_count` distinct rows.
    """
    rng = np.random.default_rng(0)
    restart_count = min(max(_RESTART_BUDGET // (len(vectors) * cluster_count), 1), _MAX_RESTART_COUNT)
    results = (
        _run_lloyd(vectors, _seed_centroids(vectors, cluster_count, rng)) for _ in range(restart_count)
    )
    return max(results, key=lambda result: round(float(result[1].sum(dtype=np.float64)), 4))


def _seed_centroids(vectors: Float32Array, cluster_count: int, rng: np.random.Generator) -> Float32Array:
    """Greedy k-means++ on a sample: each centroid is the best of several drawn by their distance."""
    sample = vectors[rng.permutation(len(vectors))[: max(_MAX_SEEDING_SAMPLE_SIZE, cluster_count)]]
    indices, max_cosines = [0], sample @ sample[0]
    for _ in range(cluster_count - 1):
        distances = np.maximum(1 - max_cosines.astype(np.float64), 1e-12)
        trials = rng.choice(len(sample), 2 + int(math.log(cluster_count)), p=distances / distances.sum())
        cosines = np.maximum(sample[trials] @ sample.T, max_cosines)
        best_trial = cosines.sum(axis=1).argmax()
        indices.append(trials[best_trial])
        max_cosines = cosines[best_trial]
    return sample[indices]


def _run_lloyd(vectors: Float32Array, centroids: Float32Array) -> tuple[IntArray, Float32Array]:
    row_count, cluster_count = len(vectors), len(centroids)
    assignments, cosines = np.full(row_count, -1), np.zeros(row_count, np.float32)
    block_height = max(_CELLS_PER_BLOCK // cluster_count, 1)
    for _ in range(_MAX_ITERATION_COUNT):
        previous_assignments = assignments.copy()
        for start in range(0, row_count, block_height):
            rows = slice(start, start + block_height)
            block = vectors[rows] @ centroids.T
            assignments[rows], cosines[rows] = block.argmax(axis=1), block.max(axis=1)
        if (assignments == previous_assignments).all():
            break
        members = csr_array(
            (np.ones(row_count, np.float32), (assignments, np.arange(row_count))), (cluster_count, row_count)
        )
        centroids = normalize_dense_rows(members @ vectors)
        # An empty cluster restarts at a row that is far from its centroid.
        if len(empty_clusters := np.flatnonzero(np.diff(members.indptr) == 0)):
            centroids[empty_clusters] = vectors[np.argsort(cosines, kind="stable")[: len(empty_clusters)]]
    return assignments, cosines
