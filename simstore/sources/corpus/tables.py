"""Convert summed counts to table rows, and convert stored rows back to partial counts for an append."""

from collections.abc import Iterator, Mapping

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from simstore.sources.corpus.counting.accumulator import SummedCounts
from simstore.sources.corpus.counting.partial_counts import PartialCounts
from simstore.sources.corpus.counting.relations import Relation
from simstore.sources.corpus.counting.token_arrays import CountTriples
from simstore.sources.corpus.stored_relation import StoredRelation
from simstore.storage.database import Database
from simstore.storage.records import Source
from simstore.storage.vocabulary import list_source_words

_COOCCURRENCE_SCHEMA = pa.schema(
    {"word_id": pa.int32(), "context_id": pa.int32(), "count": pa.float64(), "relation_id": pa.int32()}
)
_ROWS_PER_QUERY = 1_000_000


def build_word_pos_table(pos_counts: SummedCounts) -> pa.Table:
    """Return the rows of `_word_pos`: each word's frequency with each part of speech, or with "" for none."""
    word_ids, pos_ids, counts = pa.Table.from_batches(pos_counts.iter_batches()).columns
    return pa.table({"word_id": word_ids, "pos": pos_counts.contexts.take(pos_ids), "count": counts})


def build_word_table(words: pa.Array, word_pos_table: pa.Table) -> pa.Table:
    """Return the rows of `_words`: each word with its total frequency and most frequent part of speech."""
    word_ids, counts = word_pos_table["word_id"].to_numpy(), word_pos_table["count"].to_numpy()
    order = np.lexsort((-counts, word_ids))
    first_rows = np.unique(word_ids, return_index=True)[1]
    pos_tags = word_pos_table["pos"].take(order[first_rows])
    return pa.table(
        {
            "word_id": np.arange(len(words), dtype=np.int32),
            "word": words,
            "pos": pc.if_else(pc.equal(pos_tags, ""), None, pos_tags),
            "count": np.bincount(word_ids, counts),
        }
    )


def build_context_table(words: pa.Array, pair_counts: Mapping[Relation, SummedCounts]) -> pa.Table:
    """Return the rows of `_contexts`. A relation's id is its index in `pair_counts`."""
    return pa.concat_tables(
        pa.table(
            {
                "relation_id": np.full(len(counts.contexts), relation_id, np.int32),
                "relation": pa.repeat(str(relation), len(counts.contexts)),
                "context_id": np.arange(len(counts.contexts), dtype=np.int32),
                "context": counts.contexts,
                "word_id": _find_context_word_ids(words, relation, counts.contexts),
            }
        )
        for relation_id, (relation, counts) in enumerate(pair_counts.items())
    )


def stream_cooccurrences(pair_counts: Mapping[Relation, SummedCounts]) -> pa.RecordBatchReader:
    """Return the rows of `_cooccurrences`, sorted by relation, word and context."""
    batches = (
        batch.append_column("relation_id", np.full(len(batch), relation_id, np.int32))
        for relation_id, counts in enumerate(pair_counts.values())
        for batch in counts.iter_batches()
    )
    return pa.RecordBatchReader.from_batches(_COOCCURRENCE_SCHEMA, batches)


def load_partial_counts(
    database: Database, source: Source, relations: list[Relation]
) -> Iterator[PartialCounts]:
    """Yield all stored counts of the corpus `source` in batches. `relations` must be in stored order."""
    words = list_source_words(database, source.id)
    yield PartialCounts(words, _load_pos_counts(database, source), {})
    for relation_id, relation in enumerate(relations):
        stored_relation = StoredRelation(database, source.id, relation_id)
        contexts, context_word_ids = stored_relation.load_contexts()
        for table in stored_relation.iter_counts(*stored_relation.load_row_lengths(), _ROWS_PER_QUERY):
            rows, columns, counts = (column.to_numpy() for column in table.columns)
            if relation.is_symmetric:
                columns = context_word_ids[columns]
                is_upper = rows <= columns
                triples = CountTriples(None, rows[is_upper], columns[is_upper], counts[is_upper])
            else:
                triples = CountTriples(contexts.to_pylist(), rows, columns, counts)
            yield PartialCounts(words, None, {relation: triples})


def _load_pos_counts(database: Database, source: Source) -> CountTriples:
    word_ids, pos_tags, counts = database.fetch_table(
        "select word_id, pos, count from _word_pos where source_id = ?", [source.id]
    ).columns
    pos_tags = pos_tags.combine_chunks().dictionary_encode()
    return CountTriples(
        pos_tags.dictionary.to_pylist(), word_ids.to_numpy(), pos_tags.indices.to_numpy(), counts.to_numpy()
    )


def _find_context_word_ids(words: pa.Array, relation: Relation, contexts: pa.Array) -> pa.Array:
    """Return the id of each context's word (食べる for を:食べる, 排除 for を:排除する), or null."""
    context_words = pa.array(relation.strip_labels(contexts.to_pylist()), pa.string())
    word_ids = pc.index_in(context_words, words)
    if relation.kind == "case":
        verbal_nouns = pc.replace_substring_regex(context_words, "する$", "")
        return pc.coalesce(word_ids, pc.index_in(verbal_nouns, words))
    return word_ids
