-- The score of a pair under one model of the links family: an aggregate of the nodes' flags.
with $node_flag_ctes

select _miss.model_id, $score as score
from _miss
cross join _node_flags
where _miss.model_id = $model_id
group by _miss.model_id
