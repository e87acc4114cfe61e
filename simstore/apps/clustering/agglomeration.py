"""Agglomerative clustering of a sparse graph, without a dense (word_count, word_count) matrix."""

from typing import NamedTuple

import numpy as np
from scipy.sparse import coo_array, triu

from simstore.numeric.duplicate_rows import group_identical_rows, rank_within_groups
from simstore.types import BoolArray, CsrArray, FloatArray, Int64Array, IntArray

# A larger group of nodes with identical edges is merged first.
MAX_IDENTICAL_NODES = 100


class Merges(NamedTuple):
    """Merges by descending affinity. Merge m creates the node `leaf_count + m`."""

    children: Int64Array  # Shape (merge_count, 2): the two merged nodes.
    affinities: FloatArray  # Shape (merge_count,).


def agglomerate_graph(graph: CsrArray, masses: FloatArray) -> Merges:
    """Merge the nodes of the symmetric `graph` until no edge remains. `masses` has shape (leaf_count,).

    The affinity of two clusters is the total weight of the edges between them, divided by the product of
    their masses. Unit masses give average linkage, and weighted degrees give Paris (Bonald et al. 2018).

    Both linkages are reducible: a merged cluster is never nearer to a third than both its parts were. Each
    round therefore merges all reciprocal nearest neighbours, with the same tree as one merge at a time.

    The exception is a large group of nodes with identical edges, such as the words of one category, whose
    lists of neighbours were cut before they reached each other. It would take a round for each node, so the
    group is merged first, with infinite affinity.
    """
    leaf_count = node_count = graph.shape[0]
    # `edges`, `node_ids`, `masses` and `max_affinities` are indexed by active cluster.
    edges, node_ids = triu(graph, 1, "coo"), np.arange(leaf_count)
    max_affinities = np.full(leaf_count, np.inf)
    children_by_round, affinities_by_round = [np.empty((0, 2), np.int64)], [np.empty(0)]
    rng = np.random.default_rng(0)
    group_ids = group_identical_rows(graph)
    is_grouped = (np.bincount(group_ids)[group_ids] > MAX_IDENTICAL_NODES) & (np.diff(graph.indptr) > 0)
    group_ids[~is_grouped] = -1
    while edges.nnz:
        left, right, affinities = _pair_within_groups(group_ids)
        if not len(left):
            left, right, affinities = _pair_nearest_neighbors(edges, masses, rng)
        # Clamp, so that rounding error cannot sort a merge before the merges of its children.
        max_affinities[left] = np.minimum(affinities, np.minimum(max_affinities[left], max_affinities[right]))
        children_by_round.append(np.column_stack([node_ids[left], node_ids[right]]))
        affinities_by_round.append(max_affinities[left])
        # The merged cluster reuses the index `left`, and the index `right` is removed.
        node_ids[left] = node_count + np.arange(len(left))
        node_count += len(left)
        is_active = np.ones(len(node_ids), bool)
        is_active[right] = False
        new_indices = np.cumsum(is_active, dtype=np.int32) - 1
        new_indices[right] = new_indices[left]
        node_ids, max_affinities = node_ids[is_active], max_affinities[is_active]
        group_ids = group_ids[is_active]
        masses = np.bincount(new_indices, masses)
        edges = _contract_edges(edges, new_indices, len(node_ids))
    merge_affinities = np.concatenate(affinities_by_round)
    order = np.argsort(-merge_affinities, kind="stable")
    sorted_node_ids = np.concatenate([np.arange(leaf_count), leaf_count + np.argsort(order)])
    return Merges(sorted_node_ids[np.concatenate(children_by_round)[order]], merge_affinities[order])


class _Pairs(NamedTuple):
    """Disjoint pairs of active clusters to merge in one round. Each array has shape (pair_count,)."""

    left: IntArray
    right: IntArray
    affinities: FloatArray


def _pair_within_groups(group_ids: IntArray) -> _Pairs:
    """Pair consecutive clusters of each group. The group id -1 means no group."""
    members = np.flatnonzero(group_ids >= 0)
    members = members[np.argsort(group_ids[members], kind="stable")]
    odd_indices = np.flatnonzero(rank_within_groups(group_ids[members]) % 2)
    return _Pairs(members[odd_indices - 1], members[odd_indices], np.full(len(odd_indices), np.inf))


def _pair_nearest_neighbors(edges: coo_array, masses: FloatArray, rng: np.random.Generator) -> _Pairs:
    affinities = edges.data / masses[edges.row] / masses[edges.col]
    selected = np.flatnonzero(_is_reciprocal_maximum(edges.row, edges.col, affinities, len(masses)))
    # Break ties at random. By id, a clique of equal weights would merge only one pair in each round.
    priorities = rng.permutation(len(selected)).astype(float)
    selected = selected[
        _is_reciprocal_maximum(edges.row[selected], edges.col[selected], priorities, len(masses))
    ]
    return _Pairs(edges.row[selected], edges.col[selected], affinities[selected])


def _is_reciprocal_maximum(
    rows: IntArray, columns: IntArray, values: FloatArray, node_count: int
) -> BoolArray:
    """Return whether each edge has the maximum of the non-negative `values` at both of its endpoints."""
    max_values = np.zeros(node_count)
    np.maximum.at(max_values, rows, values)
    np.maximum.at(max_values, columns, values)
    mask: BoolArray = (values == max_values[rows]) & (values == max_values[columns])
    return mask


def _contract_edges(edges: coo_array, new_indices: IntArray, node_count: int) -> coo_array:
    """Relabel the endpoints, drop self-loops and sum parallel edges. The result is upper triangular."""
    rows, columns = new_indices[edges.row], new_indices[edges.col]
    mask = rows != columns
    coordinates = np.minimum(rows, columns)[mask], np.maximum(rows, columns)[mask]
    return coo_array((edges.data[mask], coordinates), shape=(node_count, node_count)).tocsr().tocoo()
