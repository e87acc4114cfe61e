"""The layout of a neighbour graph: distances approximate path lengths, and no two labels overlap."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from rich.cells import cell_len, set_cell_size

from simstore.numeric.scaling import embed_distances

type Points = NDArray[np.float64]  # Shape (node_count, 2).

# In pixels, for the font size in explorer.css.
_CELL_WIDTH, _PADDING, _HEIGHT, _GAP = 8, 20, 28, 10
_LINK_LENGTH = (150, 95)  # Horizontal and vertical size of a link of length 1.
_MAX_LABEL_CELLS = 24  # A wide character takes two cells.


@dataclass(frozen=True)
class Node:
    word: str
    label: str
    ring: int  # 0 for the word itself, 1 for its neighbours, 2 for theirs.
    x: int
    y: int
    width: int
    height: int = _HEIGHT


@dataclass(frozen=True)
class Graph:
    nodes: dict[str, Node]
    width: int
    height: int


def compute_layout(center: str, links: Sequence[Mapping[str, Any]]) -> Graph:
    """Position the words of `links`: rows of `word, rank, neighbor` from `center` or its neighbours."""
    rings = {center: 0} | {link["neighbor"]: 1 for link in links if link["word"] == center}
    rings |= {link["neighbor"]: 2 for link in links if link["neighbor"] not in rings}
    node_indices = {word: index for index, word in enumerate(rings)}
    distances = np.where(np.eye(len(rings)), 0, np.inf)
    max_rank = max(link["rank"] for link in links)
    for link in links:
        i, j = node_indices[link["word"]], node_indices[link["neighbor"]]
        length = 1.2 + link["rank"] / max_rank if i == 0 else 0.8
        distances[i, j] = distances[j, i] = min(distances[i, j], length) if j else distances[i, j]
    for intermediate in range(len(rings)):  # Floyd-Warshall; SciPy's takes longer to import than a page may.
        distances = np.minimum(distances, distances[:, [intermediate]] + distances[[intermediate]])
    return position_labels(rings, embed_distances(distances) * _LINK_LENGTH)


def position_labels(rings: Mapping[str, int], points: Points) -> Graph:
    """Place a label for each word of `rings` near its row of `points`, in pixels, so that none overlap."""
    labels = [_truncate_label(word) for word in rings]
    sizes = np.array([(cell_len(label) * _CELL_WIDTH + _PADDING, _HEIGHT) for label in labels], float)
    points = _remove_overlaps(points, sizes + _GAP)
    points -= (points - sizes / 2).min(axis=0) - _GAP
    nodes = {
        word: Node(word, label, ring, round(x), round(y), int(width))
        for (word, ring), label, (x, y), (width, _) in zip(rings.items(), labels, points, sizes, strict=True)
    }
    width, height = (points + sizes / 2).max(axis=0) + _GAP
    return Graph(nodes, round(width), round(height))


def _truncate_label(word: str) -> str:
    return word if cell_len(word) <= _MAX_LABEL_CELLS else set_cell_size(word, _MAX_LABEL_CELLS - 1) + "…"


def _remove_overlaps(points: Points, sizes: Points) -> Points:
    """Move overlapping boxes of `sizes` apart, each pair along the axis of its smaller overlap."""
    min_offsets = (sizes[:, None] + sizes) / 2
    indices = np.arange(len(points))
    tie_breaker = np.sign(indices[:, None] - indices)[..., None]  # For boxes that coincide.
    for _ in range(300):
        offsets = points[:, None] - points
        overlaps = min_offsets - np.abs(offsets)
        colliding = (overlaps > 1).all(axis=2, keepdims=True) & (tie_breaker != 0)
        if not colliding.any():
            break
        is_push_axis = colliding & (overlaps == overlaps.min(axis=2, keepdims=True))
        points = (
            points * 1.002 + (is_push_axis * overlaps * np.sign(offsets + tie_breaker * 1e-6)).sum(axis=1) / 2
        )
    return points
