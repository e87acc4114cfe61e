"""The scorer of a walk model during its build. The vector family scores the published model."""

from collections.abc import Mapping
from typing import TYPE_CHECKING

import numpy as np
import pyarrow as pa

from simstore.errors import format_parameter
from simstore.measures.base import BuildResult, LabeledMatrix, Neighbors, Scorer
from simstore.measures.vector.measure import build_cosine_model
from simstore.parallel import WorkerPool
from simstore.types import FloatArray, IntArray

if TYPE_CHECKING:
    from simstore.measures.taxonomy.walk.pagerank import PersonalizedPageRank

_BYTES_PER_ENTRY = 40  # Peak memory for each vector entry.


class WalkScorer(Scorer):
    """Computes only the vectors of the requested pairs, until a search or publication needs all of them."""

    def __init__(self, words: pa.Array, vertex_names: pa.Array, pagerank: PersonalizedPageRank) -> None:
        super().__init__(words)
        self._vertex_names, self._pagerank = vertex_names, pagerank
        self._full_model: BuildResult | None = None

    def build_partial_model(self, word_ids: IntArray, workers: WorkerPool) -> BuildResult:
        """Return a cosine model whose vocabulary is the ascending `word_ids`."""
        keep = self._pagerank.keep
        workers.require_memory(
            _BYTES_PER_ENTRY * len(word_ids) * min(keep, len(self._vertex_names)),
            f"Walking from {len(word_ids):,} words with {format_parameter('keep', keep)}",
            "Set keep to a smaller value",
        )
        vectors = self._pagerank.compute_vectors(word_ids, workers)
        return build_cosine_model(self.words.take(word_ids), self._vertex_names, vectors)

    def get_full_model(self, workers: WorkerPool) -> BuildResult:
        """Return the cosine model of all words. The first call builds it."""
        if self._full_model is None:
            self._full_model = self.build_partial_model(np.arange(len(self.words)), workers)
        return self._full_model

    def score_ids(self, query_ids: IntArray, target_ids: IntArray, workers: WorkerPool) -> FloatArray:
        if self._full_model is not None:
            return self._full_model.scorer.score_ids(query_ids, target_ids, workers)
        word_ids, partial_ids = np.unique(np.stack([query_ids, target_ids]), return_inverse=True)
        scorer = self.build_partial_model(word_ids, workers).scorer
        return scorer.score_ids(partial_ids[0], partial_ids[1], workers)

    def find_top_k(self, query_ids: IntArray, k: int, workers: WorkerPool) -> Neighbors:
        return self.get_full_model(workers).scorer.find_top_k(query_ids, k, workers)

    def build_matrices(self, workers: WorkerPool) -> Mapping[str, LabeledMatrix]:
        return self.get_full_model(workers).scorer.build_matrices(workers)
