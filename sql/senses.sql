-- One row is a sense of the stored spelling _text in the model _model, numbered from 1. A dictionary's sense has a
-- null _node_id, and its definition as _label. Two sources cannot be aligned reliably, so all of a word's senses come
-- from one: the source with the most senses, then a dictionary, then the oldest. The members of a union of thesauri,
-- whose names prefix its nodes, count as separate sources.
create or replace macro _word_senses(_text, _model) as table
with _sense_sources as materialized (
    select source_id, contains(settings::varchar, '"format": "union"') as _is_union, _spelling
    from (select _text as _spelling, _model as _id)
    join _sources_of_models on model_id = _id
    join _sources using (source_id)
),

_sense_words as materialized (
    select _words.source_id, word_id, _is_union
    from _sense_sources
    join _words on _words.source_id = _sense_sources.source_id and word = _spelling
),

_sense_nodes as materialized (
    select
        source_id, node_id, sense, count, coalesce(label, node) as _name,
        case when _is_union then split_part(node, ':', 1) else '' end as _member
    from _sense_words
    join _thesaurus_words using (source_id, word_id)
    join _thesaurus_nodes using (source_id, node_id)
),

_sense_parents as materialized (
    select _link.source_id, _link.node_id, arg_min(_parent.label, _parent.node_id) as _parent_label
    from _sense_nodes as _child
    join _thesaurus_links as _link on _link.source_id = _child.source_id and _link.node_id = _child.node_id
    join _thesaurus_nodes as _parent on _parent.source_id = _link.source_id and _parent.node_id = _link.target_id
    where _link.is_parent
    group by _link.source_id, _link.node_id
),

_source_senses as materialized (
    select
        source_id, _member, node_id, concat_ws(' ', _name, '(' || _parent_label || ')') as _label,
        coalesce(count, 0) as _frequency, sense
    from _sense_nodes
    left join _sense_parents using (source_id, node_id)
    union all
    select _definitions.source_id, '', null, definition, 0, min(sense)
    from _sense_sources
    join _definitions on _definitions.source_id = _sense_sources.source_id and headword = _spelling
    group by _definitions.source_id, definition
),

_best_source as (
    select source_id, _member
    from _source_senses
    group by source_id, _member
    order by count(*) desc, count(node_id), source_id, min(sense)
    limit 1
)

select
    (row_number() over (order by _frequency desc, sense, node_id))::integer as _sense,
    _label, source_id as _source_id, node_id as _node_id
from _source_senses
join _best_source using (source_id, _member);

create or replace macro _list_senses(_text, _name) as table
select _sense as sense, _label as label
from (select _word, _model_id(_name) as _resolved_id from _distinct_words([_text], _name)),
    _word_senses(_word, _resolved_id)
order by _sense;

-- One row is a sense of the word in a dictionary or thesaurus that the model depends on.
-- Usage: from senses('猫');
create or replace macro senses(word, model := null) as table
from _list_senses(word, _model_name(model));

-- The probability that a random sense of each of two stored spellings is a sense of the other: 1 if they have the
-- same senses. Two words share a sense if they name the same node, or have the same definition; members of a class do
-- not. The result is the highest over the sources of the model _model.
create or replace macro _sense_overlap(_model, _first, _second) as (
    with _overlap_words as materialized (
        select source_id, _side, _spelling
        from (select _model as _id, unnest([1, 2]) as _side, unnest([_first, _second]) as _spelling)
        join _sources_of_models on model_id = _id
    ),

    _overlap_word_ids as materialized (
        select _words.source_id, _side, word_id
        from _overlap_words
        join _words on _words.source_id = _overlap_words.source_id and word = _spelling
    ),

    _overlap_senses as (
        select source_id, _side, node as _key
        from _overlap_word_ids
        join _thesaurus_words using (source_id, word_id)
        join _thesaurus_nodes using (source_id, node_id)
        where not is_class
        union all
        select _definitions.source_id, _side, definition
        from _overlap_words
        join _definitions on _definitions.source_id = _overlap_words.source_id and headword = _spelling
    )

    select coalesce(max(_overlap), 0)
    from (
        select sum(_has_first * _has_second) ^ 2 / greatest(sum(_has_first) * sum(_has_second), 1) as _overlap
        from (
            select source_id, max(2 - _side) as _has_first, max(_side - 1) as _has_second
            from _overlap_senses
            group by source_id, _key
        )
        group by source_id
    )
);

-- The weight of _second as an alternative to _first in a search query, given its _score_weight. The model's score
-- alone gives at most 0.2, and shared senses give the rest. Any other evidence of equivalence belongs in _overlap.
create or replace macro _expansion_weight(_model, _first, _second, _relative_score) as (
    select _overlap + (1 - _overlap) * 0.2::double * _relative_score
    from (select _sense_overlap(_model, _first, _second) as _overlap)
);
