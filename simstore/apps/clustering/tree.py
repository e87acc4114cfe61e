"""The binary tree of a hierarchical clustering. No method recurses, because a tree may be very deep."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate
from typing import Self

import numpy as np
from scipy.sparse import csr_array

from simstore.apps.clustering import Linkage
from simstore.apps.clustering.agglomeration import agglomerate_graph
from simstore.types import CsrArray, FloatArray

SPARSE_LINKAGES = ("paris", "average")  # The linkages that `Tree.from_graph` supports.


@dataclass(frozen=True)
class Tree:
    """Nodes below `leaf_count` are the words, and merge m creates the node `leaf_count + m`."""

    merges: list[list[int]]  # The two children of each merge.
    heights: list[float]  # Ascending, in [0, 1]. A merge at height 1 joins unconnected components.

    @classmethod
    def from_weights(cls, weights: FloatArray, linkage: Linkage) -> Self:
        """Cluster a dense symmetric matrix of shape (leaf_count, leaf_count) with a zero diagonal."""
        if linkage == "paris" or len(weights) < 2:
            return cls.from_graph(csr_array(weights), "paris")
        from scipy.cluster import hierarchy
        from scipy.spatial.distance import squareform

        linkage_matrix = hierarchy.linkage(1 - squareform(weights, checks=False), linkage)
        return cls(linkage_matrix[:, :2].astype(int).tolist(), linkage_matrix[:, 2].tolist())

    @classmethod
    def from_graph(cls, graph: CsrArray, linkage: Linkage) -> Self:
        """Cluster a sparse symmetric matrix of weights, with one of `SPARSE_LINKAGES`."""
        leaf_count, degrees = graph.shape[0], graph.sum(axis=1)
        children, affinities = agglomerate_graph(
            graph, degrees if linkage == "paris" else np.ones(leaf_count)
        )
        # Under Paris, two clusters whose edge weight equals its expectation from the degrees merge at 0.5.
        merge_heights = 1 / (1 + affinities * degrees.sum()) if linkage == "paris" else 1 - affinities
        merges, heights = children.tolist(), np.maximum(merge_heights, 0).tolist()
        root, *other_roots = np.setdiff1d(np.arange(leaf_count + len(merges)), children)[::-1].tolist()
        for other_root in other_roots:
            merges.append([root, other_root])
            heights.append(1.0)
            root = leaf_count + len(merges) - 1
        return cls(merges, heights)

    @property
    def leaf_count(self) -> int:
        return len(self.merges) + 1

    @property
    def node_count(self) -> int:
        return self.leaf_count + len(self.merges)

    @cached_property
    def sizes(self) -> list[int]:
        """The number of leaves under each node."""
        sizes = [1] * self.leaf_count
        for left, right in self.merges:
            sizes.append(sizes[left] + sizes[right])
        return sizes

    @cached_property
    def offsets(self) -> list[int]:
        """The index in `leaf_order` of each node's first leaf."""
        offsets = [0] * self.node_count
        for node, (left, right) in reversed(list(enumerate(self.merges, self.leaf_count))):
            offsets[left], offsets[right] = offsets[node], offsets[node] + self.sizes[left]
        return offsets

    @cached_property
    def leaf_order(self) -> list[int]:
        """The leaves in depth-first order, in which every node's leaves are contiguous."""
        return sorted(range(self.leaf_count), key=self.offsets.__getitem__)

    def get_leaves(self, node: int) -> list[int]:
        return self.leaf_order[self.offsets[node] : self.offsets[node] + self.sizes[node]]

    def find_components(self) -> list[int]:
        """Return the root of each connected component, largest first."""
        joining_nodes = [node for node, height in enumerate(self.heights, self.leaf_count) if height >= 1]
        roots = self._split_nodes({self.node_count - 1}, reversed(joining_nodes), self.leaf_count)
        return self._sort_by_size(roots)

    def cut_clusters(self, cluster_count: int, min_component_size: float) -> list[int]:
        """Return the roots of `cluster_count` clusters, largest first, by undoing the last merges.

        A cluster never spans two components. Components below `min_component_size` are omitted if the others
        suffice: a real vocabulary has hundreds, which would exhaust `cluster_count` and leave the largest
        component unsplit.
        """
        components = self.find_components()
        sizes = [self.sizes[node] for node in components]
        required_count = next(
            count for count, total in enumerate(accumulate(sizes), 1) if total >= cluster_count
        )
        large_count = sum(size >= min_component_size for size in sizes) or cluster_count
        roots = set(components[: min(cluster_count, max(required_count, large_count))])
        merge_nodes = reversed(range(self.leaf_count, self.node_count))
        return self._sort_by_size(self._split_nodes(roots, merge_nodes, cluster_count))

    def _split_nodes(self, roots: set[int], split_order: Iterable[int], max_count: int) -> set[int]:
        """Replace the nodes of `split_order` in `roots` with their children, up to `max_count` roots."""
        for node in split_order:
            if node in roots and len(roots) < max_count:
                roots.remove(node)
                roots.update(self.merges[node - self.leaf_count])
        return roots

    def _sort_by_size(self, nodes: set[int]) -> list[int]:
        return sorted(nodes, key=lambda node: (-self.sizes[node], min(self.get_leaves(node))))
