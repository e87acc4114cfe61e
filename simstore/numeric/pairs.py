"""Pairs of word ids, as the tasks of a scorer receive them."""

from typing import NamedTuple

from simstore.types import IntArray


class IdPairs(NamedTuple):
    """Pair `n` is (`query_ids[n]`, `target_ids[n]`)."""

    query_ids: IntArray  # Shape (pair_count,).
    target_ids: IntArray  # Shape (pair_count,).
