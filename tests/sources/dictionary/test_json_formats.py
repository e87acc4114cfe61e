"""The conventions of kaikki and Yomitan files, and row accounting for every dictionary format."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from simstore.errors import SimstoreError
from simstore.io.files import list_input_files
from simstore.io.skipped import SkipCounter
from simstore.sources.dictionary.formats import group_files_by_format, read_dictionary
from tests.support.database import fetch_rows
from tests.support.dictionary_samples import SAMPLES
from tests.support.file_variants import write_file
from tests.support.mutations import apply_mutations, mutation_lists


def read_entries(path):
    skipped = SkipCounter()
    return read_dictionary(group_files_by_format(list_input_files(path)), skipped), skipped


def read_kaikki_senses(directory, *senses):
    record = {"word": "語", "senses": [*senses, {"glosses": ["最後"]}]}
    entries, skipped = read_entries(write_file(directory, "k.jsonl", json.dumps(record)))
    return [entry.definition for entry in entries[:-1]], skipped.counts


@pytest.mark.parametrize(
    "gloss", ["「とり」参照。", "とり　参照", "とりを参照。", "とりの異表記。", "とりの旧字体。"]
)
@pytest.mark.parametrize("fields", [{}, {"form_of": [{"word": "とり"}]}])
def test_kaikki_pointer_is_defined_by_its_target(tmp_path, gloss, fields):
    assert read_kaikki_senses(tmp_path, {"glosses": [gloss], **fields}) == (["とり"], {})


def test_kaikki_pointers_are_distinguished_from_inflections_and_definitions(tmp_path):
    assert read_kaikki_senses(
        tmp_path,
        {"glosses": ["（古）「人形」の略。"], "form_of": [{"word": "人形"}]},
        {"glosses": ["hiragana spelling of 鳥"], "form_of": [{"word": "鳥"}], "tags": ["hiragana"]},
        {"glosses": ["「取る」の連用形。同項を参照。"], "form_of": [{"word": "取る"}]},
        {"glosses": ["略すの過去形。"], "form_of": [{"word": "略す"}]},
        {"glosses": ["循環参照。"], "examples": [{"text": "例"}]},
    ) == (["人形", "鳥", "循環参照。"], {"inflected form": 2, "unused field examples": 1})


def test_kaikki_ancestor_gloss_is_read_once(tmp_path):
    paths = [["tool", "saw", "jigsaw"], ["tool", "file"], ["bird", "wren"], ["bird"]]
    assert read_kaikki_senses(tmp_path, *({"glosses": path} for path in paths)) == (
        ["tool", "saw", "jigsaw", "file", "wren", "bird"],
        {},
    )


@pytest.mark.parametrize(
    ("word", "tags", "rules", "expected_pos"),
    [
        ("行く", "1 v5k-s", "", "verb"),
        ("見る", "", "v1", "verb"),
        ("来る", None, "vk", "verb"),
        ("愛する", "", "vs", "verb"),
        ("勉強", "", "vs", None),
        ("勉強", "n vs vt", "vs", "noun"),
        ("高い", "", "adj-i", "adjective"),
        ("ああ", "int", "", "other"),
    ],
)
def test_yomitan_pos_comes_from_tags_or_rules(tmp_path, word, tags, rules, expected_pos):
    path = write_file(tmp_path, "term_bank_1.json", json.dumps([[word, "", tags, rules, 0, ["語釈"], 1, ""]]))
    assert read_entries(path)[0][0].pos == expected_pos


def test_yomitan_noun_filter_keeps_only_definitions_of_nouns_in_bank_order(store, tmp_path):
    for number, tags, glosses in [
        (10, "n", ["金属の道具"]),
        (2, "n", ["工具", {"type": "image", "path": "a.png"}]),
        (3, "forms", ["鋸", "ノコギリ"]),
        (4, "v5r", ["木を切る"]),
    ]:
        terms = [["鋸", "", tags, "", 0, glosses, 1, ""]]
        write_file(tmp_path / "d", f"term_bank_{number}.json", json.dumps(terms))
    summary = store.ingest_dictionary(tmp_path / "d", pos="noun").summary
    assert fetch_rows(store, "select definition from definitions order by sense") == [
        ("工具",),
        ("金属の道具",),
    ]
    assert (summary["rows read"], summary["rows stored"], summary["rows skipped"]) == (6, 2, 4)


@pytest.mark.parametrize("sample", SAMPLES)
@given(edits=mutation_lists, mutated_index=st.integers(0, 6))
def test_every_row_of_mutated_input_is_accounted_for(tmp_path_factory, sample, edits, mutated_index):
    directory, files = tmp_path_factory.getbasetemp() / f"accounted {sample}", SAMPLES[sample]
    for index, (name, content) in enumerate(files.items()):
        is_mutated = index == mutated_index % len(files)
        write_file(directory, name, apply_mutations(content, edits) if is_mutated else content)
    try:
        entries, skipped = read_entries(directory)
    except SimstoreError:
        return
    stored_row_count = len(entries) + skipped.stored_row_count
    assert skipped.read_row_count == stored_row_count + skipped.skipped_row_count + skipped.header_row_count
