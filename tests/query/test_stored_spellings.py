"""Words whose stored spelling is not case-folded: those of `keep_case` sources, and of earlier releases."""

import duckdb
import pytest
from pytest import approx

from simstore import SimstoreError, Store, UnknownWordError
from tests.support.database import fetch_rows, get_database

VECTORS = "5 2\nApple 1 0\napple 0 1\nphone 4 3\n口 1 1\nかゝし 3 4\n"


@pytest.fixture(scope="module")
def vector_store(tmp_path_factory):
    directory = tmp_path_factory.mktemp("spellings")
    (directory / "words.vec").write_text(VECTORS, "utf-8")
    store = Store(directory / "store")
    store.ingest_vectors(directory / "words.vec", keep_case=True)
    store.solve("words", name="cased", top=2)
    with duckdb.connect(get_database(store).file) as connection:  # As an earlier release stored it.
        connection.execute("update _model_words set word = 'かゝし' where word = 'かかし'")
    return store


def test_every_interface_prefers_the_stored_spelling(vector_store, both_versions):
    words, scores = ["Apple", "apple", "Ａｐｐｌｅ", "APPLE", "かゝし"], approx([0.8, 0.6, 0.8, 0.6, 0.96])
    assert [vector_store.similarity(word, "phone") for word in words] == scores
    assert vector_store.similarities([(word, "phone") for word in words])["score"].to_pylist() == scores
    assert [vector_store.compare(word, "phone")["score"][0].as_py() for word in words] == scores
    table = f"unnest({words}) with ordinality as typed(w, n)"
    similarities, nearest, compared, expanded = both_versions(
        vector_store,
        [
            f"select similarity(w, 'phone') from {table} order by n",
            f"select neighbor from {table}, nearest(w, k := 1) order by n",
            f"select neighbor from {table}, compare_neighbors(w, k := 1) order by n",
            f"select word from expand_words({words}, k := 1) where rank = 0",
        ],
    )
    assert [score for (score,) in similarities] == scores
    assert nearest == compared == [("phone",), ("かゝし",), ("phone",), ("かゝし",), ("口",)]
    assert expanded == [("Apple",), ("apple",), ("かゝし",)]


def test_word_lists_keep_case(vector_store):
    table = vector_store.neighbors("phone", among=["Apple", "apple"], k=2)
    assert table["neighbor"].to_pylist() == ["Apple", "apple"]


def test_phrase_does_not_fall_back_to_its_first_word(vector_store):
    with pytest.raises(UnknownWordError):
        vector_store.similarity("口にした", "phone")


def test_compare_scores_readings_of_unknown_words(store, tmp_path):
    (tmp_path / "d.tsv").write_text("猫\t動物\n犬\t動物\n", "utf-8")
    store.ingest_dictionary(tmp_path / "d.tsv")
    store.solve("d", "edit", parameters={"reading": True}, top=0)
    assert store.compare("子供", "こども")["score"].to_pylist() == [store.similarity("子供", "こども")] == [1]


def test_append_follows_keep_case(store, tmp_path):
    for name, text in {"a": "we like Apple phones", "b": "we like Orange and orange juice"}.items():
        (tmp_path / f"{name}.txt").write_text(text)
    store.ingest_corpus(tmp_path / "a.txt", name="cased", keep_case=True)
    store.ingest_corpus(tmp_path / "b.txt", name="cased", append=True)
    assert {("Apple",), ("Orange",), ("orange",)} <= set(fetch_rows(store, "select word from _words"))
    store.ingest_corpus(tmp_path / "a.txt", name="folded")
    with pytest.raises(SimstoreError, match="keep_case"):
        store.ingest_corpus(tmp_path / "b.txt", name="folded", append=True, keep_case=True)


def test_dictionary_and_thesaurus_keep_case(cli, store, tmp_path):
    (tmp_path / "d.tsv").write_text("Apple\ta company\napple\ta fruit\nmac\ta computer by Apple\n")
    (tmp_path / "t.csv").write_text("child,parent\nApple,company\napple,fruit\n")
    assert cli("ingest", "dictionary", tmp_path / "d.tsv", "--keep-case").exit_code == 0
    assert cli("ingest", "thesaurus", tmp_path / "t.csv", "--keep-case").exit_code == 0
    assert store.source("d").summary["headwords"] == 3
    assert fetch_rows(store, "select hypernym from hypernyms('Apple')") == [("company",)]
    assert fetch_rows(store, "select hypernym from hypernyms('apple')") == [("fruit",)]
