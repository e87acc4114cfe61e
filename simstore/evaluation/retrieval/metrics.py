"""nDCG@10, MAP and recall@100, as trec_eval defines them."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from simstore.errors import SimstoreError
from simstore.progress import log
from simstore.retrieval.collection import Collection
from simstore.sources.gold.judgments import JudgedQueries
from simstore.types import FloatArray, IntArray

NDCG_DEPTH = 10
RANKING_DEPTH = 100  # The documents that are retrieved, for MAP and recall.
METRIC_DEPTHS = {"ndcg": NDCG_DEPTH, "map": RANKING_DEPTH, "recall": RANKING_DEPTH}
DISCOUNTS = 1 / np.log2(np.arange(NDCG_DEPTH) + 2)


class Relevance(NamedTuple):
    """The judgments of one query. A relevant document that the collection lacks is never retrieved."""

    grades: dict[int, int]  # The positive grades, by the collection's document id.
    relevant_count: int
    ideal_gain: float  # The highest possible DCG@10.

    def lookup_grades(self, document_ids: IntArray) -> FloatArray:
        return np.array([self.grades.get(document_id, 0) for document_id in document_ids.tolist()], float)

    def compute_metrics(self, ranked_ids: IntArray) -> tuple[float, float, float]:
        """Return the metrics of a ranking, in the order of `METRIC_DEPTHS`."""
        grades = self.lookup_grades(ranked_ids[:RANKING_DEPTH])
        relevant_ranks = np.flatnonzero(grades) + 1
        precisions = np.arange(1, len(relevant_ranks) + 1) / relevant_ranks
        return (
            _compute_gain(grades) / self.ideal_gain,
            float(precisions.sum()) / self.relevant_count,
            len(relevant_ranks) / self.relevant_count,
        )


def resolve_judgments(gold: JudgedQueries, collection: Collection, documents: str) -> list[Relevance]:
    """Return the `Relevance` of each query. `documents` is the collection's name, for messages."""
    relevant_names = {name for grades in gold.grades for name in grades}
    if missing_names := sorted(relevant_names.difference(collection.documents["id"].to_pylist())):
        problem = (
            f"{len(missing_names):,} of the {len(relevant_names):,} relevant documents of "
            f"{gold.source.name!r} are not in {documents!r}, such as {missing_names[0]!r}."
        )
        if len(missing_names) == len(relevant_names):
            raise SimstoreError(f"{problem} Name the collection that was judged, and check its id column.")
        log.warning("%s They count as not retrieved.", problem)
    return [
        Relevance(
            resolved, len(grades), _compute_gain(np.array(sorted(grades.values(), reverse=True), float))
        )
        for grades, resolved in zip(gold.grades, collection.resolve_grades(gold.grades), strict=True)
    ]


def compute_query_metrics(judgments: Iterable[Relevance], rankings: Iterable[IntArray]) -> FloatArray:
    """Return `compute_metrics` of each query's ranking, in shape (query_count, 3)."""
    return np.array(
        [relevance.compute_metrics(ids) for relevance, ids in zip(judgments, rankings, strict=True)]
    )


def _compute_gain(grades: FloatArray) -> float:
    return float(grades[:NDCG_DEPTH] @ DISCOUNTS[: len(grades)])
