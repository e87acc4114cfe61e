"""Summing packed counts in memory."""

from collections import Counter
from unittest.mock import patch

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from simstore.parallel import WorkerPool
from simstore.sources.corpus.counting import aggregation

COLUMN_BITS, COUNT_BITS = 2, 4


@given(
    st.lists(st.tuples(st.integers(0, 3), st.integers(0, 3), st.sampled_from([1, 2, 9, 0.5]))), st.booleans()
)
def test_sum_in_memory_is_exact_or_returns_none(triples, is_symmetric):
    triples = [(*sorted(pair), count) if is_symmetric else (*pair, count) for *pair, count in triples]
    expected, batches = Counter(), []
    for row, column, count in triples:
        key, mirrored_key = row << COLUMN_BITS | column, column << COLUMN_BITS | row
        expected.update(dict.fromkeys([key, mirrored_key] if is_symmetric else [key], count))
        batches.append(aggregation.KeyedCounts(np.array([key]), np.array([count], float)))
    workers = WorkerPool.from_options(3)
    with patch.object(aggregation, "BATCH_SIZE", 3):
        sums = aggregation.sum_in_memory(
            batches, len(batches), COLUMN_BITS, COUNT_BITS, is_symmetric, workers
        )
        if max(expected.values(), default=0) >= 2**COUNT_BITS or any(count % 1 for *_, count in triples):
            assert sums is None
        else:
            assert [entry for batch in sums for entry in zip(*batch, strict=True)] == sorted(expected.items())
