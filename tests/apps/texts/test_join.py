"""`join`, on model-written texts, against hand counts and an exhaustive search over alignments."""

import json
import math
from itertools import permutations

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx

from simstore import SimstoreError
from simstore.apps.search.alignment import find_best_sentences
from tests.support.applications import to_tuples
from tests.support.corpora import write_text_file


@given(st.integers(0, 999), st.lists(st.lists(st.integers(0, 5), min_size=3, max_size=4), max_size=8))
def test_top_k_with_masses_is_exact(seed, sentences):
    rng = np.random.default_rng(seed)
    weights, query_masses, masses = rng.choice([0, 0.3, 1], (3, 6)), rng.random(3) + 0.1, rng.random(6) + 0.1
    scores = [
        max(
            sum(
                weights[row, column] * (query_masses[row] + masses[column])
                for row, column in enumerate(columns)
            )
            for columns in permutations(sentence, 3)
        )
        / (query_masses.sum() + masses[sentence].sum())
        for sentence in sentences
    ]
    actual = [match.score for match in find_best_sentences(weights, sentences, 2, (query_masses, masses))]
    assert actual == approx(sorted(filter(None, scores), reverse=True)[:2])


def test_ids_are_carried_through_and_unmatched_rows_are_kept(cli, tmp_path):
    left = write_text_file(tmp_path / "l.csv", "code,name\n007,Red apples\n008,\n009,zebra\n")
    right = write_text_file(tmp_path / "r.csv", "id,item,title\nx,green apple,zebra\ny,green pear,other\n")
    result = cli(
        "join", left, right, "--on", "name", "--right-on", "item", "--id", "code", "--output", "json"
    )
    rare, common = math.log(1 + 1.5 / 1.5), math.log(1 + 0.5 / 2.5)
    assert [
        (row["left_id"], row["right_id"], row["score"], row["alignment"]) for row in json.loads(result.stdout)
    ] == [
        ("007", "x", approx(2 * rare / (3 * rare + common)), "apple=apple"),
        ("008", None, None, None),
        ("009", None, None, None),
    ]


@pytest.mark.parametrize(
    ("text", "targets"),
    [
        ("Pixel 8 case", ["Pixel 7 case", "case for the Pixel 8"]),
        ("会議室 302", ["会議室 301", "302の会議室"]),
        ("The Who", ["The Doors", "the  who"]),
        ("The printer does not work", ["The printer works", "printer not working"]),
        ("料理が美味しくない", ["料理が美味しい", "料理は美味しくありません"]),
        ("dog bites man", ["man bites dog", "Dog bites man"]),
    ],
)
def test_equivalent_text_ranks_first_with_score_one(store, text, targets):
    assert to_tuples(store.join([text], targets).select(["right_id", "score"])) == [("2", 1)]


def test_similar_words_match_and_min_score_filters(demo_store):
    left, right = pa.table({"id": [5], "text": ["地震"]}), {"id": ["a", "b"], "text": ["電車", "津波"]}
    [row] = demo_store.join(left, right, on="text", model="combined").to_pylist()
    assert (row["left_id"], row["right_id"]) == ("5", "b")
    assert row["score"] == approx(
        demo_store.match("地震", ["津波"], model="combined")["score"][0].as_py(), 1e-5
    )
    assert row["alignment"] == f"地震=津波({row['score']:.2g})"
    filtered = demo_store.join(left, right, on="text", model="combined", min_score=row["score"] + 0.01)
    assert filtered["right_id"].to_pylist() == [None]


def test_join_and_match_agree_when_masses_are_equal(demo_store):
    texts = "料理が美味しい", "料理が美味しくない"
    columns = ["score", "alignment"]
    [(score, alignment)] = to_tuples(demo_store.match(texts[0], texts[1:]).select(columns))
    assert to_tuples(demo_store.join(texts[:1], texts[1:]).select(columns)) == [(approx(score), alignment)]


def test_tables_without_words_have_no_matches(store):
    assert store.join(["cat", "?"], ["!", "the"])["right_id"].to_pylist() == [None, None]


@pytest.mark.parametrize(
    ("options", "message"),
    [({"min_score": 50}, "from 0 to 1"), ({"min_score": math.nan}, "from 0 to 1"), ({"on": "nmae"}, "nmae")],
)
def test_invalid_options_are_rejected(store, options, message):
    with pytest.raises(SimstoreError, match=message):
        store.join({"name": ["cat"]}, {"name": ["cat"]}, **options)
