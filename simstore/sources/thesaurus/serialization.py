"""Convert a `Thesaurus` to the Arrow tables and the summary that `tables.write_thesaurus` stores."""

from collections import Counter
from collections.abc import Collection, Sequence
from typing import NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from simstore.progress import log
from simstore.sources.thesaurus.graph import Thesaurus
from simstore.sources.thesaurus.hierarchy import HierarchyAnalysis, analyze_hierarchy

_MAX_REPORTED_CYCLES = 5
_MAX_LABEL_WORDS = 2


class SerializedThesaurus(NamedTuple):
    words: pa.Table
    nodes: pa.Table
    links: pa.Table
    senses: pa.Table
    summary: dict[str, object]


def serialize_thesaurus(thesaurus: Thesaurus, parent_relations: Collection[str]) -> SerializedThesaurus:
    """Build the tables. The links with `parent_relations` form the hierarchy, unless they close a cycle."""
    parent_links = list(
        dict.fromkeys(
            (node, target) for node, target, relation in thesaurus.links if relation in parent_relations
        )
    )
    analysis = analyze_hierarchy(len(thesaurus.nodes), parent_links)
    back_links = {parent_links[link_index] for link_index in analysis.back_links}
    labels = _compute_labels(thesaurus)
    words, senses = _build_word_tables(thesaurus)
    summary = {"words": len(words)} | _build_summary(thesaurus, analysis)
    if back_links:
        node_names = [label or key for label, key in zip(labels, thesaurus.nodes, strict=True)]
        cycle_paths = _format_cycles(analysis, parent_links, node_names)
        summary |= {"cycles": len(back_links), "cycle paths": cycle_paths}
        log.warning("Parent links form cycles; tree measures ignore the last link of each: %s", cycle_paths)
    return SerializedThesaurus(
        words=words,
        nodes=_build_nodes_table(thesaurus, labels, analysis),
        links=_build_links_table(thesaurus, parent_relations, back_links),
        senses=senses,
        summary=summary,
    )


def _compute_labels(thesaurus: Thesaurus) -> list[str | None]:
    """Return each node's explicit label or, unless it is a class, a label made of its first words."""
    words_by_node: list[list[str]] = [[] for _ in thesaurus.nodes]
    for word, node_id in thesaurus.senses:
        if node_id not in thesaurus.classes:
            words_by_node[node_id].append(word)
    return [
        thesaurus.labels.get(node_id) or ", ".join(words[:_MAX_LABEL_WORDS]) or None
        for node_id, words in enumerate(words_by_node)
    ]


def _build_nodes_table(
    thesaurus: Thesaurus, labels: Sequence[str | None], analysis: HierarchyAnalysis
) -> pa.Table:
    node_ids = range(len(thesaurus.nodes))
    return pa.table(
        {
            "node_id": pa.array(node_ids, pa.int32()),
            "node": list(thesaurus.nodes),
            "label": pa.array(labels, pa.string()),
            "is_class": [node_id in thesaurus.classes for node_id in node_ids],
            "depth": pa.array(analysis.depths, pa.int32()),
            "height": pa.array(analysis.heights, pa.int32()),
        }
    )


def _build_links_table(
    thesaurus: Thesaurus, parent_relations: Collection[str], back_links: Collection[tuple[int, int]]
) -> pa.Table:
    links = thesaurus.links
    is_parent = [
        relation in parent_relations and (node, target) not in back_links for node, target, relation in links
    ]
    return pa.table(
        {
            "node_id": pa.array([node for node, _, _ in links], pa.int32()),
            "target_id": pa.array([target for _, target, _ in links], pa.int32()),
            "relation": pa.array([relation for _, _, relation in links], pa.string()),
            "weight": pa.array(links.values(), pa.float64()),
            "is_parent": pa.array(is_parent, pa.bool_()),
        }
    ).sort_by([("node_id", "ascending"), ("target_id", "ascending"), ("relation", "ascending")])


def _build_word_tables(thesaurus: Thesaurus) -> tuple[pa.Table, pa.Table]:
    """Return the words and the senses. A word has the first `pos` and the total count of its senses."""
    sense_counts: Counter[str] = Counter()
    sense_numbers = []
    for (word, _), sense in thesaurus.senses.items():
        sense_counts[word] += 1
        sense_numbers.append(sense.order or sense_counts[word])
    vocabulary = pa.array(sense_counts, pa.string()).sort()
    senses = thesaurus.senses.values()
    senses_table = pa.table(
        {
            "word_id": pc.index_in(pa.array([word for word, _ in thesaurus.senses]), value_set=vocabulary),
            "node_id": pa.array([node_id for _, node_id in thesaurus.senses], pa.int32()),
            "sense": pa.array(sense_numbers, pa.int32()),
            "count": pa.array([sense.count for sense in senses], pa.float64()),
            "expands": [sense.expands for sense in senses],
            "is_expansion": [sense.is_expansion for sense in senses],
            "pos": pa.array([sense.pos for sense in senses], pa.string()),
        }
    ).sort_by([("word_id", "ascending"), ("sense", "ascending"), ("count", "descending")])
    aggregates = (
        senses_table.group_by("word_id", use_threads=False)
        .aggregate([("pos", "first"), ("count", "sum")])
        .sort_by("word_id")
    )
    words_table = pa.table(
        {
            "word_id": aggregates["word_id"],
            "word": vocabulary,
            "pos": aggregates["pos_first"],
            "count": aggregates["count_sum"],
        }
    )
    return words_table, senses_table.drop_columns("pos")


def _build_summary(thesaurus: Thesaurus, analysis: HierarchyAnalysis) -> dict[str, object]:
    summary: dict[str, object] = {
        "senses": len(thesaurus.senses),
        "nodes": len(thesaurus.nodes),
        "links": len(thesaurus.links),
    }
    if relation_counts := Counter(relation for _, _, relation in thesaurus.links).most_common():
        summary["relations"] = ", ".join(f"{relation} {count}" for relation, count in relation_counts)
    summary |= {"roots": analysis.depths.count(1), "depth": max(analysis.depths)}
    if one_way_count := sum(
        not (sense.expands and sense.is_expansion) for sense in thesaurus.senses.values()
    ):
        summary["one-way senses"] = one_way_count
    return summary


def _format_cycles(
    analysis: HierarchyAnalysis, parent_links: Sequence[tuple[int, int]], node_names: Sequence[str]
) -> str:
    """Format the first cycles as `a > b > a`, from parent to child. An ellipsis replaces omitted nodes."""
    paths = []
    for link_index, nodes in list(analysis.back_links.items())[:_MAX_REPORTED_CYCLES]:
        child, parent = parent_links[link_index]
        truncated_tail = [] if nodes[-1] == parent else ["…", node_names[parent]]
        paths.append(" > ".join([*(node_names[node] for node in nodes), *truncated_tail, node_names[child]]))
    return "; ".join(paths) + ("; …" if len(analysis.back_links) > _MAX_REPORTED_CYCLES else "")
