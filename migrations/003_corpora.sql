-- relation_id is a place in the source's setting `relations`. context_id counts from 0 within a relation, in
-- code-point order. word_id is the word of _words that the context is or holds (食べる for を:食べる), if any.
create table _contexts (
    source_id integer not null,
    relation_id integer not null,
    relation varchar not null,
    context_id integer not null,
    context varchar not null,
    word_id integer
);

-- Sorted by relation_id, word_id and context_id.
create table _cooccurrences (
    source_id integer not null,
    relation_id integer not null,
    word_id integer not null,
    context_id integer not null,
    count double not null
);

-- How often a word was each part of speech, so that an append finds the commonest as one ingest would.
create table _word_pos (
    source_id integer not null,
    word_id integer not null,
    pos varchar not null,
    count double not null
);

-- The files that a corpus has counted. `size` is in unpacked bytes; `part` is the sheet and columns asked for.
create table _corpus_files (
    source_id integer not null,
    name varchar not null,
    part varchar not null,
    size bigint not null,
    checksum varchar not null
);
