"""A ranking with fitted weights, which also favours documents that suited similar judged queries."""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import tee

import numpy as np

from simstore.retrieval.features import Feature
from simstore.retrieval.ranker import CANDIDATE_COUNT, Hits, Ranker
from simstore.types import BoolArray, FloatArray, IntArray

JUDGMENT_FEATURES = (Feature("", "nearest_judged_query"), Feature("", "judged_queries"))
_SIMILAR_QUERY_COUNT = 30


@dataclass(frozen=True)
class JudgmentIndex:
    query_ranker: Ranker  # Its documents are the judged queries.
    grades: Sequence[Mapping[int, int]]  # For each judged query, the positive grades by document id.

    def find_similar_queries(self, texts: Iterable[str]) -> Iterator[Hits]:
        return self.query_ranker.score_candidates(texts, _SIMILAR_QUERY_COUNT)

    def compute_features(
        self, similar_queries: Hits, document_ids: IntArray, is_usable: BoolArray | None = None
    ) -> FloatArray:
        """Return `JUDGMENT_FEATURES` for `document_ids`. `is_usable` masks the judged queries.

        Each similar query gives its relevant documents its squared similarity, times their relative grade.
        The features are the maximum of those votes and the root of their sum of squares.
        """
        votes_by_document: dict[int, list[float]] = {}
        for query_id, score in zip(
            similar_queries.document_ids.tolist(), similar_queries.scores.tolist(), strict=True
        ):
            if score > 0 and (is_usable is None or is_usable[query_id]):
                max_grade = max(self.grades[query_id].values(), default=1)
                for document_id, grade in self.grades[query_id].items():
                    votes_by_document.setdefault(document_id, []).append(score**2 * grade / max_grade)
        features = np.zeros((len(document_ids), len(JUDGMENT_FEATURES)))
        for row, document_id in enumerate(document_ids.tolist()):
            if votes := votes_by_document.get(document_id):
                features[row] = max(votes), math.hypot(*votes)
        return features


class TunedRanker:
    """`weights` has one element for each of `ranker.features`, and then for `JUDGMENT_FEATURES`."""

    def __init__(self, ranker: Ranker, judgments: JudgmentIndex, weights: FloatArray) -> None:
        self.collection = ranker.collection
        self._ranker, self._judgments, self._weights = ranker, judgments, weights

    def precompute_vectors(self) -> None:
        self._ranker.precompute_vectors()
        self._judgments.query_ranker.precompute_vectors()

    def rank_documents(self, texts: Iterable[str], k: int) -> Iterator[Hits]:
        texts, same_texts = tee(texts)
        for hits, similar_queries in zip(
            self._ranker.score_candidates(texts, max(k, CANDIDATE_COUNT)),
            self._judgments.find_similar_queries(same_texts),
            strict=True,
        ):
            features = np.hstack(
                [hits.features, self._judgments.compute_features(similar_queries, hits.document_ids)]
            )
            yield hits._replace(features=features, scores=(features @ self._weights).round(6)).select_top(k)
