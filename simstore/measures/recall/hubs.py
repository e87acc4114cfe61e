"""Finds hubs: a small feedback vertex set, that is, nodes whose removal leaves a directed graph acyclic."""

import heapq
from typing import NamedTuple

import numpy as np

from simstore.numeric.jit import njit
from simstore.types import CsrArray, Int64Array

_HUB, _SINK, _SOURCE = range(3)


class HubOrder(NamedTuple):
    """An order in which a node that is not a hub links only to hubs, to itself and to earlier nodes."""

    order: Int64Array  # Shape (node_count,): a permutation of the nodes that starts with the hubs.
    hub_count: int


def order_hubs_first(graph: CsrArray) -> HubOrder:
    """Choose hubs greedily for the adjacency matrix `graph`, and sort the other nodes topologically."""
    outgoing, incoming = graph.tocsr(), graph.T.tocsr()
    arrays = outgoing.indptr, outgoing.indices, incoming.indptr, incoming.indices, graph.diagonal() != 0
    hubs, sinks, sources = _remove_nodes(*(array.astype(np.int64) for array in arrays))
    return HubOrder(np.concatenate([hubs, sinks, sources[::-1]]), len(hubs))


@njit(cache=True, nogil=True)
def _remove_nodes(
    out_indptr: Int64Array,
    out_indices: Int64Array,
    in_indptr: Int64Array,
    in_indices: Int64Array,
    self_loop_counts: Int64Array,
) -> tuple[Int64Array, Int64Array, Int64Array]:
    """Remove every node, and return the hubs, the sinks and the sources, each in the order of removal.

    A sink has no remaining outgoing link and a source no incoming link; self-loops do not count. When there
    is neither, the node with the largest product of in-degree and out-degree is removed as a hub.
    """
    node_count = len(self_loop_counts)
    out_degrees = out_indptr[1:] - out_indptr[:-1] - self_loop_counts
    in_degrees = in_indptr[1:] - in_indptr[:-1] - self_loop_counts
    heap = [(-out_degrees[node] * in_degrees[node], node) for node in range(node_count)]
    acyclic_nodes = [node for node in range(node_count) if heap[node][0] == 0]
    heapq.heapify(heap)
    is_present = np.ones(node_count, np.bool_)
    groups, group_sizes = np.empty((3, node_count), np.int64), np.zeros(3, np.int64)
    while heap:
        if acyclic_nodes:
            node = acyclic_nodes.pop()
            group = _SINK if out_degrees[node] == 0 else _SOURCE
        else:
            priority, node = heapq.heappop(heap)
            group = _HUB
            # Degrees only decrease, so it is enough to reinsert a stale entry when it is popped.
            if is_present[node] and priority != -out_degrees[node] * in_degrees[node]:
                heapq.heappush(heap, (-out_degrees[node] * in_degrees[node], node))
                continue
        if not is_present[node]:
            continue
        is_present[node] = False
        groups[group, group_sizes[group]] = node
        group_sizes[group] += 1
        for indptr, indices, degrees in (
            (out_indptr, out_indices, in_degrees),
            (in_indptr, in_indices, out_degrees),
        ):
            for link in range(indptr[node], indptr[node + 1]):
                if is_present[indices[link]]:
                    degrees[indices[link]] -= 1
                    if degrees[indices[link]] == 0:
                        acyclic_nodes.append(indices[link])
    return (
        groups[_HUB, : group_sizes[_HUB]],
        groups[_SINK, : group_sizes[_SINK]],
        groups[_SOURCE, : group_sizes[_SOURCE]],
    )
