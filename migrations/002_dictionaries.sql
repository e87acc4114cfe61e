create table _definitions (
    source_id integer not null,
    headword varchar not null,
    sense integer not null,
    definition varchar not null
);

-- How often the word context_id stands in the definitions of word_id. Both are ids of _words.
create table _definition_counts (
    source_id integer not null,
    word_id integer not null,
    context_id integer not null,
    count integer not null
);
