-- Helpers for the string measures. DuckDB 1.4's levenshtein counts bytes, so a pair is first recoded as ASCII.

-- The distinct characters that occur in both strings. Only these need distinct codes.
create or replace macro _shared_characters(_x, _y) as
    list_distinct(list_filter(string_split(_x, ''), lambda _character: contains(_y, _character)));

-- Replaces the nth character of the list _shared with chr(n + 3), and any other character with _other.
-- chr(1) to chr(3) are reserved for padding and for _other, which leaves 124 ASCII codes.
create or replace macro _recoded(_text, _shared, _other) as
case
    when len(_shared) > 124 and levenshtein('あ', '') > 1
        then error(
            'Strings that share over 124 different characters need DuckDB 2.0, or the similarity command or method.'
        )
    when _text = '' then ''
    else array_to_string(
        list_transform(
            string_split(_text, ''), lambda _character: coalesce(chr(list_position(_shared, _character) + 3), _other)
        ),
        ''
    )
end;

-- The length of the longer string minus the edit distance.
create or replace macro _edit_matches(_x, _y) as greatest(length(_x), length(_y)) - levenshtein(_x, _y);

-- The length of the longest common subsequence. With length(_y) padding characters around each character of _x,
-- every unmatched character of _y can substitute for a padding character instead of being inserted. The edit
-- distance is then the padded length minus the number of matched characters.
create or replace macro _lcs_length(_x, _y) as
    _edit_matches(
        replace(chr(1) || regexp_replace(_x, '(?s).', '\0' || chr(1), 'g'), chr(1), repeat(chr(1), length(_y))), _y
    );
