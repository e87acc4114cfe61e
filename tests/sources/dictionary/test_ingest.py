"""Dictionary ingestion, from input files to the stored tables."""

from importlib import resources

import pytest

from simstore.sources.dictionary import counting
from tests.support.database import fetch_rows
from tests.support.dictionary_samples import WORDNET
from tests.support.file_variants import build_zip, write_file

DEMO_DICTIONARY = resources.files("simstore") / "data" / "dictionary.tsv"
JAPANESE_DICTIONARY = """\
見出し語\t語釈
水準儀\t水平を測る器械。
器械\t水準儀や自動車などの器械。
器械\t道具のこと。
自動車\tこと
ﾊﾟﾝ\t
"""


def load_pair_counts(store):
    """Return the stored counts, keyed by "headword < context"."""
    rows = fetch_rows(
        store,
        """
        select headword.word, context.word, counts.count
        from _definition_counts counts
        join _words headword using (source_id, word_id)
        join _words context on context.source_id = counts.source_id and context.word_id = context_id
    """,
    )
    return {f"{headword} < {context}": count for headword, context, count in rows}


def test_counts_are_summed_over_senses_and_compound_headwords_are_merged(store, tmp_path, both_versions):
    source = store.ingest_dictionary(write_file(tmp_path, "国語.tsv", JAPANESE_DICTIONARY))
    assert load_pair_counts(store) == {
        **dict.fromkeys(["水準儀 < 水平", "水準儀 < 測る", "水準儀 < 器械"], 1),
        **dict.fromkeys(["器械 < 水準儀", "器械 < 自動車", "器械 < 器械", "器械 < 道具"], 1),
    }
    assert source.summary == {
        "format": "table",
        "tokenizer": "japanese",
        "headwords": 3,
        "senses": 4,
        "words a definition": round(7 / 4, 1),
        "defining words without an entry": 3,
        "headwords with no defining word": "1 (自動車)",
        "encoding": "utf-8",
        "file type": "delimited text",
        "separator": "tab",
        "header": "line 1",
        "columns": "headword = 1 (見出し語), definition = 2 (語釈)",
        "rows read": 6,
        "rows stored": 4,
        "rows skipped": 1,
        "header rows": 1,
        "skipped": 1,
        "skipped, no definition": "1 (国語.tsv:6 ﾊﾟﾝ)",
    }
    assert both_versions(
        store,
        [
            "select * from definitions where headword = '器械' order by sense",
            "select word, pos, count from words where word in ('器械', '測る') order by word",
        ],
    ) == [
        [("国語", "器械", 1, "水準儀や自動車などの器械。"), ("国語", "器械", 2, "道具のこと。")],
        [("器械", "noun", 2), ("測る", "verb", 1)],
    ]


@pytest.mark.parametrize(
    ("pos", "expected_contexts", "headword_count"),
    [
        ("all", {"small", "furry", "pet", "tractor", "move", "slowly"}, 7),
        ("content", {"small", "furry", "pet", "tractor", "move"}, 7),
        ("noun", {"small", "pet", "tractor"}, 3),
    ],
)
def test_english_pos_filter_uses_dictionary_tags(store, tmp_path, pos, expected_contexts, headword_count):
    source = store.ingest_dictionary(write_file(tmp_path, "wn.zip", build_zip(WORDNET)), pos=pos)
    assert {
        pair.removeprefix("cat < ") for pair in load_pair_counts(store) if pair.startswith("cat < ")
    } == expected_contexts
    assert source.summary["headwords"] == headword_count


def test_english_multiword_headword_is_one_token(store, tmp_path):
    store.ingest_dictionary(
        write_file(tmp_path, "d.csv", "Ice cream,a frozen dessert\nsundae,two ice creams\n")
    )
    assert load_pair_counts(store)["sundae < ice cream"] == 1


def test_numeric_and_null_like_words_remain_strings(cli, tmp_path):
    words = ["null", "NaN", "n/a", "1e5", "007"]
    path = write_file(tmp_path, "d.csv", "".join(f"{word},{' '.join(words)}\n" for word in words))
    assert "headwords: 5" in cli("ingest", "dictionary", path, "--tokenizer", "whitespace").stdout
    cli("solve", "d")
    rows = cli("neighbors", "NaN", "--output", "tsv").stdout.splitlines()
    column_index = rows[0].split("\t").index("neighbor")
    assert [row.split("\t")[column_index] for row in rows[1:]] == ["007", "1e5", "n/a", "null"]


def test_stdin_ingest_applies_lexicon_and_stopwords(cli, store, tmp_path):
    lexicon, stopwords = (
        write_file(tmp_path, "l.txt", "関西国際空港\n"),
        write_file(tmp_path, "s.txt", "略称\n"),
    )
    options = ["--lexicon", lexicon, "--stopwords", stopwords]
    result = cli("ingest", "dictionary", "-", *options, input="関空\t関西国際空港の略称\n")
    assert "Ingested stdin" in result.stdout
    assert load_pair_counts(store) == {"関空 < 関西国際空港": 1}


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        ("", [], "no rows"),
        ("headword,definition\n", [], "no rows with both a headword and a definition"),
        ("cat,the\n", [], "tokenizer found no countable word in any definition"),
        ("cat,a pet\n", ["--format", "kaiki"], "Did you mean 'kaikki'"),
        ("cat,a pet\n", ["--format", "wordnet"], "not a WordNet database"),
        ("cat,a pet\n", ["--columns", "1,9"], "has no column '9'"),
        ("cat,a pet\n", ["--sheet", "1"], "not a workbook"),
        ("cat,a pet\n", ["--language", "en"], "no language tags. Omit --language"),
        ("cat,a pet\ndog,a pet\n", ["--memory", "2KB"], "the first 2 senses needs about"),
    ],
)
def test_invalid_input_is_reported_and_creates_no_store(cli, store, tmp_path, content, options, message):
    result = cli("ingest", "dictionary", write_file(tmp_path, "d.csv", content), *options)
    assert (result.exit_code, store.path.exists()) == (1, False)
    assert message in result.stderr


def test_parallel_counts_equal_serial_counts(store, monkeypatch):
    monkeypatch.setattr(counting, "_TEXTS_PER_BATCH", 50)
    monkeypatch.setitem(counting._MIN_PARALLEL_CHARACTERS, "japanese", 0)
    store.ingest_dictionary(DEMO_DICTIONARY, workers=1)
    serial_counts = load_pair_counts(store)
    source = store.ingest_dictionary(DEMO_DICTIONARY, workers=2, replace=True)
    assert load_pair_counts(store) == serial_counts
    assert source.summary["headwords"] > 300
