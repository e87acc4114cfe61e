-- Every macro binds its arguments where only underscored names are in scope. Otherwise a column with the same
-- name as a column in the caller's argument would capture it.

-- The kana rules of simstore/text/normalization.py, in the same order. U+200B is chr(8203), U+3099 chr(12441).
create or replace macro _apply_kana_rules(_text) as nfc_normalize(
    _text
    .regexp_replace(
        '([ァ-ヺー]{3})([-–—―─━][ァ-ヺー]{4})|([ァ-ヺ])([-–—―─━][-–—―─━>0-9A-Za-z])',
        '\1\3' || chr(8203) || '\2\4',
        'g'
    )
    .regexp_replace('([ァ-ヂツ-ヲヴ])[-–—―─━]ー*|ー+', '\1ー', 'g')
    .replace(chr(8203), '')
    .regexp_replace(
        '([かきくけこさしすせそたちつてとはひふへほカキクケコサシスセソタチツテトハヒフヘホ])[ゞヾ]',
        '\1\1' || chr(12441),
        'g'
    )
    .regexp_replace('([ぁ-ゖァ-ヺ]{2})(?:〳〵|〱)|([ぁ-ゖァ-ヺ])[ゝゞヽヾ]+', '\1\1\2\2', 'g')
);

-- The spellings under which a word may be stored, in lookup order: as typed, cleaned, and also case-folded. A
-- lookup uses the first that is in the vocabulary. Must match `list_spellings` in simstore/text/normalization.py.
-- `||` replaces a cast. With a cast, DuckDB would bind each calling macro at creation, and reject a parameter
-- named `word` or `a`.
create or replace macro _list_spellings(_text) as (
    select [any_value(_typed)] || list_transform(
        [
            string_agg(coalesce(cleaned, ch), '' order by char_index),
            string_agg(coalesce(folded, ch), '' order by char_index)
        ],
        lambda _mapped: trim(_apply_kana_rules(nfc_normalize(_mapped)), e' \t\r\n')
    )
    from (
        select _typed, unnest(_characters) as ch, generate_subscripts(_characters, 1) as char_index
        from (
            select
                _typed,
                string_split(regexp_replace(_typed, '([0-9]|[A-Za-z]{3})([⁰¹²³⁴-⁹])', '\1 \2', 'g') || ' ', '')
                    as _characters
            from (select _text || '' as _typed)
        )
    )
    left join _chars using (ch)
);

-- One row is a variant of a model's word. Of the rows for one spelling, a lookup uses the lowest priority, then the
-- first word. A user's pair applies in both directions, because a model can have either spelling.
create or replace view _variant_spellings as
select model_id, spelling, word, word_id, 'user' as kind, priority
from (
    select variant as spelling, word, 1 as priority from _user_variants
    union all
    select word, variant, 2 from _user_variants
)
join _model_words using (word)
where known
union all
select model_id, variant, word, word_id, kind, 3 from _word_variants;

-- One row is a spelling under which a lookup finds a model's word. Priority 0 is the word itself.
create or replace view _lookup_spellings as
select model_id, word as spelling, word, word_id, 0 as priority from _model_words where known
union all
select model_id, spelling, word, word_id, priority from _variant_spellings;

-- The sort key of a row of _lookup_spellings, for a result of _list_spellings. It is null if the row does not match.
create or replace macro _match_key(_spellings, _spelling, _priority, _word_id) as
(_priority * 4 + list_position(_spellings, _spelling))::bigint * 4294967296 + _word_id;

-- One row is another spelling of a model's word.
create or replace view word_variants as
select _models.name as model, spelling as variant, word, kind
from _variant_spellings
join _models using (model_id)
qualify row_number() over (partition by _models.name, spelling order by priority, word) = 1;

-- The model name that a `model` argument selects: the argument, else the default model, else ''.
create or replace macro _model_name(_name) as coalesce(_name::varchar, $default_model, '');

-- Raises the error for a result of _model_name that is not in _models.
create or replace macro _no_such_model(_name) as error(
    case
        when _name = '' then 'There is no default model. Solve a source, or pass a model from the view `models`.'
        else 'Unknown model ' || _name || '. The view `models` lists them.'
    end
);

-- The id of the model that a `model` argument selects. Raises an error for an unknown name.
create or replace macro _model_id(_name) as (
    select coalesce(model_id, _no_such_model(_resolved_name))
    from (select _model_name(_name) as _resolved_name)
    left join _models on name = _resolved_name
);

-- One row is a distinct, non-empty word of _list, with the position of its first occurrence. A word has its spelling
-- in the model _name, or is case-folded if it is out of the vocabulary.
create or replace macro _distinct_words(_list, _name) as table
with _item_spellings as materialized (
    select _position, _id, _spellings, unnest(_spellings) as _spelling
    from (
        select _list_spellings(_item) as _spellings, _position, _id
        from (
            select unnest(_items) as _item, generate_subscripts(_items, 1) as _position, _id
            from (select _list as _items, _model_id(_name) as _id)
        )
    )
),

_candidate_spellings as (
    select _position, _spelling, list_position(_spellings, _spelling) as _priority
    from _item_spellings
    join _model_words on model_id = _id and word = _spelling
    where known
    union all
    select _position, _spellings[3], 4 from _item_spellings
)

select _word, min(_position) as _position
from (select _position, arg_min(_spelling, _priority) as _word from _candidate_spellings group by _position)
where _word <> ''
group by _word;
