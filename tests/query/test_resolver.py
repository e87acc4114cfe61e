"""Resolution of words and model names, in Python, in SQL and in the CLI."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from simstore import SimstoreError, UnknownWordError
from simstore.query.resolver import find_resolutions
from simstore.text.normalization import build_character_table, list_spellings
from tests.support.applications import TOY_SCORES, get_lookup_store
from tests.support.database import fetch_rows, get_database


@pytest.fixture(scope="module")
def store(tmp_path_factory):
    return get_lookup_store(tmp_path_factory.getbasetemp())


def test_unknown_word_has_no_neighbors_and_suggests_spellings(store, cli):
    assert fetch_rows(store, "from nearest('zzz', k := 1)") == []
    assert fetch_rows(store, "from nearest('x', k := 1)") == []
    result = cli("neighbors", "cpus", "レペル", "--model", "special_recall")
    assert result.exit_code == 1 and "spellings: レベル" in result.stderr and not result.stdout
    with pytest.raises(UnknownWordError, match="no definition"):
        store.similarity("a", "x")


def test_pair_with_unknown_word_scores_null_not_zero(cli, tmp_path):
    (tmp_path / "pairs.csv").write_text("word1,word2\nB,a\nzzz,a\na,x\na,j\nB,a\n")
    result = cli("similarity", "--pairs", tmp_path / "pairs.csv", "--output", "json")
    assert result.exit_code == 0
    rows = json.loads(result.stdout)
    assert [row["word1"] for row in rows] == ["B", "zzz", "a", "a", "B"]
    score = pytest.approx(TOY_SCORES[0, 1], abs=1e-6)
    assert [row["score"] for row in rows] == [score, None, None, 0, score]


@pytest.mark.parametrize(
    "query",
    [
        "select similarity({}, 'b', {})",
        "from nearest({}, {})",
        "from contexts({}, {})",
        "from shared_contexts({}, 'b', {})",
    ],
)
@pytest.mark.parametrize("word", ["'a'", "'zzz'", "null"])
def test_macros_reject_unknown_model(store, query, word):
    with pytest.raises(SimstoreError, match="Unknown model nope"):
        store.sql(query.format(word, "model := 'nope'"))


def test_inflected_word_resolves_to_dictionary_form(cli):
    result = cli("neighbors", "悲しかった", "--model", "special_recall", "-k", 1, "--output", "csv")
    assert "悲しい,1,007" in result.stdout and "dictionary form 悲しい" in result.stderr


def test_width_case_and_whitespace_are_normalized(store):
    table = store.neighbors("ﾚﾍﾞﾙ", "ＣＰＵ", " NULL ", model="special_recall", k=1)
    assert table["word"].to_pylist() == ["レベル", "cpu", "null"]
    rows = fetch_rows(store, "select similarity('ﾚﾍﾞﾙ', 'ＣＰＵ', model := 'special_recall')")
    assert rows == [(pytest.approx(1 / 12),)]


RULE_CHARACTERS = "aA1 ǰß猫かはじコンッｶｰーーﾞﾟ゛゜ゝゞヽヾ〱-―－‑>²①™`\u0301\u3099\u3000\u200b\ufe0f"


@given(
    st.lists(
        st.text(st.sampled_from([*RULE_CHARACTERS, *build_character_table()["ch"]]), max_size=4)
        | st.text(RULE_CHARACTERS, max_size=8)
        | st.text("コー―-a", max_size=12),
        min_size=30,
        max_size=60,
    )
)
def test_sql_spellings_match_python(store, texts):
    query = "select _list_spellings(text) from unnest(?::varchar[]) with ordinality as t(text, n) order by n"
    assert [tuple(row[0]) for row in fetch_rows(store, query, [texts])] == list(map(list_spellings, texts))


def test_sql_spellings_match_python_for_every_mapped_character(store, both_versions):
    query = (
        "select _text, _list_spellings(_text) from (select 'カ' || ch || 'a' as _text from _chars) order by 1"
    )
    [rows] = both_versions(store, [query])
    assert len(rows) > 6000
    assert [tuple(spellings) for _, spellings in rows] == [list_spellings(text) for text, _ in rows]


def test_resolution_names_the_step_that_matched(store):
    database = get_database(store)
    words = ["レベル", "レヘ゛ル", "悲しかった", "zzz"]
    assert find_resolutions(database, database.get_model("special_recall"), words) == {
        "レベル": ("レベル", "stored", ()),
        "レヘ゛ル": ("レベル", "normalized", ()),
        "悲しかった": ("悲しい", "dictionary_form", ()),
    }


def test_batch_and_single_lookups_resolve_alike(store):
    scores = store.similarities([("悲しかった", "007"), ("", "007")], model="special_recall")["score"]
    expected = store.similarity("悲しかった", "007", model="special_recall")
    assert scores.to_pylist() == [pytest.approx(expected), None]
