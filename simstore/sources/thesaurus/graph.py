"""The format-independent representation of a thesaurus: nodes, typed and weighted links, and word senses."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace

from simstore.sources.thesaurus.relations import DEFAULT_PARENT_RELATION, PARENT_RELATION_BY_CHILD_RELATION
from simstore.text.normalization import normalize_word


@dataclass(frozen=True, slots=True)
class Sense:
    """The attributes of one word on one node."""

    order: int | None = None  # The 1-based sense number. None numbers the word's senses in insertion order.
    count: float | None = None  # Corpus frequency, or another weight of the sense.
    pos: str | None = None
    expands: bool = True  # Whether a query for this word expands to the node's other words.
    is_expansion: bool = True  # Whether a query for the node's other words expands to this word.


_DEFAULT_SENSE = Sense()


@dataclass
class Thesaurus:
    """A mutable graph. Methods identify a node by its string key, and create the node on first use."""

    nodes: dict[str, int] = field(default_factory=dict)  # Key to node id. Ids follow insertion order.
    labels: dict[int, str] = field(default_factory=dict)  # By node id.
    classes: set[int] = field(default_factory=set)  # The ids of the nodes that `add_class` marked.
    # (node id, target id, relation) to weight.
    links: dict[tuple[int, int, str], float] = field(default_factory=dict)
    senses: dict[tuple[str, int], Sense] = field(default_factory=dict)  # By (normalised word, node id).

    def add_node(self, key: str) -> int:
        """Add the node `key` unless it exists, and return its id."""
        return self.nodes.setdefault(key, len(self.nodes))

    def add_class(self, key: str, label: str | None = None, parent: str | None = None) -> None:
        """Add a node whose words are members (猫 in 猫科), unlike a synset's, which are its names."""
        node_id = self.add_node(key)
        self.classes.add(node_id)
        if label:
            self.labels.setdefault(node_id, normalize_word(label))
        if parent is not None:
            self.add_link(key, parent)

    def add_link(
        self, key: str, target: str, relation: str = DEFAULT_PARENT_RELATION, weight: float = 1.0
    ) -> None:
        """Record that `target` is the `relation` of `key`. A link to a child also adds the inverse link.

        A duplicate link keeps its first weight.
        """
        self.links.setdefault((self.add_node(key), self.add_node(target), relation), weight)
        if relation in PARENT_RELATION_BY_CHILD_RELATION:
            self.add_link(target, key, PARENT_RELATION_BY_CHILD_RELATION[relation], weight)

    def add_word(self, word: str, key: str, sense: Sense = _DEFAULT_SENSE) -> None:
        """Add `word` to the node `key`. Duplicates merge: counts are summed, and expansion flags are ORed."""
        sense_key = normalize_word(word), self.add_node(key)
        if existing := self.senses.get(sense_key):
            sense = replace(
                existing,
                count=existing.count if sense.count is None else (existing.count or 0) + sense.count,
                expands=existing.expands or sense.expands,
                is_expansion=existing.is_expansion or sense.is_expansion,
            )
        self.senses[sense_key] = sense

    def add_group(self, words: Iterable[str], sense: Sense = _DEFAULT_SENSE) -> str:
        """Add a new node with the synonyms `words`, and return its key."""
        key = f"group {len(self.nodes) + 1}"
        for word in words:
            self.add_word(word, key, sense)
        return key
