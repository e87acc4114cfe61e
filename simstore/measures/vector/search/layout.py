"""The prefilter's copy of the vectors: reordered, in float32, and split into common and rare contexts.

A word is identified here by its position in the search order, not by its id.
"""

from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from simstore.formula.bounds import TermPlan
from simstore.formula.tile_codegen import LINE_FLOATS, PREFETCH_DISTANCE
from simstore.measures.vector.search.index import VectorIndex
from simstore.numeric.jit import njit
from simstore.types import BoolArray, CsrArray, Float32Array, FloatArray, Int64Array, IntArray

_BLOCK_ENTRIES = 1 << 19


class CommonEntries(NamedTuple):
    """The entries in common contexts, as CSR. The arrays have `PREFETCH_DISTANCE` entries of padding."""

    indptr: Int64Array  # Shape (word_count + 1,).
    contexts: NDArray[np.uint32]  # Shape (entry_count,): indices among the common contexts.
    features: Float32Array  # Shape (entry_count, feature_count).


class RareEntries(NamedTuple):
    """The entries in rare contexts, as postings that are sorted by context and then by word.

    `posting_words` and `posting_features` have `LINE_FLOATS` postings of padding.
    """

    indptr: Int64Array  # Shape (word_count + 1,): each word's rows of `posting_ranges`.
    # Shape (posting_count, 2): the index of an entry's posting, and the end of its context's postings.
    posting_ranges: NDArray[np.uint32]
    posting_words: NDArray[np.uint32]  # Shape (posting_count,).
    posting_features: Float32Array  # Shape (feature_count, posting_count).


@dataclass(frozen=True, eq=False)
class Layout:
    common: CommonEntries
    rare: RareEntries
    common_context_count: int
    norms: FloatArray  # Shape (word_count,): Euclidean norms if there are negative weights, else ones.


class _RowBlock(NamedTuple):
    """Consecutive words, as CSR."""

    first_word: int
    indptr: Int64Array
    contexts: NDArray[np.uint32]
    features: FloatArray  # Shape (feature_count, entry_count).


class _ContextTable(NamedTuple):
    """Where each context's entries are written. Each array has shape (context_count,)."""

    common_indices: Int64Array  # -1 for a rare context.
    next_postings: Int64Array  # Advances as a rare context's postings are written.
    posting_ends: Int64Array


def split_into_blocks(matrix: CsrArray, row_ids: IntArray) -> list[slice]:
    """Return slices of `row_ids` with about `_BLOCK_ENTRIES` entries each, to bound temporary copies."""
    entry_ends = np.cumsum(np.diff(matrix.indptr)[row_ids], dtype=np.int64)
    starts = np.searchsorted(entry_ends, np.arange(0, entry_ends[-1], _BLOCK_ENTRIES))
    return [slice(start, stop) for start, stop in pairwise(np.unique([*starts, len(row_ids)]))]


def build_layout(index: VectorIndex, term: TermPlan, order: IntArray, is_common: BoolArray) -> Layout | None:
    """Return the layout, or None if products of the features could overflow or underflow in float32.

    `order` has the word ids in search order, and `is_common` has shape (context_count,).
    """
    matrix, feature_count = index.matrix, len(term.features)
    posting_counts = np.where(is_common, 0, index.posting_counts)
    posting_ends = np.cumsum(posting_counts)
    posting_count = int(posting_ends[-1])
    padded_entry_count = matrix.nnz - posting_count + PREFETCH_DISTANCE
    common = CommonEntries(
        indptr=np.zeros(len(order) + 1, np.int64),
        contexts=np.zeros(padded_entry_count, np.uint32),
        features=np.zeros((padded_entry_count, feature_count), np.float32),
    )
    rare = RareEntries(
        indptr=np.zeros(len(order) + 1, np.int64),
        posting_ranges=np.empty((posting_count, 2), np.uint32),
        posting_words=np.zeros(posting_count + LINE_FLOATS, np.uint32),
        posting_features=np.ones((feature_count, posting_count + LINE_FLOATS), np.float32),
    )
    context_table = _ContextTable(
        np.where(is_common, np.cumsum(is_common) - 1, -1), posting_ends - posting_counts, posting_ends
    )
    norms = np.ones(len(order))
    for block in split_into_blocks(matrix, order):
        rows = matrix[order[block]]
        variables = {"x": rows.data}
        if term.uses_context:
            variables["total"], variables["share"] = index.context_statistics[:, rows.indices]
        features = np.array(
            [np.broadcast_to(feature.evaluate(variables), rows.nnz) for feature in term.features]
        )
        if term.has_negative_weights:
            magnitudes = norms[block] = np.sqrt(np.add.reduceat(rows.data**2, rows.indptr[:-1]))
        else:
            magnitudes = features[: term.checked_feature_count]
        if not 1 / term.max_feature <= magnitudes.min() <= magnitudes.max() <= term.max_feature:
            return None
        row_block = _RowBlock(
            block.start, rows.indptr.astype(np.int64), rows.indices.astype(np.uint32), features
        )
        _partition_entries(row_block, context_table, common, rare)
    return Layout(common, rare, int(is_common.sum()), norms)


@njit(cache=True, nogil=True)
def _partition_entries(
    rows: _RowBlock, context_table: _ContextTable, common: CommonEntries, rare: RareEntries
) -> None:
    """Append each entry of `rows` to `common` or `rare`. Blocks must arrive in search order."""
    first_word, indptr, contexts, features = rows
    common_indices, next_postings, posting_ends = context_table
    next_common, next_rare = common.indptr[first_word], rare.indptr[first_word]
    for row in range(len(indptr) - 1):
        word = first_word + row
        for entry in range(indptr[row], indptr[row + 1]):
            context = contexts[entry]
            if common_indices[context] >= 0:
                common.contexts[next_common] = common_indices[context]
                for feature in range(len(features)):
                    common.features[next_common, feature] = features[feature, entry]
                next_common += 1
            else:
                posting = next_postings[context]
                next_postings[context] += 1
                rare.posting_ranges[next_rare, 0] = posting
                rare.posting_ranges[next_rare, 1] = posting_ends[context]
                rare.posting_words[posting] = word
                for feature in range(len(features)):
                    rare.posting_features[feature, posting] = features[feature, entry]
                next_rare += 1
        common.indptr[word + 1], rare.indptr[word + 1] = next_common, next_rare
