"""Wordnets as their publishers distribute them: with other files, and in several files."""

import pytest

from tests.support.database import fetch_rows
from tests.support.dictionary_samples import LMF, WNJPN, WORDNET, write_sample_files
from tests.support.file_variants import build_zip, write_file

OTHER_FILES = {"bin/wnb": b"\x7fELF\0\0\0\0\0\0", "doc/wn.pdf": b"%PDF-1.4", "NEWS": "kept\tout of it\n"}


@pytest.mark.parametrize("kind", ["dictionary", "thesaurus"])
@pytest.mark.parametrize("prefix", ["", "dict/"])
@pytest.mark.parametrize("is_archive", [False, True])
def test_other_files_of_a_database_directory_are_counted(store, tmp_path, kind, prefix, is_archive):
    files = {prefix + name: content for name, content in WORDNET.items()} | OTHER_FILES
    if is_archive:
        path = write_file(tmp_path, "wn.zip", build_zip(files))
    else:
        path = write_sample_files(tmp_path / "wn", files)
    summary = getattr(store, f"ingest_{kind}")(path).summary
    assert (summary["format"], summary["senses"], summary["rows stored"]) == ("wordnet", 8, 8)
    assert summary["skipped, unused file"].startswith("4 ")  # Also noun.exc.


def test_named_files_and_adjacent_tables_are_read(store, tmp_path):
    files = WORDNET | {"a.tsv": "dog\ta loud pet\n", "b.txt": "hen\ta farm bird\n"}
    directory = write_sample_files(tmp_path / "wn", files)
    assert store.ingest_dictionary(directory, name="a").summary["senses"] == 9
    assert store.ingest_dictionary([directory, directory / "b.txt"], name="b").summary["senses"] == 10


def test_citation_file_of_an_lmf_package_is_counted(store, tmp_path):
    directory = write_sample_files(tmp_path / "omw", LMF | {"citation.bib": "@misc{a,\n title={b},\n}\n"})
    summary = store.ingest_thesaurus(directory).summary
    assert (summary["words"], summary["skipped, unused file"]) == (3, "1 (citation.bib)")


@pytest.mark.parametrize("kind", ["dictionary", "thesaurus"])
def test_rejected_senses_and_examples_of_japanese_wordnet_are_skipped(store, tmp_path, kind):
    files = {
        "wnjpn-all.tab": "00000010-n\t猫\thand\n00000010-n\t机\tXXXX\n",
        "wnjpn-def.tab": WNJPN["wnjpn-def.tab"],
        "wnjpn-exe.tab": "00000010-n\t0\tthe pet sleeps\t猫が寝る\n",
    }
    summary = getattr(store, f"ingest_{kind}")(write_sample_files(tmp_path / "wn", files)).summary
    assert (summary["senses"], summary["rows read"]) == (1, 4)
    assert summary["skipped, sense rejected as XXXX"] == "1 (机)"
    assert summary["skipped, example sentence"] == "1 (wnjpn-exe.tab:1)"


def test_rejected_senses_are_skipped_below_a_title(store, tmp_path):
    rows = "Word list\n\n00000010-n\t猫\thand\n00000010-n\t机\tXXXX\n"
    store.ingest_thesaurus(write_file(tmp_path, "wnjpn-all.tab", rows))
    assert fetch_rows(store, "select word from thesaurus_words") == [("猫",)]


def test_omw_gaps_and_markers_are_not_words(store, tmp_path):
    rows = "00000001-n\teng:lemma\tGAP!\n00000002-a\teng:lemma\taplenty(ip)\n"
    store.ingest_thesaurus(write_file(tmp_path, "wn.tab", rows))
    assert fetch_rows(store, "select word from thesaurus_words") == [("aplenty",)]


def test_checksum_covers_the_companion_file(store, tmp_path):
    path = write_sample_files(tmp_path / "wn", WNJPN) / "wnjpn-ok.tab"
    first_source = store.ingest_dictionary(path, name="a")
    assert first_source.summary["companion file"] == "wnjpn-def.tab"
    both_paths = [path, path.with_name("wnjpn-def.tab")]
    assert store.ingest_dictionary(both_paths, name="b").checksum == first_source.checksum
    write_file(path.parent, "wnjpn-def.tab", "00000010-n\t0\ta big pet\t大きい動物\n")
    assert store.ingest_dictionary(path, name="c").checksum != first_source.checksum
