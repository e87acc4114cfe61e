"""Senses, their neighbour lists and expansion weights, on a model-written dictionary and thesaurus."""

import json

import pytest

from simstore import SimstoreError, Store, UnknownWordError
from simstore.sources.thesaurus.graph import Sense, Thesaurus
from simstore.sources.thesaurus.tables import write_thesaurus
from tests.support.applications import get_topic_store, to_tuples
from tests.support.database import get_database
from tests.support.recall_oracle import ingest_entries

# Each node's parent, words and definition.
SYNSETS = {
    "thing": (None, ["thing"], "thing"),
    "firm": ("thing", ["firm"], "money trade"),
    "land": ("thing", ["land"], "soil river"),
    "lender": ("firm", ["bank", "lender"], "firm money loan"),
    "insurer": ("firm", ["insurer", "underwriter"], "firm money risk"),
    "loan": ("firm", ["loan"], "money firm"),
    "shore": ("land", ["bank", "shore"], "land river slope"),
    "beach": ("land", ["beach"], "land sand slope"),
    "river": ("land", ["river"], "land water"),
}
FINANCE_WORDS = {"lender", "firm", "insurer", "underwriter", "loan"}
LAND_WORDS = {"shore", "land", "beach", "river"}
MODELS = ["t_wu_palmer", "t_walk", "toy_recall", "combined"]


@pytest.fixture(scope="module")
def store(tmp_path_factory):
    store, thesaurus = Store(tmp_path_factory.mktemp("senses") / "store"), Thesaurus()
    for node, (parent, words, _) in SYNSETS.items():
        if parent:
            thesaurus.add_link(node, parent)
        for word in words:
            thesaurus.add_word(word, node, Sense(count=5 if node == "lender" else 1))
    write_thesaurus(get_database(store), thesaurus, name="t", settings={})
    ingest_entries(store, [(word, text) for _, words, text in SYNSETS.values() for word in words])
    store.solve("t", ["wu_palmer", "walk"])
    store.solve("toy")
    store.blend("t_walk", "toy_recall", name="combined")
    return store


def test_senses_agree_in_python_sql_and_cli(store, both_versions, cli):
    nodes = [(1, "bank, lender (firm)"), (2, "bank, shore (land)")]
    definitions = [(1, "firm money loan"), (2, "land river slope")]
    for model, expected in {"t_walk": nodes, "toy_recall": definitions, "combined": definitions}.items():
        assert to_tuples(store.senses("Bank", model=model)) == expected
        queries = [
            f"from senses('Bank', model := '{model}')",
            f"from senses('zz', model := '{model}')",
            f"""select word, count(*) from (values ('bank'), ('river'), ('zz'), (null)) as t(word),
            senses(t.word, model := '{model}') group by word order by word""",
        ]
        assert both_versions(store, queries) == [expected, [], [("bank", 2), ("river", 1)]]
    output = cli("senses", "bank", "--model", "t_walk", "--output", "json", "--store", store.path).stdout
    assert [tuple(row.values()) for row in json.loads(output)] == nodes
    with pytest.raises(UnknownWordError):
        store.senses("zz")


@pytest.mark.parametrize("model", MODELS)
def test_each_sense_lists_its_own_words_with_the_pair_scores(store, model):
    rows = store.neighbors("bank", model=model, by_sense=True).to_pylist()
    finance, land = ([row["neighbor"] for row in rows if row["sense"] == sense] for sense in (1, 2))
    assert (finance[0], land[0]) == ("lender", "shore")
    assert set(finance) - {"thing"} == FINANCE_WORDS
    assert set(land) - {"thing"} == LAND_WORDS
    scores = store.similarities([("bank", row["neighbor"]) for row in rows], model=model)["score"]
    assert [row["score"] for row in rows] == pytest.approx(scores.to_pylist(), abs=1e-6)


@pytest.mark.parametrize("model", MODELS)
@pytest.mark.parametrize(("context", "sense"), [("a bank on the river", 2), ("a bank loan", 1), ("", 1)])
def test_context_selects_one_list(store, model, context, sense):
    rows = store.neighbors("bank", model=model, by_sense=True).to_pylist()
    expected = [row for row in rows if row["sense"] == sense]
    assert store.neighbors("bank", model=model, context=context).to_pylist() == expected


def test_filters_apply_to_sense_lists(store, cli):
    def list_neighbors(**options):
        table = store.neighbors("bank", model="t_wu_palmer", by_sense=True, **options)
        return to_tuples(table.select(["sense", "neighbor"]))

    assert list_neighbors(k=1) == list_neighbors(min_score=1) == [(1, "lender"), (2, "shore")]
    assert list_neighbors(among=["beach", "loan", "zz"]) == [(1, "loan"), (2, "beach")]
    assert list_neighbors(among=["zz"]) == []
    assert list_neighbors(k=1, include_self=True) == [(1, "bank"), (2, "bank")]
    assert "shore" in cli("neighbors", "bank", "--context", "river", "-k", 1, "--store", store.path).stdout


def test_model_without_senses_raises(tmp_path_factory):
    topic_store = get_topic_store(tmp_path_factory.getbasetemp())
    with pytest.raises(SimstoreError, match="cosine has no senses"):
        topic_store.neighbors("w001", model="cosine", by_sense=True)


@pytest.mark.parametrize("model", MODELS)
def test_only_exact_synonyms_expand_with_weight_1(store, model, both_versions):
    rows = to_tuples(store.expand("insurer bank", model=model))
    weights = {(word, alternative): weight for word, rank, alternative, weight in rows if rank}
    assert weights.pop(("insurer", "underwriter")) == 1
    # Each shares one of the two senses of "bank".
    assert all(0.5 < weights.pop(("bank", synonym)) <= 0.6 for synonym in ("lender", "shore"))
    assert 0 < max(weights.values()) <= 0.2
    queries = [
        f"from expand_words(['insurer', 'bank'], model := '{model}')",
        f"""select e.* from (values ('insurer'), ('bank')) as t(word),
        expand_words([t.word], model := '{model}') as e order by e.word desc, rank""",
    ]
    assert both_versions(store, queries) == [[pytest.approx(row) for row in rows]] * 2
