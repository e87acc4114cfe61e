"""The writer of SVG dendrograms. The root is on the left, so that labels are horizontal text."""

import re
from collections.abc import Sequence
from html import escape
from itertools import cycle
from typing import NamedTuple, TextIO
from unicodedata import east_asian_width

from simstore.apps.clustering.tree import Tree

# Lengths in pixels.
_ROW_HEIGHT = 20
_HEADER_HEIGHT = 48
_MARGIN = 16
_TREE_WIDTH = 480
_FONT_SIZE = 14
_NARROW_CHARACTER_WIDTH = 9

_FONT_FAMILY = "'Noto Sans CJK JP', 'Noto Sans JP', 'Hiragino Sans', 'Yu Gothic', Meiryo, sans-serif"
_CLUSTER_COLORS = ("#0b5cad", "#b34700", "#1a7340", "#a3236f", "#5b46b2", "#7a5c00", "#00707a")
_NO_CLUSTER_COLOR = "#666666"
_INVALID_XML_CHARACTERS = re.compile("[\x00-\x1f\ud800-\udfff\ufffe\uffff]")


class Leaf(NamedTuple):
    """A row of the dendrogram. `node` is a word, or the root of a collapsed cluster."""

    node: int
    text: str
    cluster: int | None


class _Fork(NamedTuple):
    """A merge that has a drawn leaf under each child."""

    node: int
    children: list[int]  # The nearest leaf or fork under each child.
    height: float


class _Anchor(NamedTuple):
    """The point at which a node connects to its parent."""

    x: float
    y: float
    cluster: int | None  # None unless all of the node's leaves are in one cluster.


def write_dendrogram(title: str, leaves: Sequence[Leaf], tree: Tree, stream: TextIO) -> None:
    """Draw the part of `tree` above `leaves`, which are in top-to-bottom order.

    Distinct heights are evenly spaced by rank, because their actual values are too close to read.
    """
    forks = _find_forks(leaves, tree)
    height_ranks = {height: rank for rank, height in enumerate(sorted({fork.height for fork in forks}), 1)}
    leaf_x = _MARGIN + _TREE_WIDTH
    label_x = leaf_x + 6
    # Colours cycle in row order, so that adjacent clusters differ.
    clusters = dict.fromkeys(leaf.cluster for leaf in leaves if leaf.cluster is not None)
    colors: dict[int | None, str] = dict(zip(clusters, cycle(_CLUSTER_COLORS), strict=False))
    colors[None] = _NO_CLUSTER_COLOR
    anchors = {
        leaf.node: _Anchor(leaf_x, _HEADER_HEIGHT + _ROW_HEIGHT * row, leaf.cluster)
        for row, leaf in enumerate(leaves)
    }
    labels = [
        f'<text x="{label_x}" y="{anchors[leaf.node].y + 5:g}" fill="{colors[leaf.cluster]}">'
        f"{_escape_text(leaf.text)}</text>\n"
        for leaf in leaves
    ]
    paths = []
    for fork in forks:
        first, second = (anchors[child] for child in fork.children)
        x = leaf_x - _TREE_WIDTH * height_ranks[fork.height] / len(height_ranks)
        cluster = first.cluster if first.cluster == second.cluster else None
        anchors[fork.node] = _Anchor(x, (first.y + second.y) / 2, cluster)
        dash_attribute = ' stroke-dasharray="3"' if fork.height >= 1 else ""
        paths.append(
            f'<path d="M{first.x:.1f} {first.y:.1f}H{x:.1f}V{second.y:.1f}H{second.x:.1f}" '
            f'stroke="{colors[cluster]}"{dash_attribute}><title>{fork.height:.4g}</title></path>\n'
        )
    width = _MARGIN + max(
        _MARGIN + _estimate_text_width(title), *(label_x + _estimate_text_width(leaf.text) for leaf in leaves)
    )
    height = _HEADER_HEIGHT + _ROW_HEIGHT * len(leaves)
    stream.write(
        f'<svg xmlns="http://www.w3.org/2000/svg" xml:lang="ja" width="{width}" height="{height}" '
        f'viewBox="0 0 {width} {height}" font-family="{_FONT_FAMILY}" font-size="{_FONT_SIZE}">\n'
        f'<title>{_escape_text(title)}</title>\n<rect width="100%" height="100%" fill="white"/>\n'
        f'<text x="{_MARGIN}" y="22">{_escape_text(title)}</text>\n<g fill="none" stroke-width="1.3">\n'
    )
    stream.writelines([*paths, "</g>\n<g>\n", *labels, "</g>\n</svg>\n"])


def _find_forks(leaves: Sequence[Leaf], tree: Tree) -> list[_Fork]:
    """Return the merges to draw, children first. A merge with only one drawn child is contracted into it."""
    drawn_nodes = {
        leaf.node: leaf.node for leaf in leaves
    }  # Each node's nearest drawn descendant, or itself.
    forks = []
    for node, (children, height) in enumerate(zip(tree.merges, tree.heights, strict=True), tree.leaf_count):
        drawn_children = [drawn_nodes[child] for child in children if child in drawn_nodes]
        if len(drawn_children) == 2:
            drawn_nodes[node] = node
            forks.append(_Fork(node, drawn_children, height))
        elif drawn_children:
            drawn_nodes[node] = drawn_children[0]
    return forks


def _escape_text(text: str) -> str:
    return escape(_INVALID_XML_CHARACTERS.sub("\ufffd", text))


def _estimate_text_width(text: str) -> int:
    """Return an overestimate of the rendered width, in pixels."""
    return sum(
        _FONT_SIZE if east_asian_width(character) in "WFA" or character in "mw@%" else _NARROW_CHARACTER_WIDTH
        for character in text
    )
