"""Notation within thesaurus files: Solr's boosts, 分類語彙表's marks and numbers, and slashes in levels."""

import pytest

from tests.support.database import fetch_rows
from tests.support.file_variants import write_file


@pytest.mark.parametrize("format", [None, "groups", "solr"])
def test_solr_boost_is_the_sense_count(store, tmp_path, format):
    path = write_file(tmp_path, "s.txt", "sofa, long seat|0.5, a|b, c\\|2\n")
    store.ingest_thesaurus(path, format=format)
    expected = {"sofa": 1, "long seat": 0.5, "a|b": 1, "c|2": 1}
    assert dict(fetch_rows(store, "select word, count from thesaurus_words")) == expected


def test_solr_mapping_merges_a_term_with_its_boosted_form(store, tmp_path):
    store.ingest_thesaurus(write_file(tmp_path, "s.txt", "Sofa => sofa|2, seat|.25\n"))
    rows = fetch_rows(store, "select word, count, expands, is_expansion from thesaurus_words order by word")
    assert rows == [("seat", 0.25, False, True), ("sofa", 2, True, True)]


def test_bunruidb_affix_marks_are_removed(store, tmp_path):
    words = ["－化", "超－", "−製", "…によると", "コーヒー", "Ｘ－線", "〓葉"]
    records = "".join(f"1,1,A,体,関係,作用,変化,1.1500,01,01,01,{word},{word},よみ,みよ\n" for word in words)
    source = store.ingest_thesaurus(write_file(tmp_path, "bunruidb.txt", records))
    stored_words = {word for (word,) in fetch_rows(store, "select word from thesaurus_words")}
    assert stored_words == {"化", "超", "製", "によると", "コーヒー", "x-線"}
    assert source.summary["rows skipped"] == 1


def test_class_numbers_are_parallel_across_parts_of_speech(store, tmp_path):
    rows = "word,class_number\n増加,1.1580\n増える,2.1580\n広がる,2.1581\n笑う,2.3030\nまた,4.1580\n"
    store.ingest_thesaurus(write_file(tmp_path, "t.csv", rows))
    store.solve("t", measure="wu_palmer")
    scores = [store.similarity("増加", word) for word in ("増える", "広がる", "笑う", "また")]
    assert scores == pytest.approx([2 * common_depth / (5 + 5) for common_depth in (4, 3, 1, 1)])


def test_slash_in_a_level_column_is_part_of_the_label(store, tmp_path):
    rows = "word,level1,level2\nw,a/b,c\nx,a,b/c\ny,a\\,b\nz,/,\n"
    store.ingest_thesaurus(write_file(tmp_path, "t.csv", rows))
    for word, expected in {"w": ["c", "a/b"], "x": ["b/c", "a"], "y": ["b", "a\\"], "z": ["/"]}.items():
        assert [row[1] for row in fetch_rows(store, "from hypernyms(?)", [word])] == expected
