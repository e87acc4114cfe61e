"""The exact top-k search of a spelling model.

Words of up to `LANE_BITS` characters are grouped into *tiles* of one length, and the kernel aligns a query
with a whole tile at once. RapidFuzz scores the few longer words.
"""

from functools import partial

import numpy as np

from simstore.measures.string.alignment import Alignment, compute_lengths
from simstore.measures.string.kernels import LANE_BITS, TILE_SIZE, finish_heaps, search_tiles
from simstore.numeric.ragged import find_run_starts
from simstore.numeric.ranked_lists import RankedLists, concatenate_lists
from simstore.numeric.top_k import allocate_heaps
from simstore.parallel import WorkerPool
from simstore.types import IntArray

_QUERIES_PER_TASK = 512


class SpellingIndex:
    """The `texts` of a vocabulary, by word id, encoded for the kernel."""

    def __init__(self, texts: list[str], alignment: Alignment) -> None:
        self._texts, self._alignment = texts, alignment
        self._lengths = compute_lengths(texts)
        # Word w has the characters `_characters[_offsets[w]:_offsets[w + 1]]`, numbered densely from 0.
        self._offsets = np.concatenate([[0], np.cumsum(self._lengths)])
        code_points = np.frombuffer("".join(texts).encode("utf-32-le"), np.uint32)
        alphabet, self._characters = np.unique(code_points, return_inverse=True)
        self._alphabet_size = len(alphabet)
        self._tiles = self._group_by_length(np.flatnonzero(self._lengths <= LANE_BITS), TILE_SIZE)
        self._long_word_ids = np.flatnonzero(self._lengths > LANE_BITS)

    def find_top_k(self, query_ids: IntArray, k: int, workers: WorkerPool) -> RankedLists:
        """Return the `k` best words with a positive score for each of the ascending `query_ids`."""
        batches = self._group_by_length(query_ids, _QUERIES_PER_TASK)
        search_batch = partial(SpellingIndex._search_batch, k=k)
        ids, scores = concatenate_lists(workers.map(search_batch, self, batches, "Finding neighbours"))
        order = np.argsort(np.concatenate(batches))
        return RankedLists(ids[order], scores[order])

    def _group_by_length(self, word_ids: IntArray, max_size: int) -> list[IntArray]:
        """Split `word_ids` into groups of at most `max_size` words of one length."""
        word_ids = word_ids[np.argsort(self._lengths[word_ids], kind="stable")].astype(np.int64)
        runs = np.split(word_ids, find_run_starts(self._lengths[word_ids])[1:])
        return [run[start : start + max_size] for run in runs for start in range(0, len(run), max_size)]

    def _search_batch(self, query_ids: IntArray, k: int) -> RankedLists:
        """Search for queries that all have the same length."""
        query_length = int(self._lengths[query_ids[0]])
        # Tiles of similar length come first: they raise the thresholds, so later tiles can be skipped.
        tiles = sorted(self._tiles, key=lambda tile: abs(self._lengths[tile[0]] - query_length))
        sizes = np.arange(LANE_BITS + 1)
        score_table = self._alignment.score_matches(sizes, query_length, np.maximum(sizes, 1)[:, None])
        ids, scores = allocate_heaps(len(query_ids), k, 0.0)
        search_tiles(
            self._offsets,
            self._characters,
            self._alphabet_size,
            query_ids,
            np.concatenate([np.empty(0, np.int64), *tiles]),
            np.cumsum([0, *map(len, tiles)]),
            self._alignment.allows_substitution,
            score_table,
            ids,
            scores,
        )
        long_word_scores = self._alignment.score_grid(
            [self._texts[word_id] for word_id in query_ids],
            [self._texts[word_id] for word_id in self._long_word_ids],
        )
        finish_heaps(query_ids, self._long_word_ids, np.ascontiguousarray(long_word_scores), ids, scores)
        return RankedLists(ids, scores)
