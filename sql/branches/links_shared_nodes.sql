-- For the measure `edr`, one row is a node or a parent that the words share, with its term of the exponent.
with $node_flag_ctes,

_exponent_terms as (
    select node_id, 'node: ' as prefix, $w_alpha::double as term
    from _node_flags
    where x_sense * y_sense = 1
    union all
    select node_id, 'parent: ', $w_beta::double * 2 / sum(x_adjacent + y_adjacent) over ()
    from _node_flags
    qualify x_adjacent * y_adjacent = 1
)

select _exponent_terms.prefix || _node.label as context, _exponent_terms.term as contribution
from _exponent_terms
left join _model_nodes as _node on _node.model_id = $model_id and _node.node_id = _exponent_terms.node_id
