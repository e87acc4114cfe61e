-- One row is an expansion from _from to _to that the one-way flags in the sources of the model _id forbid.
create or replace view _one_way as
select model_id as _id, word as _from, neighbor as _to
from _sources_of_models
join thesaurus_forbidden using (source);

-- Maps a score of any measure to a weight from 0, at the measure's _floor, to 1, at the query word's highest stored
-- score. Without a finite floor, the weight decays exponentially, to 1/e at the word's lowest stored score.
-- Must match simstore/query/score_scaling.py.
create or replace macro _score_weight(_score, _max_score, _min_score, _floor) as case
    when _score <= _floor then 0.0::double
    when _score >= _max_score then 1.0::double
    when isfinite(_floor) then (_score - _floor) / (_max_score - _floor)
    else exp((_score - _max_score) / case when _min_score < _max_score then _max_score - _min_score else 1 end)
end;

create or replace macro _expand_words(_list, _count, _name, _weight_threshold) as table
with _query_words as materialized (
    from _distinct_words(_list, _name)
),

_options as materialized (
    select
        _count::bigint as _neighbor_count, _name::varchar as _selected_model, _model_id(_name) as _id,
        _weight_threshold::double as _min_weight
),

_expansions as materialized (
    select _query_words._word as _query, _result._rank, _result._target, _result._score
    from _query_words, _options,
        _nearest(_query_words._word, _neighbor_count, _selected_model, false) as _result(_rank, _target, _score)
),

_score_ranges as materialized (
    select
        _query_words._word as _query, any_value(floor) as _floor, max(score) as _max_score,
        min(score) filter (isfinite(score)) as _min_score
    from _query_words, _options
    join _models on _models.model_id = _id
    join _model_words on _model_words.model_id = _id
    join _neighbors on _neighbors.model_id = _id and _neighbors.word_id = _model_words.word_id
    where _model_words.word = _query_words._word
    group by _query_words._word
),

_weighted_expansions as materialized (
    select _query, _rank, _target, _id, _min_weight, _score_weight(_score, _max_score, _min_score, _floor) as _scaled
    from _expansions
    join _score_ranges using (_query)
    cross join (select _id, _min_weight from _options)
    left join (select _id as _flagged_id, _from, _to from _one_way)
        on _flagged_id = _id and _from = _query and _to = _target
    where _to is null
),

_alternatives as (
    select _word as _query, 0 as _rank, _word as _target, 1.0::double as _weight
    from _query_words, _options
    where _id > 0
    union all
    select _query, (row_number() over (partition by _query order by _weight desc, _rank))::integer, _target, _weight
    from (select *, _expansion_weight(_id, _query, _target, _scaled) as _weight from _weighted_expansions)
    where _weight >= _min_weight
)

select _query as word, _rank as rank, _target as alternative, _weight as weight
from _alternatives
join _query_words on _word = _query
order by _position, _rank;

-- Each word at rank 0, even if it is out of the vocabulary, then its top k neighbours by descending weight from 0 to 1.
-- Usage: from expand_words(['地震', '被害'], k := 3);
create or replace macro expand_words(words, k := 5, model := null, min_weight := 0) as table
from _expand_words(words, k, _model_name(model), min_weight);

create or replace macro _rank_candidates(_context_list, _candidate_list, _name) as table
with _query_words as materialized (
    select _word as _query from _distinct_words(_context_list, _name)
),

_candidates as materialized (
    select _item as _candidate, _item || '' as _target
    from (select unnest(_candidate_list) as _item)
    where _item is not null
    group by _item
),

_options as materialized (
    select _model_id(_name) as _id
),

-- Each context word is also paired with itself, which gives it a score range if it has no stored neighbours.
_word_pairs as materialized (
    select _query, _target from _query_words, _candidates
    union
    select _query, _query from _query_words
),

_scored_pairs as materialized (
    select _query, _target, similarity(_query, _target, model := _name) as _pair_score
    from _word_pairs
),

_range_samples as (
    select _query, _pair_score as _sample from _scored_pairs where _query = _target
    union all
    select _query, score
    from _query_words, _options
    join _model_words on _model_words.model_id = _id
    join _neighbors on _neighbors.model_id = _id and _neighbors.word_id = _model_words.word_id
    where _model_words.word = _query
),

_score_ranges as materialized (
    select _query, max(_sample) as _max_score, min(_sample) filter (isfinite(_sample)) as _min_score
    from _range_samples
    group by _query
),

_means as materialized (
    select _target, avg(_score_weight(_pair_score, _max_score, _min_score, floor)) as _mean
    from _scored_pairs
    join _score_ranges using (_query)
    cross join _options
    join _models on model_id = _id
    where _pair_score is not null
    group by _target
)

select
    (row_number() over (order by round(_mean, 12) desc nulls last, _candidate))::integer as rank,
    _candidate as candidate,
    _mean as score
from _candidates
left join _means using (_target)
cross join _options
where _id > 0
order by rank;

-- The candidates, best first, by their mean weight as neighbours of the in-vocabulary context words.
-- Usage: from rank_candidates(['餌', '飼う'], ['犬', '電車']);
create or replace macro rank_candidates(words, candidates, model := null) as table
from _rank_candidates(words, candidates, _model_name(model));
