"""The words around the nodes of a thesaurus."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

from simstore.storage.database import Database
from simstore.storage.records import Source

type Relation = Literal["synonym", "member", "hypernym", "hyponym"]

# A class is named by its label, and its words are its members.
_RELATIVES_SQL = """
with nodes as materialized (select unnest($2::integer[]) as origin_id),
links as materialized (select node_id, target_id from _thesaurus_links where source_id = $1 and is_parent),
related_nodes as materialized (
    select origin_id, node, relation, label, is_class
    from (
        select origin_id, origin_id as node_id, 'synonym' as relation from nodes
        union all
        select origin_id, target_id, 'hypernym' from nodes join links on node_id = origin_id
        union all
        select origin_id, node_id, 'hyponym' from nodes join links on target_id = origin_id
    )
    join _thesaurus_nodes using (node_id)
    where source_id = $1
),
relatives as (
    select origin_id, case when is_class and relation = 'synonym' then 'member' else relation end as relation,
        word, count, sense
    from related_nodes
    join thesaurus_words using (node)
    where source = $3
    union all
    select origin_id, 'hypernym', label, null, 0
    from related_nodes
    where is_class and relation <> 'hyponym' and label is not null
)
select origin_id, relation, word from relatives order by count desc nulls last, sense, length(word), word
"""


class Relative(NamedTuple):
    node_id: int
    relation: Relation  # Of `word` to the node.
    word: str


def list_relatives(database: Database, source: Source, node_ids: Sequence[int]) -> list[Relative]:
    """Return the words on `node_ids` and on their parents and children, frequent senses first."""
    return list(
        map(Relative._make, database.fetch_rows(_RELATIVES_SQL, [source.id, list(node_ids), source.name]))
    )
