-- Each model's score of two words, aggregated over all pairs of their senses.
-- A pair of nodes that is not in _node_scores(model_id, x, y, score) scores the model's floor.
select _x_senses.model_id, $score as score
from _x_senses
join _y_senses on _y_senses.model_id = _x_senses.model_id
left join _node_scores
    on _node_scores.model_id = _x_senses.model_id
    and _node_scores.x = _x_senses.node_id
    and _node_scores.y = _y_senses.node_id
group by _x_senses.model_id
