"""Clustering and its output files, against SciPy and a naive implementation."""

import json
import re
import shutil
from itertools import combinations
from xml.etree import ElementTree

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx
from scipy.cluster import hierarchy
from scipy.sparse import csr_array
from scipy.spatial.distance import squareform

from simstore import SimstoreError, Store
from simstore.apps.clustering.tree import Tree
from tests.support import recall_oracle
from tests.support.applications import (
    MEASURES,
    TOP,
    TOPICS,
    WORDS,
    compute_reference_weights,
    rank_neighbors,
    solve_complete_graph,
)
from tests.support.corpora import write_text_file
from tests.support.database import fetch_rows


@pytest.fixture
def writable_store(topic_store, store):
    return Store(shutil.copytree(topic_store.path, store.path))


def build_partition(words, cluster_numbers):
    assignments = list(zip(words, cluster_numbers, strict=True))
    return {
        frozenset(word for word, number in assignments if number == cluster)
        for cluster in set(cluster_numbers)
    }


def to_partition(table):
    return build_partition(*table.to_pydict().values())


def compute_scipy_linkage(weights, linkage):
    return hierarchy.linkage(1 - squareform((weights + weights.T) / 2, checks=False), linkage)


def list_reference_nodes():
    """Return the nodes of SciPy's average-linkage tree of the cosine model, leaves first."""
    return hierarchy.to_tree(compute_scipy_linkage(compute_reference_weights("cosine"), "average"), rd=True)[
        1
    ]


def make_random_graph(seed, size, density):
    rng = np.random.default_rng(seed)
    upper_triangle = np.triu(rng.random((size, size)) * (rng.random((size, size)) < density), 1)
    return upper_triangle + upper_triangle.T


def parse_newick(text):
    """Return each leaf's distances to its ancestors, nearest first, by label."""
    stack, subtree_leaves = [[]], []
    for token in re.findall(r"'(?:[^']|'')*'|:[^,()]+|[(),;]|[^(),:;\s']+", text):
        if token == "(":
            stack.append([])
        elif token == ")":
            subtree_leaves = stack.pop()
            stack[-1] += subtree_leaves
        elif token.startswith(":"):
            for _, lengths in subtree_leaves:
                lengths.append(float(token[1:]))
        elif token not in (",", ";"):
            label = token[1:-1].replace("''", "'") if token[0] == "'" else token.replace("_", " ")
            subtree_leaves = [(label, [])]
            stack[-1] += subtree_leaves
    return {label: np.cumsum(lengths) for label, lengths in stack[0]}


@given(st.integers(0, 9999), st.integers(2, 30))
def test_sparse_average_linkage_matches_scipy(seed, size):
    graph = make_random_graph(seed, size, 0.3)
    tree = Tree.from_graph(csr_array(graph), "average")
    actual = np.column_stack([tree.merges, tree.heights, tree.sizes[size:]])
    assert hierarchy.cophenet(actual) == approx(hierarchy.cophenet(compute_scipy_linkage(graph, "average")))


@given(st.integers(0, 9999), st.integers(2, 12))
def test_paris_matches_sequential_merging(seed, size):
    # The graph is complete: in a sparse one, the degree-1 neighbours of a node would tie.
    graph = make_random_graph(seed, size, 1) ** 4

    def compute_affinity(pair):
        a, b = map(list, pair)
        return graph[np.ix_(a, b)].sum() / (graph[a].sum() * graph[b].sum() or 1)

    clusters, expected = {frozenset([leaf]) for leaf in range(size)}, set()
    while len(clusters) > 1 and compute_affinity(
        pair := max(combinations(clusters, 2), key=compute_affinity)
    ):
        expected.add(pair[0] | pair[1])
        clusters = clusters - set(pair) | {pair[0] | pair[1]}
    tree = Tree.from_graph(csr_array(graph), "paris")
    actual = {
        frozenset(tree.get_leaves(node)) for node, height in enumerate(tree.heights, size) if height < 1
    }
    assert actual == expected


@pytest.mark.parametrize(
    ("measure", "linkage"), [("cosine", "single"), ("l2", "complete"), ("skew", "average")]
)
def test_word_list_clusters_match_scipy(topic_store, measure, linkage):
    table = topic_store.cluster(WORDS[::-1], model=measure, linkage=linkage, clusters=5, save=False)
    expected = hierarchy.fcluster(
        compute_scipy_linkage(compute_reference_weights(measure), linkage), 5, "maxclust"
    )
    assert to_partition(table) == build_partition(WORDS, expected)


@pytest.mark.parametrize("measure", MEASURES)
def test_vocabulary_is_clustered_from_stored_neighbors(topic_store, measure):
    graph = np.zeros((len(WORDS),) * 2)
    for word_id in range(len(WORDS)):
        neighbor_ids = rank_neighbors(measure, word_id)[:TOP]
        graph[word_id, neighbor_ids] = compute_reference_weights(measure)[word_id, neighbor_ids]
    expected = hierarchy.fcluster(compute_scipy_linkage(graph, "average"), 6, "maxclust")
    table = topic_store.cluster(model=measure, linkage="average", clusters=6, save=False)
    assert to_partition(table) == build_partition(WORDS, expected)
    assert to_partition(topic_store.cluster(model=measure, clusters=3, save=False)) == build_partition(
        WORDS, TOPICS
    )


def test_components_are_not_merged_and_oov_words_have_null_cluster(store):
    recall_oracle.ingest_entries(
        store, [(word, f"{word[0]} {word}x") for word in ("a1", "a2", "a3", "b1", "b2", "c1")]
    )
    store.solve("toy")
    actual = store.cluster(["b1", "zz", "a1", "c1", "a2", "b2", "a3"]).to_pydict()
    assert actual == {"word": ["a1", "a2", "a3", "b1", "b2", "c1", "zz"], "cluster": [1, 1, 1, 2, 2, 3, None]}


def test_label_omits_near_duplicate_words(store):
    duplicates = [(f"a{index}", "x a") for index in range(6)]
    recall_oracle.ingest_entries(store, [*duplicates, *((word, f"x {word}x") for word in "bcd")])
    store.solve("toy")
    store.cluster(clusters=1)
    assert fetch_rows(store, "select distinct label from clusters") == [("a0, b, c, d",)]


def test_clusterings_are_stored_by_name(writable_store, cli, both_versions):
    printed_rows = json.loads(cli("cluster", "--clusters", 3, "--name", "three", "--output", "json").stdout)
    assert "--replace" in cli("cluster", "--name", "three").stderr
    writable_store.cluster(clusters=2)
    writable_store.cluster(clusters=4)
    stored_rows, sizes = both_versions(
        writable_store,
        [
            "select word, cluster from clusters where name = 'three' order by word",
            "select name, max(cluster), count(*) from clusters where model = 'cosine' group by 1 order by 1",
        ],
    )
    assert stored_rows == sorted((row["word"], row["cluster"]) for row in printed_rows)
    assert sizes == [("latest", 4, 24), ("three", 3, 24)]
    writable_store.drop("cosine")
    assert fetch_rows(writable_store, "from _clusters") == []


def test_tree_stored_as_thesaurus_can_be_solved_and_evaluated(writable_store, tmp_path):
    store = writable_store
    store.cluster(WORDS, linkage="average", as_thesaurus="tree")
    store.solve("tree", "wu_palmer")
    nodes = list_reference_nodes()
    paths = [{node.id for node in nodes if word_id in node.pre_order()} for word_id in range(len(WORDS))]
    pairs = list(combinations(range(len(WORDS)), 2))
    expected = [2 * len(paths[a] & paths[b]) / (len(paths[a]) + len(paths[b])) for a, b in pairs]
    table = store.similarities([(WORDS[a], WORDS[b]) for a, b in pairs], model="tree_wu_palmer")
    assert table["score"].to_pylist() == approx(expected)
    gold = "".join(f"{WORDS[a]},{WORDS[b]},{score}\n" for (a, b), score in zip(pairs, expected, strict=True))
    store.ingest_gold(write_text_file(tmp_path / "gold.csv", f"word1,word2,score\n{gold}"))
    store.evaluate("gold", model="tree_wu_palmer")
    rows = fetch_rows(store, "select value, coverage from evaluations where metric = 'spearman'")
    assert rows == [(approx(1), 1)]
    with pytest.raises(SimstoreError, match="replace=True"):
        store.cluster(as_thesaurus="tree")
    with pytest.raises(SimstoreError, match=r"as_thesaurus='c'.*another name"):
        store.cluster(as_thesaurus="c", replace=True)


def test_newick_branch_lengths_match_scipy_heights(topic_store, tmp_path):
    topic_store.cluster(WORDS, linkage="average", newick=tmp_path / "t.nwk", save=False)
    merge_nodes = list_reference_nodes()[len(WORDS) :]
    distances = parse_newick((tmp_path / "t.nwk").read_text("utf-8"))
    for word_id, word in enumerate(WORDS):
        assert distances[word] == approx(
            [node.dist for node in merge_nodes if word_id in node.pre_order()], abs=1e-6
        )


def test_svg_and_newick_escape_special_characters(store, tmp_path):
    words = ["猫", "<script>&", "it's", "a_b", "a b", "(x:1,y);"]
    solve_complete_graph(store, words)
    store.cluster(svg=tmp_path / "t.svg", newick=tmp_path / "t.nwk")
    svg = ElementTree.parse(tmp_path / "t.svg")
    labels = list(parse_newick((tmp_path / "t.nwk").read_text("utf-8")))
    assert sorted(labels) == sorted(words)
    assert [element.text for element in svg.findall(".//{*}g/{*}text")] == labels
    assert len(svg.findall(".//{*}path")) == len(words) - 1


def test_large_dendrogram_has_one_row_for_each_cluster(topic_store, tmp_path, monkeypatch):
    monkeypatch.setattr("simstore.apps.clustering.result.MAX_DENDROGRAM_ROWS", 10)
    topic_store.cluster(clusters=3, svg=tmp_path / "t.svg", save=False)
    labels = [element.text for element in ElementTree.parse(tmp_path / "t.svg").findall(".//{*}g/{*}text")]
    assert sorted((label[:2], label[-3:]) for label in labels) == [
        (f"{number}:", "(8)") for number in (1, 2, 3)
    ]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--clusters", 25], "--clusters 25: expected a number from 1 to the 24 words"),
        (["--linkage", "single"], "Add --words"),
        (["--linkage", "ward"], "average"),
        (["-k", 9], "--top 8"),
        (["--svg", "no/such/directory/t.svg"], "in an existing directory"),
        (["--svg", "t", "--newick", "t"], "named twice"),
    ],
)
def test_invalid_arguments_exit_with_hint(topic_store, cli, arguments, message):
    result = cli("cluster", *arguments, "--store", topic_store.path)
    assert result.exit_code == 1
    assert message in result.stderr
