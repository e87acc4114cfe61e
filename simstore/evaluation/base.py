"""The interface of an evaluation, and the model that it receives."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import pyarrow as pa

from simstore.evaluation.results import Result
from simstore.measures.base import Scorer
from simstore.measures.context import StoredModel, load_scorer
from simstore.parallel import WorkerPool
from simstore.storage.database import Database
from simstore.storage.neighbors import load_neighbors
from simstore.storage.records import Model
from simstore.types import FloatArray, Int32Array, IntArray, WordPair


@dataclass(frozen=True)
class EvaluatedModel:
    """A published model whose scorers are loaded on first use and shared by all the evaluators."""

    database: Database
    record: Model
    workers: WorkerPool
    rated_words: Sequence[str]  # Every word, and dictionary form, of the gold sets of rated pairs.
    # Scores by list of pairs. Two gold sets may rate the same pairs, as JWSAN's do.
    score_cache: dict[tuple[WordPair, ...], FloatArray] = field(default_factory=dict)

    @cached_property
    def pair_scorer(self) -> Scorer:
        """A scorer that is valid only for pairs of `rated_words`, and may load faster than `scorer`."""
        return StoredModel(self.database, self.record, self.rated_words).load_scorer()

    @cached_property
    def scorer(self) -> Scorer:
        return load_scorer(self.database, self.record.name)[1]

    def find_neighbors(self, query_ids: IntArray, k: int) -> tuple[Int32Array, FloatArray]:
        """Return `Neighbors.ids` and `Neighbors.scores`, of shape (query_count, k), for in-vocabulary words.

        Stored lists are used if they reach rank `k`; the other lists are computed.
        """
        unique_ids, inverse = np.unique(query_ids, return_inverse=True)
        ids, scores = np.full((len(unique_ids), k), -1, np.int32), np.full((len(unique_ids), k), np.nan)
        is_stored = np.zeros(len(unique_ids), bool)
        if k <= self.record.top:
            stored = load_neighbors(self.database, self.record.id, unique_ids, k)
            rows, ranks = np.searchsorted(unique_ids, stored["word_id"].to_numpy()), stored["rank"].to_numpy()
            mask = ranks > 0  # Every stored list has rank 0, which is the word itself.
            is_stored[rows[~mask]] = True
            ids[rows[mask], ranks[mask] - 1] = stored["neighbor_id"].to_numpy()[mask]
            scores[rows[mask], ranks[mask] - 1] = stored["score"].to_numpy()[mask]
        if not is_stored.all():
            computed = self.scorer.find_top_k(unique_ids[~is_stored], k, self.workers)
            ids[~is_stored], scores[~is_stored] = computed.ids, computed.scores
        return ids[inverse], scores[inverse]


class Evaluator(ABC):
    """One evaluation of several models. Call `evaluate_model` for each model, and then `compute_results`."""

    def __init__(self) -> None:
        self.pair_score_tables: list[pa.Table] = []  # From `build_pair_scores_table`.

    @abstractmethod
    def evaluate_model(self, model: EvaluatedModel) -> None:
        """Record what the results need from `model`, without retaining it: one model is loaded at a time."""

    @abstractmethod
    def compute_results(self) -> Iterator[Result]:
        """Yield each model's metrics, and the metrics that compare the models."""


def sample_in_order[T](items: Sequence[T], max_count: int, seed: int) -> list[T]:
    """Return a random sample of at most `max_count` of `items`, in their original order."""
    indices = np.random.default_rng(seed).permutation(len(items))[:max_count]
    return [items[index] for index in np.sort(indices)]
