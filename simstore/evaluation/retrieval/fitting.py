"""Fits feature weights to judgments, by LambdaRank (Burges et al., 2006) on a linear model."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.optimize import nnls
from scipy.special import expit

from simstore.evaluation.retrieval.metrics import Relevance
from simstore.retrieval.ranker import Hits
from simstore.types import FloatArray, IntArray

_SCORE_SCALE = 30.0  # Log-odds for each unit of score, under weights that sum to 1.
_REGULARIZATION = 0.1
_ROUND_COUNT = 6
_MAX_PAIRED_RANK = 30  # A pair needs one document within this rank.


class TrainingQuery(NamedTuple):
    """The candidates of one query. Each array has one row for each of them."""

    document_ids: IntArray
    features: FloatArray
    gains: FloatArray  # Each grade, divided by the query's ideal DCG.

    @classmethod
    def from_hits(cls, hits: Hits, relevance: Relevance) -> TrainingQuery:
        gains = relevance.lookup_grades(hits.document_ids) / relevance.ideal_gain
        return cls(hits.document_ids, hits.features, gains)

    def sort_rows(self, weights: FloatArray) -> IntArray:
        """Return the candidates' row numbers, best first."""
        return np.lexsort((self.document_ids, -(self.features @ weights).round(6)))


def fit_weights(queries: Sequence[TrainingQuery], prior_weights: FloatArray) -> FloatArray:
    """Return non-negative weights that minimise a pairwise logistic loss and the distance to the prior.

    Each round weights the pairs by their effect on nDCG in the current ranking, and takes a damped Newton
    step. The penalty does not grow with the data, so few judgments change the weights little.
    """
    weights = prior = _SCORE_SCALE * prior_weights
    penalty = _REGULARIZATION * np.eye(len(prior))
    for _ in range(_ROUND_COUNT):
        gradient, hessian = penalty @ (weights - prior), penalty.copy()
        for query in queries:
            differences, pair_weights = _list_pairs(query, weights)
            errors = expit(-differences @ weights)
            gradient -= (pair_weights * errors) @ differences
            hessian += differences.T * (pair_weights * errors * (1 - errors)) @ differences
        # The minimum of the quadratic model over non-negative weights, as a least-squares problem.
        factor = np.linalg.cholesky(hessian)
        optimum = nnls(factor.T, np.linalg.solve(factor, hessian @ weights - gradient))[0]
        weights = (weights + optimum) / 2
    return weights / float(weights.sum())


def _list_pairs(query: TrainingQuery, weights: FloatArray) -> tuple[FloatArray, FloatArray]:
    """Return the better minus the worse document's features, and the change in nDCG from a swap."""
    rows = query.sort_rows(weights)
    gains, ranks = query.gains[rows], np.arange(len(rows))
    discounts = np.where(ranks < _MAX_PAIRED_RANK, 1 / np.log2(ranks + 2), 0)
    relevant = np.flatnonzero(gains)
    changes = np.maximum(gains[relevant, None] - gains, 0) * np.abs(discounts[relevant, None] - discounts)
    better, worse = np.nonzero(changes)
    return query.features[rows[relevant[better]]] - query.features[rows[worse]], changes[better, worse]
