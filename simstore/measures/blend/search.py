"""A blend's neighbour search.

The approximate search scores only *candidates*: a word's neighbours under each part, down to that part's
*depth*. The exact lists of a sample of words determine the depths, and those of a second sample measure the
recall of the result. A small job is searched exactly.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from simstore.measures.base import Neighbors
from simstore.measures.blend.parts import BoundPart, ListEntries
from simstore.measures.blend.terms import combine_scores
from simstore.numeric.ragged import find_run_starts
from simstore.parallel import WorkerPool
from simstore.progress import log
from simstore.types import BoolArray, FloatArray, IntArray

_RECALL_RANK = 10
_REQUIRED_RECALL = 0.95
_CALIBRATION_RECALL = 0.965  # Above `_REQUIRED_RECALL`, to allow for sampling error.
_SAMPLE_SIZE = 200
_DEPTHS = (10, 20, 40, 80, 160, 320, 640)
_MAX_BRUTE_FORCE_PAIRS = 1_000_000
_PAIRS_PER_BATCH = 3_000_000
_SCORE_TOLERANCE = 1e-6  # A part's stored scores are float32.


class _ScoredPairs(NamedTuple):
    """Parallel arrays of shape (pair_count,), sorted by query and target. Every query has its self pair."""

    query_ids: IntArray
    target_ids: IntArray
    scores: FloatArray


class _ExactResult(NamedTuple):
    neighbors: Neighbors
    lists: list[ListEntries]  # Each part's lists down to the last of `_DEPTHS`.
    candidates: _ScoredPairs  # The union of `lists`.


@dataclass(frozen=True)
class NeighborSearch:
    parts: Sequence[BoundPart]
    word_count: int
    workers: WorkerPool

    def find_top_k(self, query_ids: IntArray, k: int) -> Neighbors:
        """Return the top `k` of the ascending `query_ids`. If they are approximate, log their recall."""
        if len(query_ids) * self.word_count <= _MAX_BRUTE_FORCE_PAIRS:
            return self._search_by_brute_force(query_ids, k)
        if len(query_ids) <= 2 * _SAMPLE_SIZE:
            return self._search_exactly(query_ids, k).neighbors
        # The samples are disjoint, so the depths are not tuned on the words that measure the recall.
        rows = np.random.default_rng(0).choice(len(query_ids), (2, _SAMPLE_SIZE), replace=False)
        calibration_rows, validation_rows = np.sort(rows, axis=1)
        depths = self._calibrate_depths(query_ids[calibration_rows], k)
        batch_size = max(1, _PAIRS_PER_BATCH // max(k, sum(depths)))
        neighbors = _concatenate_neighbors(
            [self._search_candidates(batch, k, depths) for batch in _split_ids(query_ids, batch_size)]
        )
        self._log_recall(query_ids[validation_rows], neighbors.scores[validation_rows, :_RECALL_RANK])
        return neighbors

    def _search_candidates(self, query_ids: IntArray, k: int, depths: Sequence[int]) -> Neighbors:
        """Search to `depths`. A word that has few candidates there also takes those of the other parts."""
        lists = [
            part.load_lists(query_ids if depth else query_ids[:0], depth, self.workers)
            for part, depth in zip(self.parts, depths, strict=True)
        ]
        longest_lists = np.max(
            [np.bincount(entries.query_ids, minlength=self.word_count) for entries in lists], 0
        )
        short_ids = query_ids[longest_lists[query_ids] < min(k, _RECALL_RANK, max(depths))]
        for index, part in enumerate(self.parts):
            if not depths[index] and part.term.weight > 0:
                lists[index] = part.load_lists(short_ids, k, self.workers)
        return _select_top_k(self._score_candidates(query_ids, lists), k)

    def _search_by_brute_force(self, query_ids: IntArray, k: int) -> Neighbors:
        pairs = self._score_pairs(
            np.repeat(query_ids, self.word_count), np.tile(np.arange(self.word_count), len(query_ids))
        )
        return _select_top_k(pairs, k)

    def _search_exactly(self, query_ids: IntArray, k: int) -> _ExactResult:
        """Return the result of brute force, by the threshold algorithm (Fagin, Lotem and Naor 2003).

        The last entries of a word's lists bound the score of every word that is in none of them. Only the
        words whose k-th score does not exceed that bound search the rest of the vocabulary.
        """
        depth = max(_DEPTHS[-1], 2 * k)
        lists = [
            part.compute_lists(query_ids if part.term.weight > 0 else query_ids[:0], depth, self.workers)
            for part in self.parts
        ]
        candidates = self._score_candidates(query_ids, lists)
        neighbors = _select_top_k(candidates, k)
        bounds = np.array(
            [
                _bound_unlisted_values(part, query_ids, entries, depth)
                for part, entries in zip(self.parts, lists, strict=True)
            ]
        )
        total_weight = sum(abs(part.term.weight) for part in self.parts)
        thresholds = (neighbors.scores[:, -1] - _SCORE_TOLERANCE) * total_weight
        unproven_rows = np.flatnonzero(bounds.sum(axis=0) >= thresholds)
        for rows in (
            _split_ids(unproven_rows, max(1, _PAIRS_PER_BATCH // self.word_count))
            if len(unproven_rows)
            else ()
        ):
            keys = self._prune_pairs(query_ids[rows], bounds[:, rows], thresholds[rows])
            is_in_batch = np.isin(candidates.query_ids, query_ids[rows])
            keys = np.union1d(keys, self._encode_pairs(*candidates[:2])[is_in_batch])
            exact = _select_top_k(self._score_pairs(*np.divmod(keys, self.word_count)), k)
            neighbors.ids[rows], neighbors.scores[rows] = exact.ids, exact.scores
        return _ExactResult(neighbors, lists, candidates)

    def _prune_pairs(self, query_ids: IntArray, bounds: FloatArray, thresholds: FloatArray) -> IntArray:
        """Return the keys of the pairs whose values may sum to their query's threshold.

        `bounds` has shape (part_count, query_count). Each part, heaviest first, replaces its bound with its
        value, and so leaves fewer pairs for the next.
        """
        rows, target_ids = np.indices((len(query_ids), self.word_count)).reshape(2, -1)
        slack = (bounds.sum(axis=0) - thresholds)[rows]
        for index in (
            np.argsort([-part.term.weight for part in self.parts]) if np.isfinite(bounds).all() else ()
        ):
            part = self.parts[index]
            values = part.term.curve(part.score_ids(query_ids[rows], target_ids, self.workers))
            slack += np.where(np.isnan(values), part.term.missing_value or 0, values) - bounds[index, rows]
            mask = slack >= 0
            rows, target_ids, slack = rows[mask], target_ids[mask], slack[mask]
        return self._encode_pairs(query_ids[rows], target_ids)

    def _score_pairs(self, query_ids: IntArray, target_ids: IntArray) -> _ScoredPairs:
        scores = self._combine_scores(
            part.score_ids(query_ids, target_ids, self.workers) for part in self.parts
        )
        return _ScoredPairs(query_ids, target_ids, scores)

    def _calibrate_depths(self, sample_ids: IntArray, k: int) -> list[int]:
        """Return a depth for each part, at which the lists of `sample_ids` reach `_CALIBRATION_RECALL`.

        The depths start at the stored ones. Each step deepens the part that gains most for each candidate.
        """
        depths = [part.part.model.top if part.term.weight > 0 else 0 for part in self.parts]
        if not any(depths):
            depths = [k if part.term.weight > 0 else 0 for part in self.parts]
        exact, lists, candidates = self._search_exactly(sample_ids, min(k, _RECALL_RANK))
        rows = np.searchsorted(sample_ids, candidates.query_ids)
        is_relevant = _is_relevant(candidates.scores, exact.scores[rows, -1])
        is_relevant &= candidates.query_ids != candidates.target_ids
        keys = self._encode_pairs(candidates.query_ids, candidates.target_ids)
        ranks = np.full((len(self.parts), len(keys)), np.inf)
        for part_ranks, entries in zip(ranks, lists, strict=True):
            part_ranks[np.searchsorted(keys, self._encode_pairs(*entries[:2]))] = entries.ranks
        ranks, rows = ranks[:, is_relevant], rows[is_relevant]

        def estimate_recall(depths: Sequence[int]) -> float:
            is_found = (ranks <= np.array(depths)[:, None]).any(axis=0)
            return _compute_recall(np.bincount(rows[is_found], minlength=len(sample_ids)), exact)

        while (recall := estimate_recall(depths)) < _CALIBRATION_RECALL:
            steps = [
                [*depths[:index], new_depth, *depths[index + 1 :]]
                for index, depth in enumerate(depths)
                for new_depth in _DEPTHS
                if new_depth > depth
            ]
            gains = [(estimate_recall(step) - recall) / (sum(step) - sum(depths)) for step in steps]
            if not any(gains):
                break
            depths = steps[np.argmax(gains)]
        log.debug("Candidate depths: %s; calibration recall: %.3f.", depths, recall)
        return depths

    def _log_recall(self, sample_ids: IntArray, top_scores: FloatArray) -> None:
        """Compare `top_scores`, the first scores in the lists of `sample_ids`, with the exact lists."""
        rank = top_scores.shape[1]
        exact = self._search_exactly(sample_ids, rank).neighbors
        recall = _compute_recall(_is_relevant(top_scores, exact.scores[:, -1:]).sum(axis=1), exact)
        message = f"Recall@{rank} against brute force: {recall:.3f}, on {len(sample_ids)} sampled words."
        if recall >= _REQUIRED_RECALL:
            log.info("%s", message)
        else:
            log.warning(
                "%s The parts share few neighbours; store longer lists for them to raise it.", message
            )

    def _score_candidates(self, query_ids: IntArray, lists: Sequence[ListEntries]) -> _ScoredPairs:
        """Score the union of `lists`, one for each part, reusing the scores in them."""
        keys_by_part = [self._encode_pairs(entries.query_ids, entries.target_ids) for entries in lists]
        keys = np.sort(np.concatenate([self._encode_pairs(query_ids, query_ids), *keys_by_part]))
        keys = keys[find_run_starts(keys)]
        pair_query_ids, target_ids = np.divmod(keys, self.word_count)

        def iterate_part_scores() -> Iterator[FloatArray]:
            for part, entries, part_keys in zip(self.parts, lists, keys_by_part, strict=True):
                scores = np.full(len(keys), np.nan)
                scores[np.searchsorted(keys, part_keys)] = entries.scores
                unscored = np.flatnonzero(np.isnan(scores))
                scores[unscored] = part.score_ids(
                    pair_query_ids[unscored], target_ids[unscored], self.workers
                )
                yield scores

        return _ScoredPairs(pair_query_ids, target_ids, self._combine_scores(iterate_part_scores()))

    def _combine_scores(self, scores_by_part: Iterator[FloatArray]) -> FloatArray:
        return combine_scores([part.term for part in self.parts], scores_by_part)

    def _encode_pairs(self, query_ids: IntArray, target_ids: IntArray) -> IntArray:
        return query_ids.astype(np.int64) * self.word_count + target_ids


def _bound_unlisted_values(
    part: BoundPart, query_ids: IntArray, entries: ListEntries, depth: int
) -> FloatArray:
    """Return, for each query, the part's highest value for a word that is not among its first `depth`."""
    term, has_word = part.term, part.part_ids >= 0
    if term.missing_value is None:  # The blend's denominator varies by pair, so the values do not add up.
        return np.full(len(query_ids), np.inf)
    is_open = part.part.is_open_in_sql and not has_word.all()
    is_searched = term.weight > 0 and not is_open
    max_scores = np.full(len(query_ids), part.part.model.floor if is_searched else np.inf)
    if is_searched:
        is_last = entries.ranks == depth
        max_scores[np.searchsorted(query_ids, entries.query_ids[is_last])] = entries.scores[is_last]
    bounds = term.curve.compute_running_maximum(max_scores)
    if is_open or has_word.all():
        return bounds
    return np.where(has_word[query_ids], np.maximum(bounds, term.missing_value), term.missing_value)


def _is_relevant(scores: FloatArray, last_exact_scores: FloatArray) -> BoolArray:
    """Return whether each score would be in the exact list. A word tied with its last entry counts."""
    return (scores > 0) & (scores >= last_exact_scores - _SCORE_TOLERANCE)


def _compute_recall(relevant_counts: IntArray, exact: Neighbors) -> float:
    expected_counts = (exact.ids >= 0).sum(axis=1)
    if not expected_counts.any():
        return 1.0
    return float(np.minimum(relevant_counts, expected_counts).sum() / expected_counts.sum())


def _split_ids(ids: IntArray, batch_size: int) -> list[IntArray]:
    return np.split(ids, range(batch_size, len(ids), batch_size))


def _concatenate_neighbors(batches: Sequence[Neighbors]) -> Neighbors:
    return Neighbors(
        np.concatenate([batch.ids for batch in batches]),
        np.concatenate([batch.scores for batch in batches]),
        np.concatenate([batch.self_scores for batch in batches]),
    )


def _select_top_k(pairs: _ScoredPairs, k: int) -> Neighbors:
    """Return each query word's top `k` positive scores.

    This sorts instead of calling `numeric.top_k`, which is no faster per row and takes about 0.7 s to load.
    """
    query_ids, target_ids, scores = pairs
    row_starts = find_run_starts(query_ids)
    rows = np.repeat(np.arange(len(row_starts)), np.diff(row_starts, append=len(query_ids)))
    columns = np.arange(len(query_ids)) - row_starts[rows]
    is_self = target_ids == query_ids
    score_block = np.zeros((len(row_starts), max(k, columns.max() + 1)))
    id_block = np.full(score_block.shape, -1, np.int32)
    score_block[rows, columns], id_block[rows, columns] = (
        np.where(is_self, 0, np.nan_to_num(scores)),
        target_ids,
    )
    # Each row is in id order, so a stable sort gives ties to the lower id.
    order = np.argsort(-score_block, axis=1, kind="stable")[:, :k]
    top_scores = np.take_along_axis(score_block, order, axis=1)
    top_ids = np.where(top_scores > 0, np.take_along_axis(id_block, order, axis=1), -1)
    return Neighbors(top_ids, top_scores, scores[is_self])
