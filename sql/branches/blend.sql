-- The `with` clause of every blend query. Its inputs are a relation with the `model_id` of each blend to
-- score, and a relation of the parts' `model_id, score` for one word pair.
-- A blend's score is sum(value) / sum(abs_weight) over its rows of _part_values.

-- One row is a part with a non-zero weight. `score` is null if the part does not cover the pair.
with _part_scores as materialized (
    select _blend_parts.model_id, place, part, weight, absent, _scored.score
    from $blends as _blends
    join _blend_parts on _blend_parts.model_id = _blends.model_id
    join _model_parts on _model_parts.model_id = _blends.model_id and _model_parts.name = part
    left join $scores as _scored on _scored.model_id = _model_parts.part_id
    where _blends.model_id in ($model_ids) and weight <> 0
),

-- One row is a part that contributes. `scaled` and `value` are interpolated within the segment that contains
-- the score. The outer segments are infinite and have slope 0, which must not be multiplied by infinity.
_part_values as (
    select
        _part_scores.model_id, _part_scores.place, part, weight, abs(weight) as abs_weight, score,
        scaled + case when scaled_slope = 0 then 0 else scaled_slope * (score - low) end as scaled,
        value + case when value_slope = 0 then 0 else value_slope * (score - low) end as value
    from _part_scores
    join _blend_knots
        on _blend_knots.model_id = _part_scores.model_id and _blend_knots.place = _part_scores.place
    where score >= low and (score < high or high = 'infinity'::double)
    union all
    -- A fitted part contributes `absent` where it has no score.
    select model_id, place, part, weight, abs(weight), null, null, absent
    from _part_scores
    where score is null and absent is not null
)
