-- The CTEs up to _common_ancestors, for the models of the tree family.
$sense_ctes,

-- Without `distinct`, DuckDB 2.0 may join one side to every node below its ancestors.
_x_ancestors as materialized (
    select distinct _ancestors.model_id, _ancestors.node_id, _ancestors.ancestor_id, _ancestors.common, _ancestors.apart
    from _x_senses
    join _ancestors on _ancestors.model_id = _x_senses.model_id and _ancestors.node_id = _x_senses.node_id
),

_y_ancestors as materialized (
    select distinct _ancestors.model_id, _ancestors.node_id, _ancestors.ancestor_id, _ancestors.common, _ancestors.apart
    from _y_senses
    join _ancestors on _ancestors.model_id = _y_senses.model_id and _ancestors.node_id = _y_senses.node_id
),

-- One row is a common ancestor of the nodes x and y, with their score through it.
_common_ancestors as (
    select
        _x_ancestors.model_id,
        _x_ancestors.node_id as x,
        _y_ancestors.node_id as y,
        _x_ancestors.ancestor_id,
        $score as score
    from _x_ancestors
    join _y_ancestors
        on _y_ancestors.model_id = _x_ancestors.model_id and _y_ancestors.ancestor_id = _x_ancestors.ancestor_id
)
