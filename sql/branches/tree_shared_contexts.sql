-- One row is a common ancestor of the two words, with the best score through it.
with $common_ancestor_ctes

select _node.label as context, $contribution as contribution
from _common_ancestors
left join _model_nodes as _node
    on _node.model_id = _common_ancestors.model_id and _node.node_id = _common_ancestors.ancestor_id
group by _node.node_id, _node.label
