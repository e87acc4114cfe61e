-- The implementation of `search`. _name is a result of _model_name. The constants and the formula must match
-- simstore/retrieval/: K1 and B in collection.py, the neighbours' weights in matching.py, and kernels.py.
create or replace macro _search(_list, _source_name, _count, _name, _is_baseline) as table
with _options as materialized (
    select
        case
            when not coalesce(settings ->> 'has_documents' = 'true', false) then error(
                'Unknown documents ' || coalesce(_documents_name, 'null') || '. The view `documents` lists them.'
            )
            when _k < 0 then error('Invalid k ' || _k || ': expected an integer of 0 or more.')
            else source_id
        end as _source_id,
        case
            when _uses_model and model_id is null then _no_such_model(_model)
            when _uses_model then model_id
        end as _model_id,
        floor as _floor, _k, _items
    from (
        select
            _list::varchar[] as _items, _source_name::varchar as _documents_name, _count::bigint as _k,
            _name as _model, _name <> '' and not _is_baseline::boolean as _uses_model
    )
    left join _sources on _sources.name = _documents_name
    left join _models on _models.name = _model
),

_query_words as materialized (
    select _word, count(*) as _query_count
    from (select _list_spellings(_item)[3] as _word from (select unnest(_items) as _item from _options))
    group by _word
),

-- Every stored neighbour of each query word that has no digit, with its weight from 0 to 1.
_neighbor_weights as materialized (
    select
        _word, _model_id, neighbor_id, rank,
        _score_weight(
            score,
            max(score) over (partition by _word),
            min(score) filter (isfinite(score)) over (partition by _word),
            _floor
        ) as _similarity
    from _query_words
    cross join _options
    join _model_words on _model_words.model_id = _model_id and _model_words.word = _word
    join _neighbors on _neighbors.model_id = _model_id and _neighbors.word_id = _model_words.word_id
    where not regexp_matches(_word, '[0-9]')
),

_matches as materialized (
    select _word, _source_id, word_id, _weight
    from (
        select _word, _word as _target, 1.0::double as _weight from _query_words
        union all
        select _word, word, 0.9 * (_similarity - 0.3) / 0.7
        from _neighbor_weights
        join _model_words on model_id = _model_id and word_id = neighbor_id
        left join _one_way on _id = _model_id and _from = _word and _to = word
        where rank between 1 and 10 and _similarity > 0.3 and _to is null
    )
    cross join _options
    join _index_words on source_id = _source_id and word = _target
),

_frequencies as materialized (
    select _word, _source_id, document_id, sum(_weight * count) as _frequency, max(_weight) as _best_weight
    from _matches
    join _postings on source_id = _source_id and _postings.word_id = _matches.word_id
    group by _word, _source_id, document_id
),

_statistics as materialized (
    select count(*) as _document_count, avg(length) as _mean_length
    from _options
    join _documents on source_id = _source_id
),

_query_weights as materialized (
    select _word, _query_count * ln(1 + (_document_count - _total + 0.5) / (_total + 0.5)) as _query_weight
    from (select _word, sum(_best_weight) as _total from _frequencies group by _word)
    join _query_words using (_word)
    cross join _statistics
),

_scores as (
    select
        _documents.document_id, any_value(id) as _document,
        sum(
            _query_weight * sqrt(_best_weight) * _frequency
            / (_frequency + 1.2 * (0.25 + 0.75 * length / _mean_length))
        ) as _score
    from _frequencies
    join _query_weights using (_word)
    join _documents on source_id = _source_id and _documents.document_id = _frequencies.document_id
    cross join _statistics
    group by _documents.document_id
)

-- The last branch has no rows. It makes an invalid argument raise its error even if no word matches.
select _rank as rank, _document as id, _score as score
from (
    select (row_number() over (order by round(_score, 9) desc, document_id))::integer as _rank, _document, _score
    from _scores, _options
    qualify _rank <= _k
    union all
    select 0, null, null from _options where _source_id + coalesce(_model_id, 0) < 0
)
order by rank;

-- The top k documents by soft BM25, for words that are already split. A word's stored neighbours count as
-- fractional matches. With baseline, or in a store without models, it is plain BM25.
-- Usage: from search(['猫', '餌'], 'faq', k := 5);
create or replace macro search(words, documents, k := 10, model := null, baseline := false) as table
from _search(words, documents, k, _model_name(model), baseline);
