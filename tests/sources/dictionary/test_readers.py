"""Detection and reading of each dictionary format."""

from typing import get_args

import pytest

from simstore.errors import InputError, SimstoreError
from simstore.io.files import list_input_files
from simstore.io.skipped import SkipCounter
from simstore.sources.dictionary import DictionaryFormat
from simstore.sources.dictionary.formats import READERS, group_files_by_format, read_dictionary
from tests.support.dictionary_samples import LMF, SAMPLES, WNJPN, WORDNET, write_sample_files
from tests.support.file_variants import build_zip, write_file

# By sample name: the entries, sorted by headword, and the count of each skip reason.
EXPECTED = {
    "wordnet": (
        [
            ("cat", "a tractor that moves slowly", "noun"),
            ("cat", "a small furry pet", "noun"),
            ("furry", "covered with fur", "adjective"),
            ("hairy", "having hair", "adjective"),
            ("house cat", "a small furry pet", "noun"),
            ("move", "change place", "verb"),
            ("pet", "an animal kept at home", "noun"),
            ("slowly", "without speed", "adverb"),
        ],
        {"unused file": 1},
    ),
    "lmf": (
        [("cat", "a small pet", "noun"), ("pet", "a tame & loved animal", "noun")],
        {"language not en": 1}
        | {f"unused element {tag}": 1 for tag in ("Count", "SenseRelation", "Example", "SynsetRelation")},
    ),
    "omw": (
        [("猫", "小さい動物。鼠を捕る", "noun"), ("発泡する", "泡を出す", "verb")],
        {"example sentence": 1, "no definition": 1, "definition that no word uses": 1},
    ),
    "wnjpn": ([("猫", "小さい動物", "noun")], {}),
    "kaikki": (
        [
            ("ねこ", "小さい動物。", "noun"),
            ("ねこ", "その毛皮。", "noun"),
            ("ネコ", "ねこ", "noun"),
            ("猫", "ねこ", None),
        ],
        {"inflected form": 1, "no definition": 1, "language not ja": 1},
    ),
    "yomitan": (
        [
            ("犬", "吠える動物", None),
            ("犬", "回し者", None),
            ("猫", "小さい動物", "noun"),
            ("猫", "三味線", "noun"),
        ],
        {"inflected form": 1, "unused file": 2}
        | {f"unused element {name}": 1 for name in ("tags", "rt", "example-sentence", "backlink")},
    ),
}


def read_entries(path, language=None):
    skipped = SkipCounter()
    entries = read_dictionary(group_files_by_format(list_input_files(path)), skipped, language)
    return sorted((entry[:3] for entry in entries), key=lambda entry: entry[0]), skipped.counts


@pytest.mark.parametrize("format", SAMPLES)
def test_format_is_read_from_directory_and_zip_archive(tmp_path, format):
    assert read_entries(write_sample_files(tmp_path / "plain", SAMPLES[format])) == EXPECTED[format]
    assert read_entries(write_file(tmp_path, "packed.zip", build_zip(SAMPLES[format]))) == EXPECTED[format]


@pytest.mark.parametrize("format", SAMPLES)
def test_format_is_read_as_utf16_with_crlf(tmp_path, format):
    files = {name: text.replace("\n", "\r\n").encode("utf-16") for name, text in SAMPLES[format].items()}
    assert read_entries(write_sample_files(tmp_path, files)) == EXPECTED[format]


def test_formats_can_be_mixed(tmp_path):
    entries, _ = read_entries(write_sample_files(tmp_path, WORDNET | {"mine.tsv": "dog\ta pet that barks\n"}))
    assert len(entries) == 9
    assert ("dog", "a pet that barks", None) in entries


def test_language_option_selects_one_lexicon(tmp_path):
    assert read_entries(write_sample_files(tmp_path, LMF), "ja")[0] == [("猫", "小さい動物", "noun")]
    with pytest.raises(SimstoreError, match="Choose from: en, ja"):
        read_entries(tmp_path, "fr")


def test_japanese_wordnet_companion_file_is_loaded_or_reported_missing(tmp_path):
    write_sample_files(tmp_path, WNJPN)
    assert (
        read_entries(tmp_path / "wnjpn-ok.tab")
        == read_entries(tmp_path / "wnjpn-def.tab")
        == EXPECTED["wnjpn"]
    )
    (tmp_path / "wnjpn-def.tab").unlink()
    with pytest.raises(InputError, match=r"no definitions found.*wnjpn-def\.tab"):
        read_entries(tmp_path / "wnjpn-ok.tab")


def test_headwords_are_normalized_and_duplicates_are_counted(tmp_path):
    path = write_file(tmp_path, "d.tsv", "ﾊﾟﾝ\t食べ物\nパン\t食べ物\nＣ＋＋\t言語\n")
    assert read_entries(path) == ([("c++", "言語", None), ("パン", "食べ物", None)], {"repeated sense": 1})


@pytest.mark.parametrize("row", ["{definition}\t猫", "猫\tねこ\t{definition}", "1\t猫\t{definition}"])
def test_headerless_table_with_other_column_order_requires_columns(tmp_path, row):
    path = write_file(
        tmp_path, "d.tsv", f"{row}\n".format(definition="人に飼われる、爪の鋭い小さい動物。") * 3
    )
    with pytest.raises(
        InputError, match=r"more likely than column 2 to contain the definitions.*columns='1,3'"
    ):
        read_entries(path)


def test_omw_file_saved_as_csv_is_detected(tmp_path):
    [content] = SAMPLES["omw"].values()
    path = write_file(tmp_path, "wn.csv", "見本\n" + content.replace("\t", ",").replace("\n", ",\n"))
    assert read_entries(path)[0] == EXPECTED["omw"][0]


def test_format_literal_lists_every_reader():
    assert sorted(get_args(DictionaryFormat)) == sorted(READERS)
