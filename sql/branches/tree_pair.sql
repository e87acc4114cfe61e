-- The score of a pair under each tree model. Two nodes score as their best common ancestor does.
with $common_ancestor_ctes,

_node_scores as (
    select model_id, x, y, max(score) as score from _common_ancestors group by model_id, x, y
)

$aggregation
