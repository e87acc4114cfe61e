-- The implementation of `contexts`. simstore/storage/macros.py inserts each family's branch. A branch reads
-- _asked(model_id, i, k), which has one row if the word is in the model's vocabulary; `i` is its id.
create or replace macro _word_contexts(_text, _count, _name, _exact) as table
with _arguments as materialized (
    select _list_spellings(_text) as _spellings, _count::bigint as _k, _model_id(_name) as _id,
        _exact::boolean as _is_exact
),

_asked as materialized (
    select model_id, word_id as i, _k as k
    from (select *, unnest(_spellings) as _word from _arguments)
    join _lookup_spellings on model_id = _id and spelling = _word
    where priority = 0 or not _is_exact
    qualify row_number() over (order by _match_key(_spellings, spelling, priority, word_id)) = 1
),

_branch_rows(context, weight) as (
    -- Returns no row. Reading _id stops the planner from removing the error for an unknown model.
    select null::varchar, null::double from _arguments where _id < 0
    $context_branches
)

select context, weight
from _branch_rows, _arguments
qualify row_number() over (order by weight desc, context) <= _k
order by weight desc, context;

-- The implementation of `shared_contexts`. A family's branch reads _pair(model_id, a, b, i, j), which has one row
-- if both words are in the model's vocabulary. `a` and `b` are the resolved words, and `i` and `j` their ids.
create or replace macro _pair_contexts(_left, _right, _count, _name, _exact) as table
with _arguments as materialized (
    select _list_spellings(_left) as _a, _list_spellings(_right) as _b, _count::bigint as _k, _model_id(_name) as _id,
        _exact::boolean as _is_exact
),

_pair as materialized (
    select
        _id as model_id,
        arg_min(word, _a_key) as a, arg_min(word, _b_key) as b,
        arg_min(word_id, _a_key) as i, arg_min(word_id, _b_key) as j
    from (
        select
            _id, word, word_id,
            _match_key(_a, spelling, priority, word_id) as _a_key, _match_key(_b, spelling, priority, word_id) as _b_key
        from (select _id, _a, _b, _is_exact, unnest(_a || _b) as _word from _arguments)
        join _lookup_spellings on model_id = _id and spelling = _word
        where priority = 0 or not _is_exact
    )
    group by _id
    having count(_a_key) > 0 and count(_b_key) > 0
),

_branch_rows(context, contribution) as (
    select null::varchar, null::double from _arguments where _id < 0
    $shared_context_branches
)

select context, contribution
from _branch_rows, _arguments
qualify row_number() over (order by contribution desc, context) <= _k
order by contribution desc, context;

-- The k largest entries of a word's vector; for recall, of its column of C.
-- Usage: from contexts('猫');
create or replace macro contexts(word, k := 10, model := null, exact := false) as table
from _word_contexts(word, k, _model_name(model), exact);

-- The k contexts that contribute most to the score of a pair.
-- Usage: from shared_contexts('猫', '犬');
create or replace macro shared_contexts(a, b, k := 10, model := null, exact := false) as table
from _pair_contexts(a, b, k, _model_name(model), exact);
