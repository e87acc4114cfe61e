"""A blend's parts, addressed by the word ids of the blend."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from simstore.measures import registry
from simstore.measures.base import Scorer
from simstore.measures.blend.terms import Term
from simstore.parallel import WorkerPool
from simstore.storage.database import Database
from simstore.storage.neighbors import load_neighbors
from simstore.storage.records import Model
from simstore.types import FloatArray, IntArray


@dataclass(frozen=True)
class Part:
    """A model that a blend combines."""

    model: Model
    scorer: Scorer

    @property
    def is_open_in_sql(self) -> bool:
        """Whether SQL scores any string with this part. An encoder does so only in Python."""
        return registry.get_family(self.model.family).open_vocabulary


class ListEntries(NamedTuple):
    """Entries of neighbour lists, as parallel arrays of shape (entry_count,)."""

    query_ids: IntArray
    target_ids: IntArray
    ranks: IntArray  # From 1.
    scores: FloatArray


class BoundPart:
    """`part` as the term `term` of a blend with the vocabulary `words`. All ids are indices into `words`."""

    def __init__(self, part: Part, term: Term, words: pa.Array, database: Database) -> None:
        self.part, self.term, self._words, self._database = part, term, words, database

    @cached_property
    def part_ids(self) -> IntArray:
        """Shape (word_count,): the part's id of each word, or -1."""
        return self.part.scorer.lookup_ids(self._words)

    @cached_property
    def _blend_ids(self) -> IntArray:
        return np.asarray(pc.index_in(self.part.scorer.words, self._words).fill_null(-1), np.int64)

    def score_ids(self, query_ids: IntArray, target_ids: IntArray, workers: WorkerPool) -> FloatArray:
        """Return the part's scores, with NaN where it does not cover the pair in SQL."""
        scorer = self.part.scorer
        part_query_ids, part_target_ids = self.part_ids[query_ids], self.part_ids[target_ids]
        mask = (part_query_ids >= 0) & (part_target_ids >= 0)
        scores = np.full(len(query_ids), np.nan)
        if mask.any():
            scores[mask] = scorer.score_ids(part_query_ids[mask], part_target_ids[mask], workers)
        if self.part.is_open_in_sql and not mask.all():
            scores[~mask] = scorer.score_words(
                self._words.take(query_ids[~mask]), self._words.take(target_ids[~mask]), workers
            )
        return scores

    def compute_lists(self, query_ids: IntArray, k: int, workers: WorkerPool) -> ListEntries:
        """Search for the part's top `k` of those of the ascending `query_ids` that it has."""
        part_ids = self._select_part_ids(query_ids)
        if not len(part_ids):
            return ListEntries(part_ids, part_ids, part_ids, np.empty(0))
        neighbors = self.part.scorer.find_top_k(part_ids, min(k, len(self.part.scorer.words)), workers)
        rows, columns = np.nonzero(neighbors.ids >= 0)
        entries = ListEntries(
            part_ids[rows], neighbors.ids[rows, columns], columns + 1, neighbors.scores[rows, columns]
        )
        return self._convert_ids(entries)

    def load_lists(self, query_ids: IntArray, k: int, workers: WorkerPool) -> ListEntries:
        """Like `compute_lists`, but read the stored lists if they reach rank `k`."""
        model = self.part.model
        if k > model.top:
            return self.compute_lists(query_ids, k, workers)
        part_ids = self._select_part_ids(query_ids)
        table = load_neighbors(self._database, model.id, part_ids, k)
        stored = ListEntries(
            *(table[name].to_numpy() for name in ("word_id", "neighbor_id", "rank", "score"))
        )
        is_self = stored.ranks == 0
        unlisted_ids = self._blend_ids[np.setdiff1d(part_ids, stored.query_ids[is_self])]
        computed = self.compute_lists(unlisted_ids, k, workers)
        stored = self._convert_ids(ListEntries(*(column[~is_self] for column in stored)))
        return ListEntries._make(map(np.concatenate, zip(stored, computed, strict=True)))

    def _select_part_ids(self, query_ids: IntArray) -> IntArray:
        part_ids = self.part_ids[query_ids]
        return part_ids[part_ids >= 0]

    def _convert_ids(self, entries: ListEntries) -> ListEntries:
        """Map the part's ids to the blend's. A part that was rebuilt may have words that the blend lacks."""
        target_ids = self._blend_ids[entries.target_ids]
        mask = target_ids >= 0
        return ListEntries(
            self._blend_ids[entries.query_ids[mask]],
            target_ids[mask],
            entries.ranks[mask],
            entries.scores[mask],
        )
