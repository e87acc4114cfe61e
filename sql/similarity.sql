-- The exact score of a pair under the model _name and its parts, or under every model if _name is null.
-- One row is a model that can score the pair. `rank` is null unless the pair is a stored neighbour.
--
-- _hit holds the pairs that are stored. The others are the rows of _miss, which the branch of each model's family
-- maps to `model_id, score`. In _miss, `a` and `b` are the resolved words, and `i` and `j` are their ids.
-- A blend's branch also reads _parts(model_id, score). simstore/storage/macros.py renders the placeholders.
--
-- Anti-joins are written as left joins: in a correlated macro, DuckDB 1.4 evaluates `not in` and `not exists`
-- incorrectly.
create or replace macro _scores(_left, _right, _name, _exact := true) as table
with _score_arguments as materialized (
    select _list_spellings(_left) as _a, _list_spellings(_right) as _b, _name::varchar as _model,
        _exact::boolean as _is_exact
),

_required_pairs as materialized (
    select distinct coalesce(_required_id, _no_such_model(_model)) as model_id, _a, _b, _is_exact,
        case _model $model_id_cases end as _requested_id
    from _score_arguments
    left join (values $required_models) as _requirement(_required_by, _required_id)
        on _required_by = coalesce(_model, _required_by)
),

_vocabulary_matches as materialized (
    select _lookup.model_id, spelling, word, word_id, priority
    from (
        select distinct coalesce(_requested_id, model_id) as model_id, _is_exact, unnest(_a || _b) as _spelling
        from _required_pairs
    ) as _lookup
    join _lookup_spellings on _lookup_spellings.model_id = _lookup.model_id and spelling = _spelling
    where priority = 0 or not _is_exact
),

-- The parts of a requested blend use the blend's spellings.
_spelled_pairs as materialized (
    select
        _required_pairs.model_id,
        coalesce(arg_min(word, _match_key(_a, spelling, priority, word_id)), _a[3]) as a,
        coalesce(arg_min(word, _match_key(_b, spelling, priority, word_id)), _b[3]) as b
    from _required_pairs
    left join _vocabulary_matches on _vocabulary_matches.model_id = coalesce(_requested_id, _required_pairs.model_id)
    group by _required_pairs.model_id, _a, _b
),

-- A variant's word is not among the typed spellings, so the ids need a second lookup.
_word_ids as materialized (
    select _lookup.model_id, word, word_id
    from (select distinct model_id, unnest([a, b]) as _word from _spelled_pairs) as _lookup
    join _model_words on _model_words.model_id = _lookup.model_id and word = _word
    where known
),

_pair as materialized (
    select _spelled_pairs.model_id, a, b, _x.word_id as i, _y.word_id as j
    from _spelled_pairs
    left join _word_ids as _x on _x.model_id = _spelled_pairs.model_id and _x.word = a
    left join _word_ids as _y on _y.model_id = _spelled_pairs.model_id and _y.word = b
    where (_x.word_id + _y.word_id is not null or _spelled_pairs.model_id in ($open_vocabulary_ids))
        and a || b is not null
),

_hit as materialized (
    select _pair.model_id, score, rank
    from _pair
    join _neighbors on _neighbors.model_id = _pair.model_id and word_id = i and neighbor_id = j
),

_miss as materialized (
    select _pair.model_id, a, b, i, j
    from _pair
    left join _hit using (model_id)
    where _hit.rank is null
)
$level_ctes

select model_id, _scored.score::double as score, _hit.rank
from $last_level as _scored
left join _hit using (model_id);

-- The exact score of b as a neighbour of a, or null if either is out of the model's vocabulary.
-- A word can be a spelling variant, unless `exact` is true.
-- Usage: select similarity('猫', '犬'), similarity('猫', '犬', model := 'news_cosine');
create or replace macro similarity(a, b, model := null, exact := false) as (
    select max(_score)
    from _scores(a, b, _model_name(model), _exact := exact) as _result(_id, _score, _rank)
    where _id = case _model_name(model) $model_id_cases else 0 end
);
