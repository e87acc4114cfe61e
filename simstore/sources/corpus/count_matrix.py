"""Load one relation of a stored corpus as a sparse word-by-context count matrix."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa

from simstore.errors import SimstoreError, format_option, format_parameter
from simstore.parallel import WorkerPool
from simstore.sources.corpus.stored_relation import StoredRelation
from simstore.storage.database import Database
from simstore.storage.records import Source
from simstore.storage.vocabulary import load_source_word_counts
from simstore.types import CsrArray, FloatArray, Int32Array, IntArray

_ROWS_PER_QUERY = 1 << 22
_BYTES_PER_ENTRY = 32  # Peak memory for each matrix entry, up to and including weighting.


class CountMatrix(NamedTuple):
    """The counts of one relation, restricted to the words and contexts that reach `min_count`."""

    words: pa.Array  # Shape (word_count,), sorted by code point.
    contexts: pa.Array  # Shape (context_count,), sorted by code point.
    matrix: CsrArray  # Shape (word_count, context_count), float64, with sorted indices and no stored zero.
    frequencies: FloatArray  # Shape (word_count,): each word's frequency in the corpus.
    context_words: Int32Array  # Shape (context_count,): index in `words` of the context's word, or -1.


def load_count_matrix(
    database: Database,
    source: Source,
    relation: str | None,
    min_count: float | None,
    workers: WorkerPool,
) -> CountMatrix:
    """Load the counts of the corpus `source` for `relation`, dropping words and contexts below `min_count`.

    `relation` and `min_count` default as in `resolve_count_options`. A context that is a bare word has that
    word's frequency; any other has the sum of its counts. Raises `SimstoreError` if no count remains, or if
    the matrix would exceed the memory limit of `workers`.
    """
    relation, min_count = resolve_count_options(source, relation, min_count)
    stored_relation = StoredRelation(database, source.id, source.settings["relations"].index(relation))
    vocabulary = load_source_word_counts(database, source.id)
    words, frequencies = vocabulary["word"].combine_chunks(), vocabulary["count"].to_numpy()
    contexts, context_word_ids = stored_relation.load_contexts()

    is_bare_word = np.asarray(contexts) == np.asarray(words)[context_word_ids]
    context_frequencies = np.where(is_bare_word, frequencies[context_word_ids], 0.0)
    if not is_bare_word.all():
        ids, totals = stored_relation.load_context_totals()
        context_frequencies[ids] = np.where(is_bare_word[ids], context_frequencies[ids], totals)

    word_ids = np.flatnonzero(frequencies >= min_count)
    context_ids = np.flatnonzero(context_frequencies >= min_count)
    row_by_word_id = _invert_selection(word_ids, len(words))
    column_by_context_id = _invert_selection(context_ids, len(contexts))
    matrix = _read_matrix(stored_relation, row_by_word_id, column_by_context_id, source.name, workers)
    if not matrix.nnz:
        raise SimstoreError(
            f"Corpus {source.name!r} has no {relation} counts among words with a frequency of {min_count:g} "
            f"or more. Use {format_parameter('min_count', 1)}, another relation, or more text."
        )
    return CountMatrix(
        words.take(word_ids),
        contexts.take(context_ids),
        matrix,
        frequencies[word_ids],
        row_by_word_id[context_word_ids[context_ids]],
    )


def resolve_count_options(source: Source, relation: str | None, min_count: float | None) -> tuple[str, float]:
    """Return `relation` (default: the first counted) and `min_count` (default: that of the ingest).

    Raises `SimstoreError` if the corpus `source` has no counts for `relation`.
    """
    relations = source.settings["relations"]
    relation = relation or relations[0]
    if relation not in relations:
        raise SimstoreError(
            f"Corpus {source.name!r} has no counts for relation={relation}. Choose from: "
            f"{', '.join(relations)}; or ingest it again with {format_option('relation', relation)}."
        )
    return relation, (source.settings.get("min_count") or 0) if min_count is None else min_count


def _invert_selection(selected_ids: IntArray, id_count: int) -> Int32Array:
    """Return each id's index in `selected_ids`, or -1. Shape (id_count + 1,), so that id -1 maps to -1."""
    indices = np.full(id_count + 1, -1, np.int32)
    indices[selected_ids] = np.arange(len(selected_ids))
    return indices


def _read_matrix(
    stored_relation: StoredRelation,
    row_by_word_id: Int32Array,
    column_by_context_id: Int32Array,
    source_name: str,
    workers: WorkerPool,
) -> CsrArray:
    """Fill the CSR arrays in batches, since all triples at once take several times the matrix's memory."""
    from scipy.sparse import csr_array

    word_ids, row_lengths = stored_relation.load_row_lengths()
    max_entry_count = int(row_lengths[row_by_word_id[word_ids] >= 0].sum())
    shape = (row_by_word_id.max() + 1, column_by_context_id.max() + 1)
    workers.require_memory(_BYTES_PER_ENTRY * max_entry_count, f"Solving {source_name!r}", "Raise min_count")
    index_dtype: type[np.signedinteger] = np.int32 if max_entry_count < 2**31 else np.int64
    data, indices = np.empty(max_entry_count), np.empty(max_entry_count, index_dtype)
    entries_per_row = np.zeros(shape[0] + 1, index_dtype)  # Offset by one, so its cumulative sum is `indptr`.
    entry_count = 0
    for table in stored_relation.iter_counts(word_ids, row_lengths, _ROWS_PER_QUERY):
        for batch in table.to_batches():
            rows = row_by_word_id[batch["word_id"].to_numpy()]
            columns = column_by_context_id[batch["context_id"].to_numpy()]
            selected = np.flatnonzero((rows >= 0) & (columns >= 0))
            entries = slice(entry_count, entry_count + len(selected))
            data[entries], indices[entries] = batch["count"].to_numpy()[selected], columns[selected]
            entries_per_row[1:] += np.bincount(rows[selected], minlength=shape[0])
            entry_count = entries.stop
    indptr = entries_per_row.cumsum(dtype=index_dtype)
    return csr_array((data[:entry_count], indices[:entry_count], indptr), shape=shape)
