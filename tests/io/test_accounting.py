"""For every reader, rows read = rows stored + rows skipped + header rows."""

import json
from collections.abc import Callable
from typing import NamedTuple

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from simstore import Store
from simstore.errors import SimstoreError
from simstore.io.accounting import summarize_input
from simstore.io.files import open_input_file
from simstore.io.options import ReadOptions
from simstore.io.skipped import SkipCounter
from simstore.io.tables.reader import Column, open_table
from simstore.io.word_lists import WORD
from tests.support.dictionary_samples import SAMPLES, write_sample_files
from tests.support.file_variants import FILE_VARIANTS, write_file
from tests.support.mutations import fuzz_settings


class LineFormat(NamedTuple):
    """A format with one row per line. The functions take a number that makes the row distinct."""

    kind: str
    format: str | None
    header: str | None
    format_valid_row: Callable[[int], str]
    format_skipped_row: Callable[[int], str] | None = None


def format_kaikki_row(word, **sense):
    return json.dumps({"word": word, "lang_code": "en", "pos": "noun", "senses": [sense]})


LINE_FORMATS = {
    "dictionary": LineFormat("dictionary", None, "headword,definition", "w{},a pet".format, "w{},".format),
    "kaikki": LineFormat(
        "dictionary",
        "kaikki",
        None,
        lambda number: format_kaikki_row(f"w{number}", glosses=["a pet"]),
        lambda number: format_kaikki_row(f"w{number}", glosses=["plural"], form_of=[{"word": "w"}]),
    ),
    "counts": LineFormat("corpus", "counts", "word,context,count", "w{},pet,2".format, "w{},pet,NA".format),
    "text column": LineFormat("corpus", "csv", "id,text", "{},cats chase mice".format, "{},".format),
    "text": LineFormat("corpus", "text", None, "cats chase {} mice".format),
    "paths": LineFormat("thesaurus", None, "word,path", "w{},a/b".format, "w{},".format),
    "links": LineFormat("thesaurus", "links", "child,parent", "w{},animal".format, ",w{}".format),
    "solr": LineFormat("thesaurus", "solr", None, "w{0}, v{0}".format),
    "sudachi": LineFormat(
        "thesaurus",
        "sudachi",
        None,
        "000001,1,0,1,0,0,0,(),w{},,".format,
        "000001,1,2,1,0,0,0,(),w{},,".format,
    ),
    "vectors": LineFormat("vectors", None, None, "w{} 0.5 1.5".format, "W0 0.5 {}".format),
    "rated pairs": LineFormat("gold", None, "word1,word2,score", "w{},dog,2".format, "w{},dog,".format),
    "two ratings": LineFormat(
        "gold", None, "word1,word2,similarity,association", "w{},dog,2,".format, "w{},dog,,".format
    ),
    "word lists": LineFormat("gold", "lists", "word,synonyms", "w{},a,b".format, "w{},".format),
}


def ingest_summary(store, kind, path, **options):
    options |= {"workers": 1, "tokenizer": "whitespace"} if kind in ("dictionary", "corpus") else {}
    result = getattr(store, f"ingest_{kind}")(path, name="source", replace=True, **options)
    return (result[0] if kind == "gold" else result).summary


def get_row_counts(summary):
    return [summary[key] for key in ("rows read", "rows stored", "rows skipped", "header rows")]


@pytest.fixture(scope="module")
def shared_store(tmp_path_factory):
    return Store(tmp_path_factory.mktemp("accounting") / "store")


@pytest.mark.parametrize("name", LINE_FORMATS)
@settings(fuzz_settings, max_examples=3)
@given(row_types=st.lists(st.sampled_from(["valid", "skipped", "blank"]), min_size=4, max_size=20))
@example(row_types=["skipped", "blank", "valid", "skipped"])
def test_summary_counts_equal_the_generated_counts(shared_store, name, row_types):
    kind, format, header, format_valid_row, format_skipped_row = LINE_FORMATS[name]
    formatters = {"valid": format_valid_row, "skipped": format_skipped_row, "blank": lambda _: ""}
    row_types = [row_type for row_type in ["valid", "valid", *row_types] if formatters[row_type]]
    lines = [formatters[row_type](number) for number, row_type in enumerate(row_types)]
    lines = [header, *lines] if header else lines
    path = write_file(shared_store.path.parent, "rows.txt", "\n".join(lines))
    summary = ingest_summary(shared_store, kind, path, format=format)
    expected = [
        sum(map(bool, lines)),
        row_types.count("valid"),
        row_types.count("skipped"),
        int(bool(header)),
    ]
    assert get_row_counts(summary) == expected
    assert summary["encoding"] == "utf-8"


@pytest.mark.parametrize(
    ("kind", "format"),
    [*(("dictionary", format) for format in SAMPLES), ("thesaurus", "wordnet"), ("thesaurus", "lmf")],
)
def test_structured_format_reports_balanced_counts(shared_store, tmp_path, kind, format):
    summary = ingest_summary(shared_store, kind, write_sample_files(tmp_path, SAMPLES[format]))
    read_count, stored_count, skipped_count, header_count = get_row_counts(summary)
    assert read_count == stored_count + skipped_count + header_count
    assert stored_count > 0


@pytest.mark.parametrize("variant", FILE_VARIANTS)
def test_table_counts_every_row_of_each_variant(tmp_path, variant):
    rows = [["word", "context"], ["猫", "動物"], ["犬", ""], ["虎", "猛獣"]]
    name, content, *option = FILE_VARIANTS[variant](rows)
    options = ReadOptions.from_arguments(**{option[0].removeprefix("--"): option[1]} if option else {})
    file, skipped = open_input_file(write_file(tmp_path, name, content), options), SkipCounter()
    assert open_table(file, [WORD, Column("context", ("文脈",))]).read_columns(skipped)["word"] == [
        "猫",
        "虎",
    ]
    skipped.count_stored(2)
    assert summarize_input([file], skipped)["skipped, no context"].startswith("1 (")


def test_lost_row_fails_the_ingest(tmp_path):
    file, skipped = open_input_file(write_file(tmp_path, "t.txt", "a\n\nb\n")), SkipCounter()
    assert list(file.iter_rows(skipped)) == [(1, "a"), (3, "b")]
    skipped.count_stored()
    skipped.add_part("unused element")
    with pytest.raises(SimstoreError, match=r"the 2 rows read from .* are not all accounted for"):
        summarize_input([file], skipped)
