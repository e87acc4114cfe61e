"""The report's opening sentence."""

from decimal import Decimal

from simstore.evaluation.report.rankings import Ranking
from simstore.evaluation.report.verdict import build_verdict


def make_ranking(gold, *results):
    """Each of `results` is (model, spearman, shared_spearman, p_value), in ranking order."""
    columns = ["model", "spearman", "shared_spearman", "p_value", "coverage"]
    rows = [(model, *(value and Decimal(value) for value in values), "8/10") for model, *values in results]
    return Ranking(gold, columns, rows, [], "rated_pairs", gold, [{}] * len(rows))


A_LEADS = [("a", "0.3", "0.6", None), ("b", "0.7", "0.5", "0.2"), ("c", "0.1", "0.1", "0.01")]
B_LEADS = [("b", "0.7", None, None), ("a", "0.3", None, None)]


def test_one_leader_is_named_with_its_insignificant_leads():
    verdict = build_verdict([make_ranking("x", *A_LEADS), make_ranking("y", *A_LEADS)])
    assert verdict.answer == "Of the evaluated models, a ranks first on x and y."
    assert verdict.details[0] == (
        "x: a, with shared_spearman 0.6 and coverage 8/10. The lead over b is not significant (p ≥ 0.05)."
    )


def test_different_leaders_are_named_by_gold_set():
    verdict = build_verdict([make_ranking("x", *A_LEADS), make_ranking("y", *B_LEADS)])
    assert verdict.answer == "It depends on the task: a ranks first on x; b ranks first on y."
    assert verdict.details[1] == "y: b, with spearman 0.7 and coverage 8/10."


def test_a_single_defined_result_decides_nothing():
    undefined = ("c", None, None, None)
    verdict = build_verdict([make_ranking("x", B_LEADS[0], undefined), make_ranking("y", undefined)])
    assert verdict.answer.startswith("These results cannot say")
    assert len(verdict.details) == 1
