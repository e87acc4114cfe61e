"""The order of all senses of a thesaurus by estimated frequency."""

import pyarrow as pa

from simstore.storage.database import Database
from simstore.storage.records import Source

# Without counts, two of Zipf's laws estimate frequency: a frequent word has more senses, and is shorter.
# sql/senses.sql numbers the senses of one word by `count` and `sense` too.
_PRIORITIES_SQL = """
with senses as (
    select
        dense_rank() over (order by word) - 1 as word_id, node_id, coalesce(count, 0) as sense_frequency,
        coalesce(sum(count) over (partition by word), 0) as word_frequency,
        count(*) over (partition by word) / sense as polysemy,
        sum(count) over (partition by node_id) as node_frequency,
        length(word) as word_length
    from thesaurus_words
    join _thesaurus_nodes using (node)
    where source_id = ? and source = ?
)
select word_id, node_id, row_number() over (
    order by sense_frequency desc, word_frequency desc, polysemy desc, node_frequency desc nulls last,
        word_length, word_id, node_id
)::integer - 1 as priority
from senses
order by word_id, node_id
"""


def load_sense_priorities(database: Database, source: Source) -> pa.Table:
    """Return `word_id, node_id, priority`, sorted by the two ids. Priority 0 is the most frequent sense."""
    return database.fetch_table(_PRIORITIES_SQL, [source.id, source.name])
