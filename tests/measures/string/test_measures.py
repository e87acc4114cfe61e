"""`edit` and `lcs` against plain dynamic programming."""

from itertools import product

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from simstore import Store
from simstore.measures.string.alignment import Alignment
from simstore.measures.string.scorer import SpellingScorer
from tests.support.file_variants import write_file
from tests.support.scorers import ONE_WORKER, assert_exact_top_k, open_model, score_all_pairs


def compute_expected_score(measure, a, b):
    """Under `lcs` a substitution costs 2, so the distance is the number of unmatched characters."""
    substitution_cost, max_distance = (1, max(len(a), len(b))) if measure == "edit" else (2, len(a) + len(b))
    row = list(range(len(b) + 1))
    for i, x in enumerate(a, 1):
        previous_row, row = row, [i]
        for j, y in enumerate(b, 1):
            row.append(
                min(previous_row[j] + 1, row[-1] + 1, previous_row[j - 1] + (x != y) * substitution_cost)
            )
    return 1 - row[-1] / (max_distance or 1)


def create_scorer(store, measure, words):
    """Return a scorer of `words` with the stored formula of `measure`."""
    alignment = Alignment.from_details(store.model(f"t_{measure}").details)
    return SpellingScorer(pa.array(words), alignment, uses_readings=False)


@pytest.fixture(scope="module")
def spelling_store(tmp_path_factory):
    directory = tmp_path_factory.mktemp("spelling")
    store = Store(directory / "store")
    groups = "kitten,sitting,mitten\n橋,箸,端,ハシゴ\nコンピュータ,コンピューター\n"
    store.ingest_thesaurus(write_file(directory, "t.csv", groups), format="groups")
    store.solve("t", ["edit", "lcs"], top=2)
    store.solve("t", "edit", name="kana", top=1, parameters={"reading": True})
    return store


@pytest.mark.parametrize("measure", ["edit", "lcs"])
@given(
    words=st.sets(
        st.text("ab猫𠮷", min_size=1, max_size=6) | st.text("abc", min_size=30, max_size=35),
        min_size=1,
        max_size=9,
    ),
    k=st.integers(1, 4),
)
def test_scores_and_top_k_equal_brute_force(spelling_store, measure, words, k):
    words = sorted(words)
    scorer = create_scorer(spelling_store, measure, words)
    expected = np.array([[compute_expected_score(measure, a, b) for b in words] for a in words])
    assert score_all_pairs(scorer) == pytest.approx(expected)
    assert_exact_top_k(scorer, expected, 0, k)


@pytest.mark.parametrize("measure", ["edit", "lcs"])
def test_ties_sort_by_id_across_tiles(spelling_store, measure):
    words = sorted("".join(letters) for length in (2, 4, 6) for letters in product("ab犬", repeat=length))
    scorer = create_scorer(spelling_store, measure, words)
    scores, neighbors = score_all_pairs(scorer), scorer.find_top_k(np.arange(len(words)), 20, ONE_WORKER)
    np.fill_diagonal(scores, -1)
    assert np.array_equal(neighbors.ids, np.argsort(-scores, kind="stable")[:, :20])


@pytest.mark.parametrize(("measure", "kitten_score"), [("edit", 1 - 3 / 7), ("lcs", 2 * 4 / 13)])
def test_sql_scores_any_two_strings(spelling_store, both_versions, measure, kitten_score):
    texts = ["kitten", "sitting", "コンピュータ", "コンピユーター", "𠮷野家", "吉野家"]
    texts += ["a\\1 $.", "a\x01\x02\n$", "abab" * 9]
    literals = ", ".join(f"'{text}'" for text in texts)
    relation, model = f"(select unnest([{literals}]) as text)", f"model := 't_{measure}'"
    column_rows, constant_rows = both_versions(
        spelling_store,
        [
            f"""select x.text, y.text, similarity(x.text, y.text, {model})
            from {relation} x, {relation} y order by all""",
            f"select similarity('ＫＩＴＴＥＮ', 'sitting', {model}), similarity('a', null, {model})",
        ],
    )
    assert [row[:2] for row in column_rows] == list(product(sorted(texts), repeat=2))
    expected = [compute_expected_score(measure, a, b) for a, b, _ in column_rows]
    assert [row[2] for row in column_rows] == pytest.approx(expected)
    assert constant_rows == [(pytest.approx(kitten_score), None)]


def test_reading_compares_kana_and_sql_needs_vocabulary_words(spelling_store, both_versions):
    pairs = [("橋", "箸"), ("橋", "ハシゴ"), ("橋", "走る"), ("橋", "")]
    scores = spelling_store.similarities(pairs, model="kana")["score"].to_pylist()
    assert scores == [1, pytest.approx(2 / 3), pytest.approx(2 / 3), None]
    query = "select similarity('橋', 'ハシゴ', model := 'kana'), similarity('橋', '走る', model := 'kana')"
    assert both_versions(spelling_store, [query]) == [[(pytest.approx(2 / 3), None)]]


def test_explain_returns_the_alignment(spelling_store):
    rows = spelling_store.explain("kitten", "sittin", model="t_edit").to_pylist()
    assert [tuple(row.values()) for row in rows] == [
        ("replace", "k", "s"),
        ("equal", "itt", "itt"),
        ("replace", "e", "i"),
        ("equal", "n", "n"),
    ]
    assert spelling_store.explain("橋", "ハシゴ", model="kana")["text2"].to_pylist() == ["はし", "ご"]


def test_pair_summary_names_the_longest_common_substring(spelling_store):
    pairs = [("kitten", "sitting"), ("橋", "箸")]
    assert open_model(spelling_store, "t_edit").summarize_pairs(pairs) == ["spelling: itt", ""]
