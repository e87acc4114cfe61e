"""The writer of Newick tree notation."""

import re
from collections.abc import Sequence
from typing import TextIO

from simstore.apps.clustering.tree import Tree

# An underscore needs quotes too, because in an unquoted label it is read as a space.
_SPECIAL_CHARACTERS = re.compile(r"""[\s()\[\]{}'":;,_=\\]""")


def write_newick(words: Sequence[str], tree: Tree, stream: TextIO) -> None:
    """Write `tree`, whose leaves are `words`. A branch length is the difference of its endpoints' heights."""
    node_heights = [0.0] * tree.leaf_count + tree.heights
    stack: list[int | str] = [";\n", tree.node_count - 1]  # Nodes to visit, and text to write.
    while stack:
        item = stack.pop()
        if isinstance(item, str):
            stream.write(item)
        elif item < tree.leaf_count:
            stream.write(_quote_label(words[item]))
        else:
            left, right = tree.merges[item - tree.leaf_count]
            left_length, right_length = (node_heights[item] - node_heights[child] for child in (left, right))
            stack += [f":{right_length:.9g})", right, f":{left_length:.9g},", left, "("]


def _quote_label(word: str) -> str:
    return "'" + word.replace("'", "''") + "'" if _SPECIAL_CHARACTERS.search(word) else word
