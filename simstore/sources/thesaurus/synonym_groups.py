"""The synonym groups of a stored thesaurus."""

from typing import NamedTuple

from simstore.storage.database import Database
from simstore.storage.records import Source

_MEMBERS_SQL = """
select node, word, expands, is_expansion
from thesaurus_words
join thesaurus_nodes using (source, node)
where source = ? and not is_class
order by node, word
"""


class GroupMember(NamedTuple):
    node: str
    word: str
    expands: bool  # Whether a query for this word expands to the group's other words.
    is_expansion: bool  # Whether a query for the other words expands to this word.


def list_group_members(database: Database, source: Source) -> list[GroupMember]:
    """Return the words of each node, sorted by node. A class is omitted, because its words are siblings."""
    return list(map(GroupMember._make, database.fetch_rows(_MEMBERS_SQL, [source.name])))
