"""Exact top-k in float64 through an inverted index: a query sums terms along its contexts' postings."""

from typing import NamedTuple

import numpy as np

from simstore.errors import format_option
from simstore.formula.expression import round_significant
from simstore.formula.kernel_support import call_function, compile_kernel
from simstore.formula.llvm import FunctionAddress, compile_elementwise
from simstore.measures.vector.search.index import TopK, VectorIndex
from simstore.measures.vector.search.sparse_arrays import SparseArrays
from simstore.measures.weighting import count_column_entries
from simstore.numeric.jit import njit
from simstore.numeric.top_k import allocate_heaps, push_candidate, sort_heap
from simstore.parallel import WorkerPool
from simstore.types import FloatArray, Int32Array, Int64Array, IntArray

_BLOCK_SIZE = 256  # Queries in a task.
_round_score = njit(cache=True, nogil=True)(round_significant)


class _SearchJob(NamedTuple):
    """The operand that all tasks share."""

    vector_index: VectorIndex
    rows: SparseArrays  # `vector_index.matrix`, as CSR.
    postings: SparseArrays  # `vector_index.target_matrix`, as CSC.
    k: int


class _CompiledFormula(NamedTuple):
    term_address: FunctionAddress  # Array: the postings' weights. Scalars: `x`, `total`, `share`.
    finish_address: FunctionAddress  # Array: the sums. Rows: y's statistics. Scalars: x's statistics.
    # Whether a word with no shared context always scores the floor, and so need not be scored.
    can_skip_disjoint: bool


class _SearchScratch(NamedTuple):
    """Work arrays. A "visited" word is one that shares a context with the current query."""

    sums: FloatArray  # Shape (word_count,); all zero between queries.
    outputs: FloatArray  # Shape (word_count,): the output of the last compiled call.
    scalars: FloatArray  # Shape (3 + statistic_count,): the scalar variables of the next compiled call.
    all_ids: Int64Array  # Shape (word_count,): 0, 1, 2 and so on.
    visited_ids: Int64Array  # Shape (word_count,).
    visited_sums: FloatArray  # Shape (word_count,).
    visited_statistics: FloatArray  # Shape (statistic_count, word_count).
    group_maxima: FloatArray  # Shape (4 * (k + 1),), for `_estimate_threshold`.


def find_top_k(index: VectorIndex, query_ids: IntArray, k: int, workers: WorkerPool) -> TopK:
    """Return the exact top `k` of each of `query_ids`."""
    size_bytes = index.size_bytes + 12 * index.target_matrix.nnz + 12 * k * len(query_ids)
    workers.require_memory(
        size_bytes, "Finding neighbours", f"Raise min_count or lower {format_option('top')}"
    )
    job = _SearchJob(index, SparseArrays.from_matrix(index.matrix), _build_postings(index, query_ids), k)
    starts = range(0, len(query_ids), _BLOCK_SIZE)
    blocks = [query_ids[start : start + _BLOCK_SIZE].astype(np.int64) for start in starts]
    ids, scores = allocate_heaps(len(query_ids), k, index.formula.floor)
    for start, result in zip(
        starts, workers.map(_search_block, job, blocks, "Finding neighbours"), strict=True
    ):
        ids[start : start + _BLOCK_SIZE], scores[start : start + _BLOCK_SIZE] = result
    return TopK(ids, scores)


def _build_postings(index: VectorIndex, query_ids: IntArray) -> SparseArrays:
    """Return `index.target_matrix` as CSC. With few queries, only their contexts' columns are filled."""
    if len(query_ids) >= _BLOCK_SIZE:
        return SparseArrays.from_matrix(index.target_matrix.tocsc())
    is_queried = count_column_entries(index.matrix[query_ids]) > 0
    postings = SparseArrays.from_matrix(index.target_matrix[:, np.flatnonzero(is_queried)].tocsc())
    return postings._replace(indptr=postings.indptr[np.append(0, np.cumsum(is_queried))])


def _search_block(job: _SearchJob, query_ids: Int64Array) -> TopK:
    index, rows, postings, k = job
    formula, (statistic_count, word_count) = index.formula, index.statistics.shape
    x_names, y_names = (tuple(f"{word}{number}" for number in range(statistic_count)) for word in "xy")
    compiled_formula = _CompiledFormula(
        compile_elementwise(formula.term, "y", (), ("x", "total", "share")),
        compile_elementwise(formula.finish, "shared", y_names, x_names),
        formula.disjoint_score.op == "const",
    )
    scratch = _SearchScratch(
        sums=np.zeros(word_count),
        outputs=np.zeros(word_count),
        scalars=np.zeros(3 + statistic_count),
        all_ids=np.arange(word_count),
        visited_ids=np.zeros(word_count, np.int64),
        visited_sums=np.zeros(word_count),
        visited_statistics=np.zeros((statistic_count, word_count)),
        group_maxima=np.empty(4 * (k + 1)),
    )
    result = TopK(*allocate_heaps(len(query_ids), k, formula.floor))
    _search_queries(
        compiled_formula,
        query_ids,
        rows,
        postings,
        index.context_statistics,
        index.statistics,
        scratch,
        result,
    )
    return result


@njit(cache=True, nogil=True)
def _search_queries(
    formula: _CompiledFormula,
    query_ids: Int64Array,
    rows: SparseArrays,
    postings: SparseArrays,
    context_statistics: FloatArray,
    statistics: FloatArray,
    scratch: _SearchScratch,
    result: TopK,
) -> None:
    """Fill `result`, whose rows are empty heaps. The statistics are those of `VectorIndex`."""
    term_address, finish_address, can_skip_disjoint = formula
    indptr, contexts, weights = rows
    posting_indptr, posting_words, posting_weights = postings
    sums, outputs, scalars, all_ids, visited_ids, visited_sums, visited_statistics, group_maxima = scratch
    word_count, scalars_address, outputs_address = len(sums), scalars.ctypes.data, outputs.ctypes.data
    for row, query_id in enumerate(query_ids):
        product_count = 0.0
        for entry in range(indptr[query_id], indptr[query_id + 1]):
            context = contexts[entry]
            scalars[0] = weights[entry]
            scalars[1], scalars[2] = context_statistics[0, context], context_statistics[1, context]
            start, stop = posting_indptr[context], posting_indptr[context + 1]
            y_address = posting_weights.ctypes.data + 8 * start
            call_function(term_address, (stop - start, outputs_address, y_address, 0, 0, scalars_address))
            for posting in range(start, stop):
                sums[posting_words[posting]] += outputs[posting - start]
            product_count += stop - start
        for statistic in range(len(statistics)):
            scalars[statistic] = statistics[statistic, query_id]
        if can_skip_disjoint and 4 * product_count < word_count:
            # Walking the postings again is cheaper than scoring every word.
            target_count, target_ids = 0, visited_ids
            for entry in range(indptr[query_id], indptr[query_id + 1]):
                for posting in range(posting_indptr[contexts[entry]], posting_indptr[contexts[entry] + 1]):
                    word = posting_words[posting]
                    visited_ids[target_count], visited_sums[target_count] = word, sums[word]
                    target_count += sums[word] != 0
                    sums[word] = 0
            for statistic in range(len(statistics)):
                for slot in range(target_count):
                    visited_statistics[statistic, slot] = statistics[statistic, visited_ids[slot]]
            sums_address, rows_address = visited_sums.ctypes.data, visited_statistics.ctypes.data
            call_function(
                finish_address,
                (target_count, outputs_address, sums_address, rows_address, word_count, scalars_address),
            )
        else:
            target_count, target_ids = word_count, all_ids
            sums_address, rows_address = sums.ctypes.data, statistics.ctypes.data
            call_function(
                finish_address,
                (target_count, outputs_address, sums_address, rows_address, word_count, scalars_address),
            )
            sums[:] = 0
        _select_top_k(
            outputs[:target_count], target_ids, query_id, result.ids[row], result.scores[row], group_maxima
        )


@compile_kernel()
def _select_top_k(
    raw_scores: FloatArray,
    target_ids: Int64Array,
    query_id: np.int64,
    heap_ids: Int32Array,
    heap_scores: FloatArray,
    group_maxima: FloatArray,
) -> None:
    """Push the rounded `raw_scores` of `target_ids`, except `query_id`, on an empty heap, and sort the heap.

    Rounding is slow, so it is skipped for a score below the threshold and cached for a run of equal scores.
    """
    last_raw_score = rounded_score = heap_scores[0]
    # One more than k, because the query's score with itself is among `raw_scores`.
    estimate = _estimate_threshold(raw_scores, len(heap_ids) + 1, group_maxima)
    threshold = max(heap_scores[0], _subtract_rounding_margin(estimate))
    for slot in range(len(raw_scores)):
        if raw_scores[slot] > threshold and target_ids[slot] != query_id:
            if raw_scores[slot] != last_raw_score:
                last_raw_score, rounded_score = raw_scores[slot], _round_score(raw_scores[slot])
            push_candidate(heap_ids, heap_scores, target_ids[slot], rounded_score)
            if heap_ids[0] >= 0:  # The heap is full.
                threshold = max(threshold, _subtract_rounding_margin(heap_scores[0]))
    sort_heap(heap_ids, heap_scores)


@compile_kernel(inline=True)
def _subtract_rounding_margin(score: float) -> float:
    """Return a value below every raw score that rounds to the same value as `score`."""
    return min(score * (1 - 2e-11 * (1 if score > 0 else -1)) - 1e-300, 1e308)


@compile_kernel()
def _estimate_threshold(scores: FloatArray, min_count: int, group_maxima: FloatArray) -> float:
    """Return a value that at least `min_count` of `scores` reach, and few more, or else -inf.

    It splits `scores` into `len(group_maxima)` interleaved groups, and bisects on the groups' maxima.
    """
    threshold, group_count = -np.inf, len(group_maxima)
    group_maxima.fill(threshold)
    for start in range(0, len(scores), group_count):
        chunk = scores[start : start + group_count]
        for group in range(len(chunk)):
            group_maxima[group] = chunk[group] if chunk[group] > group_maxima[group] else group_maxima[group]
    low, high = np.inf, -np.inf
    for maximum in group_maxima[: len(scores)]:
        low, high = min(low, maximum), max(high, maximum)
    for _ in range(12):
        middle, reaching_count = 0.5 * low + 0.5 * high, 0
        for group in range(group_count):
            reaching_count += group_maxima[group] >= middle
        if reaching_count >= min_count:
            threshold = low = middle
        else:
            high = middle
    return threshold
