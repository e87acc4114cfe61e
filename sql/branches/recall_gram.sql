-- A recall pair from the stored Gram matrix of the core. simstore/measures/recall/gram.py has the formula.
--   chunk_cells, cell_bytes   the layout of _recall_gram
--   min_log, log_step         a cell with the code n > 0 has the value exp(min_log + n * log_step)
with _word_ids as materialized (select i, j from _miss where model_id = $model_id),

_query_weights as materialized (
    select core_id::bigint as core_id, weight
    from _word_ids
    join _recall_core_weights on model_id = $model_id and word_id = i
),

_target_weights as materialized (
    select core_id::bigint as core_id, weight
    from _word_ids
    join _recall_core_weights on model_id = $model_id and word_id = j
),

-- One row is a cell of the triangle that the pair needs.
_cells as materialized (
    select
        (cell_index // $chunk_cells)::integer as chunk_id,
        cell_index % $chunk_cells * $cell_bytes as byte_offset,
        weight
    from (
        select
            greatest(_x.core_id, _y.core_id) as row_index,
            row_index * (row_index + 1) // 2 + least(_x.core_id, _y.core_id) as cell_index,
            _x.weight * _y.weight as weight
        from _query_weights as _x, _target_weights as _y
    )
),

_codes as (
    select weight, array_slice(cells, byte_offset + 1, byte_offset + $cell_bytes)::bit::bigint as code
    from _recall_gram
    join _cells using (chunk_id)
    where model_id = $model_id
),

_query_contexts as materialized (
    select context_id, weight from _word_ids join _recall_outer_weights on model_id = $model_id and word_id = i
),

_target_contexts as materialized (
    select context_id, weight from _word_ids join _recall_outer_weights on model_id = $model_id and word_id = j
),

_terms as (
    select weight * exp($min_log + code * $log_step) as term from _codes where code > 0
    union all
    select _x.weight * _y.weight from _query_contexts as _x join _target_contexts as _y using (context_id)
)

select $model_id as model_id, coalesce((select sum(term) from _terms), 0) * prior as score
from _word_ids
join _recall_words on model_id = $model_id and word_id = j
