"""Fuzz the readers.

For each group of readers, an intact sample must give its expected rows, a harmless mutation must give the
same rows, and an arbitrary corruption must give valid rows or a `SimstoreError`.
"""

import gzip
import json
from contextlib import suppress
from typing import NamedTuple

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from simstore.errors import SimstoreError
from simstore.io.files import list_input_files, open_input_file
from simstore.io.options import ReadOptions
from simstore.io.skipped import SkipCounter
from simstore.io.tables.reader import Column, open_table
from tests.support.dictionary_samples import KAIKKI, SAMPLES, YOMITAN
from tests.support.file_variants import FILE_VARIANTS, write_file
from tests.support.mutations import apply_mutations, fuzz_settings, mutation_lists
from tests.support.table_readers import (
    SAMPLE_COLUMNS_BY_READER,
    get_expected_rows,
    get_sample_table,
    read_dictionary_rows,
)

HEADER = ["word1", "word2", "score"]
ROWS = [("猫", "犬", 1.5), ("地震", "a, b", 2000.25)]
TEXT_VARIANTS = [
    *("comma", "tab", "decimal commas", "quoted line breaks", "quoted line breaks in TSV"),
    *("JSON Lines", "JSON array"),
]
BINARY_VARIANTS = ["UTF-16 LE", "cp932", "xlsx", "Parquet", "gzip", "bzip2", "xz", "Zstandard", "zip"]
READER_VARIANTS = ["comma", "tab", "decimal commas", "row numbers", "JSON Lines"]
EXPECTED_ENTRIES = {
    "wordnet": [
        ("cat", "a small furry pet"),
        ("cat", "a tractor that moves slowly"),
        ("furry", "covered with fur"),
        ("hairy", "having hair"),
        ("house cat", "a small furry pet"),
        ("move", "change place"),
        ("pet", "an animal kept at home"),
        ("slowly", "without speed"),
    ],
    "lmf": [("cat", "a small pet"), ("pet", "a tame & loved animal")],
    "omw": [("猫", "小さい動物。鼠を捕る"), ("発泡する", "泡を出す")],
    "wnjpn": [("猫", "小さい動物")],
    "kaikki": [("ねこ", "その毛皮。"), ("ねこ", "小さい動物。"), ("ネコ", "ねこ"), ("猫", "ねこ")],
    "yomitan": [("犬", "吠える動物"), ("犬", "回し者"), ("猫", "三味線"), ("猫", "小さい動物")],
}


class HarmlessMutation(NamedTuple):
    """A change to a text file's bytes that leaves its data unchanged."""

    blank_line_seeds: list[int]  # Each selects a line to insert a blank line after.
    newline: str
    encoding: str
    is_compressed: bool

    def encode_text(self, content):
        lines = content.split("\n")
        for seed in self.blank_line_seeds:
            lines.insert(1 + seed % len(lines), "")
        encoded = self.newline.join(lines).encode(self.encoding)
        return gzip.compress(encoded) if self.is_compressed else encoded


harmless_mutations = st.builds(
    HarmlessMutation,
    st.lists(st.integers(0, 99), max_size=3),
    st.sampled_from(["\n", "\r\n", "\r"]),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
    st.booleans(),
)
json_values = st.recursive(
    st.none() | st.booleans() | st.integers(0, 1) | st.sampled_from(["", "猫", "ol"]),
    lambda children: (
        st.lists(children, max_size=2) | st.dictionaries(st.sampled_from(["content", "word"]), children)
    ),
    max_leaves=3,
)
harmless_settings = settings(fuzz_settings, max_examples=15)


@pytest.fixture(scope="module")
def directory(tmp_path_factory):
    return tmp_path_factory.mktemp("mutated")


def serialize_rows(variant, rows):
    return FILE_VARIANTS[variant]([HEADER, *map(list, rows)])


def read_scored_pairs(path):
    rows = []
    for file in list_input_files(path):
        table = open_table(file, [Column("word1"), Column("word2"), Column("score", numeric=True)])
        columns = table.read_columns(SkipCounter())
        rows += zip(*(columns[name] for name in HEADER), strict=True)
    return rows


def read_entries(path, format=None):
    return sorted(read_dictionary_rows(*list_input_files(path, ReadOptions.from_arguments(format))))


def write_dictionary(directory, format, file_seed, mutate_content):
    """Write the sample of `format`, with `mutate_content` applied to one of its files."""
    contents = SAMPLES[format]
    for index, (name, content) in enumerate(contents.items()):
        write_file(
            directory / format,
            name,
            mutate_content(content) if index == file_seed % len(contents) else content,
        )
    return directory / format


def assert_valid_entries_or_error(path, format=None):
    with suppress(SimstoreError):
        for headword, definition in read_entries(path, format):
            assert headword.encode()  # Non-empty, with no lone surrogate.
            assert definition.encode()


def iter_json_slots(value):
    """Yield (container, key) for every value nested in `value`."""
    if isinstance(value, dict | list):
        for key in list(value) if isinstance(value, dict) else range(len(value)):
            yield value, key
            yield from iter_json_slots(value[key])


def load_json_records(format):
    lines = KAIKKI["words.jsonl"].split("\n") if format == "kaikki" else [YOMITAN["term_bank_1.json"]]
    return [json.loads(line) for line in lines]


def write_json_records(directory, records):
    return write_file(directory, "records.json", "\n".join(map(json.dumps, records)))


@pytest.mark.parametrize("variant", TEXT_VARIANTS + BINARY_VARIANTS)
def test_intact_table_gives_the_expected_rows(directory, variant):
    assert read_scored_pairs(write_file(directory, *serialize_rows(variant, ROWS))) == ROWS


@pytest.mark.parametrize("variant", TEXT_VARIANTS)
@harmless_settings
@given(mutation=harmless_mutations)
def test_harmless_table_mutation_is_accepted(directory, variant, mutation):
    name, content = serialize_rows(variant, ROWS)
    assert read_scored_pairs(write_file(directory, name, mutation.encode_text(content))) == ROWS


@pytest.mark.parametrize("variant", TEXT_VARIANTS + BINARY_VARIANTS)
@harmless_settings
@given(infix=st.text('a0 ,;"[]{}<>&|', max_size=5))
def test_special_characters_inside_a_cell_are_preserved(directory, variant, infix):
    rows = [*ROWS, (f"津{infix}波", "雨", 0.5)]
    assert read_scored_pairs(write_file(directory, *serialize_rows(variant, rows))) == rows


@pytest.mark.parametrize("variant", TEXT_VARIANTS + BINARY_VARIANTS)
@fuzz_settings
@given(mutations=mutation_lists)
def test_corrupt_table_gives_valid_rows_or_an_error(directory, variant, mutations):
    name, content = serialize_rows(variant, ROWS)
    with suppress(SimstoreError):
        for word1, word2, score in read_scored_pairs(
            write_file(directory, name, apply_mutations(content, mutations))
        ):
            assert word1
            assert word2
            assert isinstance(score, float)


@pytest.mark.parametrize("variant", READER_VARIANTS)
@pytest.mark.parametrize("reader", SAMPLE_COLUMNS_BY_READER)
@harmless_settings
@given(mutation=harmless_mutations)
def test_each_reader_accepts_intact_and_harmlessly_mutated_input(directory, reader, variant, mutation):
    name, intact_content = FILE_VARIANTS[variant](get_sample_table(reader))
    for content in (intact_content, mutation.encode_text(intact_content)):
        assert reader(open_input_file(write_file(directory, name, content))) == get_expected_rows(reader)


@pytest.mark.parametrize("reader", SAMPLE_COLUMNS_BY_READER)
@fuzz_settings
@given(mutations=mutation_lists, variant=st.sampled_from(READER_VARIANTS))
def test_each_reader_gives_rows_or_an_error_for_corrupt_input(directory, reader, mutations, variant):
    name, content = FILE_VARIANTS[variant](get_sample_table(reader))
    with suppress(SimstoreError):
        rows = reader(open_input_file(write_file(directory, name, apply_mutations(content, mutations))))
        assert all(len(row) == len(SAMPLE_COLUMNS_BY_READER[reader]) for row in rows)


@pytest.mark.parametrize("format", SAMPLES)
def test_intact_dictionary_gives_the_expected_entries(directory, format):
    assert read_entries(write_dictionary(directory, format, 0, str.encode)) == EXPECTED_ENTRIES[format]


@pytest.mark.parametrize("format", SAMPLES)
@harmless_settings
@given(mutation=harmless_mutations, file_seed=st.integers(0, 6))
def test_harmless_dictionary_mutation_is_accepted(directory, format, mutation, file_seed):
    path = write_dictionary(directory, format, file_seed, mutation.encode_text)
    assert read_entries(path) == EXPECTED_ENTRIES[format]


@pytest.mark.parametrize("format", SAMPLES)
@fuzz_settings
@given(mutations=mutation_lists, file_seed=st.integers(0, 6))
def test_corrupt_dictionary_gives_valid_entries_or_an_error(directory, format, mutations, file_seed):
    path = write_dictionary(directory, format, file_seed, lambda content: apply_mutations(content, mutations))
    assert_valid_entries_or_error(path)


@pytest.mark.parametrize("format", ["kaikki", "yomitan"])
def test_intact_json_records_give_the_expected_entries(directory, format):
    path = write_json_records(directory, load_json_records(format))
    assert read_entries(path, format) == EXPECTED_ENTRIES[format]


@pytest.mark.parametrize("format", ["kaikki", "yomitan"])
@fuzz_settings
@given(slot_seed=st.integers(0, 999), value=json_values)
def test_json_with_an_invalid_schema_gives_valid_entries_or_an_error(directory, format, slot_seed, value):
    records = load_json_records(format)
    slots = list(iter_json_slots(records))
    container, key = slots[slot_seed % len(slots)]
    container[key] = value
    assert_valid_entries_or_error(write_json_records(directory, records), format)
