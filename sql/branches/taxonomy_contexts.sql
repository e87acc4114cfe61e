-- One row is a node of the word, with the weight of that sense.
-- The left join stops DuckDB from first pairing each word with every label.
select _node.label as context, _sense.weight
from _asked
join _senses as _sense on _sense.model_id = _asked.model_id and _sense.word_id = _asked.i
left join _model_nodes as _node on _node.model_id = _sense.model_id and _node.node_id = _sense.node_id
where _asked.model_id in ($model_ids)
