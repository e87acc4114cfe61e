-- The CTEs that expand a pair of words under one recall model. The family appends the final `select`.
-- The columns x and y belong to the query word i and the target word j.
--   input_relation, target_column   where the pair comes from
--   step_count                      the number of steps to compute
--   step_weight                     the weight of the step `depth`
--   max_later_weight                an upper bound of the weight of any step after `depth`
-- The model id is a literal because, as a join key, it makes each step three times slower.
with recursive _word_ids as materialized (
    select i, $target_column as j from $input_relation where model_id = $model_id
),

_transitions as materialized (
    select word_id, context_id, weight from _recall_links where model_id = $model_id and is_inner
),

-- One row is a context that is reached in `depth` steps. Dropping entries below 1e-13 empties the late steps.
-- A typical score is 1e-5, so a threshold of 1e-6 would lose all of its digits.
_steps(depth, context_id, x, y) as (
    select
        1,
        context_id,
        sum(case when link.word_id = i then weight * scale else 0 end),
        sum(case when link.word_id = j then weight * scale else 0 end)
    from (select distinct i, j, unnest([i, j]) as word_id from _word_ids) as pair_word
    join _recall_links as link on link.model_id = $model_id and link.word_id = pair_word.word_id
    join _recall_words as headword on headword.model_id = $model_id and headword.word_id = pair_word.word_id
    group by context_id

    union all

    select depth + 1, _transitions.context_id, sum(x * weight), sum(y * weight)
    from _steps
    join _transitions on word_id = _steps.context_id
    where depth < $step_count and (x + y) * $max_later_weight > 1e-13
    group by depth, _transitions.context_id
),

_partial_sums as materialized (
    select
        context_id,
        sum(x * $step_weight) as x,
        sum(y * $step_weight) as y,
        sum(case when depth = $step_count then x else 0 end) as last_x,
        sum(case when depth = $step_count then y else 0 end) as last_y
    from _steps
    group by context_id
),

-- The two words' rows of C. Each sums to 1: the remainder of the series is distributed like the last step.
_expansions as (
    select
        context_id,
        x + case when last_x > 0 then last_x / sum(last_x) over () * greatest(1 - sum(x) over (), 0) else 0 end as x,
        y + case when last_y > 0 then last_y / sum(last_y) over () * greatest(1 - sum(y) over (), 0) else 0 end as y
    from _partial_sums
),

-- One row is a context of the query word. The score is the sum of `term`.
_terms as (
    select context_id, x, x * y * neighbor.prior / context.total as term
    from _expansions
    cross join _word_ids
    join _recall_words as context on context.model_id = $model_id and context.word_id = context_id
    join _recall_words as neighbor on neighbor.model_id = $model_id and neighbor.word_id = j
    where x > 0
),

_labeled_terms as (
    select word as context, x, term
    from _terms
    join _model_words on model_id = $model_id and word_id = context_id
)
