"""Graph algorithms on a hierarchy in which a node may have several parents."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import chain, pairwise
from typing import NamedTuple

import numpy as np

from simstore.numeric.ragged import build_indptr, compute_group_minimums, expand_spans, gather_rows
from simstore.types import IntArray

_MAX_RECORDED_CYCLE_NODES = 8
_FINISHED = -1
_BYTES_PER_ANCESTOR_ROW = 100  # The peak memory of a model build, for each row of `Ancestors`.


@dataclass(frozen=True)
class HierarchyAnalysis:
    """Depths and heights are indexed by node id, and computed without the back links."""

    depths: list[int]  # The number of nodes on the longest path from a root, so a root has depth 1.
    heights: list[int]  # The number of links on the longest path to a leaf.
    # The index of each link that closes a cycle, with the cycle's first nodes, starting at its child.
    back_links: dict[int, list[int]]


class Ancestors(NamedTuple):
    """The reflexive transitive closure of a hierarchy: parallel arrays, sorted by node and then ancestor."""

    node_ids: IntArray
    ancestor_ids: IntArray
    distances: IntArray  # The number of links on the shortest path from the node to the ancestor.


def analyze_hierarchy(node_count: int, links: Sequence[tuple[int, int]]) -> HierarchyAnalysis:
    """Find the cycles, depths and heights of the graph whose `links` are (child id, parent id) pairs.

    This is an iterative depth-first search from the roots, and then from any cycle that no root reaches. A
    link to a node on the current path is a back link, and removing all back links makes the graph acyclic.
    """
    child_links: list[list[int]] = [[] for _ in range(node_count)]  # Link indices, by parent id.
    for link_index, (_, parent) in enumerate(links):
        child_links[parent].append(link_index)
    children = {child for child, _ in links}
    roots = (node for node in range(node_count) if node not in children)
    # Each node's index in the current path: None before its visit, and _FINISHED after it.
    path_indices: list[int | None] = [None] * node_count
    back_links, postorder = {}, []
    for start in chain(roots, (parent for _, parent in links)):
        if path_indices[start] is not None:
            continue
        path, link_iterators, path_indices[start] = [start], [iter(child_links[start])], 0
        while path:
            for link_index in link_iterators[-1]:
                child = links[link_index][0]
                if (path_index := path_indices[child]) is None:
                    path_indices[child] = len(path)
                    path.append(child)
                    link_iterators.append(iter(child_links[child]))
                    break
                if path_index != _FINISHED:
                    back_links[link_index] = path[path_index : path_index + _MAX_RECORDED_CYCLE_NODES]
            else:
                link_iterators.pop()
                postorder.append(path.pop())
                path_indices[postorder[-1]] = _FINISHED
    # In topological order from the leaves: each link follows all the links below its child.
    acyclic_links = [
        links[index] for node in postorder for index in child_links[node] if index not in back_links
    ]
    depths, heights = [1] * node_count, [0] * node_count
    for child, parent in acyclic_links:
        heights[parent] = max(heights[parent], heights[child] + 1)
    for child, parent in reversed(acyclic_links):
        depths[child] = max(depths[child], depths[parent] + 1)
    return HierarchyAnalysis(depths, heights, back_links)


def compute_ancestors(
    depths: IntArray, child_ids: IntArray, parent_ids: IntArray, require_memory: Callable[[float], None]
) -> Ancestors:
    """Return every ancestor of every node, including the node itself.

    `depths` has shape (node_count,). `child_ids` and `parent_ids` have shape (link_count,), are sorted by
    child, and contain no cycle. `require_memory` receives the bytes needed before each allocation.

    Nodes are processed one depth at a time, so a node's rows are the union of its parents' finished rows.
    """
    node_count = len(depths)
    require_memory(_BYTES_PER_ANCESTOR_ROW * float(depths.sum()))
    parent_indptr = build_indptr(child_ids, node_count)
    nodes_by_depth = np.argsort(depths, kind="stable")
    # Row 0 holds ancestor ids, and row 1 distances. A node has `lengths[node]` columns from `starts[node]`.
    # The initial capacity is exact for a tree.
    buffer = np.empty((2, int(depths.sum())), np.int32)
    starts, lengths = np.zeros(node_count, np.int64), np.zeros(node_count, np.int64)
    size = 0
    for level_start, level_end in pairwise(build_indptr(depths, 0)[1:]):
        nodes = nodes_by_depth[level_start:level_end]
        node_indices, link_indices = gather_rows(parent_indptr, nodes)
        parents = parent_ids[link_indices]
        require_memory(_BYTES_PER_ANCESTOR_ROW * float(size + lengths[parents].sum()))
        span_indices, columns = expand_spans(starts[parents], lengths[parents])
        # A key is `index in nodes * node_count + ancestor id`.
        self_keys = np.arange(len(nodes)) * node_count + nodes
        keys, distances = compute_group_minimums(
            np.concatenate([self_keys, node_indices[span_indices] * node_count + buffer[0, columns]]),
            np.concatenate([np.zeros(len(nodes), np.int32), buffer[1, columns] + 1]),
        )
        if size + len(keys) > buffer.shape[1]:
            buffer = np.pad(buffer, ((0, 0), (0, size + len(keys))))
        buffer[:, size : size + len(keys)] = keys % node_count, distances
        lengths[nodes] = np.bincount(keys // node_count)
        starts[nodes] = size + np.cumsum(lengths[nodes]) - lengths[nodes]
        size += len(keys)
    node_ids, columns = expand_spans(starts, lengths)
    return Ancestors(node_ids, buffer[0, columns], buffer[1, columns])


def find_ancestor_paths(node: int, indptr: IntArray, parent_ids: IntArray) -> dict[int, list[int]]:
    """Map `node` and each of its ancestors to a shortest path from that ancestor down to `node`.

    The parents of node `n` are `parent_ids[indptr[n] : indptr[n + 1]]`.
    """
    paths, queue = {node: [node]}, [node]
    for child in queue:
        for parent in parent_ids[indptr[child] : indptr[child + 1]].tolist():
            if parent not in paths:
                paths[parent] = [parent, *paths[child]]
                queue.append(parent)
    return paths
