"""Ambiguous input is read correctly or rejected, and every guess is in the source's summary."""

import json

import pytest

from simstore.errors import InputError
from simstore.io.files import InputFile, list_input_files, open_input_file
from simstore.io.options import ReadOptions
from simstore.io.skipped import SkipCounter
from simstore.io.tables.reader import Column, build_table, open_table
from simstore.io.tables.source import RowBatch
from tests.support.file_variants import build_parquet, build_workbook, build_zip, write_file
from tests.support.table_readers import read_count_rows, read_dictionary_rows, read_gold_rows


@pytest.fixture
def open_content(tmp_path):
    def open_file(content, name="t.txt", **options):
        return open_input_file(write_file(tmp_path, name, content), ReadOptions.from_arguments(**options))

    return open_file


@pytest.mark.parametrize(
    ("content", "line_number"),
    [
        ("cat,a small, furry animal\ndog,a loyal, friendly animal\nfox,a wild animal\n", 1),
        ("cat,a small, furry animal\ndog,a loyal, friendly animal\n", 1),
        ("fox;a wild animal\ncat;a pet; a feline\ndog;a pet; a canine\n", 2),
        ("狐,野の獣\n猫,小さい,家の獣\n犬,賢い,家の獣\n", 2),
        ("猫,小さい,家の獣\n" * 300 + "狐,野の獣\n", 1),
    ],
    ids=["most rows", "all rows", "semicolons", "no spaces", "after the sample"],
)
def test_unquoted_separator_in_a_headerless_table_is_an_error(open_content, content, line_number):
    with pytest.raises(InputError, match=f"line {line_number}: has 3 cells: expected at most 2"):
        read_dictionary_rows(open_content(content))


@pytest.mark.parametrize(
    ("content", "definition"),
    [
        ("cat,a pet; a feline\n", "a pet; a feline"),
        ("cat,a pet; a feline\ndog,a pet; a canine\n", "a pet; a feline"),
        ("cat;a small, furry pet\ndog;a loyal, friendly pet\n", "a small, furry pet"),
        ("cat\tpet,feline\ndog\tpet,canine\n", "pet,feline"),
        ('cat,"pet;feline"\ndog,"pet;canine"\n', "pet;feline"),
        ("cat,pet;feline\ndog,pet\nfox,wild;red;canine\n", "pet;feline"),
        ("sep=,\ncat,pet;feline\ndog,pet;canine\n", "pet;feline"),
        ("cat, a pet\ndog, a pet\n", "a pet"),
    ],
)
def test_punctuation_is_not_taken_for_the_separator(open_content, content, definition):
    assert read_dictionary_rows(open_content(content))[0] == ("cat", definition)


@pytest.mark.parametrize(
    "content", ["猫,ねこ;ネコ\n犬,いぬ;イヌ\n", "cat, a pet; a feline\ndog, a pet; a canine\n"]
)
def test_two_equally_consistent_separators_are_an_error(open_content, content):
    with pytest.raises(InputError, match=r"could be a semicolon \(';'\) or a comma \(','\).*sep=,"):
        read_dictionary_rows(open_content(content))


@pytest.mark.parametrize(
    "content",
    [
        "cat dog 7,5\n",
        "cat dog 7,5\nsun moon 2\n",
        "cat\u3000dog\u30007,5\n",
        "cat;dog;7,5\n",
        "cat\tdog\t7,5\n",
    ],
)
def test_gold_rating_may_have_a_decimal_comma(open_content, content):
    assert read_gold_rows(open_content(content))[0] == ("cat", "dog", 7.5)


@pytest.mark.parametrize("content", ["cat dog\t7,5\n", "cat dog,7.5\n", "word2,score\ndog,7.5\nbar,2\n"])
def test_word_and_rating_are_not_a_synonym_list(open_content, content):
    with pytest.raises(InputError, match="expected two words and a rating"):
        read_gold_rows(open_content(content))


@pytest.mark.parametrize("columns", [None, "1,2"])
@pytest.mark.parametrize(
    "entry", [("単語", "ことばの単位"), ("term", "period"), ("sense", "meaning"), ("品詞", "語の分類")]
)
def test_first_entry_with_one_column_name_is_data(open_content, entry, columns):
    file = open_content("\t".join(entry) + "\n猫\t動物\n", columns=columns)
    assert read_dictionary_rows(file) == [entry, ("猫", "動物")]


def test_summary_explains_how_to_select_an_unknown_header(store, tmp_path):
    path = write_file(tmp_path, "t.csv", "項目,内容\n車,自動車\n".encode("cp932"))
    [source] = store.ingest_gold(path)
    assert source.summary["header"] == (
        "none, so line 1 was read as data. If it is a header, name its columns, as in columns='項目,内容'"
    )
    [source] = store.ingest_gold(path, columns="項目,内容", replace=True)
    expected = {
        "encoding": "cp932",
        "file type": "delimited text",
        "separator": "comma",
        "header": "line 1",
        "columns": "word = 1 (項目), synonyms = 2 (内容)",
        "pairs": 1,
    }
    assert {key: source.summary[key] for key in expected} == expected


def test_summary_names_the_files_whose_guesses_differ_or_that_are_ignored(store, tmp_path):
    for name, separator in [("a.txt", ","), ("b.txt", ","), ("c.txt", "\t"), ("README.md", ","), (".x", ",")]:
        write_file(tmp_path / "gold", name, f"cat{separator}feline\n")
    [source] = store.ingest_gold(tmp_path / "gold")
    assert source.summary["separator"] == "comma in a.txt and 1 more; tab in c.txt"
    assert source.summary["ignored files"].startswith("2 (")


def test_only_conventional_documentation_names_are_ignored(tmp_path):
    data_names = ["copying-machines.txt", "license-plate.txt", "license.csv", "readme_reviews.txt"]
    ignored_names = ["COPYING", "LICENSE-APACHE-2.0.txt", "README.ja.md", "readme.txt"]
    path = write_file(tmp_path, "t.zip", build_zip(dict.fromkeys(data_names + ignored_names, "text")))
    files = list_input_files(path)
    assert [file.member for file in files] == data_names
    assert files[0].ignored_paths == tuple(f"{path}/{name}" for name in ignored_names)


def format_counts(*cells):
    return "word\tcontext\tcount\n" + "".join(f"cat\tpet\t{cell}\n" for cell in cells)


@pytest.mark.parametrize("cells", [("1.234", "12", "2.500"), ("1,234", "12", "2,500")])
def test_count_with_three_digits_after_a_mark_is_ambiguous(open_content, cells):
    with pytest.raises(
        InputError, match=r"line 2: ambiguous count .* could be (1.234 or 1234|1234 or 1.234)"
    ):
        read_count_rows(open_content(format_counts(*cells)))


@pytest.mark.parametrize("serialize", [build_parquet, lambda rows: build_workbook(a=rows)])
def test_typed_count_is_never_ambiguous(open_content, serialize):
    file = open_content(serialize([["word", "context", "count"], ["cat", "pet", 1.234]]))
    assert read_count_rows(file) == [("cat", "pet", 1.234)]


@pytest.mark.parametrize("step", [1, -1])
@pytest.mark.parametrize(
    ("unambiguous_cell", "cell", "count"),
    [("1.5", "1,234", 1234), ("1.5", "1.234", 1.234), ("1,5", "1.234", 1234)],
)
def test_decimal_mark_comes_from_an_earlier_or_later_batch(open_content, unambiguous_cell, cell, count, step):
    cells = [unambiguous_cell, *["1"] * 30_000, cell][::step]
    assert read_count_rows(open_content(format_counts(*cells)))[::step][-1] == ("cat", "pet", count)


@pytest.mark.parametrize("encoding", ["iso-2022-jp", "cp932", "euc-jp"])
@pytest.mark.parametrize(
    "text",
    ["猫が魚を食べた。\n", "plain words\n" * 30_000 + "the word ねこ means cat\n", "猫と犬\n" * 300],
    ids=["sentence", "mostly ASCII", "repetitive"],
)
def test_japanese_encodings_are_detected(open_content, text, encoding):
    assert "".join(block for _, block in open_content(text.encode(encoding)).iter_blocks()) == text


@pytest.mark.parametrize(("line", "corrupt_bytes"), [("café crème\n", b"caf\xe9"), ("ああ\n", b"\xe3\x81 1")])
def test_utf8_with_a_corrupt_byte_is_not_read_as_another_encoding(open_content, line, corrupt_bytes):
    with pytest.raises(InputError, match="line 6: is not valid utf-8"):
        list(open_content(line.encode() * 5 + corrupt_bytes).iter_lines())


def test_merged_ods_cell_is_copied_to_each_row(open_content):
    def format_cell(text, attributes=""):
        start_tag = f'<table:table-cell office:value-type="string" {attributes}>'
        return f"{start_tag}<text:p>{text}</text:p></table:table-cell>"

    padding = '<table:table-cell table:number-columns-repeated="2"/>'
    rows = [
        format_cell("猫", 'table:number-rows-spanned="2"') + format_cell("動物"),
        "<table:covered-table-cell/>" + format_cell("三味線"),
        "<table:table-cell/>" + format_cell("見出しのない語釈"),
    ]
    namespaces = " ".join(
        f'xmlns:{name}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"'
        for name in ("office", "table", "text")
    )
    content = (
        f"<office:document-content {namespaces}><office:body><office:spreadsheet>"
        '<table:table table:name="empty"><table:table-row><table:table-cell/></table:table-row></table:table>'
        f'<table:table table:name="s">'
        f'<table:table-row table:number-rows-repeated="3">{padding}</table:table-row>'
        + "".join(f"<table:table-row>{padding}{cells}</table:table-row>" for cells in rows)
        + "</table:table></office:spreadsheet></office:body></office:document-content>"
    )
    members = {
        "mimetype": "application/vnd.oasis.opendocument.spreadsheet",
        "META-INF/manifest.xml": "<manifest/>",
        "content.xml": content,
    }
    assert read_dictionary_rows(open_content(build_zip(members), "t.ods")) == [
        ("猫", "動物"),
        ("猫", "三味線"),
    ]


@pytest.mark.parametrize("serialize", [json.dumps, lambda records: "\n".join(map(json.dumps, records))])
def test_json_key_that_first_appears_in_a_late_record_is_a_column(open_content, serialize):
    file = open_content(serialize([{"word": "cat"}] * 1500 + [{"word": "dog", "gloss": "pet"}]), "t.json")
    values = open_table(file, [Column("word"), Column("gloss")]).read_columns(SkipCounter())
    assert (values["word"], values["gloss"]) == (["dog"], ["pet"])


def test_json_with_too_many_distinct_keys_is_rejected(open_content):
    with pytest.raises(InputError, match="line 1001: has more than the limit of 1,000 distinct keys"):
        open_table(open_content("".join(f'{{"key{index}": 1}}\n' for index in range(2000))))


def test_table_source_needs_no_file_on_disk(tmp_path):
    class MemorySource:
        def get_guesses(self):
            return {}

        def read_column_names(self):
            return ["count", "word"]

        def iter_batches(self):
            yield RowBatch([1], [["2.5", "cat"]])

    columns = [Column("word"), Column("count", numeric=True)]
    table = build_table(InputFile("memory", tmp_path / "missing"), MemorySource(), columns)
    assert table.read_columns(SkipCounter()) == {"line": [1], "word": ["cat"], "count": [2.5]}
