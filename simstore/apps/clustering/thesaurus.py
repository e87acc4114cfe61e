"""Conversion of a clustering's tree to a thesaurus."""

from collections.abc import Sequence

from simstore.apps.clustering.tree import Tree
from simstore.sources.thesaurus.graph import Thesaurus


def build_thesaurus(words: Sequence[str], tree: Tree) -> Thesaurus:
    """Return a thesaurus with one leaf for each of `words`, and one class for each merge.

    Nested merges of equal height become a single class. Unconnected components have no common root.
    """
    thesaurus = Thesaurus()
    parent_classes: dict[int, tuple[str, float]] = {}  # The key and height of the class above each node.
    for node in reversed(range(tree.node_count)):
        parent_key, parent_height = parent_classes.pop(node, (None, 1.0))
        if node < tree.leaf_count:
            key = f"word {node + 1}"
            thesaurus.add_word(words[node], key)
            if parent_key:
                thesaurus.add_link(key, parent_key)
            continue
        merge_index = node - tree.leaf_count
        if (height := tree.heights[merge_index]) < parent_height - 1e-12:
            # A class label would become a hypernym, so the key names the class's first and last word instead.
            first_leaf = tree.leaf_order[tree.offsets[node]]
            last_leaf = tree.leaf_order[tree.offsets[node] + tree.sizes[node] - 1]
            key = f"{words[first_leaf]} … {words[last_leaf]} (class {tree.node_count - node})"
            thesaurus.add_class(key, parent=parent_key)
            parent_key, parent_height = key, height
        if parent_key:
            parent_classes |= dict.fromkeys(tree.merges[merge_index], (parent_key, parent_height))
    return thesaurus
