-- A gold set, in its file's order. In a word list, word2 is listed for word1 and there is no rating.
create table _gold_pairs (
    source_id integer not null,
    pair integer not null,
    word1 varchar not null,
    word2 varchar not null,
    rating double
);

-- The dictionary forms of an entry that may be inflected, best first.
create table _gold_forms (
    source_id integer not null,
    word varchar not null,
    forms varchar[] not null
);

-- A model that learnt from rated pairs scores them once a fold, as it would be without that fold's ratings.
-- The row that `is_held_out` is the one whose fit did not see the pair.
create table _held_out (
    model_id integer not null,
    word1 varchar not null,
    word2 varchar not null,
    fold integer not null,
    is_held_out boolean not null,
    score double
);

-- model_id is null for the scores of another system. Where models are judged by a model, not a source,
-- `other_id` is that one's id. sql/evaluations.sql describes the rest.
create table _evaluations (
    model_id integer,
    source_id integer,
    other_id integer,
    model varchar not null,
    gold varchar not null,
    evaluation varchar not null,
    metric varchar not null,
    k integer,
    value double,
    low double,
    high double,
    coverage double,
    covered bigint not null,
    total bigint not null,
    inflected bigint,
    held_out bigint,
    against varchar,
    reason varchar,
    direction varchar,
    seed bigint not null
);

create table _pair_scores (
    model_id integer,
    source_id integer not null,
    model varchar not null,
    pair integer not null,
    form1 varchar not null,
    form2 varchar not null,
    score double,
    rank integer,
    is_held_out boolean not null
);
