-- The score of a pair under one spelling model. The macros that it calls are in sql/spelling.sql.
--   texts           a query whose columns x and y are the strings to compare
--   count_matches   the macro that returns the match count of two strings
--   score           the formula, in the match count `matched` and the lengths x and y
with _texts as materialized (
    select x, y, _shared_characters(x, y) as shared from ($texts)
),

_encoded as materialized (
    select _recoded(x, shared, chr(2)) as x_code, _recoded(y, shared, chr(3)) as y_code from _texts
),

_aligned as materialized (
    select length(x_code) as x, length(y_code) as y, $count_matches(x_code, y_code) as matched from _encoded
)

select $model_id as model_id, $score as score from _aligned
