"""Cycle detection, depths and heights, against their recursive definitions."""

from hypothesis import given
from hypothesis import strategies as st

from simstore.sources.thesaurus.hierarchy import analyze_hierarchy


@given(st.lists(st.tuples(st.integers(0, 6), st.integers(0, 6)), unique=True))
def test_only_links_that_close_a_cycle_are_dropped(links):
    analysis = analyze_hierarchy(7, links)
    acyclic_links = [link for index, link in enumerate(links) if index not in analysis.back_links]
    for node in range(7):
        parent_depths = [analysis.depths[parent] for child, parent in acyclic_links if child == node]
        child_heights = [analysis.heights[child] for child, parent in acyclic_links if parent == node]
        assert analysis.depths[node] == 1 + max(parent_depths, default=0)
        assert analysis.heights[node] == 1 + max(child_heights, default=-1)
    for index, cycle in analysis.back_links.items():
        assert (cycle[0], cycle[-1]) == links[index]
        assert all(link in acyclic_links for link in zip(cycle[1:], cycle, strict=False))
