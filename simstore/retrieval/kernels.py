"""The compiled loops of one query.

For a query word and a document, the *soft frequency* is the sum of each matching word's weight times its
count, and the *best weight* is the largest such weight. The word's soft document frequency is the sum of its
best weights. With exact matches only, these reduce to BM25's quantities.
"""

from typing import NamedTuple, Self

import numpy as np

from simstore.numeric.jit import njit
from simstore.numeric.top_k import push_candidate
from simstore.retrieval.collection import Collection, Postings
from simstore.retrieval.matching import QueryMatches
from simstore.types import Float32Array, FloatArray, Int32Array

WORD_FEATURES = (
    "soft_bm25",
    "topical_bm25",
    "query_coverage",
    "query_coverage_in_title",
    "document_coverage",
    "title_coverage",
)
_WORD_FEATURE_COUNT = len(WORD_FEATURES)
_EXTRA_TITLE_WEIGHT = 2.0  # In `topical_bm25`, a word of the title counts three times.
_TOPICAL_NORM_FACTOR = 1.5  # And frequencies saturate more slowly.


class Workspace(NamedTuple):
    """The scratch arrays of one thread. `select_candidates` leaves them as it needs them: zero."""

    scores: FloatArray  # Shape (document_count,).
    word_cells: FloatArray  # Shape (document_count, 2): the soft frequency and the best weight.
    matched_ids: Int32Array  # Shape (document_count + 1,): the documents that match the current word.
    first_matches: Int32Array  # Shape (word_count,): an index in `QueryMatches.word_ids` plus 1, or 0.

    @classmethod
    def from_collection(cls, collection: Collection) -> Self:
        count = len(collection)
        matched_ids, first_matches = np.zeros(count + 1, np.int32), np.zeros(len(collection.words), np.int32)
        return cls(np.zeros(count), np.zeros((count, 2)), matched_ids, first_matches)


@njit(cache=True, nogil=True, error_model="numpy")
def add_soft_bm25(
    by_word: Postings,
    length_norms: FloatArray,
    matches: QueryMatches,
    query_counts: FloatArray,
    workspace: Workspace,
) -> FloatArray:
    """Add each document's soft BM25 to `workspace.scores`. Return each query word's count times its idf."""
    scores, cells, matched_ids, _ = workspace
    query_weights = np.empty(len(query_counts))
    for word in range(len(query_counts)):
        matched_count, document_frequency = 0, 0.0
        for match in range(matches.offsets[word], matches.offsets[word + 1]):
            weight, word_id = matches.weights[match], matches.word_ids[match]
            start, stop = by_word.offsets[word_id], by_word.offsets[word_id + 1]
            document_ids, counts = by_word.ids[start:stop], by_word.counts[start:stop]
            for posting in range(len(document_ids)):
                document = np.uint32(document_ids[posting])  # Unsigned indices need no wraparound check.
                best_weight = cells[document, 1]
                matched_ids[matched_count] = document
                matched_count += best_weight == 0
                cells[document, 0] += weight * counts[posting]
                cells[document, 1] = max(best_weight, weight)
                document_frequency += max(weight - best_weight, 0.0)
        idf = np.log1p((len(scores) - document_frequency + 0.5) / (document_frequency + 0.5))
        query_weights[word] = query_weight = query_counts[word] * idf
        for index in range(matched_count):
            document = np.uint32(matched_ids[index])
            frequency = cells[document, 0]
            saturation = frequency / (frequency + length_norms[document])
            scores[document] += query_weight * saturation * np.sqrt(cells[document, 1])
            cells[document, 0] = cells[document, 1] = 0
    return query_weights


@njit(cache=True, nogil=True)
def select_candidates(scores: FloatArray, heap_ids: Int32Array, heap_scores: FloatArray) -> None:
    """Push every element of `scores` onto a heap from `allocate_heaps`, and zero `scores`."""
    for document in range(len(scores)):
        if scores[document] > heap_scores[0]:
            push_candidate(heap_ids, heap_scores, document, scores[document])
    scores[:] = 0


@njit(cache=True, nogil=True, error_model="numpy")
def compute_word_features(
    by_document: Postings,
    length_norms: FloatArray,
    idf: FloatArray,
    matches: QueryMatches,
    query_weights: FloatArray,
    topical_weights: FloatArray,
    document_ids: Int32Array,
    first_matches: Int32Array,
) -> tuple[FloatArray, Int32Array]:
    """Return `WORD_FEATURES`, each in [0, 1], and each query word's best match, for `document_ids`.

    The shapes are (document_count, feature_count) and (document_count, query_word_count). A best match is an
    index in `matches.word_ids`, or -1.
    """
    word_count = len(query_weights)
    # Several query words may match one word, so its matches form a linked list.
    next_matches, query_words = np.zeros((2, len(matches.word_ids)), np.int32)
    for word in range(word_count):
        for match in range(matches.offsets[word], matches.offsets[word + 1]):
            next_matches[match], query_words[match] = first_matches[matches.word_ids[match]], word
            first_matches[matches.word_ids[match]] = match + 1
    features = np.zeros((len(document_ids), _WORD_FEATURE_COUNT))
    best_matches = np.full((len(document_ids), word_count), -1, np.int32)
    query_total, topical_total = query_weights.sum(), topical_weights.sum()
    cells = np.zeros((word_count, 4))  # The soft frequency and best weight, in the whole and in the title.
    for row in range(len(document_ids)):
        document = document_ids[row]
        document_total = title_total = 0.0
        for posting in range(by_document.offsets[document], by_document.offsets[document + 1]):
            word_id, title_count = by_document.ids[posting], by_document.title_counts[posting]
            match, max_weight = first_matches[word_id] - 1, 0.0
            while match >= 0:
                word, weight = query_words[match], matches.weights[match]
                max_weight = max(max_weight, weight)
                cells[word, 0] += weight * by_document.counts[posting]
                if weight > cells[word, 1]:
                    cells[word, 1], best_matches[row, word] = weight, match
                if title_count:
                    cells[word, 2] += weight * title_count
                    cells[word, 3] = max(cells[word, 3], weight)
                match = next_matches[match] - 1
            document_total += idf[word_id]
            features[row, 4] += idf[word_id] * max_weight
            if title_count:
                title_total += idf[word_id]
                features[row, 5] += idf[word_id] * max_weight
        features[row, 4] /= max(document_total, 1e-300)
        features[row, 5] /= max(title_total, 1e-300)
        norm = length_norms[document]
        for word in range(word_count):
            frequency, best_weight = cells[word, 0], cells[word, 1]
            boosted_frequency = frequency + _EXTRA_TITLE_WEIGHT * cells[word, 2]
            boosted_saturation = boosted_frequency / (boosted_frequency + _TOPICAL_NORM_FACTOR * norm)
            share = query_weights[word] / query_total
            features[row, 0] += share * frequency / (frequency + norm) * np.sqrt(best_weight)
            features[row, 1] += (
                topical_weights[word] / topical_total * boosted_saturation * np.sqrt(best_weight)
            )
            features[row, 2] += share * best_weight
            features[row, 3] += share * cells[word, 3]
        cells[:] = 0
    for word_id in matches.word_ids:
        first_matches[word_id] = 0
    return features, best_matches


@njit(cache=True, nogil=True, fastmath=True)
def compute_dot_products(rows: Float32Array, row_ids: Int32Array, vector: Float32Array) -> Float32Array:
    """Return `rows[row_ids] @ vector` without copying the rows."""
    products = np.empty(len(row_ids), np.float32)
    for index in range(len(row_ids)):
        row, total = rows[row_ids[index]], np.float32(0)
        for dimension in range(len(vector)):
            total += row[dimension] * vector[dimension]
        products[index] = total
    return products
