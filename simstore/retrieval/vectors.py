"""Unit vectors of documents and queries: latent topics of the collection, and an encoder's embeddings."""

from collections.abc import Callable, Sequence
from functools import cached_property
from itertools import compress

import numpy as np
import pyarrow as pa
from scipy.sparse import diags_array

from simstore.numeric.dense import compute_row_norms, normalize_dense_rows
from simstore.numeric.randomized_svd import sketch_rows
from simstore.retrieval.collection import Collection
from simstore.sources.encoder.encoder import Encoder
from simstore.types import Float32Array, IntArray

_TOPIC_COUNT = 128
_ITERATION_COUNT = 3
_MAX_TOPIC_SAMPLE_SIZE = 10_000  # Documents from which the topics are fitted.
_MAX_MEAN_SAMPLE_SIZE = 5000
_MEAN_SHRINKAGE = 20  # The number of zero vectors that the mean includes.
_ROWS_PER_BLOCK = 8192


class DocumentVectors:
    """One vector for each document, computed on first use. A single query needs only its candidates'."""

    def __init__(
        self, document_count: int, dimension_count: int, compute_rows: Callable[[IntArray], Float32Array]
    ) -> None:
        self._rows = np.zeros((document_count, dimension_count), np.float32)  # Untouched pages are free.
        self._is_computed = np.zeros(document_count, bool)
        self._is_complete = False
        self._compute_rows = compute_rows

    def load_rows(self, document_ids: IntArray | None = None) -> Float32Array:
        """Return the whole matrix. The rows `document_ids`, or by default all rows, are valid."""
        if not self._is_complete:
            ids = np.arange(len(self._rows)) if document_ids is None else document_ids
            ids = ids[~self._is_computed[ids]]
            for start in range(0, len(ids), _ROWS_PER_BLOCK):
                block = ids[start : start + _ROWS_PER_BLOCK]
                self._rows[block] = self._compute_rows(block)
                self._is_computed[block] = True
            self._is_complete = document_ids is None
        return self._rows


class TopicSpace:
    """Latent semantic indexing (Deerwester et al., 1990) of the BM25 weights."""

    def __init__(self, collection: Collection) -> None:
        weights = collection.term_weights
        sample = weights[collection.sample_ids(_MAX_TOPIC_SAMPLE_SIZE)]
        self.word_vectors = np.zeros((len(collection.words), 0), np.float32)
        if sample.nnz:
            sample = diags_array(np.maximum(sample.power(2).sum(axis=1), 1e-12) ** -0.5) @ sample
            axes = sketch_rows(sample.T.tocsr(), min(_TOPIC_COUNT, *sample.shape), _ITERATION_COUNT)
            singular_values = compute_row_norms(axes.T)
            mask = singular_values > 1e-2 * singular_values.max()  # The others are rounding noise.
            self.word_vectors = np.ascontiguousarray(axes[:, mask] / singular_values[mask], np.float32)
        self.documents = DocumentVectors(
            len(collection),
            self.word_vectors.shape[1],
            lambda ids: normalize_dense_rows(weights[ids] @ self.word_vectors),
        )


class EncoderSpace:
    """An encoder's vectors of a collection's words, whole texts and titles.

    A document's *centroid* is the BM25-weighted sum of its words' vectors, minus the collection's mean.
    """

    def __init__(self, collection: Collection, encoder: Encoder) -> None:
        self.encoder, self._collection = encoder, collection
        self.word_vectors = encoder.encode_texts(collection.words)
        shape = len(collection), encoder.dimension_count
        self.centroids = DocumentVectors(*shape, lambda ids: self.center_rows(self._sum_words(ids), 1))
        self.texts = DocumentVectors(*shape, lambda ids: self._encode_rows(collection.full_texts, ids))
        self.titles = DocumentVectors(
            *shape, lambda ids: self._encode_rows(collection.documents["title"], ids)
        )

    def encode_words(self, words: Sequence[str]) -> Float32Array:
        """Return a unit vector for each word, whether or not the collection has it."""
        word_ids = self._collection.lookup_ids(words)
        vectors = np.empty((len(words), self.encoder.dimension_count), np.float32)
        vectors[word_ids >= 0] = self.word_vectors[word_ids[word_ids >= 0]]
        vectors[word_ids < 0] = self.encoder.encode_texts([*compress(words, word_ids < 0)])
        return vectors

    def center_rows(self, sums: Float32Array, mean_weight: float) -> Float32Array:
        """Normalise `sums`, subtract `mean_weight` times the mean, and normalise again. Zero stays zero."""
        rows = normalize_dense_rows(sums)
        return normalize_dense_rows((rows - mean_weight * self._mean) * rows.any(axis=1, keepdims=True))

    @cached_property
    def _mean(self) -> Float32Array:
        """The mean is shrunk towards zero, since a few documents would otherwise cancel their own topic."""
        rows = normalize_dense_rows(self._sum_words(self._collection.sample_ids(_MAX_MEAN_SAMPLE_SIZE)))
        return np.asarray(rows.sum(axis=0) / (len(rows) + _MEAN_SHRINKAGE), np.float32)

    def _sum_words(self, document_ids: IntArray) -> Float32Array:
        sums: Float32Array = self._collection.term_weights[document_ids] @ self.word_vectors
        return sums

    def _encode_rows(self, texts: pa.Array, document_ids: IntArray) -> Float32Array:
        return self.encoder.encode_texts(texts.take(document_ids).fill_null("").to_pylist())
