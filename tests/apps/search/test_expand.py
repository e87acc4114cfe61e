"""Query expansion and candidate ranking, in Python and in SQL."""

import json

import pytest
from pytest import approx

from simstore import SimstoreError
from simstore.apps.search.lucene import format_boosted_query
from tests.support import recall_oracle
from tests.support.applications import (
    MEASURES,
    WORDS,
    compute_reference_weights,
    rank_neighbors,
    solve_sudachi,
    to_tuples,
)
from tests.support.corpora import write_text_file
from tests.support.database import fetch_rows


def compute_expansion(measure, word_id, k):
    weights = 0.2 * compute_reference_weights(measure)[word_id]  # A corpus has no senses to share.
    alternatives = [
        (WORDS[index], approx(weights[index], rel=1e-5)) for index in rank_neighbors(measure, word_id)[:k]
    ]
    word = WORDS[word_id]
    return [(word, rank, *alternative) for rank, alternative in enumerate([(word, 1), *alternatives])]


@pytest.mark.parametrize("measure", MEASURES)
def test_python_and_sql_expansions_match_reference(topic_store, measure, both_versions):
    expected = [*compute_expansion(measure, 5, 3), ("zz", 0, "zz", 1), *compute_expansion(measure, 1, 3)]
    assert to_tuples(topic_store.expand("Ｗ005 zz w001 w005", model=measure, k=3)) == expected
    literal_rows, lateral_rows = both_versions(
        topic_store,
        [
            f"from expand_words(['Ｗ005', 'zz', null, 'w001', 'w005'], k := 3, model := '{measure}')",
            f"""select e.* from (select [word] as words from words) as t,
            expand_words(t.words, k := 2, model := '{measure}') as e order by all""",
        ],
    )
    assert literal_rows == expected
    assert lateral_rows == [
        row for word_id in range(len(WORDS)) for row in compute_expansion(measure, word_id, 2)
    ]


@pytest.mark.parametrize("measure", MEASURES)
def test_candidates_are_ranked_by_mean_weight(topic_store, measure, both_versions):
    def compute_ranking(context_ids):
        means = compute_reference_weights(measure)[context_ids].mean(axis=0)
        ranked_ids = sorted([3, 4, 20], key=lambda index: -means[index])
        rows = [
            (rank, WORDS[index], approx(means[index], rel=1e-5)) for rank, index in enumerate(ranked_ids, 1)
        ]
        return [*rows, (4, "zz", None)]

    arguments = f"['zz', 'w020', 'w004', 'w003'], model := '{measure}'"
    literal_rows, lateral_rows = both_versions(
        topic_store,
        [
            f"from rank_candidates(['W001', 'unknown', 'w008'], {arguments})",
            f"""select r.* from (select word, [word] as words from words) as t,
            rank_candidates(t.words, {arguments}) as r order by t.word, rank""",
        ],
    )
    assert literal_rows == compute_ranking([1, 8])
    assert lateral_rows == [row for word_id in range(len(WORDS)) for row in compute_ranking([word_id])]


def test_macros_accept_empty_lists_and_reject_unknown_model(topic_store, both_versions):
    queries = ["from expand_words([])", "from expand_words(null)", "from rank_candidates([], ['w001'])"]
    assert both_versions(topic_store, queries) == [[], [], [(1, "w001", None)]]
    for call in ("expand_words(['zz']", "rank_candidates(['zz'], ['yy']"):
        with pytest.raises(SimstoreError, match="nope"):
            fetch_rows(topic_store, f"from {call}, model := 'nope')")


def test_among_and_min_weight_filter_alternatives(topic_store):
    neighbor_ids = rank_neighbors("cosine", 0)
    farthest_ids = neighbor_ids[-3:]
    table = topic_store.expand("w000", k=2, among=[WORDS[index] for index in farthest_ids])
    assert table["alternative"].to_pylist() == [WORDS[index] for index in (0, *farthest_ids[:2])]
    min_weight = 0.2 * compute_reference_weights("cosine")[0, neighbor_ids[1]] - 1e-4
    expected = compute_expansion("cosine", 0, 2)
    assert to_tuples(topic_store.expand("w000", min_weight=min_weight)) == expected
    assert fetch_rows(topic_store, f"from expand_words(['w000'], min_weight := {min_weight})") == expected


def test_japanese_query_retains_content_words_and_numbers(demo_store, cli):
    query = "過去10年でもっとも被害のあった地震は?"
    rows = json.loads(cli("expand", query, "--output", "json", "--store", demo_store.path).stdout)
    assert [row["word"] for row in rows if row["rank"] == 0] == ["過去", "10", "年", "被害", "地震"]
    assert {"損害", "損失"} < {row["alternative"] for row in rows if row["word"] == "被害"}
    assert [row["alternative"] for row in rows if row["word"] == "10"] == ["10"]


def test_source_pos_filter_does_not_apply_to_query(store, tmp_path):
    file = write_text_file(
        tmp_path / "d.tsv", "headword\tdefinition\n地震\t大地の揺れ\n余震\t大地の小さな揺れ\n"
    )
    store.ingest_dictionary(file, pos="noun")
    store.solve("d")
    assert store.expand("東京を襲った地震")["alternative"].to_pylist() == ["東京", "襲う", "地震", "余震"]


def test_query_is_tokenized_when_source_was_pretokenized(store):
    recall_oracle.ingest_entries(store, [("関西国際空港", "空港 大阪"), ("関空", "空港 大阪")])
    store.solve("toy")
    assert store.lucene_query("関西国際空港の火災") == '("関西国際空港" OR "関空"^0.2) OR ("火災")'


def test_hypernym_weight_decreases_with_distance(store, tmp_path):
    store.ingest_thesaurus(
        write_text_file(tmp_path / "t.tsv", "word\tpath\n地震\t現象/災害\n火事\t現象/災害\n")
    )
    store.solve("t")
    assert to_tuples(store.expand("地震", broader=True)) == [
        ("地震", 0, "地震", 1),
        ("地震", 1, "災害", 1 / 2),
        ("地震", 2, "現象", 1 / 3),
    ]


def test_expansion_omits_forbidden_pairs(store, both_versions):
    solve_sudachi(store)
    expected = [("粗筋", "粗筋"), ("概略", "概略"), ("概略", "粗筋"), ("概略", "概要")]
    assert to_tuples(store.expand("粗筋と概略").select(["word", "alternative"])) == expected
    [rows] = both_versions(store, ["select word, alternative from expand_words(['粗筋', '概略'])"])
    assert rows == expected


def test_lucene_query_escapes_syntax_characters():
    groups = [[("a b", 1), ('say "\\', 0.00001234)], [("OR", 1.0), ("*:*", 0.5)]]
    assert format_boosted_query(groups, "AND", "my field") == (
        r'my\ field:("a b" OR "say \"\\"^0.0000123) AND my\ field:("OR" OR "*:*"^0.5)'
    )


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([" "], "no content word"),
        (["w001", "-k", 9], "--top 8"),
        (["w001", "--broader"], "--broader needs a thesaurus"),
        (["w001", "--min-weight", "nan"], "--min-weight nan: expected a number from 0 to 1"),
        (["w001", "--field", "f"], "Add --lucene"),
    ],
)
def test_invalid_arguments_exit_with_hint(topic_store, cli, arguments, message):
    result = cli("expand", *arguments, "--store", topic_store.path)
    assert result.exit_code == 1
    assert message in result.stderr
