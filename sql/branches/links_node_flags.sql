-- The CTEs up to _node_flags, for one model of the links family.
$sense_ctes,

-- One row is a node. Its flags, 0 or 1, say whether it is a sense of each word, or one link away from a sense.
_node_flags as materialized (
    select
        node_id,
        max(x_sense) as x_sense,
        max(y_sense) as y_sense,
        max(x_adjacent) as x_adjacent,
        max(y_adjacent) as y_adjacent
    from (
        select node_id, 1, 0, 0, 0 from _x_senses
        union all
        select node_id, 0, 1, 0, 0 from _y_senses
        union all
        select _link.target_id, 0, 0, 1, 0
        from _x_senses
        join _model_links as _link on _link.model_id = $model_id and _link.node_id = _x_senses.node_id
        union all
        select _link.target_id, 0, 0, 0, 1
        from _y_senses
        join _model_links as _link on _link.model_id = $model_id and _link.node_id = _y_senses.node_id
    ) as _flag(node_id, x_sense, y_sense, x_adjacent, y_adjacent)
    group by node_id
)
