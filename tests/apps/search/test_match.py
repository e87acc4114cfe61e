"""Sentence matching, against an exhaustive search over alignments."""

import json
from itertools import permutations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx

from simstore.apps.search.alignment import find_best_sentences
from tests.support.applications import MEASURES, WORDS, compute_reference_weights, to_tuples
from tests.support.file_variants import build_workbook, write_file

EXAMPLES = [["電車に乗る", "Take a train."], ["犬に、餌をやる", "Feed the dog, please."]]


def compute_exhaustive_score(weights):
    weights = weights if len(weights) <= weights.shape[1] else weights.T
    row_count, column_count = weights.shape
    totals = (
        weights[range(row_count), list(columns)].sum()
        for columns in permutations(range(column_count), row_count)
    )
    return 2 * max(totals) / (row_count + column_count)


@given(st.integers(0, 999), st.lists(st.lists(st.integers(0, 5), max_size=4), max_size=12), st.integers(1, 4))
def test_pruning_preserves_exact_top_k(seed, sentences, k):
    weights = np.random.default_rng(seed).choice([0, 0, 0.25, 0.5, 1], (3, 6))
    scores = {
        index: compute_exhaustive_score(weights[:, words]) for index, words in enumerate(sentences) if words
    }
    top_indices = sorted(filter(scores.get, scores), key=lambda index: -round(scores[index], 9))[:k]
    actual = [(match.sentence_index, match.score) for match in find_best_sentences(weights, sentences, k)]
    assert actual == [(index, approx(scores[index])) for index in top_indices]


@pytest.mark.parametrize("measure", MEASURES)
def test_match_scores_optimal_alignment(topic_store, measure):
    sentences = [[3, 4], [2, 1, 0], [6, 9, 12, 15], [23]]
    examples = [" ".join(WORDS[word_id] for word_id in sentence) for sentence in sentences]
    table = topic_store.match("w000 w001 w002", examples, model=measure)
    weights = compute_reference_weights(measure)
    expected = {
        line: compute_exhaustive_score(weights[:3, sentence]) for line, sentence in enumerate(sentences, 1)
    }
    assert dict(to_tuples(table.select(["line", "score"]))) == approx(expected, rel=1e-5)
    assert to_tuples(table)[0] == (1, 1, 2, "w002 w001 w000", None, "w000=w000 w001=w001 w002=w002")


@pytest.mark.parametrize(
    ("file_name", "content"),
    [
        ("e.txt", "\r\n".join(map("\t".join, EXAMPLES)).encode("cp932")),
        ("e.csv", '訳,例文\nTake a train.,電車に乗る\n"Feed the dog, please.",犬に、餌をやる\n'),
        ("e.xlsx", build_workbook(用例=[["example", "translation"], *EXAMPLES])),
    ],
    ids=["lines", "csv", "xlsx"],
)
def test_match_returns_translation(demo_store, cli, tmp_path, file_name, content):
    options = (
        "--examples",
        write_file(tmp_path, file_name, content),
        "--output",
        "json",
        "--store",
        demo_store.path,
    )
    top_row = json.loads(cli("match", "猫に餌をやる", *options).stdout)[0]
    assert [top_row["example"], top_row["translation"]] == EXAMPLES[1]
    weight = demo_store.similarity("猫", "犬") / demo_store.similarity("猫", "猫")
    assert top_row["alignment"] == f"猫=犬({weight:.2g}) 餌=餌"


@pytest.mark.parametrize(
    ("text", "example", "score"),
    [
        ("料理が美味しい", "料理が美味しくない", 0.55),
        ("料理が美味しくありません", "料理が美味しくない", 1),
        ("魚を食べず", "魚を食べた", 0.55),
        ("雨が降る", "雨が降るかもしれない", 1),
        ("学校に行く", "学校に行かなければならない", 1),
    ],
)
def test_match_compares_polarity(demo_store, text, example, score):
    assert demo_store.match(text, [example])["score"].to_pylist() == [approx(score)]
