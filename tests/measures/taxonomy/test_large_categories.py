"""Searches that skip interchangeable words, against brute force, and the depth limit."""

import numpy as np
import pytest

from simstore import SimstoreError
from simstore.measures import registry
from simstore.measures.taxonomy.tree.measure import MAX_DEPTH
from tests.support.file_variants import write_file
from tests.support.scorers import assert_exact_top_k, build_scorer, score_all_pairs
from tests.support.small_thesauri import ingest_links


@pytest.mark.parametrize("seed", range(4))
def test_top_k_of_large_categories_equals_brute_force(store, tmp_path, seed):
    """Words are on three categories or on leaf nodes below them, and some have a second sense."""
    rng = np.random.default_rng(seed)
    links = [f"c{index}\troot\thypernym" for index in range(3)]
    links += [f"n{index}\tc{rng.integers(3)}\thypernym" for index in range(40)]
    links += [f"n{a}\tn{b}\tantonym" for a, b in rng.permutation(40)[:6].reshape(3, 2)]
    nodes = [f"n{index}" for index in range(40)] + ["c0", "c1", "c2"] * 10
    senses = {f"w{index}\t{rng.choice(nodes)}" for index in [*range(80), *rng.integers(80, size=15)]}
    paths = [
        write_file(tmp_path, "words.tsv", "\n".join(["word\tnode", *sorted(senses)])),
        write_file(tmp_path, "links.tsv", "\n".join(["node\ttarget\trelation", *links])),
    ]
    source = store.ingest_thesaurus(paths)
    for measure, parameters in [("network", {}), ("edr", {}), ("link", {"type": "hypernym"})]:
        for k in (1, 3, 12):
            scorer = build_scorer(store, source, measure, parameters)
            assert_exact_top_k(scorer, score_all_pairs(scorer), registry.get_measure(measure).floor, k)


def test_tree_measures_reject_a_hierarchy_past_the_depth_limit(store, tmp_path):
    ingest_links(store, tmp_path, " ".join(f"w{index}>w{index + 1}" for index in range(MAX_DEPTH)))
    with pytest.raises(SimstoreError, match=r"has depth 2,001, .* at most 2,000\. Use the measure network"):
        store.solve("t")
    store.solve("t", "network", top=2)
    assert store.neighbors("w7")["neighbor"].to_pylist() == ["w6", "w8"]
