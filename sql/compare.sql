-- Each model is requested by name, so that the parts of a blend use the blend's spellings.
create or replace macro _compare_scores(_left, _right, _exact) as table
select _result.*
from (select model_id as _compared_id, name as _compared_name from _models),
    _scores(_left, _right, _compared_name, _exact := _exact) as _result(_id, _score, _rank)
where _id = _compared_id;

-- One row is a pair under a model. `score` is null if either word is out of the model's vocabulary, and `rank` is
-- null unless the pair is a stored neighbour.
-- Usage: from compare('猫', '犬');
create or replace macro compare(a, b, exact := false) as table
select name as model, measure, _score as score, _rank as rank
from _compare_scores(a, b, exact)
right join _models on model_id = _id
order by model_id;

-- Returns _k if it is from 1 to _top, the stored list length of the model _name. Otherwise raises an error.
create or replace macro _enough_neighbors(_name, _top, _k) as
case
    when _k < 1 then error('Invalid k ' || _k || ': expected an integer of 1 or more.')
    when _k > _top then error(
        'Invalid k ' || _k || ': ' || _name || ' was solved with top ' || _top
        || '. Use a smaller k, or solve it again with a larger top.'
    )
    else _k
end;

create or replace macro _compare_neighbors(_text, _count, _exact) as table
with _selected_models as materialized (
    select model_id, name, _spellings, unnest(_spellings) as _word, _is_exact, _enough_neighbors(name, top, _k) as _k
    from (select _list_spellings(_text) as _spellings, _count::bigint as _k, _exact::boolean as _is_exact), _models
    where top > 0
),

_query as materialized (
    select _selected_models.model_id, name, word_id, _k
    from _selected_models
    join _lookup_spellings on _lookup_spellings.model_id = _selected_models.model_id and spelling = _word
    where priority = 0 or not _is_exact
    qualify row_number() over (partition by name order by _match_key(_spellings, spelling, priority, word_id)) = 1
),

_top_neighbors as materialized (
    select _query.model_id, name, rank, neighbor_id, score
    from _query
    join _neighbors on _neighbors.model_id = _query.model_id and _neighbors.word_id = _query.word_id
    where rank between 1 and _k
)

select name as model, rank, word as neighbor, score
from _top_neighbors
left join _model_words on _model_words.model_id = _top_neighbors.model_id and word_id = neighbor_id
order by rank, _top_neighbors.model_id;

-- A word's top k neighbours under each model that stores neighbours, ordered by rank.
-- Usage: pivot compare_neighbors('猫', k := 5) on model using first(neighbor) group by rank order by rank;
create or replace macro compare_neighbors(word, k := 10, exact := false) as table
from _compare_neighbors(word, k, exact);

create or replace macro _agreement(_first, _second, _count) as table
with _arguments as materialized (
    select unnest([_model_id(_first), _model_id(_second)]) as _id, unnest([1, 2]) as side, _count::bigint as _k
),

_selected_models as materialized (
    select model_id, side, _enough_neighbors(name, top, _k) as _k from _arguments join _models on model_id = _id
),

_neighbor_lists as materialized (
    select side, _x.word, list(_y.word) filter (where rank > 0) as neighbors
    from _selected_models
    join _neighbors on _neighbors.model_id = _selected_models.model_id and rank <= _k
    join _model_words as _x on _x.model_id = _selected_models.model_id and _x.word_id = _neighbors.word_id
    join _model_words as _y on _y.model_id = _selected_models.model_id and _y.word_id = neighbor_id
    group by side, _x.word
),

_intersections as (
    select
        _x.word,
        coalesce(len(list_intersect(_x.neighbors, _y.neighbors)), 0) as shared,
        greatest(len(_x.neighbors), len(_y.neighbors)) as max_length
    from _neighbor_lists as _x
    join _neighbor_lists as _y on _x.word = _y.word
    where _x.side = 1 and _y.side = 2
)

select word, shared, shared / max_length as overlap
from _intersections
where max_length > 0
order by word;

-- The overlap of two models' top-k lists. One row is a word that has a stored list in both, not empty in both.
-- `overlap` is the count of `shared` neighbours divided by the max_length list's length, which is at most k.
-- Usage: select avg(overlap) from agreement('news_cosine', 'news_lin', k := 10);
create or replace macro agreement(model_a, model_b, k := 10) as table
from _agreement(model_a, model_b, k);
