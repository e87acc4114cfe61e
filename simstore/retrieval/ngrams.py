"""The overlap of character n-grams, which sees word order, function words and inconsistent segmentation.

An n-gram is six bytes of UTF-8 that start at a character: two Japanese characters, or six Latin letters.
"""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from simstore.numeric.jit import njit
from simstore.retrieval.collection import K1, B, Collection
from simstore.types import FloatArray, Int32Array, Int64Array, IntArray

type _Bytes = NDArray[np.uint8]

_NGRAM_BYTES = 6
_KEY_MASK = (1 << 8 * _NGRAM_BYTES) - 1
_FREQUENCY_BITS = 22  # Document frequencies are counted by a hash of this width.
_SLOT_BITS = 15  # A query's n-grams are looked up by a hash of this width.
_MAX_SAMPLE_SIZE = 5000  # Documents from which the frequencies are counted.


class NgramIndex:
    """The folded texts of a collection, and the inverse document frequency of their n-grams."""

    def __init__(self, collection: Collection) -> None:
        self._offsets, self._content = _fold_texts(collection.full_texts)
        lengths = np.diff(self._offsets)
        self._length_factors = 1 / (1 + K1 * (1 - B + B * lengths * len(lengths) / (lengths.sum() or 1)))
        sample_ids = collection.sample_ids(_MAX_SAMPLE_SIZE)
        self._sample_size = len(sample_ids)
        self._frequencies = _count_documents(self._offsets, self._content, sample_ids)

    def encode_queries(self, texts: Sequence[str]) -> list[_Bytes]:
        offsets, content = _fold_texts(pa.array(texts, pa.large_string()))
        return np.split(content, offsets[1:-1])

    def score_documents(self, query: _Bytes, document_ids: Int32Array) -> FloatArray:
        """Return BM25 on the presence of the query's n-grams, divided by the sum of their idf."""
        scores = _compute_overlaps(
            query, self._frequencies, self._sample_size, self._offsets, self._content, document_ids
        )
        return scores * self._length_factors[document_ids]


def _fold_texts(texts: pa.Array) -> tuple[Int64Array, _Bytes]:
    """Return the offsets and the bytes of the normalised `texts`, whose type is `large_string`."""
    _, offsets, content = pc.utf8_lower(pc.utf8_normalize(texts, "NFKC")).buffers()
    return np.frombuffer(offsets, np.int64, len(texts) + 1).copy(), np.frombuffer(content, np.uint8).copy()


@njit(cache=True, nogil=True, inline="always")
def _hash_key(key: int, bit_count: int) -> int:
    """Multiplicative hashing. The product wraps around."""
    return (key * 0x2545F4914F6CDD1D >> (64 - bit_count)) & ((1 << bit_count) - 1)


@njit(cache=True, nogil=True)
def _list_keys(text: _Bytes) -> Int64Array:
    keys, key_count, key = np.empty(len(text), np.int64), 0, 0
    for index in range(len(text)):
        key = (key << 8 | int(text[index])) & _KEY_MASK
        if index >= _NGRAM_BYTES - 1 and text[index - _NGRAM_BYTES + 1] & 0xC0 != 0x80:
            keys[key_count] = key
            key_count += 1
    return keys[:key_count]


@njit(cache=True, nogil=True)
def _count_documents(offsets: Int64Array, content: _Bytes, document_ids: IntArray) -> Int32Array:
    frequencies = np.zeros(1 << _FREQUENCY_BITS, np.int32)
    last_documents = np.zeros(1 << _FREQUENCY_BITS, np.int32)
    for document_id in document_ids:
        for key in _list_keys(content[offsets[document_id] : offsets[document_id + 1]]):
            bucket = _hash_key(key, _FREQUENCY_BITS)
            frequencies[bucket] += last_documents[bucket] != document_id + 1
            last_documents[bucket] = document_id + 1
    return frequencies


@njit(cache=True, nogil=True)
def _compute_overlaps(
    query: _Bytes,
    frequencies: Int32Array,
    sample_size: int,
    offsets: Int64Array,
    content: _Bytes,
    document_ids: Int32Array,
) -> FloatArray:
    """Of two n-grams of `query` with the same slot, only the first counts."""
    keys = _list_keys(query)[:0x7FFF]
    slots = np.zeros(1 << _SLOT_BITS, np.int16)  # An index in `keys` plus 1, or 0.
    weights, total_weight = np.zeros(len(keys)), 0.0
    for index in range(len(keys)):
        slot = _hash_key(keys[index], _SLOT_BITS)
        if not slots[slot]:
            slots[slot] = index + 1
            frequency = frequencies[_hash_key(keys[index], _FREQUENCY_BITS)]
            weights[index] = np.log1p((sample_size - frequency + 0.5) / (frequency + 0.5))
            total_weight += weights[index]
    scores, last_rows = np.zeros(len(document_ids)), np.full(len(keys), -1)
    for row in range(len(document_ids)):
        key = 0
        for byte in content[offsets[document_ids[row]] : offsets[document_ids[row] + 1]]:
            key = (key << 8 | int(byte)) & _KEY_MASK
            index = slots[_hash_key(key, _SLOT_BITS)] - 1
            if index >= 0 and keys[index] == key and last_rows[index] != row:
                last_rows[index] = row
                scores[row] += weights[index] / total_weight
    return scores
