"""Bit-parallel alignment of one query with a tile of words.

Each word of a tile is a 32-bit lane with one bit for each character, so one SIMD instruction advances 8 or 16
alignments. The recurrences are Hyyrö's, for edit distance (2003) and for the LCS (2004).
"""

import numpy as np

from simstore.numeric.jit import njit
from simstore.numeric.top_k import push_candidate, sort_heap
from simstore.types import FloatArray, Int32Array, IntArray

LANE_BITS = 32  # The maximum length of a word in a tile. A query may be longer.
TILE_SIZE = 256  # The maximum number of words in a tile.


@njit(cache=True, nogil=True, inline="always")
def _count_set_bits(bits: np.uint32) -> np.uint32:
    """Population count, written in the form that LLVM recognises."""
    bits = np.uint32(bits - np.uint32((bits >> 1) & 0x55555555))
    bits = np.uint32((bits & 0x33333333) + ((bits >> 2) & 0x33333333))
    bits = np.uint32((bits + (bits >> 4)) & 0x0F0F0F0F)
    return np.uint32(np.uint32(bits * 0x01010101) >> 24)


@njit(cache=True, nogil=True)
def search_tiles(
    offsets: IntArray,
    characters: IntArray,
    alphabet_size: int,
    query_ids: IntArray,
    tile_word_ids: IntArray,
    tile_indptr: IntArray,
    allows_substitution: bool,
    score_table: FloatArray,
    heap_ids: Int32Array,
    heap_scores: FloatArray,
) -> None:
    """Push the words of every tile into each query's heap.

    Word w is `characters[offsets[w]:offsets[w + 1]]`, with values below `alphabet_size`. Tile t is
    `tile_word_ids[tile_indptr[t]:tile_indptr[t + 1]]`. `score_table[word length, match count]` is a word's
    score, with shape (LANE_BITS + 1, LANE_BITS + 1). The heaps have shape (query_count, k).
    """
    # Bit b of `position_masks[mask_rows[c], lane]` is set if that lane's word has character c at index b.
    # Row 0 stays zero, for the characters that are not in the tile.
    position_masks = np.zeros((TILE_SIZE * LANE_BITS + 1, TILE_SIZE), np.uint32)
    mask_rows = np.zeros(alphabet_size, np.int64)
    # Hyyrö's VP and VN: the rows in which the current column of the distance matrix rises and falls by 1.
    positive_deltas, negative_deltas = np.empty(TILE_SIZE, np.uint32), np.empty(TILE_SIZE, np.uint32)
    match_counts = np.empty(TILE_SIZE, np.int32)
    for tile in range(len(tile_indptr) - 1):
        word_ids = tile_word_ids[tile_indptr[tile] : tile_indptr[tile + 1]]
        length = offsets[word_ids[0] + 1] - offsets[word_ids[0]]
        length_mask = np.uint32((1 << length) - 1)
        mask_row_count = 0
        for lane in range(len(word_ids)):
            for bit in range(length):
                character = characters[offsets[word_ids[lane]] + bit]
                if mask_rows[character] == 0:
                    mask_row_count += 1
                    mask_rows[character] = mask_row_count
                position_masks[mask_rows[character], lane] |= 1 << bit

        for row in range(len(query_ids)):
            start, stop = offsets[query_ids[row]], offsets[query_ids[row] + 1]
            # The query's characters that occur anywhere in the tile bound every lane's match count.
            shared_count = 0
            for index in range(start, stop):
                shared_count += mask_rows[characters[index]] > 0
            if shared_count == 0 or score_table[length, min(shared_count, length)] < heap_scores[row, 0]:
                continue

            for lane in range(TILE_SIZE):
                positive_deltas[lane], negative_deltas[lane] = length_mask, 0
            for index in range(start, stop):
                mask_row = mask_rows[characters[index]]
                if allows_substitution:
                    for lane in range(TILE_SIZE):
                        positive, negative = positive_deltas[lane], negative_deltas[lane]
                        equal = position_masks[mask_row, lane]
                        # Hyyrö's D0, and HP shifted by one row.
                        diagonal = np.uint32(
                            (np.uint32((equal & positive) + positive) ^ positive) | equal | negative
                        )
                        horizontal = np.uint32(np.uint32((negative | ~(diagonal | positive)) << 1) | 1)
                        positive_deltas[lane] = np.uint32((diagonal & positive) << 1) | ~(
                            diagonal | horizontal
                        )
                        negative_deltas[lane] = diagonal & horizontal
                elif mask_row:
                    for lane in range(TILE_SIZE):
                        positive, equal = positive_deltas[lane], position_masks[mask_row, lane]
                        positive_deltas[lane] = np.uint32(positive + (positive & equal)) | (positive & ~equal)

            base = np.int32(max(length, stop - start) - (stop - start) if allows_substitution else length)
            max_match_count = np.int32(0)
            for lane in range(TILE_SIZE):
                match_counts[lane] = (
                    base
                    - _count_set_bits(positive_deltas[lane] & length_mask)
                    + _count_set_bits(negative_deltas[lane] & length_mask)
                )
                max_match_count = max(max_match_count, match_counts[lane])
            # The smallest match count whose score reaches the heap's threshold.
            required_count = max_match_count + 1
            while required_count > 1 and score_table[length, required_count - 1] >= heap_scores[row, 0]:
                required_count -= 1
            if required_count <= max_match_count:
                ids, scores = heap_ids[row], heap_scores[row]
                for lane in range(len(word_ids)):
                    if match_counts[lane] >= required_count and word_ids[lane] != query_ids[row]:
                        push_candidate(ids, scores, word_ids[lane], score_table[length, match_counts[lane]])

        for lane in range(len(word_ids)):
            for index in range(offsets[word_ids[lane]], offsets[word_ids[lane] + 1]):
                position_masks[mask_rows[characters[index]], lane] = 0
        for lane in range(len(word_ids)):
            for index in range(offsets[word_ids[lane]], offsets[word_ids[lane] + 1]):
                mask_rows[characters[index]] = 0


@njit(cache=True, nogil=True)
def finish_heaps(
    query_ids: IntArray,
    long_word_ids: IntArray,
    long_word_scores: FloatArray,
    heap_ids: Int32Array,
    heap_scores: FloatArray,
) -> None:
    """Push the words that are too long for a tile, then sort each heap.

    `long_word_scores` has shape (query_count, len(long_word_ids)).
    """
    for row in range(len(query_ids)):
        ids, scores = heap_ids[row], heap_scores[row]
        for column in range(len(long_word_ids)):
            if long_word_ids[column] != query_ids[row]:
                push_candidate(ids, scores, long_word_ids[column], long_word_scores[row, column])
        sort_heap(ids, scores)
