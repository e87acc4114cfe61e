"""Ragged arrays in CSR layout: row `r` is `values[indptr[r] : indptr[r + 1]]` of one flat array."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from simstore.types import FloatArray, IntArray


def build_indptr(row_indices: IntArray, row_count: int) -> IntArray:
    """Return the row offsets, of shape (`row_count` + 1,), of entries once sorted by `row_indices`."""
    return np.concatenate([[0], np.cumsum(np.bincount(row_indices, minlength=row_count))])


def expand_spans(starts: IntArray, lengths: IntArray) -> tuple[IntArray, IntArray]:
    """Concatenate the ranges `starts[n] : starts[n] + lengths[n]`.

    Returns two arrays of shape (`lengths.sum()`,): each element's span index `n`, and the element.
    Starts [5, 2] and lengths [2, 1] give ([0, 0, 1], [5, 6, 2]).
    """
    span_indices = np.repeat(np.arange(len(starts)), lengths)
    output_starts = np.cumsum(lengths) - lengths
    return span_indices, np.arange(len(span_indices)) + np.repeat(starts - output_starts, lengths)


def gather_rows(indptr: IntArray, rows: IntArray) -> tuple[IntArray, IntArray]:
    """For every entry of `rows`, return its row's index in `rows` and its offset in the flat array."""
    starts = indptr[rows]
    return expand_spans(starts, indptr[rows + 1] - starts)


def find_run_starts(*keys: NDArray[np.generic]) -> IntArray:
    """Return the first index of each run over which all the equally long arrays `keys` are constant."""
    is_start = np.zeros(len(keys[0]), bool)
    is_start[:1] = True
    for key in keys:
        is_start[1:] |= key[1:] != key[:-1]
    return np.flatnonzero(is_start)


def compute_group_minimums[T: np.generic](keys: IntArray, values: NDArray[T]) -> tuple[IntArray, NDArray[T]]:
    """Return the distinct `keys` in ascending order, and the minimum of `values` for each."""
    order = np.argsort(keys)
    sorted_keys = keys[order]
    starts = find_run_starts(sorted_keys)
    return sorted_keys[starts], np.minimum.reduceat(values[order], starts)


def split_by_cost(costs: IntArray | FloatArray, budget: float) -> Iterator[slice]:
    """Partition `costs` into consecutive slices, each of which exceeds `budget` by at most its last item."""
    starts = find_run_starts((np.cumsum(costs) - costs) // budget)
    return (slice(start, end) for start, end in pairwise([*starts.tolist(), len(costs)]))
