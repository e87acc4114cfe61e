"""Expanded definitions as input to the vector measures (`expand=true`).

A word's vector is decay · C[word] plus (1 − decay) on the word itself, weighted and then truncated.
"""

from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from simstore.errors import format_parameter
from simstore.measures.recall.block_kernels import LANES, select_lane_top_k
from simstore.measures.recall.definitions import Definitions
from simstore.measures.recall.expansion import WORDS_PER_TASK, Expansion
from simstore.measures.weighting import Margins, apply_weighting
from simstore.parallel import WorkerPool
from simstore.types import CsrArray, FloatArray, Int32Array, IntArray

_BYTES_PER_ENTRY = 60  # Peak memory for each entry of the result.


class _Truncation(NamedTuple):
    """The operand of `_select_entries`."""

    expansion: Expansion
    decay: float
    context_factors: FloatArray  # Shape (word_count,). Within a vector, weights rise with value * factor.
    keep: int


class _Entries(NamedTuple):
    """Unweighted vector entries. Both arrays have shape (headword_count, keep + 1)."""

    context_ids: Int32Array
    values: FloatArray  # 0 in an unused slot.


def build_expanded_vectors(
    counts: CsrArray, decay: float, keep: int, weight: str, smoothing: float, workers: WorkerPool
) -> CsrArray:
    """Return the weighted vectors of a dictionary, each truncated to its `keep` largest weights.

    `counts` and the result have shape (word_count, word_count). The weighting scheme `weight` uses the
    margins of the untruncated vectors, which are computed without storing those vectors.
    """
    definitions, word_count = Definitions(counts, decay), counts.shape[0]
    is_headword = np.diff(counts.indptr) > 0
    headword_ids = np.flatnonzero(is_headword)
    keep = min(keep, len(definitions.context_ids) + 1)
    workers.require_memory(
        _BYTES_PER_ENTRY * keep * len(headword_ids),
        f"Expanding definitions with {format_parameter('keep', keep)}",
        "Set keep to a smaller value",
    )
    expansion = Expansion(definitions, len(headword_ids), workers)
    batches = np.split(headword_ids, range(WORDS_PER_TASK, len(headword_ids), WORDS_PER_TASK))

    column_totals = (1 - decay) * is_headword
    column_totals[definitions.context_ids] += decay * definitions.compute_totals(np.ones(word_count))
    document_frequencies = is_headword.astype(np.float64)
    if weight == "tfidf" and decay:
        document_frequencies[expansion.context_ids] += sum(
            workers.map(_count_document_frequencies, expansion, batches, "Counting contexts")
        )
    margins = Margins(is_headword.astype(np.float64), column_totals, document_frequencies)

    truncation = _Truncation(expansion, decay, margins.compute_factors(weight, smoothing), keep)
    context_ids, values = map(
        np.concatenate, zip(*workers.map(_select_entries, truncation, batches, "Expanding"), strict=True)
    )
    row_sizes = np.zeros(word_count + 1, np.int32)
    row_sizes[headword_ids + 1] = np.count_nonzero(values, axis=1)
    mask = values > 0
    indptr = np.cumsum(row_sizes, dtype=np.int32)
    matrix = csr_array((values[mask], context_ids[mask], indptr), shape=counts.shape)
    del context_ids, values  # Lowers the peak memory of the weighting.
    matrix.sort_indices()
    return apply_weighting(matrix, weight, smoothing, margins)


def _count_document_frequencies(expansion: Expansion, headword_ids: IntArray) -> IntArray:
    """Return, for each context, how many other words among `headword_ids` have it in their expansion."""
    is_other_word = expansion.context_ids != headword_ids[:, None]
    return np.asarray(
        np.count_nonzero((expansion.compute_dense_rows(headword_ids) > 0) & is_other_word, axis=0)
    )


def _select_entries(truncation: _Truncation, headword_ids: IntArray) -> _Entries:
    """Return the entries of each word that will have its `keep` largest weights."""
    expansion, decay, context_factors, keep = truncation
    block_rows = np.full(len(context_factors), -1)  # By word id; -1 for a word that is not a context.
    block_rows[expansion.context_ids] = np.arange(len(expansion.context_ids))
    row_factors = context_factors[expansion.context_ids, None].astype(np.float32)
    # Slot 0 is the headword itself, and the other slots are its best contexts in descending order.
    context_ids = np.empty((len(headword_ids), keep + 1), np.int32)
    values = np.empty((len(headword_ids), keep + 1))
    for start in range(0, len(headword_ids), LANES):
        lane_ids = headword_ids[start : start + LANES].astype(np.int32)
        block = expansion.compute_block(lane_ids)
        top_k = select_lane_top_k(block * row_factors, expansion.context_ids, lane_ids, keep)
        ids = np.column_stack([lane_ids, top_k.ids])
        rows, lanes = block_rows[ids], np.arange(len(lane_ids))[:, None]
        entries = np.where((ids >= 0) & (rows >= 0), block[rows, lanes], 0)
        context_ids[start : start + LANES] = ids
        values[start : start + LANES] = decay * entries.astype(np.float64)
    values[:, 0] += 1 - decay
    # There is one slot too many: drop the headword or the last context, whichever has the smaller weight.
    self_weights, last_weights = (values[:, slot] * context_factors[context_ids[:, slot]] for slot in (0, -1))
    values[np.arange(len(headword_ids)), np.where(self_weights < last_weights, 0, -1)] = 0
    return _Entries(context_ids, values)
