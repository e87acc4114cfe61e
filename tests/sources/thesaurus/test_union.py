"""The union of thesauri, and the walk's options that connect a graph further."""

import numpy as np
import pytest

from simstore import SimstoreError
from tests.support.database import fetch_rows
from tests.support.rated_stores import write_tsv


def add_thesaurus(store, name, senses, links=()):
    paths = [write_tsv(store, f"{name}.tsv", [("word", "node"), *senses])]
    if links:
        paths.append(write_tsv(store, f"{name}_links.tsv", [("node", "target", "relation"), *links]))
    store.ingest_thesaurus(paths, name=name)


@pytest.fixture
def store(store):
    add_thesaurus(store, "a", [("猫", "n1"), ("ねこ", "n1"), ("動物", "n2")], [("n1", "n2", "hypernym")])
    add_thesaurus(store, "b", [("ねこ", "n1"), ("キャット", "n1"), ("子猫", "n2"), ("こねこ", "n2")])
    return store


def test_union_has_every_sense_and_link_under_distinct_keys(store, cli):
    assert cli("ingest", "union", "a", "b", "--name", "u").exit_code == 0
    query = "select word, {} from thesaurus_words where source {} order by all"
    assert fetch_rows(store, query.format("node", "= 'u'")) == fetch_rows(
        store, query.format("source || ':' || node", "<> 'u'")
    )
    links = fetch_rows(store, "select node, target, is_parent from thesaurus_links where source = 'u'")
    assert links == [("a:n1", "a:n2", True)]


@pytest.mark.parametrize("kanji", [False, True])
def test_walk_crosses_thesauri_through_words_and_optionally_kanji(store, kanji):
    store.ingest_union("a", "b", name="u")
    store.solve("u", "walk", parameters={"kanji": kanji}, top=0, workers=1)
    if not kanji:
        assert store.similarity("ねこ", "キャット") > store.similarity("猫", "キャット") > 0
    assert (store.similarity("猫", "子猫") > 0) == kanji


def test_weighted_walk_matches_dense_pagerank(store):
    add_thesaurus(store, "c", [("x", "n1"), ("x", "n2"), ("y", "n1"), ("z", "n2")])
    store.solve("c", "walk", parameters={"senses": "weighted", "epsilon": 1e-12}, top=0, workers=1)
    graph = np.zeros((5, 5))  # x, y, z, n1, n2.
    graph[[0, 0, 1, 2], [3, 4, 3, 4]] = [1, 2**-0.5, 1, 1]
    graph += graph.T
    pagerank = 0.15 * np.linalg.inv(np.eye(5) - 0.85 * graph / graph.sum(axis=1, keepdims=True))
    vectors = np.maximum(np.log(pagerank * graph.sum() / graph.sum(axis=1)), 0)
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    assert [store.similarity("x", word) for word in "yz"] == pytest.approx(
        vectors[1:3] @ vectors[0], abs=1e-5
    )


@pytest.mark.parametrize(
    ("sources", "name", "message"),
    [
        (["a"], "u", "two or more distinct"),
        (["a", "a"], "u", "two or more distinct"),
        (["a", "b"], "a", "one of its inputs"),
        (["a", "missing"], "u", "missing"),
    ],
)
def test_invalid_arguments_are_rejected(store, sources, name, message):
    with pytest.raises(SimstoreError, match=message):
        store.ingest_union(*sources, name=name, replace=True)
