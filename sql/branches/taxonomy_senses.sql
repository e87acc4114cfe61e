-- Two CTEs: the senses of the words i and j of the input relation.
_x_senses as materialized (
    select _sense.model_id, _sense.node_id, _sense.weight
    from $input_relation as _input
    join _senses as _sense on _sense.model_id = _input.model_id and _sense.word_id = _input.i
    where _input.model_id in ($model_ids)
),

_y_senses as materialized (
    select _sense.model_id, _sense.node_id, _sense.weight
    from $input_relation as _input
    join _senses as _sense on _sense.model_id = _input.model_id and _sense.word_id = _input.j
    where _input.model_id in ($model_ids)
)
