"""The scorer of a network model. A score is a negated path length."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa

from simstore.measures.taxonomy.network.kernels import search_shortest_paths
from simstore.measures.taxonomy.sense_scorer import SenseScorer
from simstore.measures.taxonomy.senses import SenseRule, Senses
from simstore.measures.taxonomy.tables import Links
from simstore.numeric.duplicate_rows import group_identical_rows, rank_within_groups
from simstore.numeric.pairs import IdPairs
from simstore.numeric.ragged import build_indptr, gather_rows
from simstore.numeric.ranked_lists import Candidates
from simstore.types import FloatArray, IntArray


class _NodeSets(NamedTuple):
    """One set of nodes for each search, in CSR form."""

    indptr: IntArray  # Shape (search_count + 1,).
    node_ids: IntArray

    @classmethod
    def from_nodes(cls, node_ids: IntArray) -> _NodeSets:
        return cls(np.arange(len(node_ids) + 1), node_ids)

    @classmethod
    def from_words(cls, senses: Senses, word_ids: IntArray) -> _NodeSets:
        rows, sense_indices = gather_rows(senses.indptr, word_ids)
        return cls(build_indptr(rows, len(word_ids)), senses.node_ids[sense_indices])


class _Graph(NamedTuple):
    """The first arguments of `search_shortest_paths`, which describes them."""

    link_indptr: IntArray
    link_targets: IntArray
    link_queues: IntArray
    queue_lengths: FloatArray
    queue_indptr: IntArray
    posting_indptr: IntArray
    posting_word_ids: IntArray
    posting_priorities: IntArray


def _build_graph(node_count: int, links: Links, senses: Senses, sense_indices: IntArray) -> _Graph:
    """Return the graph of `links`, with only the senses `sense_indices` on its nodes."""
    postings = sense_indices[np.argsort(senses.node_ids[sense_indices], kind="stable")]
    queue_lengths, link_queues = np.unique(links.lengths, return_inverse=True)
    return _Graph(
        build_indptr(links.node_ids, node_count),
        links.target_ids.astype(np.uint32),
        link_queues.astype(np.uint32),
        queue_lengths,
        # A queue has a slot for each link of its length. The last queue has a slot for each node.
        np.append(build_indptr(link_queues, len(queue_lengths)), len(link_queues) + node_count),
        build_indptr(senses.node_ids[postings], node_count),
        senses.word_ids[postings],
        senses.priorities[postings],
    )


def _build_pruned_graph(node_count: int, links: Links, senses: Senses, k: int) -> _Graph:
    """Return a graph that gives the same top `k`, but whose cost does not grow with a category's size.

    Ties go to the lower priority, so only the first k + 1 words of a node can be in a list. Nodes with
    identical links are equally far from every other node, so only links into those that contain their first
    k + 1 words, and into one more to keep them passable, are needed.
    """
    sense_indices = np.argsort(senses.priorities)
    sense_indices = sense_indices[rank_within_groups(senses.node_ids[sense_indices]) <= k]
    node_ids, word_ids = senses.node_ids[sense_indices], senses.word_ids[sense_indices]
    node_groups = group_identical_rows(links.to_csr(node_count))
    # The node of the first sense of each distinct (group, word) pair, by priority.
    _, first_senses = np.unique(node_groups[node_ids] * len(senses.counts) + word_ids, return_index=True)
    first_nodes = node_ids[np.sort(first_senses)]
    is_needed = rank_within_groups(node_groups) == 0
    is_needed[first_nodes[rank_within_groups(node_groups[first_nodes]) <= k]] = True
    needed_links = Links(*(column[is_needed[links.target_ids]] for column in links))
    return _build_graph(node_count, needed_links, senses, sense_indices)


class _SearchResult(NamedTuple):
    scores: FloatArray  # Shape (search_count,): the score between the sources and the goals.
    # Shape (nearest_word_count,): each nearest word's search, the priority of its sense, and its score.
    nearest_searches: IntArray
    nearest_priorities: IntArray
    nearest_scores: FloatArray


_NO_GOALS = _NodeSets(np.empty(0, np.int64), np.empty(0, np.int64))
_NO_MATRIX = np.empty((0, 0))


class NetworkScorer(SenseScorer):
    """`links` has every link in both directions, with a few distinct lengths."""

    node_pair_cost = 256

    def __init__(
        self, words: pa.Array, senses: Senses, rule: SenseRule, node_count: int, links: Links
    ) -> None:
        super().__init__(words, senses, rule, -np.inf)
        self._node_count = node_count
        self._links = links
        self._graph = _build_graph(node_count, links, senses, np.arange(len(senses.node_ids)))
        self._pruned_graphs: dict[int, _Graph] = {}  # By k.

    def score_batch(self, pairs: IdPairs) -> FloatArray:
        if self.rule != "max":
            return super().score_batch(pairs)
        # One search between all senses of the two words finds the best pair.
        sources, goals = (_NodeSets.from_words(self.senses, word_ids) for word_ids in pairs)
        return self._search_paths(sources, goals).scores

    def score_node_pairs(self, query_nodes: IntArray, target_nodes: IntArray) -> FloatArray:
        return self._search_paths(
            _NodeSets.from_nodes(query_nodes), _NodeSets.from_nodes(target_nodes)
        ).scores

    def prepare_candidates(self, k: int) -> IntArray:
        self._pruned_graphs = {k: _build_pruned_graph(self._node_count, self._links, self.senses, k)}
        return self.senses.counts * (4 * k)

    def find_candidates(self, query_ids: IntArray, k: int) -> Candidates:
        """Search from each sense separately, because a tie key depends on the query's sense."""
        rows, query_senses = gather_rows(self.senses.indptr, query_ids)
        sources = _NodeSets.from_nodes(self.senses.node_ids[query_senses])
        # One of the nearest words is the query itself.
        _, searches, priorities, scores = self._search_paths(sources, nearest_count=k + 1)
        tie_keys = self.senses.pack_tie_keys(self.senses.ranks[query_senses[searches]], priorities)
        return Candidates(rows[searches], self.senses.word_ids_by_priority[priorities], scores, tie_keys)

    def score_node_rows(self, nodes: IntArray) -> FloatArray:
        node_scores = np.full((len(nodes), self._node_count), -np.inf)
        self._search_paths(_NodeSets.from_nodes(nodes), node_scores=node_scores)
        return node_scores.take(self.sense_nodes, axis=1)

    def _search_paths(
        self,
        sources: _NodeSets,
        goals: _NodeSets = _NO_GOALS,
        nearest_count: int = 0,
        node_scores: FloatArray = _NO_MATRIX,
    ) -> _SearchResult:
        """Call `search_shortest_paths` with one of `goals`, `nearest_count` and `node_scores`."""
        lengths, searches, priorities, distances = search_shortest_paths(
            *(self._pruned_graphs[nearest_count - 1] if nearest_count else self._graph),
            len(self.words),
            sources.indptr.astype(np.int64),
            sources.node_ids.astype(np.int64),
            goals.indptr.astype(np.int64),
            goals.node_ids.astype(np.int64),
            nearest_count,
            node_scores,
        )
        return _SearchResult(
            -lengths, np.array(searches, np.int64), np.array(priorities, np.int64), -np.array(distances)
        )
