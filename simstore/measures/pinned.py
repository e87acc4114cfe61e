"""Scores a blend whose original parts were deleted, in a store from before replaced parts were retained."""

import numpy as np

from simstore.measures.base import Neighbors, Scorer
from simstore.parallel import WorkerPool
from simstore.storage.database import Database
from simstore.storage.neighbors import load_neighbors
from simstore.types import FloatArray, IntArray


class PinnedScorer(Scorer):
    """Returns the stored score of a pair that the model `model_id` stores, and otherwise that of `scorer`.

    SQL has the same rule, so both agree even though `scorer` no longer reproduces the stored scores.
    """

    def __init__(self, scorer: Scorer, database: Database, model_id: int) -> None:
        super().__init__(scorer.words, scorer.in_vocabulary)
        self._scorer, self._database, self._model_id = scorer, database, model_id

    def score_ids(self, query_ids: IntArray, target_ids: IntArray, workers: WorkerPool) -> FloatArray:
        scores = self._scorer.score_ids(query_ids, target_ids, workers)
        stored = load_neighbors(self._database, self._model_id, np.unique(query_ids))
        word_count = np.int64(len(self.words))
        keys = query_ids * word_count + target_ids
        stored_keys = stored["word_id"].to_numpy() * word_count + stored["neighbor_id"].to_numpy()
        order = np.argsort(stored_keys)
        is_stored = np.isin(keys, stored_keys)
        stored_indices = order[np.searchsorted(stored_keys, keys[is_stored], sorter=order)]
        scores[is_stored] = stored["score"].to_numpy()[stored_indices]
        return scores

    def find_top_k(self, query_ids: IntArray, k: int, workers: WorkerPool) -> Neighbors:
        return self._scorer.find_top_k(query_ids, k, workers)
