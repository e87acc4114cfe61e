"""Sweeping a grid of settings."""

import shlex

import numpy as np
import pytest
from scipy import stats

from simstore import SimstoreError
from simstore.sources.gold.dataset import assign_folds
from tests.support.rated_stores import (
    add_counts,
    add_gold,
    compute_cosines,
    get_result,
    make_rated_rows,
    sample_id_pairs,
)

COUNTS = np.random.default_rng(0).geometric(0.2, (30, 12)) - 1
FIRST_IDS, SECOND_IDS = sample_id_pairs(30, 150)
WEIGHTED_COUNTS = {"count": COUNTS, "log": np.log1p(COUNTS), "binary": np.sign(COUNTS)}
SCORES = {
    weight: compute_cosines(matrix)[FIRST_IDS, SECOND_IDS].round(12)
    for weight, matrix in WEIGHTED_COUNTS.items()
}


def add_corpus_and_gold(store, ratings):
    """Ingest `COUNTS` and `ratings`, and return the fold of each rated pair."""
    add_counts(store, "text", COUNTS)
    rows = make_rated_rows(FIRST_IDS, SECOND_IDS, ratings)
    add_gold(store, "gold", rows)
    return assign_folds([row[:2] for row in rows], 0)


def test_ranking_matches_scipy_and_command_builds_best_setting(store, cli):
    ratings = SCORES["log"].round(1)
    add_corpus_and_gold(store, ratings)
    ranked = store.sweep("text", gold="gold", parameters={"weight": [*SCORES]}).to_pylist()
    expected = {f"weight={weight}": stats.spearmanr(scores, ratings)[0] for weight, scores in SCORES.items()}
    assert [row["settings"] for row in ranked] == sorted(expected, key=expected.get, reverse=True)
    assert {row["settings"]: row["spearman"] for row in ranked} == pytest.approx(expected, abs=1e-3)
    assert store.models() == []

    output = cli("sweep", "text", "--set", "weight=count,log", "--measure", "cosine,lin", "--gold", "gold")
    command = output.stdout.partition("Build it with: ")[2]
    assert cli(*shlex.split(command)[1:], "--top", 0).exit_code == 0
    assert get_result(store.evaluate(), "text_cosine", "spearman")["value"] == pytest.approx(
        ranked[0]["spearman"]
    )


def test_held_out_spearman_cross_validates_the_selection(store):
    ratings = np.random.default_rng(3).random(150)
    folds = add_corpus_and_gold(store, ratings)
    choices = [SCORES["count"], SCORES["log"]]
    fold_correlations, winners = [], set()
    for is_test in folds == np.arange(5)[:, None]:
        winner = np.argmax([stats.spearmanr(scores[~is_test], ratings[~is_test])[0] for scores in choices])
        fold_correlations.append(stats.spearmanr(choices[winner][is_test], ratings[is_test])[0])
        winners.add(winner)
    assert len(winners) == 2
    best, other = store.sweep("text", gold="gold", parameters={"weight": "count,log"}).to_pylist()
    assert (best["held_out"], other["held_out"]) == (pytest.approx(np.mean(fold_correlations)), None)


def test_failed_setting_is_ranked_last_with_reason(store):
    add_corpus_and_gold(store, SCORES["log"])
    grid = {"min_count": "1000000,none", "dim": [3, 4]}
    ranked = store.sweep("text", ["cosine", "dice"], gold="gold", parameters=grid).to_pylist()
    # dice takes no dim, so it has two settings to cosine's four.
    assert [row["reason"] is None for row in ranked] == [True] * 3 + [False] * 3
    assert "min_count" in ranked[-1]["reason"]
    for parameters, message in [
        ({"wieght": "log"}, "weight"),
        ({"dim": range(1, 20_000)}, "19,999 settings, and the limit is 10,000"),
    ]:
        with pytest.raises(SimstoreError, match=message):
            store.sweep("text", gold="gold", parameters=parameters)
