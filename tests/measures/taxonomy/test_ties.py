"""The order of equal scores: by the query's sense, and then by the neighbour's frequency."""

import pytest

from simstore import Store
from simstore.sources.thesaurus.graph import Sense, Thesaurus
from simstore.sources.thesaurus.tables import write_thesaurus
from tests.support.database import get_database

# The sense count of each word of each node. Code-point order is the reverse of the expected order.
COUNTS = {"herb": {"cat": 0, "african tea": 0}, "man": {"cat": 2, "bozo": 1, "guy": 30}}
COUNTS["feline"] = {"cat": 18, "true cat": 0}
EXPECTED = ["true cat", "guy", "bozo", "african tea"]


def write_senses(store, counts_by_node):
    thesaurus = Thesaurus()
    for node, counts in counts_by_node.items():
        thesaurus.add_link(node, "entity")
        for word, count in counts.items():
            thesaurus.add_word(word, node, Sense(count=count))
    write_thesaurus(get_database(store), thesaurus, name="t", settings={})


@pytest.mark.parametrize("measure", ["wu_palmer", "network", "edr"])
def test_every_interface_orders_ties_by_frequency(tmp_path, measure, both_versions):
    store = Store(tmp_path / "store")
    write_senses(store, COUNTS)
    store.solve("t", measure, top=3)
    store.solve("t", measure, name="subset", top=3, words=["guy"])

    def list_neighbors(**options):
        return store.neighbors("cat", **options)["neighbor"].to_pylist()

    assert list_neighbors() == list_neighbors(model="subset") == EXPECTED[:3]
    assert list_neighbors(among=EXPECTED) == EXPECTED
    assert list_neighbors(among=["african tea", "bozo"], k=1) == ["bozo"]
    with_self = ["cat", *EXPECTED[:2]]
    assert list_neighbors(include_self=True) == list_neighbors(include_self=True, model="subset") == with_self
    queries = [f"select neighbor from nearest('cat', k := 3, include_self := {flag})" for flag in (0, 1)]
    assert [[word for (word,) in rows] for rows in both_versions(store, queries)] == [EXPECTED[:3], with_self]


def test_without_counts_polysemous_and_short_words_come_first(store):
    groups = {"car": ["オートモビル", "自動車", "車", "マシン"], "machine": ["マシン"]}
    write_senses(store, {node: dict.fromkeys(words) for node, words in groups.items()})
    store.solve("t")
    assert store.neighbors("自動車")["neighbor"].to_pylist() == ["マシン", "車", "オートモビル"]
