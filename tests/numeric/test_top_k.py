"""Top-k selection, against a full sort."""

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from simstore.numeric.top_k import select_row_top_k


@settings(derandomize=True, deadline=None, max_examples=60)
@given(st.integers(0, 2**32), st.integers(1, 30), st.integers(1, 12), st.sampled_from([0.0, -np.inf]))
def test_row_top_k_matches_full_sort(seed, column_count, k, floor):
    rng = np.random.default_rng(seed)
    block = rng.choice([-np.inf, -1, 0, 0.5, 1, 2, np.nan], (4, column_count))
    column_ids, excluded_ids = rng.permutation(column_count), rng.integers(0, column_count, 4)
    ids, scores = select_row_top_k(block, excluded_ids, k, floor, column_ids)
    for row in range(4):
        candidates = [
            (score, column_id)
            for score, column_id in zip(block[row], column_ids, strict=True)
            if score > floor and column_id != excluded_ids[row]
        ]
        expected = sorted(candidates, key=lambda entry: (-entry[0], entry[1])) + [(floor, -1)] * k
        assert list(zip(scores[row], ids[row], strict=True)) == expected[:k]
