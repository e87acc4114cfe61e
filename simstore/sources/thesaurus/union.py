"""Join stored thesauri into one graph, in which they are connected through their shared words."""

import hashlib
from collections.abc import Sequence

from simstore.errors import SimstoreError, format_option
from simstore.sources.thesaurus.graph import Sense, Thesaurus
from simstore.sources.thesaurus.relations import PARENT_RELATIONS
from simstore.sources.thesaurus.tables import write_thesaurus
from simstore.storage.database import Database
from simstore.storage.records import Source
from simstore.storage.sources import check_new_source
from simstore.storage.vocabulary import load_source_words

_NODES_SQL = "select node, label, is_class from _thesaurus_nodes where source_id = ? order by node_id"
_LINKS_SQL = (
    "select node_id, target_id, relation, weight from _thesaurus_links where source_id = ? order by all"
)
_SENSES_SQL = """
select word_id, node_id, count, expands, is_expansion
from _thesaurus_words
where source_id = ?
order by word_id, sense, node_id
"""


def ingest_union(database: Database, *sources: str, name: str, replace: bool = False) -> Source:
    """Store every node, link and sense of the thesauri `sources` as the thesaurus `name`.

    A node's key becomes `SOURCE:KEY`. A word's senses are numbered in the order of `sources`.
    """
    if len(set(sources)) < max(2, len(sources)):
        raise SimstoreError(f"Invalid sources {list(sources)}: expected two or more distinct thesauri.")
    if name in sources:
        raise SimstoreError(
            f"The union {name!r} cannot replace one of its inputs. Choose another {format_option('name')}."
        )
    members = [database.get_source(source, "thesaurus") for source in sources]
    check_new_source(database, name, replace)
    parent_relations = sorted(
        {relation for member in members for relation in member.settings.get("hierarchy", PARENT_RELATIONS)}
    )
    return write_thesaurus(
        database,
        build_union(database, members),
        name=name,
        checksum=compute_union_checksum(members),
        settings={"format": "union", "sources": list(sources), "hierarchy": parent_relations},
        summary={"format": "union", "sources": ", ".join(sources)},
        parent_relations=parent_relations,
        replace=replace,
    )


def build_union(database: Database, members: Sequence[Source]) -> Thesaurus:
    union = Thesaurus()
    for member in members:
        _append_thesaurus(union, database, member)
    return union


def compute_union_checksum(members: Sequence[Source]) -> str:
    """Return the checksum of the union of `members`. It changes if one is ingested with other content."""
    inputs = [(member.name, member.checksum, sorted(member.settings.items())) for member in members]
    return hashlib.sha256(repr(inputs).encode()).hexdigest()


def _append_thesaurus(union: Thesaurus, database: Database, source: Source) -> None:
    """Add the graph of `source` to `union`, with its node ids offset past the existing ones."""
    offset = len(union.nodes)
    for key, label, is_class in database.fetch_rows(_NODES_SQL, [source.id]):
        node_id = union.add_node(f"{source.name}:{key}")
        if label is not None:
            union.labels[node_id] = label
        if is_class:
            union.classes.add(node_id)
    for node_id, target_id, relation, weight in database.fetch_rows(_LINKS_SQL, [source.id]):
        union.links[offset + node_id, offset + target_id, relation] = weight
    words = load_source_words(database, source.id).to_pylist()
    for word_id, node_id, count, expands, is_expansion in database.fetch_rows(_SENSES_SQL, [source.id]):
        union.senses[words[word_id], offset + node_id] = Sense(None, count, None, expands, is_expansion)
