"""Top-k lists as a pair of arrays, and their selection from sparse candidates.

Unlike `top_k`, this module does not import numba, which takes longer to load than a small search takes.
"""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from simstore.numeric.ragged import build_indptr, expand_spans, find_run_starts
from simstore.types import CsrArray, FloatArray, Int32Array, IntArray


class RankedLists(NamedTuple):
    """The top k of each query, by descending score and then ascending tie key."""

    ids: Int32Array  # Shape (query_count, k); a short list is padded with -1.
    scores: FloatArray  # Shape (query_count, k).

    def to_csr(self, column_count: int) -> CsrArray:
        """Return the scores as a float32 (query_count, column_count) matrix, with entries in list order."""
        from scipy.sparse import csr_array

        mask = self.ids >= 0
        indptr = np.concatenate([[0], np.cumsum(mask.sum(axis=1))], dtype=np.int32)
        return csr_array(
            (self.scores[mask].astype(np.float32), self.ids[mask], indptr), shape=(len(mask), column_count)
        )


class Candidates(NamedTuple):
    """Scored targets for a batch of queries. Each array has shape (candidate_count,)."""

    rows: IntArray  # The query's index in the batch.
    target_ids: IntArray
    scores: FloatArray
    tie_keys: IntArray | None = (
        None  # Non-negative; of equal scores, the lower key wins. Default: `target_ids`.
    )


def concatenate_lists(batches: Iterable[RankedLists]) -> RankedLists:
    """Join the lists of consecutive batches of queries."""
    ids, scores = zip(*batches, strict=True)
    return RankedLists(np.concatenate(ids), np.concatenate(scores))


def rank_candidates(candidates: Candidates, query_ids: IntArray, k: int, floor: float) -> RankedLists:
    """Return the `k` best candidates of each query, omitting the query itself and scores at `floor`.

    A target may occur several times for one query, and then counts once, at its best rank.
    """
    rows, target_ids, scores, tie_keys = candidates
    mask = (scores > floor) & (target_ids != query_ids[rows])
    tie_keys = (target_ids if tie_keys is None else tie_keys)[mask]
    rows, target_ids, scores = rows[mask].astype(np.int64), target_ids[mask], scores[mask]
    # Replace each score by its rank, and sort integers that pack three fields. That is many times as fast as
    # sorting by three keys.
    negated_scores = np.unique(-scores)
    score_ranks = np.searchsorted(negated_scores, -scores)
    rank_bits, tie_bits = len(negated_scores).bit_length(), int(tie_keys.max(initial=0)).bit_length()
    order = np.argsort((rows << rank_bits | score_ranks) << tie_bits | tie_keys)

    # Sort by (row, target, index in `order`), and keep the first key of each (row, target).
    index_bits, id_bits = len(order).bit_length(), int(target_ids.max(initial=0)).bit_length()
    keys = np.sort((rows << id_bits | target_ids)[order] << index_bits | np.arange(len(order)))
    order = order[np.sort(keys[find_run_starts(keys >> index_bits)] & (1 << index_bits) - 1)]

    indptr = build_indptr(rows[order], len(query_ids))
    rows, indices = expand_spans(indptr[:-1], np.minimum(np.diff(indptr), k))
    lists = RankedLists(np.full((len(query_ids), k), -1, np.int32), np.full((len(query_ids), k), floor))
    lists.ids[rows, indices - indptr[rows]] = target_ids[order[indices]]
    lists.scores[rows, indices - indptr[rows]] = scores[order[indices]]
    return lists
