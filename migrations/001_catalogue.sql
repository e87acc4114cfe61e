-- No table has a key or an index: rows go in sorted, so that DuckDB's zone maps find them.
-- Ids are never reused. A row with a source_id or model_id, in any table, goes when that source or model does.
create sequence _source_ids;
create sequence _model_ids;

create table _sources (
    source_id integer not null,
    name varchar not null,
    kind varchar not null,
    checksum varchar not null,
    settings json not null,
    summary json not null,
    created timestamp not null
);

-- A source's vocabulary. word_id counts from 0, in code-point order.
create table _words (
    source_id integer not null,
    word_id integer not null,
    word varchar not null,
    pos varchar,
    count double
);

-- The words that a source's tokenizer keeps whole.
create table _lexicon (
    source_id integer not null,
    word varchar not null
);

-- Each character that NFKC and case folding change.
create table _chars (
    ch varchar not null,
    folded varchar not null
);

create table _measures (
    name varchar not null,
    family varchar not null,
    kinds varchar[] not null,
    formula varchar not null,
    citation varchar not null
);

-- `most_frequent` is the N of `solve --words N`.
-- `files` maps each Parquet file to its checksum; `stage` names the folder in which they were written.
create table _models (
    model_id integer not null,
    name varchar not null,
    source varchar,
    measure varchar not null,
    family varchar not null,
    parameters json not null,
    details json not null,
    top integer not null,
    floor double not null,
    is_symmetric boolean not null,
    is_stale boolean not null,
    is_default boolean not null,
    words integer not null,
    listed_words integer not null,
    most_frequent integer,
    source_checksum varchar,
    versions json not null,
    files json not null,
    stage varchar not null,
    created timestamp not null
);

-- What a model was built from: a source or another model.
create table _needs (
    model_id integer not null,
    kind varchar not null,
    name varchar not null
);

-- A model's vocabulary. word_id counts from 0, in code-point order. A word that is not `known` is only a
-- context; one that is not `listed` was left out by `solve --words`, and has no stored neighbours.
-- Every lookup scans the words, and unpacking them would take a fifth of its time.
create table _model_words (
    model_id integer not null,
    word_id integer not null,
    word varchar not null using compression uncompressed,
    known boolean not null,
    listed boolean not null
);

-- Rank 0 is the word itself.
create table _neighbors (
    model_id integer not null,
    word_id integer not null,
    rank integer not null,
    neighbor_id integer not null,
    score double not null
);
