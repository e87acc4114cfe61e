"""The search of one `VectorIndex`, as a scorer calls it, with an optional pass that is shared by measures."""

from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass

from simstore.measures.vector.search import pairs, top_k
from simstore.measures.vector.search.index import TopK, VectorIndex
from simstore.parallel import WorkerPool
from simstore.types import FloatArray, IntArray


@dataclass(frozen=True, eq=False)
class FormulaSearch:
    index: VectorIndex

    def score_pairs(self, query_ids: IntArray, target_ids: IntArray, workers: WorkerPool) -> FloatArray:
        return pairs.score_pairs(self.index, query_ids, target_ids, workers)

    def find_top_k(self, query_ids: IntArray, k: int, workers: WorkerPool) -> TopK:
        [result] = top_k.find_top_k([self.index], query_ids, k, workers)
        return result


@dataclass(frozen=True, eq=False)
class SharedPassSearch(FormulaSearch):
    """A search that also computes the lists of later builds with the same vectors and the same term."""

    build_key: Hashable  # Identifies this build among the command's builds on the same vectors.
    build_pending_indexes: Callable[[], Mapping[Hashable, VectorIndex]]  # By each later build's key.
    # Returns the lists that earlier builds computed for later ones. Each is removed when it is used.
    get_pending_results: Callable[[], dict[Hashable, TopK]]

    def find_top_k(self, query_ids: IntArray, k: int, workers: WorkerPool) -> TopK:
        pending_results, query_key = self.get_pending_results(), (k, query_ids.tobytes())
        if (self.build_key, query_key) in pending_results:
            return pending_results.pop((self.build_key, query_key))
        pending_indexes = self.build_pending_indexes()
        result, *later_results = top_k.find_top_k(
            [self.index, *pending_indexes.values()], query_ids, k, workers
        )
        for build_key, later_result in zip(pending_indexes, later_results, strict=False):
            pending_results[build_key, query_key] = later_result
        return result
