"""Format detection and parsing, against worked examples."""

import gzip
import json
import random
from typing import get_args

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from simstore.errors import InputError, SimstoreError
from simstore.io.files import open_input_file
from simstore.io.options import ReadOptions
from simstore.io.skipped import SkipCounter
from simstore.io.tables.reader import TABLE_FORMATS
from simstore.sources.corpus import CorpusFormat
from simstore.sources.corpus.counting.partial_counts import CountingOptions, convert_count_rows, count_blocks
from simstore.sources.corpus.counting.relations import parse_relations
from simstore.sources.corpus.readers import formats
from simstore.sources.corpus.readers.counts import read_counts
from simstore.text.tokenizer import Tokenizer
from tests.support.corpora import (
    SAMPLE_DIRECTORY,
    fetch_counts,
    fetch_frequencies,
    make_symmetric_counts,
    write_text_file,
)
from tests.support.database import get_database

JAPANESE_SAMPLES = {
    "cats.txt": "text",
    "cats.aozora.txt": "aozora",
    "cats.mecab": "mecab",
    "cats.juman.mecab": "mecab",
    "cats.unidic.mecab": "mecab",
    "cats.sudachi": "mecab",
    "cats.chasen": "chasen",
    "cats.ipadic.cabocha": "cabocha",
    "cats.unidic.cabocha": "cabocha",
    "cats.knp": "knp",
    "cats.ja.conllu": "conllu",
}
ALL_SAMPLES = JAPANESE_SAMPLES | {"cats.en.conllu": "conllu"}
SENTENCES = ["白い猫が魚を食べた。", "犬がシャム猫を追跡した。"]
EXPECTED_FREQUENCIES = {"白い": 1, "猫": 2, "魚": 1, "食べる": 1, "犬": 1, "シャム": 1, "追跡": 1}


def read_sample(file_name):
    return (SAMPLE_DIRECTORY / file_name).read_text("utf-8")


def read_blocks(file, format, size):
    return list(formats.iter_blocks(file, format, size, SkipCounter()))


def test_corpus_format_lists_every_reader_and_table_format():
    assert set(get_args(CorpusFormat)) == {*formats.READERS, *TABLE_FORMATS}


@pytest.mark.parametrize(("file_name", "format"), JAPANESE_SAMPLES.items())
def test_every_format_is_detected_and_gives_the_same_counts(store, tmp_path, file_name, format):
    path_without_suffix = write_text_file(tmp_path / "corpus", read_sample(file_name))
    relations = ["window:1", "compound", "case"] + ["dependency"] * (format in ("conllu", "cabocha", "knp"))
    source = store.ingest_corpus(path_without_suffix, relation=relations)
    assert (source.summary["format"], source.summary["tokenizer"]) == (format, "japanese")
    assert fetch_frequencies(store) == EXPECTED_FREQUENCIES
    assert fetch_counts(store, "window:1") == make_symmetric_counts(
        "白い 猫, 猫 魚, 魚 食べる, 犬 シャム, シャム 猫, 猫 追跡"
    )
    assert fetch_counts(store, "compound") == make_symmetric_counts("シャム 猫")
    cases = [("猫", "が:食べる"), ("魚", "を:食べる"), ("犬", "が:追跡する"), ("猫", "を:追跡する")]
    assert fetch_counts(store, "case") == dict.fromkeys(cases, 1)
    if "dependency" in relations:
        links = ["白い acl 猫", "猫 nsubj 食べる", "魚 obj 食べる", "犬 nsubj 追跡", "猫 obj 追跡"]
        expected = {}
        for word, label, head in map(str.split, links + ["シャム compound 猫"] * (format == "conllu")):
            label = label if format == "conllu" else "d"
            expected |= {(word, f"{label}>{head}"): 1, (head, f"{label}<{word}"): 1}
        assert fetch_counts(store, "dependency") == expected


@pytest.mark.parametrize(("file_name", "format"), JAPANESE_SAMPLES.items())
def test_cp932_with_crlf_and_trailing_spaces_is_read(tmp_path, file_name, format):
    (tmp_path / file_name).write_bytes(read_sample(file_name).replace("\n", " \r\n").encode("cp932"))
    file = open_input_file(tmp_path / file_name)
    assert formats.resolve_format(file) == format
    options = CountingOptions(Tokenizer("japanese"), relations=[])
    [partial_counts] = count_blocks(options, read_blocks(file, format, 999))
    assert set(partial_counts.words) == set(EXPECTED_FREQUENCIES)


@pytest.mark.parametrize("file_name", ALL_SAMPLES)
def test_every_non_blank_line_is_accounted_for(store, file_name):
    summary = store.ingest_corpus(SAMPLE_DIRECTORY / file_name).summary
    line_count = sum(bool(line.strip()) for line in read_sample(file_name).split("\n"))
    assert summary["rows read"] == line_count
    assert summary["rows stored"] + summary["rows skipped"] + summary["header rows"] == line_count


def test_unused_conllu_lines_are_counted(store, tmp_path):
    lines = ["1-2\tcats'" + "\t_" * 8, "1\tcats\tcat\tNOUN\t_\t_\t0\troot\t_\t_", "1.1\tis" + "\t_" * 8]
    summary = store.ingest_corpus(write_text_file(tmp_path / "a", "\n".join(lines))).summary
    assert (summary["skipped, multiword token range"], summary["skipped, empty node"]) == ("1", "1")


def test_english_conllu_supports_every_syntactic_relation(store):
    store.ingest_corpus(
        SAMPLE_DIRECTORY / "cats.en.conllu", relation="compound,case,dependency,paragraph,sentence"
    )
    words = {"cat": 2, "eat": 2, "dog": 1, "food": 1, "kyoto": 1, "mouse": 1, "give": 1, "fish": 1}
    assert fetch_frequencies(store) == words
    assert fetch_counts(store, "compound") == make_symmetric_counts("dog food")
    assert set(fetch_counts(store, "case")) == {
        *(("cat", "subject:eat"), ("food", "object:eat"), ("kyoto", "in:eat"), ("mouse", "object:eat")),
        *(("cat", "indirect_object:give"), ("fish", "object:give")),
    }
    assert fetch_counts(store, "dependency")["eat", "nsubj:pass<mouse"] == 1
    assert {context for word, context in fetch_counts(store, "sentence") if word == "mouse"} == {"eat"}
    paragraph_contexts = {context for word, context in fetch_counts(store, "paragraph") if word == "mouse"}
    assert paragraph_contexts == {"cat", "eat", "dog", "food", "kyoto"}


def test_pos_filters_treebank_words_but_not_predicates(store):
    store.ingest_corpus(SAMPLE_DIRECTORY / "cats.en.conllu", pos="noun", relation="case")
    assert set(fetch_frequencies(store)) == {"cat", "dog", "food", "mouse", "fish"}
    assert fetch_counts(store, "case")["food", "object:eat"] == 1


def test_symbols_tagged_as_nouns_are_dropped(store, tmp_path):
    lines = [f"{symbol}\t名詞,サ変接続,*,*,*,*,*" for symbol in '",*#'] + ["　\t記号,空白,*,*,*,*,　,　,　"]
    lines += [f"{word}\t名詞,固有名詞,組織,*,*,*,*" for word in ("EOS", "Kiss")]
    store.ingest_corpus(write_text_file(tmp_path / "a", "\n".join(["* 0 5D 0/0 0.0", *lines, "EOS", "EOS"])))
    assert fetch_frequencies(store) == {"eos": 1, "kiss": 1}


def test_aozora_character_annotations_are_decoded(store, tmp_path):
    text = "題\n作者\n\n※［＃「魚＋師のつくり」、第4水準2-93-37］と"
    text += "※［＃「鳥の一種」、U+9DD7、12-3］\n\n底本：本\n"
    (tmp_path / "a.txt").write_bytes(text.replace("\n", "\r\n").encode("cp932"))
    store.ingest_corpus(tmp_path / "a.txt")
    assert fetch_frequencies(store) == {"魳": 1, "鷗": 1}


TABLE_TEMPLATES = {
    "named.csv": 'id,Text,note\n1,"{}\n{}",他\n2,,他\n',
    "longest.csv": "番号;名前;ご意見\n1;甲;{}\n2;乙;{}\n",
    "bare.tsv": "1\t{}\n2\t{}\n",
    "lines.jsonl": '{{"url": "x", "text": "{}"}}\n{{"text": "{}"}}\n',
}


@pytest.mark.parametrize("file_name", [*TABLE_TEMPLATES, "table.parquet"])
def test_text_column_is_detected(store, tmp_path, file_name):
    if file_name in TABLE_TEMPLATES:
        write_text_file(tmp_path / file_name, TABLE_TEMPLATES[file_name].format(*SENTENCES))
    else:
        pq.write_table(pa.table({"n": [1, 2], "本文": SENTENCES}), tmp_path / file_name)
    assert store.ingest_corpus(tmp_path / file_name).summary["format"] == "table"
    assert fetch_frequencies(store) == EXPECTED_FREQUENCIES


def test_ambiguous_text_column_requires_the_columns_option(store, tmp_path):
    file = write_text_file(tmp_path / "survey.csv", "id,q1,q2\n1,猫が走る,犬が歩く\n")
    with pytest.raises(InputError, match=r"several text columns \(id, q1, q2\).*`columns`"):
        store.ingest_corpus(file)
    store.ingest_corpus(file, columns="q2")
    store.ingest_corpus(file, columns="q1", append=True)
    assert set(fetch_frequencies(store)) == {"猫", "走る", "犬", "歩く"}


def test_directory_with_empty_and_compressed_files_is_read(store, tmp_path):
    write_text_file(tmp_path / "texts" / "a.txt", SENTENCES[0])
    write_text_file(tmp_path / "texts" / "empty.txt", "")
    (tmp_path / "texts" / "b.jsonl.gz").write_bytes(
        gzip.compress(json.dumps({"body": SENTENCES[1]}).encode())
    )
    assert store.ingest_corpus(tmp_path / "texts").name == "texts"
    assert fetch_frequencies(store) == EXPECTED_FREQUENCIES


@pytest.mark.parametrize(
    "text",
    [
        "Cat\tfur\t1.5\ncat\tfur\t1\nnull\tcat\t007\nz\tfur\t0\n",
        "Count;Word;Context\n1,5;Cat;fur\n1;cat;fur\n7;null;cat\n0;z;fur\n",
        "cat fur 2.5\nnull cat 7\nz fur 0\n",
    ],
)
def test_precomputed_counts_are_detected_and_summed(store, tmp_path, text):
    source = store.ingest_corpus(write_text_file(tmp_path / "counts.txt", text))
    assert (source.settings["relations"], source.settings["min_count"]) == (["counts"], 0)
    assert fetch_counts(store, "counts") == {("cat", "fur"): 2.5, ("null", "cat"): 7}
    assert fetch_frequencies(store) == {"cat": 2.5, "null": 7, "z": 0}


@pytest.mark.parametrize(
    ("text", "format", "message"),
    [
        ("a\tb\t1\na\tc\t-2\n", "counts", "line 2: invalid count -2: expected a number from 0"),
        (
            "猫\t名詞,一般,*,*\nbroken\n",
            "mecab",
            "line 2: invalid mecab line: expected a surface form, a tab",
        ),
        ("1\ta\ta\tNOUN\t_\t_\t2\tobj\t_\t_\n", "conllu", "line 1: .* expected a head id from 0 to 1"),
        ("1\ta\ta\tNOUN\t_\t_\t0\n", "conllu", "line 1: .* expected 10 tab-separated fields"),
        ("猫\t名詞-一般\nが\t助詞-格助詞\nEOS\n", None, "output in an unsupported layout"),
        ("B\t猫\tネコ\tネコ\t猫\t名詞-普通名詞-一般\t\t\t1\n", None, "output in an unsupported layout"),
        ("これは。\n", None, "has no words to count"),
        ("", None, "has no words to count"),
        ("猫", "docx", "Unknown corpus format"),
    ],
)
def test_invalid_input_raises_an_error_and_creates_no_store(store, tmp_path, text, format, message):
    with pytest.raises(SimstoreError, match=message):
        store.ingest_corpus(write_text_file(tmp_path / "bad", text), format=format)
    assert not get_database(store).exists()


@pytest.mark.parametrize(("file_name", "format"), ALL_SAMPLES.items())
def test_block_size_does_not_change_the_text_or_links(tmp_path, file_name, format):
    copy_count = 300_000 // (SAMPLE_DIRECTORY / file_name).stat().st_size + 9
    path = write_text_file(tmp_path / "long", read_sample(file_name) * copy_count)
    large_blocks, small_blocks = (read_blocks(open_input_file(path), format, size) for size in (10**6, 1))
    assert "".join(block.text for block in small_blocks) == "".join(block.text for block in large_blocks)
    if parse_block := formats.READERS[format].parse_block:
        assert len(small_blocks) > len(large_blocks)
        expected_link_count = sum(len(parse_block(block).links) for block in large_blocks)
        assert sum(len(parse_block(block).links) for block in small_blocks) == expected_link_count
        assert small_blocks[1].first_line == small_blocks[0].text.count("\n") + 1


INSERTIONS = ["", *"\n\t ,*#-0", "99", "9" * 5000, "²", "\0", "EOS\n", "［＃", "※", '"']


def mutate_text(text, rng):
    """Apply one to five random insertions, each of which may also delete some text."""
    for _ in range(rng.randint(1, 5)):
        start = rng.randrange(len(text) + 1)
        excerpt = text[rng.randrange(len(text) + 1) :][: rng.randrange(80)]
        text = text[:start] + rng.choice([*INSERTIONS, excerpt]) + text[start + rng.choice([0, 1, 1, 40]) :]
    return text


@pytest.mark.parametrize(
    ("file_name", "format"), [*ALL_SAMPLES.items(), ("named.csv", "csv"), ("counts.tsv", "counts")]
)
def test_mutated_input_is_counted_or_raises_input_error(tmp_path, file_name, format):
    templates = TABLE_TEMPLATES | {"counts.tsv": "word\tcontext\tcount\n" + "猫\t犬\t2\n" * 9}
    text = templates[file_name].format(*SENTENCES) if file_name in templates else read_sample(file_name)
    options = CountingOptions(
        Tokenizer("english" if ".en" in file_name else "japanese"),
        parse_relations("window:2,ngram:2,sentence,paragraph,compound,case,dependency"),
    )
    rng, results = random.Random(3), []
    for _ in range(60):
        path = write_text_file(tmp_path / file_name, mutate_text(text, rng))
        file = open_input_file(path, ReadOptions.from_arguments(rng.choice([format, None]), "utf-8"))
        try:
            if (resolved_format := formats.resolve_format(file)) == "counts":
                results += map(convert_count_rows, read_counts(file, SkipCounter()))
            else:
                formats.READERS[resolved_format].sample_text(file)
                results += count_blocks(options, read_blocks(file, resolved_format, 99))
        except InputError as error:
            assert file_name in str(error)
    assert any(partial_counts.words for partial_counts in results)
