"""Exact float64 scores of many pairs, in compiled code.

Pairs are grouped by their longer vector, which is scattered into a dense array once for each group. The cost
of a pair is then proportional to the length of its shorter vector.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from simstore.formula.kernel_support import call_function, compile_kernel, get_address, prefetch_address
from simstore.formula.llvm import compile_elementwise
from simstore.formula.score import is_symmetric, swap_words
from simstore.measures.vector.search.index import VectorIndex
from simstore.measures.vector.search.sparse_arrays import SparseArrays
from simstore.numeric.jit import njit
from simstore.parallel import WorkerPool
from simstore.types import BoolArray, FloatArray, Int32Array, Int64Array, IntArray

_BLOCK_SIZE = 1 << 17  # Pairs in a task.
_PREFETCH_ENTRIES = 128  # How many entries of the next pair's shorter vector are prefetched.


class _PairBlock(NamedTuple):
    """Each array has shape (pair_count,)."""

    long_ids: Int32Array  # Equal ids are adjacent.
    short_ids: Int32Array
    is_swapped: BoolArray  # True where the longer vector is the target's.


class _CompiledTerm(NamedTuple):
    addresses: Int64Array  # Shape (2,): the term with x as the longer vector, and with x as the shorter.
    uses_context: bool
    is_symmetric: bool


class _PairScratch(NamedTuple):
    """Work arrays. `stride` is context_count + 1."""

    dense_rows: FloatArray  # Shape (3, stride): the longer vector, `total` and `share`, by context id.
    shared_rows: FloatArray  # Shape (3, stride): the same rows at one pair's shared contexts.
    short_weights: FloatArray  # Shape (stride,): the shorter vector at the shared contexts.
    terms: FloatArray  # Shape (stride,).
    shared_entries: NDArray[np.uint64]  # Shape (stride,): the shorter vector's entries in shared contexts.
    last_pairs: Int32Array  # Shape (word_count,): the last pair in which each word was the shorter vector.


def score_pairs(
    index: VectorIndex, query_ids: IntArray, target_ids: IntArray, workers: WorkerPool
) -> FloatArray:
    """Return the score of each pair (`query_ids[n]`, `target_ids[n]`)."""
    length_ranks = np.argsort(np.argsort(np.diff(index.matrix.indptr), kind="stable")).astype(np.int32)
    if index.is_direct:
        is_swapped = np.zeros(len(query_ids), bool)
    else:
        is_swapped = length_ranks[target_ids] > length_ranks[query_ids]
    order = _argsort_by_counting(
        np.where(is_swapped, target_ids, query_ids).astype(np.int32), index.word_count
    )
    blocks = [order[start : start + _BLOCK_SIZE] for start in range(0, len(order), _BLOCK_SIZE)]
    items = (_make_block(query_ids[block], target_ids[block], is_swapped[block]) for block in blocks)
    scores = np.empty(len(query_ids))
    for block, block_scores in zip(
        blocks, workers.map(_score_block, index, items, "Scoring pairs"), strict=True
    ):
        scores[block] = block_scores
    return scores


def _make_block(query_ids: IntArray, target_ids: IntArray, is_swapped: BoolArray) -> _PairBlock:
    long_ids = np.where(is_swapped, target_ids, query_ids).astype(np.int32)
    short_ids = np.where(is_swapped, query_ids, target_ids).astype(np.int32)
    return _PairBlock(long_ids, short_ids, is_swapped)


def _score_block(index: VectorIndex, block: _PairBlock) -> FloatArray:
    term = index.formula.term
    addresses = [
        compile_elementwise(expr, "y", ("x", "total", "share"), ()) for expr in (term, swap_words(term))
    ]
    compiled_term = _CompiledTerm(
        np.array(addresses), bool(term.variables - {"x", "y"}), is_symmetric(term) and not index.is_direct
    )
    stride = index.matrix.shape[1] + 1
    rows = np.zeros((8, stride))
    rows[1:3, :-1] = index.context_statistics
    scratch = _PairScratch(
        rows[:3],
        rows[3:6],
        rows[6],
        rows[7],
        np.empty(stride, np.uint64),
        np.zeros(index.word_count, np.int32),
    )
    long_vectors, short_vectors = map(SparseArrays.from_matrix, (index.matrix, index.target_matrix))
    sums = np.empty(len(block.long_ids))
    _sum_terms(compiled_term, long_vectors, short_vectors, block, scratch, sums)
    query_ids = np.where(block.is_swapped, block.short_ids, block.long_ids)
    target_ids = np.where(block.is_swapped, block.long_ids, block.short_ids)
    return index.compute_scores(sums, query_ids, target_ids)


@njit(cache=True, nogil=True)
def _argsort_by_counting(keys: Int32Array, key_count: int) -> Int64Array:
    """Return the stable sorting permutation of `keys`, which are in range(key_count)."""
    offsets = np.zeros(key_count + 1, np.int64)
    for key in keys:
        offsets[key + 1] += 1
    for key in range(key_count):
        offsets[key + 1] += offsets[key]
    order = np.empty(len(keys), np.int64)
    for position, key in enumerate(keys):
        order[offsets[key]] = position
        offsets[key] += 1
    return order


@compile_kernel()
def _sum_terms(
    term: _CompiledTerm,
    long_vectors: SparseArrays,
    short_vectors: SparseArrays,
    block: _PairBlock,
    scratch: _PairScratch,
    sums: FloatArray,
) -> None:
    """Write to `sums[n]` the sum of the term over the shared contexts of pair n."""
    long_indptr, long_contexts, long_weights = long_vectors
    indptr, contexts, weights = short_vectors
    long_ids, short_ids, is_swapped = block
    dense_rows, shared_rows, short_weights, terms, shared_entries, last_pairs = scratch
    dense_vector, shared_weights, stride = dense_rows[0], shared_rows[0], dense_rows.shape[1]
    for pair in range(len(long_ids)):
        long_id, short_id = long_ids[pair], short_ids[pair]
        if pair == 0 or long_id != long_ids[pair - 1]:
            if pair:
                for entry in range(long_indptr[long_ids[pair - 1]], long_indptr[long_ids[pair - 1] + 1]):
                    dense_vector[long_contexts[entry]] = 0
            for entry in range(long_indptr[long_id], long_indptr[long_id + 1]):
                dense_vector[long_contexts[entry]] = long_weights[entry]
        # Two words are often each other's candidates, so the same unordered pair occurs twice.
        previous, last_pairs[short_id] = last_pairs[short_id], pair
        if (
            term.is_symmetric
            and previous < pair
            and long_ids[previous] == long_id
            and short_ids[previous] == short_id
        ):
            sums[pair] = sums[previous]
            continue
        next_start = np.int64(indptr[short_ids[min(pair + 1, len(long_ids) - 1)]])
        for offset in range(0, _PREFETCH_ENTRIES, 8):
            prefetch_address(get_address(weights, next_start + offset))
            prefetch_address(get_address(contexts, next_start + offset))
        start, stop = indptr[short_id], indptr[short_id + 1]
        if np.int64(stop - start) == stride - 1:  # Both vectors have every context, so nothing is gathered.
            term_count = stride - 1
            y_address, rows_address = get_address(weights, np.int64(start)), get_address(dense_rows, 0)
        else:
            shared_count = np.uint64(0)
            for entry in range(start, stop):
                # Write unconditionally: a branch here would be mispredicted half the time.
                shared_entries[shared_count] = entry
                shared_count += np.uint64(dense_vector[contexts[entry]] != 0)
            term_count = np.int64(shared_count)
            y_address, rows_address = get_address(short_weights, 0), get_address(shared_rows, 0)
            for slot in range(shared_count):
                entry = shared_entries[slot]
                shared_weights[slot], short_weights[slot] = dense_vector[contexts[entry]], weights[entry]
            for row in range(1, 1 + 2 * term.uses_context):
                for slot in range(shared_count):
                    shared_rows[row, slot] = dense_rows[row, contexts[shared_entries[slot]]]
        call_function(
            term.addresses[np.int64(is_swapped[pair])],
            (term_count, get_address(terms, 0), y_address, rows_address, stride, 0),
        )
        total = 0.0
        for slot in range(term_count):
            total += terms[slot]
        sums[pair] = total
