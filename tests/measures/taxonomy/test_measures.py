"""The thesaurus measures on hierarchies small enough to score by hand."""

from math import exp, inf, log

import numpy as np
import pytest

from simstore import Store
from simstore.errors import SimstoreError
from simstore.measures import registry
from tests.support.database import fetch_rows
from tests.support.file_variants import write_file
from tests.support.scorers import ONE_WORKER, build_scorer, open_model, score_all_pairs
from tests.support.small_thesauri import ingest_animals, ingest_links


def score_pairs(store, model, *pairs):
    return store.similarities(pairs, model=model)["score"].to_pylist()


def to_tuples(table):
    return [tuple(row.values()) for row in table.to_pylist()]


@pytest.fixture(scope="module")
def animal_store(tmp_path_factory):
    directory = tmp_path_factory.mktemp("animals")
    return ingest_animals(Store(directory / "store"), directory)


@pytest.mark.parametrize(
    ("measure", "parameters", "a", "b", "expected"),
    [
        ("wu_palmer", {}, "猫", "虎", 1),
        ("wu_palmer", {}, "猫", "犬", 2 * 3 / (4 + 4)),
        ("wu_palmer", {}, "猫", "雀", 2 * 2 / (4 + 3)),
        ("leaf", {}, "猫", "犬", 1 - 1 / 3),
        ("leaf", {}, "猫", "雀", 1 - 2 / 3),
        ("leaf", {}, "猫", "桜", 0),
        ("path", {}, "猫", "桜", 1 / (1 + 5)),
        ("leacock_chodorow", {}, "猫", "雀", -log((1 + 3) / (2 * 4))),
        ("resnik", {}, "猫", "犬", -log(3 / 8)),
        ("lin_ic", {}, "猫", "雀", 2 * log(5 / 8) / (2 * log(1 / 8))),
        ("jiang_conrath", {}, "猫", "犬", -(2 * log(8) - 2 * log(8 / 3))),
        # 猫 4, 虎 1, 犬 2 and 桜 1; 雀, さくら and たま are not in the corpus, and count once each.
        ("resnik", {"frequencies": "news"}, "猫", "犬", -log((4 + 1 + 2 + 1 + 1) / 11)),
        ("lin_ic", {"frequencies": "news"}, "猫", "雀", 2 * log(10 / 11) / (log(6 / 11) + log(2 / 11))),
        ("network", {}, "猫", "桜", -5),
        ("network", {"length.hypernym": 0.5}, "猫", "桜", -2.5),
        ("network", {"length.hyponym": 0.5}, "猫", "桜", -2.5),
        ("link", {"type": "hypernym"}, "猫", "犬", 0),
        ("edr", {}, "猫", "虎", 1 - exp(-(1 + 0.5 * 1))),
        ("edr", {"w_alpha": 2, "w_beta": 1}, "たま", "さくら", 1 - exp(-(2 * 1 + 2 * 2 / (3 + 2)))),
        # From 犬, the senses of たま are 2, 3 and 5 links away.
        ("path", {"senses": "max"}, "犬", "たま", 1 / 3),
        ("path", {"senses": "min"}, "犬", "たま", 1 / 6),
        ("path", {"senses": "mean"}, "犬", "たま", (1 / 3 + 1 / 4 + 1 / 6) / 3),
        ("path", {"senses": "median"}, "犬", "たま", 1 / 4),
        ("path", {"senses": "median"}, "犬", "さくら", (1 / 6 + 1) / 2),
        ("path", {"senses": "weighted"}, "犬", "たま", (3 / 3 + 1 / 4) / 4),
        ("path", {"senses": "weighted"}, "犬", "さくら", (1 / 6 + 1 / 2) / (1 + 1 / 2)),
    ],
)
def test_score_matches_worked_example(animal_store, measure, parameters, a, b, expected):
    scorer = build_scorer(animal_store, animal_store.source("t"), measure, parameters)
    assert scorer.score_words([a, b], [b, a], ONE_WORKER) == pytest.approx([expected] * 2)


def test_node_with_two_parents_uses_the_best_root_paths(store, tmp_path):
    ingest_links(store, tmp_path, "r>a a>b b>c c>x c>y r>x")
    store.solve("t")
    scores = score_pairs(store, None, ("x", "x"), ("x", "y"), ("y", "x"), ("x", "c"))
    assert scores == pytest.approx([1, 8 / 10, 8 / 10, 8 / 9])
    assert to_tuples(store.explain("x", "y")) == [(0.8, "c", "c > x", "c > y")]


def test_nodes_without_a_common_root_score_the_floor(store, tmp_path):
    ingest_links(store, tmp_path, "r>x s>y")
    for measure, floor in {"wu_palmer": 0, "path": 0, "jiang_conrath": -inf, "network": -inf}.items():
        store.solve("t", measure, name=measure)
        assert score_pairs(store, measure, ("x", "y"), ("y", "x")) == [floor, floor]
        assert store.similarity("x", "y", model=measure) == floor
        assert store.neighbors("x", model=measure)["neighbor"].to_pylist() == ["r"]
    assert to_tuples(store.explain("x", "y")) == [(0, None, "x", "y")]
    assert to_tuples(store.explain("x", "y", model="network")) == [(-inf, "x (no path) y")]


def test_each_family_explains_a_pair(store, tmp_path, both_versions):
    links = "child,parent,relation\nhot,heat,\ncold,heat,\nhot,cold,antonym\nice,cold,is-a\n"
    store.ingest_thesaurus(write_file(tmp_path, "t.csv", links))
    store.solve("t", ["network", "link", "edr", "walk", "path"], top=1)
    assert to_tuples(store.explain("ice", "hot", model="t_network")) == [
        (-2, "ice –is_a→ cold –antonym of→ hot")
    ]
    assert to_tuples(store.explain("hot", "cold", model="t_link")) == [("hot –antonym→ cold", 1)]
    assert to_tuples(store.explain("hot", "cold", model="t_edr")) == [("parent: heat", 0.5)]
    contributions = store.explain("ice", "cold", model="t_walk", k=99)["contribution"].to_pylist()
    assert sum(contributions) == pytest.approx(store.similarity("ice", "cold", model="t_walk"))
    queries = [
        "from shared_contexts('ice', 'cold', model := 't_path')",
        "from contexts('ice', model := 't_path')",
    ]
    queries += [f"from shared_contexts('hot', 'cold', model := 't_{name}')" for name in ("link", "edr")]
    assert both_versions(store, queries)[:2] == [[("cold", 1 / 2), ("heat", 1 / 4)], [("ice", 1)]]


@pytest.mark.parametrize("measure", ["wu_palmer", "network", "edr", "walk"])
def test_pair_summary_names_the_deepest_common_ancestor(store, tmp_path, measure):
    ingest_links(store, tmp_path, "r>a a>x a>y r>z s>w")
    store.solve("t", measure, name="m", top=0)
    reasons = open_model(store, "m").summarize_pairs([("x", "y"), ("x", "z"), ("x", "a"), ("x", "w")])
    assert reasons == ["under: a", "under: r", "under: a", ""]


def test_walk_scores_are_the_cosines_of_its_vectors(store, tmp_path):
    ingest_links(store, tmp_path, "r>a a>x a>y r>z")
    store.solve("t", "walk", top=0)
    reader = open_model(store, "t_walk")
    matrix, is_dense = registry.get_family(reader.model.family).load_cosine_vectors(reader)
    vectors = matrix.toarray() / np.linalg.norm(matrix.toarray(), axis=1, keepdims=True)
    assert not is_dense
    assert vectors @ vectors.T == pytest.approx(score_all_pairs(reader.load_scorer()), abs=1e-6)


@pytest.mark.parametrize(
    ("measure", "parameters"), [("link", {"type": "antonim"}), ("network", {"length.antonim": 2})]
)
def test_unknown_link_type_is_rejected(animal_store, measure, parameters):
    with pytest.raises(SimstoreError, match=r"link type 'antonim'.*hypernym"):
        animal_store.solve("t", measure, parameters=parameters)


def test_link_accepts_japanese_relation_names(store, tmp_path):
    store.ingest_thesaurus(write_file(tmp_path, "ja.csv", "子,親,関係\n暑い,寒い,対義語\n寒い,気温,上位語\n"))
    store.solve("ja", "link", top=0)
    assert score_pairs(store, "ja_link", ("寒い", "暑い"), ("寒い", "気温")) == [1, 0]


def test_all_measures_solve_a_thesaurus_without_links(cli, store, tmp_path):
    store.ingest_thesaurus(write_file(tmp_path, "groups.csv", "猫,ネコ\n犬,イヌ\n"), format="groups")
    result = cli("solve", "groups", "--measure", "all")
    assert result.exit_code == 0
    assert "no antonyms" in result.stderr
    assert fetch_rows(store, "select model from compare('猫', '犬') where score > 0") == []


def test_hierarchy_over_memory_limit_is_rejected(store, tmp_path):
    ingest_links(store, tmp_path, " ".join(f"n{depth}>n{depth + 1}" for depth in range(1500)))
    with pytest.raises(SimstoreError, match=r"ancestors.*GB"):
        store.solve("t", memory="50MB")
