"""The hierarchy of an ingested thesaurus, through its views and macros."""

import pytest

from simstore.errors import SimstoreError
from tests.support.database import fetch_rows
from tests.support.file_variants import write_file
from tests.support.small_thesauri import ANIMAL_PATHS, ingest_links


@pytest.mark.parametrize("links", ["r>a a>b b>a", "b>a a>b r>a"])
def test_cycle_is_reported_and_its_closing_link_ignored(store, tmp_path, links):
    assert ingest_links(store, tmp_path, links).summary["cycle paths"] == "a > b > a"
    assert fetch_rows(store, "select node, target from thesaurus_links where not is_parent") == [("a", "b")]
    store.solve("t")
    assert store.similarity("a", "b") == pytest.approx(4 / 5)


def test_hypernyms_and_hyponyms_list_words_with_distances(store, tmp_path, both_versions):
    store.ingest_thesaurus(write_file(tmp_path, "classes.csv", ANIMAL_PATHS))
    store.ingest_thesaurus(write_file(tmp_path, "is.csv", "猫,ペット\nペット,動物\n猫,動物\nCat,ペット\n"))
    query_words = "(values ('猫'), ('ＣＡＴ'), ('石'), (null)) as t(word)"
    assert both_versions(
        store,
        [
            "from hypernyms('猫')",
            "select hyponym, distance from hyponyms('植物', thesaurus := 'classes')",
            "from hyponyms('猫')",
            f"select word, hypernym from {query_words}, hypernyms(word, levels := 1) order by all",
        ],
    ) == [
        [
            ("classes", "猫科", 1),
            ("is", "ペット", 1),
            ("is", "動物", 1),
            ("classes", "哺乳類", 2),
            ("classes", "動物", 3),
        ],
        [("花", 1), ("さくら", 2), ("たま", 2), ("桜", 2)],
        [],
        [("猫", "ペット"), ("猫", "動物"), ("猫", "猫科"), ("ＣＡＴ", "ペット")],
    ]
    with pytest.raises(SimstoreError, match="nope"):
        store.sql("from hypernyms('猫', thesaurus := 'nope')")
