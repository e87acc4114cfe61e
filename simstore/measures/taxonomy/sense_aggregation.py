"""Compiled kernels for the sense rules other than `max`.

`_accumulate_score` and `_compute_median` define the rules for both pairs and top-k lists. Their SQL is in
`family`.
"""

import numpy as np

from simstore.measures.taxonomy.senses import SCORE_DECIMALS, SenseRule
from simstore.numeric.jit import njit
from simstore.numeric.top_k import push_candidate, sort_heap
from simstore.types import FloatArray, Int32Array, IntArray

_MINIMUM, _MEDIAN, _WEIGHTED_SUM = range(3)
# The kernels' `aggregation` argument for each rule.
AGGREGATIONS: dict[SenseRule, int] = {
    "min": _MINIMUM,
    "median": _MEDIAN,
    "mean": _WEIGHTED_SUM,
    "weighted": _WEIGHTED_SUM,
}
_IDENTITIES = (np.inf, 0.0, 0.0)  # By aggregation: the initial value of an accumulator.
_ROUNDING_SCALE = 10.0**SCORE_DECIMALS


@njit(cache=True, nogil=True)
def _compute_median(values: FloatArray) -> float:
    """Sort `values` in place by Shellsort, because numba takes seconds to compile `np.median`."""
    gap = size = len(values)
    while gap > 1:
        gap = (gap + 1) // 3
        for end in range(gap, size):
            value, index = values[end], end
            while index >= gap and values[index - gap] > value:
                values[index] = values[index - gap]
                index -= gap
            values[index] = value
    return float(values[(size - 1) // 2] + values[size // 2]) / 2


@njit(cache=True, nogil=True, inline="always")
def _accumulate_score(aggregation: int, total: float, score: float, weight: float) -> float:
    """Add one `score` to a running minimum or weighted sum, which starts at `_IDENTITIES[aggregation]`."""
    return min(total, score) if aggregation == _MINIMUM else total + weight * score


@njit(cache=True, nogil=True)
def aggregate_groups(
    aggregation: int, scores: FloatArray, weights: FloatArray, indptr: IntArray
) -> FloatArray:
    """Return the aggregate of each group `indptr[n]:indptr[n + 1]` of `scores`, which it may reorder."""
    results = np.full(len(indptr) - 1, _IDENTITIES[aggregation])
    for group in range(len(results)):
        start, stop = indptr[group], indptr[group + 1]
        if aggregation == _MEDIAN:
            results[group] = _compute_median(scores[start:stop])
        else:
            for index in range(start, stop):
                results[group] = _accumulate_score(aggregation, results[group], scores[index], weights[index])
    return results


@njit(cache=True, nogil=True)
def _compute_column_bounds(aggregation: int, node_scores: FloatArray, weights: FloatArray) -> FloatArray:
    """Reduce each column of `node_scores` over the query's senses, whose `weights` these are.

    No word scores above the largest bound among its nodes. The minimum and the weighted sum are separable, so
    aggregating the bounds of a word's nodes gives its exact score. The median is bounded by the maximum.
    """
    sense_count, column_count = node_scores.shape
    bounds = np.empty(column_count)
    for sense in range(sense_count):
        weight, row = weights[sense], node_scores[sense]
        if sense == 0:
            scale = weight if aggregation == _WEIGHTED_SUM else 1.0
            for column in range(column_count):
                bounds[column] = scale * row[column]
        elif aggregation == _MINIMUM:
            for column in range(column_count):
                bounds[column] = min(bounds[column], row[column])
        elif aggregation == _MEDIAN:
            for column in range(column_count):
                bounds[column] = max(bounds[column], row[column])
        else:
            for column in range(column_count):
                bounds[column] += weight * row[column]
    return bounds


@njit(cache=True, nogil=True)
def select_top_words(
    aggregation: int,
    query_id: int,
    node_scores: FloatArray,
    sense_indptr: IntArray,
    sense_weights: FloatArray,
    word_priorities: IntArray,
    sense_columns: IntArray,
    posting_indptr: IntArray,
    posting_word_ids: IntArray,
    heap_ids: Int32Array,
    heap_scores: FloatArray,
) -> None:
    """Fill and sort the empty heap, of shape (k,), of the word `query_id`. Its ids are `word_priorities`.

    `node_scores` has a row for each sense of the query and a column for each node that contains a word. The
    `sense_*` arrays map a word to its columns, and the `posting_*` arrays map a column to its words.
    """
    query_sense_count, column_count = node_scores.shape
    bounds = _compute_column_bounds(aggregation, node_scores, sense_weights[sense_indptr[query_id] :])
    floor, identity = heap_scores[0], _IDENTITIES[aggregation]
    threshold = floor
    buffer = np.empty(64)
    for column in range(column_count):
        if bounds[column] <= threshold:
            continue
        for posting in range(posting_indptr[column], posting_indptr[column + 1]):
            word_id = posting_word_ids[posting]
            start, stop = sense_indptr[word_id], sense_indptr[word_id + 1]
            # Score each word once: from the first of its columns that has its largest bound.
            is_best_column = word_id != query_id
            score = identity
            for sense in range(start, stop):
                bound = bounds[sense_columns[sense]]
                is_best_column &= bound < bounds[column] or (
                    bound == bounds[column] and sense_columns[sense] >= column
                )
                score = _accumulate_score(aggregation, score, bound, sense_weights[sense])
            if not is_best_column:
                continue
            if aggregation == _MEDIAN:
                # The median is not separable, so it needs the score of every pair of senses.
                size, above_threshold_count = (stop - start) * query_sense_count, 0
                if size > len(buffer):
                    buffer = np.empty(size)
                for sense in range(start, stop):
                    for query_sense in range(query_sense_count):
                        value = node_scores[query_sense, sense_columns[sense]]
                        buffer[(sense - start) * query_sense_count + query_sense] = value
                        above_threshold_count += value > threshold
                if 2 * above_threshold_count < size:
                    continue
                score = _compute_median(buffer[:size])
            # The same rounding as `round_scores`.
            score = np.rint(score * _ROUNDING_SCALE) / _ROUNDING_SCALE + 0.0
            push_candidate(heap_ids, heap_scores, word_priorities[word_id], score)
            threshold = max(floor, heap_scores[0] - 1 / _ROUNDING_SCALE)
    sort_heap(heap_ids, heap_scores)
