-- The CTEs that sum one pair's terms under the vector models. branch_sql.py appends the final select.
-- All vector models share this branch, so `compare` plans and reads the vectors once for all of them.
-- Both vectors are materialised: when the arguments are columns, a self-join spills gigabytes in DuckDB 1.4.

-- One row for each requested model.
with _vector_pairs as materialized (
    select model_id, i, j from $pair_relation where model_id in ($model_ids)
),

-- One row for each entry of the query word's vector.
_query_entries as materialized (
    select _vector_pairs.model_id, context_id, weight as x
    from _vector_pairs
    join _vectors on _vectors.model_id = _vector_pairs.model_id and word_id = i
),

-- One row for each entry of the target word's vector.
_target_entries as materialized (
    select _vector_pairs.model_id, context_id, weight as y
    from _vector_pairs
    join _vectors on _vectors.model_id = _vector_pairs.model_id and word_id = j
    $direct_targets
),

-- One row for each shared context.
_terms as (
    select model_id, context_id, $term as term
    from _query_entries
    join _target_entries using (model_id, context_id)
    $context_join
),

-- One row for each requested model, with the variables of its `finish` expression.
_totals as materialized (
    select _vector_pairs.model_id, coalesce(_sum, 0) as shared, $statistics
    from _vector_pairs
    join _vector_statistics as _x on _x.model_id = _vector_pairs.model_id and _x.word_id = i
    join _vector_statistics as _y on _y.model_id = _vector_pairs.model_id and _y.word_id = j
    left join (select model_id, sum(term) as _sum from _terms group by model_id) as _sums
        on _sums.model_id = _vector_pairs.model_id
)
