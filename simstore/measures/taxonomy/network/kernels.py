"""Dijkstra's algorithm for a graph whose links have only a few distinct lengths.

Nodes are settled in order of distance, so the nodes that are reached by links of one length are also enqueued
in order. One FIFO queue for each length therefore replaces the heap.
"""

import numpy as np

from simstore.numeric.jit import njit
from simstore.types import FloatArray, IntArray


@njit(cache=True, nogil=True)
def search_shortest_paths(
    link_indptr: IntArray,
    link_targets: IntArray,
    link_queues: IntArray,
    queue_lengths: FloatArray,
    queue_indptr: IntArray,
    posting_indptr: IntArray,
    posting_word_ids: IntArray,
    posting_priorities: IntArray,
    word_count: int,
    source_indptr: IntArray,
    source_nodes: IntArray,
    goal_indptr: IntArray,
    goal_nodes: IntArray,
    nearest_count: int,
    node_scores: FloatArray,
) -> tuple[FloatArray, list[int], list[int], list[float]]:
    """Run one search from each set of source nodes, in one of three modes.

    - With `goal_nodes`, a search is bidirectional and finds the distance to its set of goals.
    - With `nearest_count`, it lists that many nearest words. Ties go to the lower priority.
    - Otherwise it writes negated distances to its row of `node_scores`, of shape (search_count, node_count).

    The links, the senses of each node (`posting_*`), the sources and the goals are in CSR form. Link l has
    the length `queue_lengths[link_queues[l]]`. Queue q has the slots `queue_indptr[q]:queue_indptr[q + 1]`;
    an extra last queue holds the initial nodes.

    Return the distances to the goals, and the search index, priority and distance of each nearest word.
    That priority is the lowest among the word's nearest senses.
    """
    search_count, initial_queue = len(source_indptr) - 1, len(queue_lengths)
    side_count, queue_count = 2 if len(goal_nodes) else 1, initial_queue + 1
    # The first axis is the side: 0 searches from the sources, and 1 from the goals.
    distances = np.full((2, len(link_indptr) - 1), np.inf)
    slot_nodes, slot_distances = np.empty((2, queue_indptr[-1]), np.uint32), np.empty((2, queue_indptr[-1]))
    heads, tails = np.empty((2, queue_count), np.int64), np.empty((2, queue_count), np.int64)
    last_search_by_word = np.full(word_count if nearest_count else 0, -1)
    entry_by_word = np.empty_like(last_search_by_word)  # An index into the `nearest_*` lists.
    goal_distances = np.empty(search_count)
    # Slicing gives numba the element types of these empty lists.
    nearest_rows, nearest_priorities, nearest_distances = [0][:0], [0][:0], [0.0][:0]
    for search in range(search_count):
        goal_distance, max_radius, listed_count = np.inf, np.inf, 0
        for side in range(side_count):
            for queue in range(queue_count):
                heads[side, queue] = tails[side, queue] = queue_indptr[queue]
            indptr, nodes = (goal_indptr, goal_nodes) if side else (source_indptr, source_nodes)
            for index in range(indptr[search], indptr[search + 1]):
                distances[side, nodes[index]] = slot_distances[side, tails[side, initial_queue]] = 0.0
                slot_nodes[side, tails[side, initial_queue]] = nodes[index]
                tails[side, initial_queue] += 1
                goal_distance = min(goal_distance, distances[1 - side, nodes[index]])

        side, opposite_radius = 0, 0.0
        while True:
            next_queue, radius = -1, np.inf
            for queue in range(queue_count):
                if (
                    heads[side, queue] < tails[side, queue]
                    and slot_distances[side, heads[side, queue]] < radius
                ):
                    next_queue, radius = queue, slot_distances[side, heads[side, queue]]
            if radius + opposite_radius >= goal_distance or radius > max_radius:
                break
            node = slot_nodes[side, heads[side, next_queue]]
            heads[side, next_queue] += 1
            if radius > distances[side, node]:
                continue  # A shorter path has already settled this node.
            if nearest_count:
                for posting in range(posting_indptr[node], posting_indptr[node + 1]):
                    word_id, priority = posting_word_ids[posting], posting_priorities[posting]
                    if last_search_by_word[word_id] != search:
                        last_search_by_word[word_id], entry_by_word[word_id] = search, len(nearest_rows)
                        nearest_rows.append(search)
                        nearest_priorities.append(priority)
                        nearest_distances.append(radius)
                        listed_count += 1
                        if listed_count == nearest_count:
                            max_radius = radius + 1e-9  # Sums that differ only by rounding still tie.
                    elif radius <= nearest_distances[entry_by_word[word_id]] + 1e-9:
                        entry = entry_by_word[word_id]
                        nearest_priorities[entry] = min(nearest_priorities[entry], priority)
            elif side_count == 1:
                node_scores[search, node] = -radius
            for link in range(link_indptr[node], link_indptr[node + 1]):
                target, link_queue = link_targets[link], link_queues[link]
                distance = radius + queue_lengths[link_queue]
                if distance < distances[side, target]:
                    distances[side, target] = slot_distances[side, tails[side, link_queue]] = distance
                    slot_nodes[side, tails[side, link_queue]] = target
                    tails[side, link_queue] += 1
                    if side_count == 2:
                        goal_distance = min(goal_distance, distance + distances[1 - side, target])
            if side_count == 2:
                side, opposite_radius = 1 - side, radius
        goal_distances[search] = goal_distance
        if listed_count > nearest_count:
            # Of the words that tie with the last, keep the lowest priorities, so that memory stays bounded.
            end = len(nearest_rows) - listed_count + nearest_count
            tie_start = end - 1
            while tie_start > end - nearest_count and nearest_distances[tie_start - 1] >= max_radius - 2e-9:
                tie_start -= 1
            tied_priorities = np.array(nearest_priorities[tie_start:])
            tied_priorities.sort()
            for index in range(tie_start, end):
                nearest_priorities[index] = tied_priorities[index - tie_start]
            del nearest_rows[end:], nearest_priorities[end:], nearest_distances[end:]

        # Reset only the nodes that this search reached.
        for side in range(side_count):
            for queue in range(queue_count):
                for slot in range(queue_indptr[queue], tails[side, queue]):
                    distances[side, slot_nodes[side, slot]] = np.inf
    return goal_distances, nearest_rows, nearest_priorities, nearest_distances
