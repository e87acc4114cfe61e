"""`ingest_corpus`: options, appends, duplicate files and resource checks."""

import gzip
import shutil
from types import SimpleNamespace

import pytest

from simstore.errors import SimstoreError
from simstore.sources.corpus import tables
from tests.support.corpora import (
    ORACLE_RELATIONS,
    count_naively,
    fetch_counts,
    fetch_frequencies,
    generate_paragraphs,
    make_symmetric_counts,
    write_paragraphs,
    write_text_file,
)
from tests.support.database import fetch_rows, get_database


def dump_tables(store, source):
    """Return the rows of `source` as they are stored, including ids and row order."""
    return [
        fetch_rows(store, f"select * exclude (source_id) from {table} where source_id = ?", [source.id])
        for table in ("_words", "_word_pos", "_contexts", "_cooccurrences")
    ]


def test_insufficient_disk_space_is_rejected_before_counting(store, tmp_path, monkeypatch):
    paragraphs = generate_paragraphs(0)
    path = write_paragraphs(tmp_path / "a.txt", paragraphs)
    # Each spilled record takes 16 bytes.
    record_count = sum(word <= context for word, context in count_naively(paragraphs)["window:3"])
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=15 * record_count))
    with pytest.raises(SimstoreError, match="of disk, and 0 MB is free"):
        store.ingest_corpus(path, relation="window:3")
    assert not get_database(store).exists()
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=17 * record_count))
    assert store.ingest_corpus(path, relation="window:3")


def test_append_equals_a_single_ingest(store, tmp_path, monkeypatch):
    monkeypatch.setattr(tables, "_ROWS_PER_QUERY", 7)
    first_path = write_text_file(tmp_path / "a.txt", "猫と猫が魚を調理する。白い犬が走る。\n孤独\n")
    second_path = write_text_file(tmp_path / "b.txt", "シャム猫が白い魚を食べる。猫が走る。蟻\n")
    options = {"relation": [*ORACLE_RELATIONS, "case", "compound"], "min_count": 2}
    expected = store.ingest_corpus([first_path, second_path], name="single", **options)
    store.ingest_corpus(first_path, name="appended", **options)
    actual = store.ingest_corpus(second_path, name="appended", append=True)
    assert dump_tables(store, actual) == dump_tables(store, expected)
    assert actual.checksum == expected.checksum
    assert actual.settings == expected.settings
    # The row counts describe the files of the last command.
    assert actual.summary == expected.summary | {"rows read": 1, "rows stored": 1}


def test_append_adds_precomputed_counts(store, tmp_path):
    store.ingest_corpus(write_text_file(tmp_path / "a.tsv", "a\tx\t1.5\nz\ty\t0\n"))
    store.ingest_corpus(write_text_file(tmp_path / "b.tsv", "a\tx\t2\nb\tw\t1\n"), name="a", append=True)
    assert fetch_counts(store, "counts") == {("a", "x"): 3.5, ("b", "w"): 1}
    assert fetch_frequencies(store) == {"a": 3.5, "b": 1, "z": 0}


def test_duplicate_content_is_counted_once(store, tmp_path):
    path = write_text_file(tmp_path / "a.txt", "猫と犬\n")
    (tmp_path / "copy.txt.gz").write_bytes(gzip.compress(path.read_bytes()))
    source = store.ingest_corpus([path, tmp_path / "copy.txt.gz"])
    assert "copy.txt.gz" in source.summary["skipped, file already counted"]
    assert store.ingest_corpus(path, append=True).id == source.id
    store.ingest_corpus([path, write_text_file(tmp_path / "b.txt", "鳥と猫\n")], append=True)
    store.ingest_corpus(write_text_file(path, "猫と犬\n馬\n"), append=True)
    store.ingest_corpus(write_text_file(path, "今日の馬と牛\n"), append=True)
    assert fetch_frequencies(store) == {"猫": 2, "犬": 1, "鳥": 1, "今日": 1, "馬": 2, "牛": 1}


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ("cats", {}, "already a source"),
        ("cats", {"append": True, "name": "other"}, "Unknown source 'other'"),
        (
            "cats",
            {"append": True, "replace": True},
            "append=True keeps .* replace=True deletes .* Choose one",
        ),
        ("cats", {"append": True, "relation": "sentence"}, "counts window:5, and an append"),
        ("cats", {"append": True, "pos": "noun"}, "tokenized with a different `pos`"),
        ("猫が走る", {"append": True}, "is in Japanese.*tokenizer='english'"),
        ("a\tb\t1", {"append": True}, "Cannot mix precomputed counts and text in the corpus 'a'"),
        ("a\tb\t1", {"replace": True, "pos": "noun"}, "precomputed counts, so `pos` does not apply"),
        ("a\tb\t1", {"replace": True, "relation": "sentence"}, "precomputed counts. Omit `relation`"),
        ("猫が走る", {"replace": True, "relation": "dependency"}, "has no dependencies.*GiNZA"),
        ("cats run", {"replace": True, "relation": "case"}, "no parts of speech.*CoNLL-U"),
        ("cats run", {"replace": True, "relation": "compound"}, "no parts of speech.*relation='compound'"),
        ("cats", {"replace": True, "relation": "window:0"}, "'window:0': expected a size from 1 to 100"),
        ("cats", {"replace": True, "relation": "sentence:2"}, "sentence takes no size"),
        ("cats", {"replace": True, "relation": "sentense"}, "Did you mean 'sentence'"),
        ("cats", {"replace": True, "min_count": -1}, "`min_count` -1: expected .* 0 or more"),
        ("cats", {"replace": True, "memory": "10MB"}, "raise `memory`"),
        ("cats", {"replace": True, "lexicon": "nowhere"}, "'nowhere': it is neither a source nor a file"),
        (" ".join(f"w{n}" for n in range(5001)), {"replace": True, "relation": "sentence"}, "5,001 distinct"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_invalid_options_leave_the_store_unchanged(store, tmp_path, text, options, message):
    original_source = store.ingest_corpus(write_text_file(tmp_path / "old.txt", "dogs bark"), name="a")
    with pytest.raises(SimstoreError, match=message):
        store.ingest_corpus(write_text_file(tmp_path / "a.txt", text), **options)
    assert store.sources() == [original_source]


def test_stop_words_and_lexicon_are_loaded_and_reused_by_append(store, tmp_path):
    store.ingest_corpus(write_text_file(tmp_path / "places.tsv", "関西国際空港\tx\t1\n"))
    path = write_text_file(tmp_path / "a.txt", "関西国際空港で猫がシャム猫を見ること")
    lexicon = ["places", write_text_file(tmp_path / "more.txt", "ｼｬﾑ猫\n")]
    store.ingest_corpus(path, lexicon=lexicon, stopwords=write_text_file(tmp_path / "stop.txt", "猫\n見る\n"))
    store.ingest_corpus(write_text_file(tmp_path / "b.txt", "猫の関西国際空港"), name="a", append=True)
    assert fetch_frequencies(store, "a") == {"関西国際空港": 2, "シャム猫": 1, "こと": 1}


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("猫と犬。" * 250_000, {"猫": 250_000, "犬": 250_000}),
        ("猫と犬と" * 20_000, {"猫": 20_000, "犬": 20_000}),
        ("猫\0犬", {"猫": 1, "犬": 1}),
        (
            "パンを買って帰る\n私\n東京\nzxqv",
            dict.fromkeys(["パン", "買う", "帰る", "私", "東京", "zxqv"], 1),
        ),
        ("ﾊﾟﾝ\nパン\nＤＮＡ\nDNA", {"パン": 2, "dna": 2}),
    ],
    ids=["long line", "long line without punctuation", "NUL", "irregular lemmas", "character width"],
)
def test_mecab_edge_cases_are_counted(store, tmp_path, text, expected):
    store.ingest_corpus(write_text_file(tmp_path / "a.txt", text))
    assert fetch_frequencies(store) == expected


def test_cooccurrences_view_matches_in_duckdb_1_4(store, tmp_path, both_versions):
    store.ingest_corpus(write_text_file(tmp_path / "pets.txt", "猫と犬"))
    [rows] = both_versions(store, ["from cooccurrences order by word"])
    assert list(map(list, rows)) == [["pets", "window:5", "犬", "猫", 1], ["pets", "window:5", "猫", "犬", 1]]


def test_cli_accepts_several_relations_and_prints_the_summary(cli, store, tmp_path):
    path = write_text_file(tmp_path / "a.txt", "猫と犬と猫")
    result = cli(
        "ingest", "corpus", path, "--relation", "sentence", "--relation", "window:1", "--min-count", "2"
    )
    assert result.exit_code == 0
    assert "words hidden by min count 2" in result.stdout + result.stderr
    assert fetch_counts(store, "window:1") == make_symmetric_counts("猫 犬, 犬 猫")
