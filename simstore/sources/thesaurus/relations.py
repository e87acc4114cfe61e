"""Relation names. A link `(node, target, relation)` means that `target` is the `relation` of `node`."""

import re

from simstore.text.normalization import fold_text

DEFAULT_PARENT_RELATION = "hypernym"
# Relations whose target is a parent of the node.
PARENT_RELATIONS = frozenset(
    {
        *(DEFAULT_PARENT_RELATION, "instance_hypernym", "is_a", "isa", "kind_of", "instance_of"),
        *("subclass_of", "subclassof", "parent", "broader", "bt", "hype", "inst"),
        *("上位", "上位語", "上位概念", "親"),
    }
)
# Each relation whose target is a child of the node, with its inverse.
PARENT_RELATION_BY_CHILD_RELATION = {
    **dict.fromkeys(
        ("hyponym", "child", "narrower", "nt", "hypo", "下位", "下位語", "下位概念", "子"),
        DEFAULT_PARENT_RELATION,
    ),
    "instance_hyponym": "instance_hypernym",
    "hasi": "instance_hypernym",
}
ANTONYM_RELATIONS = (
    *("antonym", "anto_gradable", "anto_simple", "anto_converse", "ants", "opposite"),
    *("対義語", "反対語", "反義語", "反意語", "対義"),
)

_UNDIRECTED_RELATIONS = {
    **PARENT_RELATION_BY_CHILD_RELATION,
    **dict.fromkeys(ANTONYM_RELATIONS, "antonym"),
    "has_domain_topic": "domain_topic",
    "has_domain_region": "domain_region",
    "is_exemplified_by": "exemplifies",
    "is_entailed_by": "entails",
    "is_caused_by": "causes",
    "holonym": "meronym",
}


def normalize_relation(text: str) -> str:
    """Normalise `text` like a word, and replace whitespace and hyphens: "Part of" becomes "part_of"."""
    return re.sub(r"[\s-]+", "_", fold_text(text).strip())


def get_undirected_relation(relation: str) -> str:
    """Return the name that `relation` shares with its inverse. All antonym relations map to "antonym"."""
    return _UNDIRECTED_RELATIONS.get(relation, relation.replace("holo_", "mero_"))
