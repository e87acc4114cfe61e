"""The weighted vote of an item's nearest labelled neighbours."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import NamedTuple

from simstore.text.normalization import normalize_word


class Vote(NamedTuple):
    neighbor: str  # A labelled word, text or id.
    weight: float


class Prediction(NamedTuple):
    label: str | None = None
    confidence: float | None = None  # The label's share of the total weight.
    neighbors: str | None = None  # The comma-separated neighbours that have the label.


def group_labels(labelled_items: Iterable[tuple[str, str]]) -> dict[str, list[str]]:
    """Return the distinct labels of each item.

    Labels that normalise to the same text, such as "Fruit" and "fruit", take the spelling of the first.
    """
    labels_by_item: dict[str, list[str]] = {}
    spellings: dict[str, str] = {}
    for item, raw_label in labelled_items:
        label = spellings.setdefault(normalize_word(str(raw_label)), str(raw_label))
        if label not in (item_labels := labels_by_item.setdefault(item, [])):
            item_labels.append(label)
    return labels_by_item


def predict_label(
    votes: Sequence[Vote],
    labels_by_item: Mapping[str, list[str]],
    format_neighbor: Callable[[str], str] = str,
) -> Prediction:
    """Count `votes`, which are nearest first. A neighbour with several labels splits its weight equally."""
    label_weights: dict[str, float] = defaultdict(float)
    for neighbor, weight in votes:
        for label in labels_by_item[neighbor]:
            label_weights[label] += weight / len(labels_by_item[neighbor])
    if not (total_weight := sum(label_weights.values())):
        return Prediction()
    label = max(label_weights, key=label_weights.__getitem__)  # The nearest neighbour's label wins a tie.
    neighbors = ", ".join(
        format_neighbor(neighbor) for neighbor, _ in votes if label in labels_by_item[neighbor]
    )
    return Prediction(label, label_weights[label] / total_weight, neighbors)
