"""Clustering a vocabulary whose categories are much larger than the neighbour lists."""

import pytest

from simstore.apps.clustering import agglomeration
from tests.support.file_variants import write_file


@pytest.mark.parametrize("linkage", ["paris", "average"])
def test_large_categories_are_recovered_in_few_rounds(store, tmp_path, monkeypatch, linkage):
    rows = [f"{category}{index}\tall/{category}" for category in "ab" for index in range(1500)]
    store.ingest_thesaurus(write_file(tmp_path, "t.tsv", "\n".join(["word\tpath", *rows])))
    store.solve("t", top=5)
    rounds, contract_edges = [], agglomeration._contract_edges
    monkeypatch.setattr(
        agglomeration, "_contract_edges", lambda *arguments: rounds.append(1) or contract_edges(*arguments)
    )
    clusters = store.cluster(clusters=2, linkage=linkage).to_pylist()
    assert {(row["word"][0], row["cluster"]) for row in clusters} == {("a", 1), ("b", 2)}
    assert len(rounds) < 30
