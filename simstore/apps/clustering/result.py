"""The labelled clusters that a cut of the tree gives."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self, TextIO

import numpy as np
import pyarrow as pa
from scipy.sparse import csr_array

from simstore.apps.clustering.dendrogram import Leaf, write_dendrogram
from simstore.apps.clustering.tree import Tree
from simstore.types import CsrArray, FloatArray, Rows

type WeightMatrix = FloatArray | CsrArray  # Symmetric, of shape (word_count, word_count).

MAX_DENDROGRAM_ROWS = 1000
LABEL_WORD_COUNT = 4
_LABEL_CANDIDATE_COUNT = 100


class Cluster(NamedTuple):
    root: int  # A node of the tree.
    words: list[str]  # By descending centrality.
    label: str


@dataclass(frozen=True)
class Clustering:
    words: Sequence[str]  # The leaves of `tree`.
    tree: Tree
    clusters: list[Cluster]  # Largest first. Cluster numbers start at 1.

    @classmethod
    def from_roots(
        cls, words: Sequence[str], weights: WeightMatrix, tree: Tree, roots: list[int], assign_all: bool
    ) -> Self:
        """Make a cluster of each of `roots` and, with `assign_all`, of each component that they omit."""
        if assign_all:
            assigned_leaves = {leaf for root in roots for leaf in tree.get_leaves(root)}
            omitted_roots = [
                root
                for root in tree.find_components()
                if tree.leaf_order[tree.offsets[root]] not in assigned_leaves
            ]
            roots = sorted(roots + omitted_roots, key=lambda root: -tree.sizes[root])
        centralities = _compute_centralities(weights, tree, roots)
        clusters = []
        for root in roots:
            leaves = sorted(tree.get_leaves(root), key=lambda leaf: (-centralities[leaf], leaf))
            label = ", ".join(words[leaf] for leaf in _select_label_leaves(leaves, weights))
            clusters.append(Cluster(root, [words[leaf] for leaf in leaves], label))
        return cls(words, tree, clusters)

    def to_table(self, requested_words: Sequence[str]) -> pa.Table:
        """Return `word, cluster, label`. The `requested_words` in no cluster come last, with nulls."""
        rows: list[tuple[str, int | None, str | None]] = [
            (word, number, cluster.label)
            for number, cluster in enumerate(self.clusters, 1)
            for word in cluster.words
        ]
        assigned_words = {word for word, _, _ in rows}
        rows += [(word, None, None) for word in requested_words if word not in assigned_words]
        return Rows({"word": "string", "cluster": "int32", "label": "string"}, rows).to_arrow()

    def write_svg(self, model_name: str, stream: TextIO) -> None:
        """Draw a row for each word or, if there are more than `MAX_DENDROGRAM_ROWS`, for each cluster."""
        title = f"{model_name}: {len(self.words):,} words in {len(self.clusters):,} clusters"
        if len(self.clusters) > MAX_DENDROGRAM_ROWS:
            title += f", of which these are the largest {MAX_DENDROGRAM_ROWS:,}"
        numbered_clusters = list(enumerate(self.clusters, 1))
        if len(self.words) <= MAX_DENDROGRAM_ROWS:
            numbers = {word: number for number, cluster in numbered_clusters for word in cluster.words}
            leaves = [Leaf(node, word, numbers.get(word)) for node, word in enumerate(self.words)]
        else:
            leaves = [
                Leaf(cluster.root, f"{number}: {cluster.label} ({len(cluster.words):,})", number)
                for number, cluster in numbered_clusters[:MAX_DENDROGRAM_ROWS]
            ]
        leaves.sort(key=lambda leaf: self.tree.offsets[leaf.node])
        write_dendrogram(title, leaves, self.tree, stream)


def _compute_centralities(weights: WeightMatrix, tree: Tree, roots: Sequence[int]) -> list[float]:
    """Return each leaf's total weight to the other leaves of its cluster, rounded so that ties are exact."""
    numbers = np.zeros(tree.leaf_count, np.int32)
    for number, root in enumerate(roots, 1):
        numbers[tree.get_leaves(root)] = number
    if isinstance(weights, np.ndarray):
        internal_weights = weights * (numbers[:, None] == numbers)
    else:
        is_internal = np.repeat(numbers, np.diff(weights.indptr)) == numbers[weights.indices]
        internal_weights = csr_array(
            (weights.data * is_internal, weights.indices, weights.indptr), weights.shape
        )
    return list(internal_weights.sum(axis=1).round(9).tolist())


def _select_label_leaves(leaves: list[int], weights: WeightMatrix) -> list[int]:
    """Select representatives of `leaves`, which are most central first, by greedy facility location.

    The most central words alone would often be spelling variants of one word.
    """
    if len(leaves) <= LABEL_WORD_COUNT:
        return leaves
    candidates = leaves[:_LABEL_CANDIDATE_COUNT]
    submatrix = weights[np.ix_(candidates, candidates)]
    similarities = submatrix if isinstance(submatrix, np.ndarray) else submatrix.toarray()
    np.fill_diagonal(similarities, 1)
    coverage = np.zeros(len(candidates))  # Each candidate's maximum similarity to a selected word.
    selected_indices: list[int] = []
    while len(selected_indices) < LABEL_WORD_COUNT:
        gains = np.maximum(similarities - coverage, 0).sum(axis=1).round(9)
        gains[selected_indices] = -1
        selected_indices.append(int(gains.argmax()))
        coverage = np.maximum(coverage, similarities[selected_indices[-1]])
    return [candidates[index] for index in selected_indices]
