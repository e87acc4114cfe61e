"""Write and load a thesaurus's tables: `_thesaurus_nodes`, `_thesaurus_links` and `_thesaurus_words`."""

import hashlib
from collections.abc import Collection, Mapping

import pyarrow as pa

from simstore.sources.thesaurus.graph import Thesaurus
from simstore.sources.thesaurus.relations import ANTONYM_RELATIONS, PARENT_RELATIONS
from simstore.sources.thesaurus.serialization import serialize_thesaurus
from simstore.storage.database import Database
from simstore.storage.records import Source
from simstore.storage.sources import write_source

# A word with any counts is weighted by them, which drops its senses that have no count.
_FREQUENCY_WEIGHT_SQL = """
case when sum(count) over (partition by word_id) > 0 then coalesce(count, 0) else 1 / sense end
"""

_SENSES_SQL = """
with weighted_senses as (
    select word_id, node_id, sense, {weight} as weight
    from _thesaurus_words
    where source_id = ?
)
select word_id, node_id, weight::double / sum(weight) over (partition by word_id) as weight
from weighted_senses
where weight > 0
order by word_id, sense, node_id
"""

_PARENT_LINKS_SQL = """
select node_id, target_id, min(relation) as relation, 1::double as length
from _thesaurus_links
where source_id = ? and is_parent
group by node_id, target_id
order by node_id, target_id
"""

_BIDIRECTIONAL_LINKS_SQL = """
with stored_links as (
    select node_id, target_id, relation, weight from _thesaurus_links where source_id = ?
),
both_directions as (
    select node_id, target_id, relation, weight, false as is_reversed from stored_links
    union all
    select target_id, node_id, relation, weight, true from stored_links
)
select node_id, target_id, relation, weight, is_reversed
from both_directions
order by node_id, target_id, is_reversed, relation
"""

_UNDIRECTED_EDGES_SQL = f"""
select word_id as first, $2::bigint + node_id as second, 1::double as weight
from _thesaurus_words
where source_id = $1
union all
select $2::bigint + least(node_id, target_id), $2::bigint + greatest(node_id, target_id), max(weight)
from _thesaurus_links
where source_id = $1 and node_id <> target_id and relation not in {ANTONYM_RELATIONS}
group by all
"""

# $2 is the maximum depth. The ascent stops at the first node that is no deeper.
_WORD_CATEGORIES_SQL = """
with recursive nodes as materialized (
    select node_id, node, label, depth from _thesaurus_nodes where source_id = $1
),
parent_links as materialized (
    select links.node_id, links.target_id
    from _thesaurus_links links
    join nodes using (node_id)
    where links.source_id = $1 and links.is_parent and nodes.depth > $2
),
word_ancestors(word_id, node_id) as (
    select word_id, node_id from _thesaurus_words where source_id = $1
    union
    select word_id, target_id from word_ancestors join parent_links using (node_id)
)
select word_id,
    case when label is null or ends_with(node, label) then node
        else label || ' (' || node || ')' end as category
from word_ancestors
join nodes using (node_id)
where depth <= $2
"""
_MAX_LEVEL = 2**30


def write_thesaurus(
    database: Database,
    thesaurus: Thesaurus,
    *,
    name: str,
    settings: Mapping[str, object],
    replace: bool = False,
    checksum: str | None = None,
    parent_relations: Collection[str] = PARENT_RELATIONS,
    summary: Mapping[str, object] | None = None,
) -> Source:
    """Store `thesaurus` as the source `name`. The links with `parent_relations` form its hierarchy.

    `checksum` defaults to a hash of the graph. `summary` is appended to the computed summary.
    """
    serialized = serialize_thesaurus(thesaurus, parent_relations)
    return write_source(
        database,
        name=name,
        kind="thesaurus",
        checksum=checksum or hashlib.sha256(repr(thesaurus).encode()).hexdigest(),
        settings=settings,
        summary=serialized.summary | dict(summary or {}),
        tables={
            "_words": serialized.words,
            "_thesaurus_nodes": serialized.nodes,
            "_thesaurus_links": serialized.links,
            "_thesaurus_words": serialized.senses,
        },
        replace=replace,
    )


def load_nodes(database: Database, source: Source) -> pa.Table:
    """Return `node_id, label, depth, height`, sorted by `node_id`, which is also the row index.

    A node without a label is labelled with its key. A root has depth 1, and a leaf has height 0.
    """
    return database.fetch_table(
        "select node_id, coalesce(label, node) as label, depth, height from _thesaurus_nodes "
        "where source_id = ? order by node_id",
        [source.id],
    )


def load_node_names(database: Database, source: Source) -> pa.Array:
    """Return a distinct name for each node, `label (key)`, indexed by node id."""
    nodes = database.fetch_table(
        "select concat_ws(' ', label, '(' || node || ')') as name from _thesaurus_nodes "
        "where source_id = ? order by node_id",
        [source.id],
    )
    return nodes["name"].combine_chunks()


def load_senses(database: Database, source: Source, *, weighted: bool = False) -> pa.Table:
    """Return `word_id, node_id, weight`, sorted by word and sense number. A word's weights sum to 1.

    Weights are uniform by default. With `weighted`, they are proportional to the sense counts (senses without
    a count are omitted), or to 1 / sense number for a word that has no counts.
    """
    sql = _SENSES_SQL.format(weight=_FREQUENCY_WEIGHT_SQL if weighted else 1)
    return database.fetch_table(sql, [source.id])


def load_parent_links(database: Database, source: Source) -> pa.Table:
    """Return the acyclic hierarchy as `node_id, target_id, relation, length`, sorted by the two ids.

    There is one row for each child (`node_id`) and parent (`target_id`). `length` is always 1.
    """
    return database.fetch_table(_PARENT_LINKS_SQL, [source.id])


def load_bidirectional_links(database: Database, source: Source) -> pa.Table:
    """Return `node_id, target_id, relation, weight, is_reversed`: every link, and its reverse.

    Rows are sorted by `node_id, target_id, is_reversed, relation`.
    """
    return database.fetch_table(_BIDIRECTIONAL_LINKS_SQL, [source.id])


def load_undirected_edges(database: Database, source: Source, word_count: int) -> pa.Table:
    """Return `first, second, weight`: the graph of words and nodes, each edge once, with `first < second`.

    A word's vertex is its `word_id`, and a node's is `word_count + node_id`. A sense has weight 1. Parallel
    links merge into one edge with their maximum weight. Self-links and antonym links are omitted.
    """
    return database.fetch_table(_UNDIRECTED_EDGES_SQL, [source.id, word_count])


def load_word_categories(database: Database, source: Source, level: int | None) -> pa.Table:
    """Return `word_id, category`, unsorted: the names of each word's ancestors at `level`.

    A node's level is the number of links on its longest path from a root, so level 1 is 分類語彙表's 部門.
    A sense above `level` keeps its own node, and so does every sense if `level` is None.
    """
    max_depth = 1 + (_MAX_LEVEL if level is None else min(level, _MAX_LEVEL))
    return database.fetch_table(_WORD_CATEGORIES_SQL, [source.id, max_depth])
