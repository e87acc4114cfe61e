"""`Collection`: documents in memory, with the statistics that BM25 needs."""

from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy.sparse import csc_array, csr_array

from simstore.parallel import WorkerPool
from simstore.sources.documents.index import InvertedIndex, build_index
from simstore.sources.documents.reader import DOCUMENT_SCHEMA
from simstore.sources.documents.tables import load_documents, load_index
from simstore.sources.tokenizers import load_tokenizer
from simstore.storage.database import Database
from simstore.storage.records import Source
from simstore.text.normalization import replace_surrogates
from simstore.text.tokenizer import Tokenizer
from simstore.types import CsrArray, FloatArray, Int32Array, Int64Array, IntArray

K1, B = 1.2, 0.75  # BM25's parameters. sql/word_search_documents.sql has the same values.
_MAX_TEXT_LENGTH = 4000  # The characters of a document that the whole-text features read.


class Postings(NamedTuple):
    """Compressed rows: row `i` is the slice `offsets[i]:offsets[i + 1]` of the other arrays."""

    offsets: Int64Array
    ids: Int32Array
    counts: Int32Array
    title_counts: Int32Array


class Collection:
    """A document's id here is its row number in `documents`, which has the columns `id, title, text`."""

    def __init__(self, tokenizer: Tokenizer, documents: pa.Table, index: InvertedIndex) -> None:
        self.tokenizer, self.documents = tokenizer, documents.combine_chunks()
        self.words: list[str] = index.words.to_pylist()
        self.word_ids = {word: word_id for word_id, word in enumerate(self.words)}
        offsets = np.searchsorted(index.word_ids, np.arange(len(self.words) + 1, dtype=np.int32))
        # Copies are writable, so numba compiles one signature for stored and in-memory indexes.
        arrays = (np.array(array) for array in (index.document_ids, index.counts, index.title_counts))
        self.by_word = Postings(offsets, *arrays)
        self.document_frequencies = np.diff(offsets)
        self.idf = self.compute_idf(self.document_frequencies)
        lengths = index.compute_lengths()
        # A term frequency saturates as tf / (tf + length_norm).
        self.length_norms: FloatArray = K1 * (1 - B + B * lengths * len(lengths) / (lengths.sum() or 1))

    @classmethod
    def from_source(cls, database: Database, source: Source) -> Self:
        with database.open_connection():
            tokenizer = load_tokenizer(database, source)
            return cls(tokenizer, load_documents(database, source), load_index(database, source))

    @classmethod
    def from_texts(cls, tokenizer: Tokenizer, texts: Sequence[str], workers: WorkerPool) -> Self:
        """Index `texts`, which get no titles and the ids "1", "2" and so on."""
        ids = pa.array(np.arange(1, len(texts) + 1)).cast(pa.string())
        columns = [ids, pa.nulls(len(texts), pa.string()), list(map(replace_surrogates, texts))]
        documents = pa.table(columns, schema=DOCUMENT_SCHEMA)
        return cls(tokenizer, documents, build_index(tokenizer, documents, workers))

    def __len__(self) -> int:
        return len(self.documents)

    def compute_idf(self, document_frequencies: IntArray | FloatArray) -> FloatArray:
        """Return Lucene's inverse document frequency, which is always positive."""
        return np.log1p((len(self) - document_frequencies + 0.5) / (document_frequencies + 0.5))

    def lookup_ids(self, words: Sequence[str]) -> Int32Array:
        """Return the id of each word, or -1 if no document has it."""
        return np.fromiter((self.word_ids.get(word, -1) for word in words), np.int32, len(words))

    def resolve_grades(self, grades: Iterable[Mapping[str, int]]) -> list[dict[int, int]]:
        """Replace the user's ids in the keys of each of `grades` with document ids, and omit unknown ones."""
        ids = {name: index for index, name in enumerate(self.documents["id"].to_pylist())}
        return [{ids[name]: grade for name, grade in row.items() if name in ids} for row in grades]

    @cached_property
    def by_document(self) -> Postings:
        """The transpose of `by_word`."""
        offsets, document_ids, counts, title_counts = self.by_word
        shape = len(self), len(self.words)
        rows = csc_array((np.arange(len(counts)), document_ids, offsets), shape).tocsr()
        return Postings(
            rows.indptr.astype(np.int64),
            rows.indices.astype(np.int32),
            counts[rows.data],
            title_counts[rows.data],
        )

    @cached_property
    def term_weights(self) -> CsrArray:
        """The float32 BM25 weights, of shape (document_count, word_count)."""
        offsets, word_ids, counts, _ = self.by_document
        weights = self.idf[word_ids] * counts / (counts + np.repeat(self.length_norms, np.diff(offsets)))
        return csr_array((weights.astype(np.float32), word_ids, offsets), (len(self), len(self.words)))

    @cached_property
    def burstiness(self) -> FloatArray:
        """Each word's smoothed mean count in the documents that have it. Topical words recur in a text."""
        totals = np.bincount(self.by_document.ids, self.by_document.counts, len(self.words))
        return np.asarray((totals + 1) / (self.document_frequencies + 1))

    @cached_property
    def full_texts(self) -> pa.Array:
        """The start of each document's title and text, joined by a line feed."""
        titles, texts = self.documents["title"].cast(pa.large_string()), self.documents["text"]
        joined = pc.binary_join_element_wise(
            titles, texts, pa.scalar("\n", pa.large_string()), null_handling="skip"
        )
        return pc.utf8_slice_codeunits(joined, 0, _MAX_TEXT_LENGTH).combine_chunks()

    def sample_ids(self, max_count: int) -> IntArray:
        """Return the ids of at most `max_count` evenly spaced documents."""
        return np.arange(0, len(self), len(self) // (max_count + 1) + 1)
