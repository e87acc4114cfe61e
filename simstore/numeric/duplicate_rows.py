"""Finding the identical rows of a sparse matrix, by hashing.

A thesaurus category of 50,000 words gives 50,000 identical rows. A search that treats them as one group stays
linear, where comparing them pairwise is quadratic.
"""

import numpy as np

from simstore.types import CsrArray, IntArray


def group_identical_rows(matrix: CsrArray) -> IntArray:
    """Return a group id for each row. Rows share an id if their stored columns and values are equal.

    A row hashes to the sum, modulo 2**64, of a hash of each value mixed with a random key for its column.
    """
    column_keys = np.random.default_rng(0).integers(2**64, size=matrix.shape[1], dtype=np.uint64)
    hashes = matrix.data.astype(np.float64).view(np.uint64) ^ column_keys[matrix.indices]
    for multiplier in (0xBF58476D1CE4E5B9, 0x94D049BB133111EB):  # The mixing constants of SplitMix64.
        hashes ^= hashes >> np.uint64(31)
        hashes *= np.uint64(multiplier)
    prefix_sums = np.append(np.uint64(0), np.cumsum(hashes, out=hashes))
    return np.unique(np.diff(prefix_sums[matrix.indptr]), return_inverse=True)[1]


def rank_within_groups(group_ids: IntArray) -> IntArray:
    """Return, for each element, the number of earlier elements that have the same group id."""
    order = np.argsort(group_ids, kind="stable")
    ranks = np.empty(len(group_ids), np.int64)
    ranks[order] = np.arange(len(order)) - np.searchsorted(group_ids[order], group_ids[order])
    return ranks
