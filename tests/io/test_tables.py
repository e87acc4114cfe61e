"""Header detection, column matching, number parsing and row accounting in `open_table`."""

import csv

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from simstore.errors import InputError
from simstore.io.files import open_input_file
from simstore.io.options import ReadOptions
from simstore.io.skipped import SkipCounter
from simstore.io.tables.reader import Column, open_table
from simstore.io.word_lists import read_pairs, read_words
from tests.support.file_variants import build_parquet, build_workbook, format_delimited, write_file

ENTRY_COLUMNS = [Column("word", ("見出し語",)), Column("gloss")]
RATING_COLUMNS = [Column("word1"), Column("word2"), Column("score", numeric=True)]
COUNT_COLUMNS = [Column("word"), Column("count", numeric=True)]


def read_rows(directory, content, columns, name="t.txt", skipped=None, selectors=None, **options):
    read_options = ReadOptions.from_arguments(columns=selectors, **options)
    table = open_table(open_input_file(write_file(directory, name, content), read_options), columns)
    values = table.read_columns(skipped or SkipCounter())
    return list(zip(*(values[column.name] for column in columns), strict=True))


@pytest.mark.parametrize("words", [["null", "NaN", "n/a", "1e5", "007"], ["1e5", "007"]])
@pytest.mark.parametrize("serialize", [format_delimited, build_parquet, lambda rows: build_workbook(a=rows)])
def test_words_are_not_converted_to_numbers_or_nulls(tmp_path, words, serialize):
    path = write_file(tmp_path, "words", serialize([["word"], *([word] for word in words)]))
    assert read_words(path) == [word.lower() for word in words]


@pytest.mark.parametrize(
    ("content", "words"),
    [
        ("word\ncat\ndog\nx;y\n", ["cat", "dog", "x;y"]),
        ("cat\n1,000\nice cream\n", ["cat", "1,000", "ice cream"]),
        ("ice cream\nhot dog\n", ["ice cream", "hot dog"]),
        ("cat\nword\ndog\n", ["cat", "word", "dog"]),
        ("# Exported today\n# Rows: 1\nword\ncat\n", ["cat"]),
        ("一覧\n\n単語\nﾈｺ\nネコ\n", ["ネコ"]),
        ('"a\nb\nc"\n', ['"a', "b", 'c"']),
        ("count,Word\n3,Cat\n", ["cat"]),
        ("cat\t3\ndog\t2\n", ["cat", "dog"]),
        ('"cat"\n"dog"\n', ["cat", "dog"]),
        ("[a]\n{b}\n", ["[a]", "{b}"]),
        ('["cat", "dog"]', ["cat", "dog"]),
    ],
)
def test_read_words_handles_headers_titles_and_separators(tmp_path, content, words):
    assert read_words(write_file(tmp_path, "words.txt", content)) == words


def test_read_pairs_preserves_order_spelling_and_empty_cells(tmp_path):
    path = write_file(tmp_path, "p.csv", "Cat,dog\n猫,\n\nCat,dog\n")
    assert read_pairs(path) == (["Cat", "猫", "Cat"], ["dog", "", "dog"])


def test_read_pairs_rejects_a_word_list_with_one_phrase(tmp_path):
    with pytest.raises(InputError, match="has no column for word"):
        read_pairs(write_file(tmp_path, "words.txt", "word\n犬\n馬\nバス\nice cream\n"))


def test_first_row_with_a_column_name_and_a_sentence_is_data(tmp_path):
    assert read_rows(tmp_path, "word\ta unit of language\ncat\ta pet\n", ENTRY_COLUMNS)[0] == (
        "word",
        "a unit of language",
    )


def test_stray_quotes_in_tsv_are_literal(tmp_path):
    assert read_rows(tmp_path, '"a\t1\nb\t2\nc"\t3\n', COUNT_COLUMNS) == [('"a', 1), ("b", 2), ('c"', 3)]
    assert read_rows(tmp_path, 'a\t"x" or y\nb\t"open\nc\t5"\n', ENTRY_COLUMNS) == [
        ("a", '"x" or y'),
        ("b", '"open'),
        ("c", '5"'),
    ]


def test_quoted_cell_can_span_blocks(tmp_path):
    long_cell = "line\n" * 100_000 + "end"
    assert read_rows(
        tmp_path, format_delimited([["word", "gloss"], ["a", long_cell], ["b", "c"]]), ENTRY_COLUMNS
    ) == [
        ("a", long_cell),
        ("b", "c"),
    ]


@pytest.mark.parametrize(
    "content",
    [
        "cat dog 1.5\nsun  moon\t 2\n",
        "cat dog 1,5\nsun moon 2\n",
        "cat;dog;1,5\nsun;moon;2,0\n",
        "first,second,rating\ncat,dog,1.5\nsun,moon,2\n",
        "id,a,b,c\n1,cat,dog,1.5\n2,sun,moon,2\n",
        "Ratings\ncat,dog,1.5\nsun,moon,2e0\n",
        ",cat,dog,１．５\n,sun,moon,2\n",
        '["cat","dog",1.5]\n["sun","moon",2]\n',
    ],
)
def test_columns_match_by_position_without_known_names(tmp_path, content):
    assert read_rows(tmp_path, content, RATING_COLUMNS) == [("cat", "dog", 1.5), ("sun", "moon", 2)]


@pytest.mark.parametrize("selectors", ["c,a", "3,1", " C , 1", "gloss=a,word=c", ["c", 1]])
def test_columns_option_selects_by_name_number_or_role(tmp_path, selectors):
    rows = read_rows(tmp_path, "a,b,c\npet,x,cat\n", ENTRY_COLUMNS, selectors=selectors)
    assert rows == ([("c", "a")] if selectors == "3,1" else []) + [("cat", "pet")]


def test_column_number_overrides_a_matching_header(tmp_path):
    assert read_rows(tmp_path, "word,gloss,other\ncat,pet,animal\n", ENTRY_COLUMNS, selectors="1,3") == [
        ("cat", "animal")
    ]


@pytest.mark.parametrize(
    ("cells", "numbers"),
    [
        (["1,234", "0,5"], [1.234, 0.5]),
        (["1,234", "2.5"], [1234, 2.5]),
        (["1.234", "2,5"], [1234, 2.5]),
        (["1.234", "2"], [1.234, 2]),
        (["1,234,567", "1 234"], [1234567, 1234]),
        (["1\xa0234,5", "−1"], [1234.5, -1]),
    ],
)
def test_decimal_mark_is_inferred_from_the_column(tmp_path, cells, numbers):
    assert [
        count for _, count in read_rows(tmp_path, "".join(f"w\t{cell}\n" for cell in cells), COUNT_COLUMNS)
    ] == numbers


def test_decimal_mark_carries_across_batches(tmp_path):
    assert read_rows(tmp_path, "w\t0,5\n" + "w\t1,234\n" * 100_000, COUNT_COLUMNS)[-1] == ("w", 1.234)


@pytest.mark.parametrize(
    ("content", "columns", "message"),
    [
        ("word\tcount\na\t1,234\nb\t2\n", COUNT_COLUMNS, r"line 2: .*could be 1234 or 1\.234"),
        ("word,count\n\na,about 3\n", COUNT_COLUMNS, "line 3: invalid count 'about 3'"),
        ("word,count\na,inf\n", COUNT_COLUMNS, "line 2: invalid count 'inf'"),
        ("word,gloss\na,b\ncat,small, furry\n", ENTRY_COLUMNS, "line 3: has 3 cells: expected at most 2"),
        ('word,gloss\na,"b\nc,d\n', ENTRY_COLUMNS, "line 2: has an unclosed quote"),
        (
            "word,reading,text\n猫,ねこ,動物\n",
            ENTRY_COLUMNS,
            "no column for gloss.*word, reading, text.*columns='WORD,GLOSS'",
        ),
        (
            "cat is a small pet\ndog barks\nbirds fly very high\n",
            ENTRY_COLUMNS,
            "no column for word or gloss",
        ),
        ("\n\n", ENTRY_COLUMNS, "has no rows"),
        (build_workbook(a=[["x", "y"]], b=[["x", "y"]]), ENTRY_COLUMNS, "several sheets: a, b.*`sheet`"),
    ],
)
def test_invalid_or_ambiguous_table_raises_a_specific_error(tmp_path, content, columns, message):
    with pytest.raises(InputError, match=message):
        read_rows(tmp_path, content, columns)


def test_every_skipped_row_is_counted(tmp_path):
    skipped = SkipCounter()
    assert read_rows(
        tmp_path, "Counts\nword,count\na,1\n,2\nb,n/a\n\nc\n", COUNT_COLUMNS, skipped=skipped
    ) == [("a", 1)]
    assert skipped.to_summary() == {
        "skipped": 4,
        "skipped, above the header": "1 (t.txt:1 Counts)",
        "skipped, no word": "1 (t.txt:4 2)",
        "skipped, no count": "2 (t.txt:5 b; t.txt:7 c)",
    }


def test_missing_optional_value_is_none(tmp_path):
    columns = [*ENTRY_COLUMNS, Column("weight", numeric=True, optional=True)]
    assert read_rows(tmp_path, "word,gloss,memo\na,b,c\n", columns) == [("a", "b", None)]
    assert read_rows(tmp_path, "a,b,2\nc,d\n", columns) == [("a", "b", 2), ("c", "d", None)]


def test_iter_rows_yields_ragged_rows_with_line_numbers(tmp_path):
    table = open_table(open_input_file(write_file(tmp_path, "t.csv", 'a,"b\nc"\n\nd, e ,f\ng\n')))
    assert list(table.iter_rows(SkipCounter())) == [(1, ["a", "b\nc"]), (4, ["d", "e", "f"]), (5, ["g"])]


def test_workbook_integers_have_no_decimal_point(tmp_path):
    assert read_rows(tmp_path, build_workbook(a=[["word", "gloss"], [7, 1.5]]), ENTRY_COLUMNS, sheet=1) == [
        ("7", "1.5")
    ]


def test_merged_cell_is_copied_to_each_row(tmp_path):
    sheet = """<sheetData><row r="1"><c r="A1"><v>7</v></c><c r="B1"><v>1</v></c></row>
        <row r="2"><c r="B2"><v>2</v></c></row></sheetData>
        <mergeCells><mergeCell ref="A1:A2"/></mergeCells>"""
    assert read_rows(tmp_path, build_workbook(a=sheet), ENTRY_COLUMNS) == [("7", "1"), ("7", "2")]


@pytest.mark.parametrize(
    "content", ['{"cat": "pet"}', '{"v": 1,\n"entries": [{"word": "cat", "gloss": "pet"}]}']
)
def test_json_mapping_and_wrapper_objects_are_tables(tmp_path, content):
    assert read_rows(tmp_path, content, ENTRY_COLUMNS, name="t.json") == [("cat", "pet")]


cell_texts = st.text("ab猫 ,;\"'\n#", min_size=1, max_size=6).map(str.strip).filter(bool)


@settings(max_examples=200, derandomize=True, deadline=None, database=None)
@given(
    rows=st.lists(st.tuples(cell_texts, cell_texts), min_size=1, max_size=4),
    separator=st.sampled_from(",;\t"),
    quoting=st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
)
def test_csv_module_output_round_trips(tmp_path_factory, rows, separator, quoting):
    content = format_delimited([("word", "gloss"), *rows], separator, quoting=quoting)
    table = open_table(
        open_input_file(write_file(tmp_path_factory.getbasetemp(), "written.csv", content)), ENTRY_COLUMNS
    )
    values = table.read_columns(SkipCounter())
    assert list(zip(values["word"], values["gloss"], strict=True)) == rows
