"""The compiled kernel of `TreeScorer`, which only the sense rules other than `max` need."""

from simstore.numeric.jit import njit
from simstore.types import FloatArray, IntArray


@njit(cache=True, nogil=True)
def scatter_maximum(
    matrix: FloatArray,
    rows: IntArray,
    run_ids: IntArray,
    scores: FloatArray,
    column_indptr: IntArray,
    columns: IntArray,
) -> None:
    """For each n, raise `matrix[rows[n]]` to at least `scores[n]` in the columns of the run `run_ids[n]`.

    Run r has the columns `columns[column_indptr[r]:column_indptr[r + 1]]`.
    """
    for update in range(len(rows)):
        row, score, run_id = matrix[rows[update]], scores[update], run_ids[update]
        run_columns = columns[column_indptr[run_id] : column_indptr[run_id + 1]]
        for index in range(len(run_columns)):
            row[run_columns[index]] = max(row[run_columns[index]], score)
