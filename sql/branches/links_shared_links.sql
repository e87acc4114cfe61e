-- For the measure `link`, one row is a link from a node of the first word to a node of the second.
with $sense_ctes

select _x_node.label || ' –' || _link.relation || '→ ' || _y_node.label as context, 1::double as contribution
from _x_senses
join _model_links as _link on _link.model_id = $model_id and _link.node_id = _x_senses.node_id
join _y_senses on _y_senses.node_id = _link.target_id
left join _model_nodes as _x_node on _x_node.model_id = $model_id and _x_node.node_id = _x_senses.node_id
left join _model_nodes as _y_node on _y_node.model_id = $model_id and _y_node.node_id = _y_senses.node_id
