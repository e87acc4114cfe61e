"""Helpers that build a `Scorer` and check it against a dense matrix of expected scores."""

from collections import OrderedDict

import numpy as np
import pytest

from simstore.measures import registry
from simstore.measures.context import StoreBuildContext, StoredModel
from simstore.measures.parameters import parse_settings
from simstore.parallel import WorkerPool
from tests.support.database import get_database

ONE_WORKER = WorkerPool(1, 10**9)


def build_scorer(store, source, measure_name, parameters, cache=None):
    """Return the scorer of a model that is built but not published."""
    measure = registry.get_measure(measure_name)
    context = StoreBuildContext(
        get_database(store), source, ONE_WORKER, OrderedDict() if cache is None else cache
    )
    settings = parse_settings(measure_name, measure.list_parameters(source.kind), parameters)
    return measure.build_model(context, settings).scorer


def open_model(store, model_name):
    """Return a `ModelReader` of a published model."""
    return StoredModel(get_database(store), store.model(model_name))


def score_all_pairs(scorer, workers=ONE_WORKER):
    shape = (len(scorer.words), len(scorer.words))
    return scorer.score_ids(*np.indices(shape).reshape(2, -1), workers).reshape(shape)


def assert_exact_top_k(scorer, expected_scores, floor, k, workers=ONE_WORKER, get_tie_key=None):
    """`get_tie_key(query_id, target_id)` orders equal scores. It defaults to the scorer's pairwise keys."""
    neighbors = scorer.find_top_k(np.arange(len(expected_scores)), k, workers)
    for query_id, row in enumerate(np.round(expected_scores, 9)):
        target_ids = [
            target_id for target_id, score in enumerate(row) if target_id != query_id and score > floor
        ]
        if get_tie_key:
            tie_keys = [get_tie_key(query_id, target_id) for target_id in target_ids]
        else:
            tie_keys = scorer.compute_tie_keys(np.full(len(row), query_id), np.arange(len(row)))[target_ids]
        ranked = sorted(zip(-row[target_ids], tie_keys, target_ids, strict=True))
        expected_ids = [target_id for *_, target_id in ranked[:k]]
        assert neighbors.ids[query_id].tolist() == expected_ids + [-1] * (k - len(expected_ids))
        assert neighbors.scores[query_id, : len(expected_ids)] == pytest.approx(row[expected_ids], abs=1e-8)
    assert neighbors.self_scores == pytest.approx(np.diag(expected_scores), abs=1e-9)
