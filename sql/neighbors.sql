-- One row is a stored neighbour.
create or replace view neighbors as
select _models.name as model, _x.word, rank, _y.word as neighbor, score
from _neighbors
join _models on _models.model_id = _neighbors.model_id
join _model_words as _x on _x.model_id = _neighbors.model_id and _x.word_id = _neighbors.word_id
join _model_words as _y on _y.model_id = _neighbors.model_id and _y.word_id = _neighbors.neighbor_id
where rank > 0;

-- The implementation of `nearest`. _name is a result of _model_name.
create or replace macro _nearest(_text, _count, _name, _with_self, _exact := false) as table
with _arguments as materialized (
    select
        case
            when model_id is null then _no_such_model(_model)
            when _k < 0 then error('Invalid k ' || _k || ': expected an integer of 0 or more.')
            when _k > top then error(
                'Invalid k ' || _k || ': ' || name || ' was solved with top ' || top
                || '. Use a smaller k, or solve it again with a larger top.'
            )
            else model_id
        end as model_id,
        name, floor, _spellings, unnest(_spellings) as _word, _is_exact, _k, _includes_self,
        contains(details::varchar, '"ties": "frequency"') as _has_frequency_ties
    from (
        select
            _list_spellings(_text) as _spellings, _count::bigint as _k, _name as _model,
            _with_self::boolean as _includes_self, _exact::boolean as _is_exact
    )
    left join _models on name = _model
),

_match as materialized (
    select _arguments.*, word, word_id
    from _arguments
    join _lookup_spellings on _lookup_spellings.model_id = _arguments.model_id and spelling = _word
    where priority = 0 or not _is_exact
    qualify row_number() over (order by _match_key(_spellings, spelling, priority, word_id)) = 1
),

_query as (
    select
        _arguments.model_id, floor, _k, _includes_self, _has_frequency_ties,
        case
            when listed then word_id
            else error(
                name || ' was solved for a subset of its words, and stores no neighbours for ' || word
                || '. Solve it again with that word, or use the neighbors command or method, which computes them.'
            )
        end as word_id
    from _match as _arguments
    join (select model_id as _id, word_id as _word_id, listed from _model_words)
        on _id = _arguments.model_id and _word_id = word_id
),

_top_neighbors as (
    select _query.model_id, neighbor_id, score, _k,
        case when _has_frequency_ties then rank else neighbor_id end as _tie_key
    from _query
    join _neighbors on _neighbors.model_id = _query.model_id and _neighbors.word_id = _query.word_id
    where rank <= _k and (rank > 0 or (_includes_self and score > floor))
)

-- The left join forces the join order. Otherwise the planner, which estimates one query word, would first join
-- each query word to the whole vocabulary.
select (row_number() over (order by score desc, _tie_key))::integer as rank, word as neighbor, score
from _top_neighbors
left join _model_words on _model_words.model_id = _top_neighbors.model_id and word_id = neighbor_id
qualify rank <= _k
order by rank;

-- A word's top k neighbours. With include_self, the word is ranked among them by its score with itself.
-- Usage: from nearest('猫', k := 5);
create or replace macro nearest(word, k := 10, model := null, include_self := false, exact := false) as table
from _nearest(word, k, _model_name(model), include_self, _exact := exact);
