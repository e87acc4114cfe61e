"""The adapter for tables in memory, at the level of the table reader."""

import math
from collections import namedtuple

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from simstore import InputError, SimstoreError
from simstore.io.accounting import summarize_input
from simstore.io.files import derive_source_name, list_input_files, open_input_file
from simstore.io.options import ReadOptions
from simstore.io.skipped import SkipCounter
from simstore.io.tables.reader import Column, open_table
from simstore.io.word_lists import read_pairs, read_words

pd = pytest.importorskip("pandas")
pl = pytest.importorskip("polars")

COLUMNS = {"w2": ["犬", "car"], "w1": ["猫", "cat"]}
RECORDS = [{"w2": "犬", "w1": "猫"}, {"w2": "car", "w1": "cat"}]
ROWS = [("猫", "犬"), ("cat", "car")]
CREATE_TABLE = {
    "pandas": lambda: pd.DataFrame(COLUMNS, index=[7, 3]),
    "pandas with a named index": lambda: pd.DataFrame(COLUMNS).set_index("w1"),
    "pandas categories": lambda: pd.DataFrame(COLUMNS, dtype="category"),
    "pandas without names": lambda: pd.DataFrame(ROWS),
    "polars": lambda: pl.DataFrame(COLUMNS),
    "arrow": lambda: pa.table(COLUMNS),
    "arrow batch": lambda: pa.record_batch(COLUMNS),
    "arrow reader": lambda: pa.table(COLUMNS).to_reader(1),
    "columns": lambda: COLUMNS,
    "mapping": lambda: dict(ROWS),
    "dicts": lambda: RECORDS,
    "named tuples": lambda: [namedtuple("Pair", "w2 w1")(**record) for record in RECORDS],
    "tuples": lambda: ROWS,
    "generator": lambda: (row for row in ROWS),
    "numpy": lambda: np.array(ROWS),
}


@pytest.mark.parametrize("kind", CREATE_TABLE)
def test_every_kind_of_table_gives_the_same_pairs(kind):
    assert read_pairs(CREATE_TABLE[kind]()) == (["猫", "cat"], ["犬", "car"])


@pytest.mark.parametrize("create_list", [list, tuple, iter, np.array, pd.Series, pl.Series, pa.array])
def test_first_word_of_a_list_is_never_a_header(create_list):
    assert read_words(create_list(["word", "Cat", "cat"])) == ["word", "cat"]


@pytest.mark.parametrize("missing_value", [None, math.nan, pd.NA, pd.NaT])
def test_missing_value_is_none_in_a_column_of_mixed_types(missing_value):
    rows = [("cat", 7), (missing_value, missing_value), (1.5, "dog")]
    for table in (rows, pd.DataFrame(rows, columns=["a", "b"])):
        assert read_pairs(table) == (["cat", None, "1.5"], ["7", None, "dog"])


def test_every_row_is_stored_or_skipped():
    frame = pl.DataFrame({"word": ["a", None, "word", "b"], "count": [1.0, None, 2.0, math.nan]})
    [file], skipped = list_input_files(frame), SkipCounter()
    columns = open_table(file, [Column("word"), Column("count", numeric=True)]).read_columns(skipped)
    assert columns == {"line": [1, 3], "word": ["a", "word"], "count": [1.0, 2.0]}
    skipped.count_stored(2)
    summary = summarize_input([file], skipped)
    assert (summary["rows read"], summary["rows skipped"], summary["header rows"]) == (4, 2, 0)


@given(st.lists(st.tuples(*[st.sampled_from(["a", "b", "x,y", 'q"\n\tz', "", None])] * 2), min_size=1))
def test_nonblank_rows_round_trip_with_their_positions(rows):
    rows = [("a", "b"), *rows]
    skipped = SkipCounter()
    table = open_table(open_input_file([{"a": a, "b": b} for a, b in rows]))
    expected = [(line, [cell or "" for cell in row]) for line, row in enumerate(rows, 1) if any(row)]
    assert list(table.iter_rows(skipped)) == expected
    assert skipped.skipped_row_count == len(rows) - len(expected)


def test_columns_option_selects_by_name_or_number():
    frame = pd.DataFrame({"x": ["a"], "y": ["b"], "z": ["c"]})
    assert read_pairs(frame, ReadOptions.from_arguments(columns=["z", 1])) == (["c"], ["a"])


def test_checksum_depends_on_the_cells_and_not_on_the_library():
    checksums = {
        open_input_file(CREATE_TABLE[kind]()).checksum
        for kind in ("pandas", "polars", "arrow reader", "dicts")
    }
    assert len(checksums) == 1
    assert open_input_file({"w2": ["犬", "car"], "w1": ["猫", "bat"]}).checksum not in checksums


def test_list_may_mix_paths_and_frames(tmp_path):
    (path := tmp_path / "pairs.tsv").write_text("a\tb\n")
    files = list_input_files([pl.DataFrame(COLUMNS), path, pd.DataFrame(ROWS)])
    assert [file.name for file in files] == ["<dataframe>", "pairs.tsv", "<dataframe>"]


def test_default_source_names():
    assert [derive_source_name(table) for table in (pl.DataFrame(COLUMNS), ROWS)] == ["dataframe", "records"]
    with pytest.raises(SimstoreError, match="`name`"):
        derive_source_name(iter(ROWS))


@pytest.mark.parametrize(
    ("table", "message"),
    [
        (7, "cannot read"),
        (pl.LazyFrame(COLUMNS), "LazyFrame"),
        ([{"w1": "a"}, ("a", "b")], "mixes"),
        ({"w1": ["a"], "w2": ["b", "c"]}, "length"),
        (["ab", "cd"], "no column for"),
        ([(b"\xff", "a")], "UTF-8"),
    ],
)
def test_invalid_table_raises_input_error(table, message):
    with pytest.raises(InputError, match=message):
        read_pairs(table)
