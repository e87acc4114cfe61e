"""The *anchors* of a sense: the words that characterise it in its dictionary or thesaurus."""

from collections import defaultdict
from collections.abc import Sequence

from simstore.query.resolver import filter_in_vocabulary
from simstore.query.senses import Sense
from simstore.sources.thesaurus.relatives import list_relatives
from simstore.storage.database import Database
from simstore.storage.records import Model
from simstore.text.tokenizer import Tokenizer

type Anchors = dict[str, list[str]]  # Distinct words by their relation to the sense, such as "hypernym".

_MAX_ANCHORS_PER_RELATION = 20
_SAME_DEFINITION_SQL = """
select definition, headword from definitions
where source = ? and definition in (select unnest(?::varchar[]))
order by sense, headword
"""


def load_anchors(
    database: Database, model: Model, word: str, senses: Sequence[Sense], tokenizer: Tokenizer
) -> list[Anchors]:
    """Return the anchors of each of the non-empty `senses` of `word`: other words that `model` knows."""
    [source] = (source for source in database.list_sources() if source.id == senses[0].source_id)
    node_ids = [sense.node_id for sense in senses if sense.node_id is not None]
    if node_ids:
        relatives = list_relatives(database, source, node_ids)
        rows = [(node_ids.index(node_id), str(relation), anchor) for node_id, relation, anchor in relatives]
    else:
        definitions = [sense.label for sense in senses]
        synonyms = database.fetch_rows(_SAME_DEFINITION_SQL, [source.name, definitions])
        rows = [(definitions.index(definition), "synonym", anchor) for definition, anchor in synonyms]
        for index, defining_words in enumerate(tokenizer.extract_word_lists(definitions)):
            rows += [(index, "definition", anchor) for anchor in defining_words]
    vocabulary = filter_in_vocabulary(database, model, {anchor for *_, anchor in rows} - {word})
    anchors: list[Anchors] = [defaultdict(list) for _ in senses]
    for index, relation, anchor in dict.fromkeys(rows):
        if anchor in vocabulary and len(anchors[index][relation]) < _MAX_ANCHORS_PER_RELATION:
            anchors[index][relation].append(anchor)
    return list(map(dict, anchors))
