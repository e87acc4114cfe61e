"""Mining finds the planted pairs of a corpus, in the right directions, and no look-alikes."""

import csv
import json
import re

import duckdb
import pytest

from simstore import SimstoreError, Store
from tests.support.applications import read_csv_rows
from tests.support.database import fetch_rows, get_database
from tests.support.synonym_corpora import ENGLISH_TEXT, JAPANESE_TEXT, ingest_text


@pytest.fixture(scope="module")
def mined_store(tmp_path_factory):
    directory = tmp_path_factory.mktemp("synonyms")
    store = Store(directory / "store")
    ingest_text(store, directory, "ja", JAPANESE_TEXT, phrases=True)
    ingest_text(store, directory, "en", ENGLISH_TEXT, phrases=True)
    return store


@pytest.fixture(scope="module")
def rows(mined_store):
    return {name: index_rows(mined_store.synonyms(name)) for name in ("ja", "en")}


def index_rows(table):
    return {(row["word"], row["synonym"]): row for row in table.to_pylist()}


@pytest.mark.parametrize(
    ("language", "first", "second", "kind"),
    [
        ("ja", "座禅", "坐禅", "variant"),
        ("ja", "違棚", "違い棚", "variant"),
        ("ja", "コンピュータ", "コンピューター", "variant"),
        ("ja", "蜜柑", "みかん", "variant"),
        ("ja", "重要文化財", "重文", "abbreviation"),
        ("ja", "近畿日本鉄道", "近鉄", "abbreviation"),
        ("ja", "鹿苑寺", "金閣寺", "alias"),
        ("en", "colour", "color", "variant"),
        ("en", "e-mail", "email", "variant"),
        ("en", "global positioning system", "gps", "abbreviation"),
        ("en", "rokuonji", "kinkakuji", "alias"),
    ],
)
def test_planted_pair_expands_in_both_directions(rows, language, first, second, kind):
    assert rows[language][first, second]["kind"] == rows[language][second, first]["kind"] == kind


def test_no_other_pair_is_mined(rows):
    """The corpora have antonyms, siblings, homophones, numbers, locations and readings in equal contexts."""
    assert {word for pair in rows["ja"] for word in pair} == {
        *(
            "座禅",
            "坐禅",
            "違棚",
            "違い棚",
            "コンピュータ",
            "コンピューター",
            "蜜柑",
            "みかん",
            "重要文化財",
            "重文",
        ),
        *("近畿日本鉄道", "近鉄", "鹿苑寺", "金閣寺", "東京大学", "東洋大学", "東大"),
    }
    assert {word for pair in rows["en"] for word in pair} == {
        *("colour", "color", "e-mail", "email", "global positioning system", "gps", "rokuonji", "kinkakuji")
    }


def test_ambiguous_abbreviation_does_not_expand(rows):
    assert {pair for pair in rows["ja"] if "東大" in pair} == {("東京大学", "東大"), ("東洋大学", "東大")}


def test_evidence_has_counts_contexts_and_sentences_of_the_corpus(rows):
    _, counts, contexts, *sentences = rows["ja"]["座禅", "坐禅"]["evidence"].split(" | ")
    assert all(f"{word} {JAPANESE_TEXT.count(word)}" in counts for word in ("座禅", "坐禅"))
    assert "修行" in contexts
    assert len(sentences) == 2
    for word, sentence in (part.split(": ") for part in sentences):
        assert word in sentence and sentence.strip("…") in JAPANESE_TEXT
    statement = "statement: Ships use the Global Positioning System (GPS) at sea"
    assert statement in rows["en"]["gps", "global positioning system"]["evidence"]


def test_min_confidence_selects_from_the_same_scores(mined_store, rows):
    all_rows = index_rows(mined_store.synonyms("en", min_confidence=0))
    assert all_rows["re-sign", "resign"]["confidence"] < 0.8
    assert {pair: row for pair, row in all_rows.items() if row["confidence"] >= 0.8} == rows["en"]


def test_view_holds_the_latest_result_in_both_duckdb_versions(mined_store, both_versions):
    mined_store.synonyms("en", min_confidence=0)
    expected = sorted((*pair, row["kind"]) for pair, row in index_rows(mined_store.synonyms("en")).items())
    query = "select word, synonym, kind from synonyms where source = 'en' order by all"
    assert list(map(tuple, both_versions(mined_store, [query])[0])) == expected


def test_thesaurus_pair_needs_both_words_in_the_same_sense(mined_store, tmp_path):
    path = tmp_path / "groups.txt"
    path.write_text("wide => broad\nbank, shore\nbank, lender\nice cream, gelato\n")
    mined_store.ingest_thesaurus(path, format="solr")
    pairs = index_rows(mined_store.synonyms("en", thesauri="groups"))
    assert [pair for pair, row in pairs.items() if row["kind"] == "dictionary"] == [("wide", "broad")]


def test_review_sheet_overrides_mining_and_gives_a_variant_table(mined_store, tmp_path, rows):
    sheet, table = tmp_path / "review.csv", tmp_path / "variants.csv"
    mined_store.synonyms("ja", review=sheet)
    header, *records = read_csv_rows(sheet)
    assert {tuple(record[:2]) for record in records} == rows["ja"].keys()
    verdicts = {("座禅", "坐禅"): "○", ("違棚", "違い棚"): "×", ("重文", "重要文化財"): "○"}
    records = [[*record[:4], verdicts.get(tuple(record[:2]), "")] for record in records]
    with sheet.open("w", encoding="cp932", newline="") as stream:
        csv.writer(stream).writerows([header, *records, ["特急", "急行", "", "", "accept"]])

    result = index_rows(mined_store.synonyms("ja", review=sheet))
    assert result.keys() == rows["ja"].keys() - {("違棚", "違い棚")} | {("特急", "急行")}
    mined_store.synonyms("ja", review=sheet, format="variants", to=table)
    assert {frozenset(record) for record in read_csv_rows(table)[1:]} == {
        *map(frozenset, [("座禅", "坐禅"), ("蜜柑", "みかん"), ("コンピュータ", "コンピューター")])
    }
    mined_store.synonyms("ja", review=sheet, accepted_only=True, format="variants", to=table)
    assert read_csv_rows(table) == [["variant", "word"], ["坐禅", "座禅"]]
    ingest_text(mined_store, tmp_path, "merged", "座禅を組む。\n坐禅を組む。\n", variants=table)
    counts = dict(fetch_rows(mined_store, "select word, count from words where source = 'merged'"))
    assert counts == {"座禅": 2, "組む": 2}


def test_cli_writes_rules_or_prints_rows(store, cli, tmp_path):
    ingest_text(store, tmp_path, "en", "The colour is red.\nThe color is red.\n")
    assert (
        cli("synonyms", "en", "--format", "solr").stdout
        == "color => color, colour\ncolour => colour, color\n"
    )
    first_row, _ = json.loads(cli("synonyms", "en", "--output", "json").stdout)
    assert list(first_row) == ["word", "synonym", "kind", "confidence", "evidence"]
    boosted = cli("synonyms", "en", "--format", "querqy", "--boosts").stdout
    assert boosted.startswith(f"color =>\n  SYNONYM({first_row['confidence']:.2f}): colour\n")
    assert "Invalid source 'en'" in cli("synonyms", "en", "--with", "en").stderr


@pytest.mark.parametrize(
    ("text", "options"),
    [
        ("座禅 を 組む 。\n坐禅 を 組む 。\n", {"tokenizer": "whitespace"}),
        (
            "".join(f"{word}\t名詞,一般,*,*,*,*,{word},ザゼン,ザゼン\nEOS\n" for word in ("座禅", "坐禅")),
            {"format": "mecab"},
        ),
        ("座禅を組む。\n坐禅を組む。\n", {"keep_case": True, "relation": "sentence"}),
    ],
)
def test_any_text_format_can_be_mined(store, tmp_path, text, options):
    ingest_text(store, tmp_path, "text", text, **options)
    assert index_rows(store.synonyms("text")).keys() == {("座禅", "坐禅"), ("坐禅", "座禅")}


def test_append_adds_text_and_outdates_the_pairs(store, tmp_path):
    ingest_text(store, tmp_path, "text", "The colour is red.\n")
    assert len(store.synonyms("text")) == 0
    ingest_text(store, tmp_path, "text", "The color is red.\n", append=True)
    assert len(store.synonyms("text")) == 2
    ingest_text(store, tmp_path, "text", "The sky is blue.\n", append=True)
    assert fetch_rows(store, "from synonyms") == []


def test_corpus_without_text_is_refused_even_after_an_append(store, tmp_path):
    ingest_text(store, tmp_path, "old", "The colour is red.\n")
    with duckdb.connect(get_database(store).file) as connection:
        connection.execute("delete from _corpus_text")
    ingest_text(store, tmp_path, "old", "The color is red.\n", append=True)
    with pytest.raises(SimstoreError, match=r"kept only its counts.*replace=True"):
        store.synonyms("old")
    ingest_text(store, tmp_path, "counts", "word\tcontext\tcount\na\tb\t2\n", format="counts")
    with pytest.raises(SimstoreError, match="precomputed counts"):
        store.synonyms("counts")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"min_confidence": 80}, "expected a number from 0 to 1"),
        ({"min_confidence": float("nan")}, "expected a number from 0 to 1"),
        ({"format": "lucene"}, "synonym format"),
        ({"format": "elasticsearch", "boosts": True}, "needs format='solr'"),
        ({"accepted_only": True}, "review sheet"),
    ],
)
def test_invalid_option_is_an_error(mined_store, options, message):
    with pytest.raises(SimstoreError, match=re.escape(message)):
        mined_store.synonyms("en", **options)
