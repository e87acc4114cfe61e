-- A part of a corpus's text, in input order: UTF-8 with one paragraph a line, compressed with Zstandard.
-- A corpus has either all of its text or none. A source with documents has its text in _documents.
create table _corpus_text (
    source_id integer not null,
    content blob not null
);

-- A compound or collocation that was discovered at ingest. It is in _lexicon too.
create table _phrases (
    source_id integer not null,
    word varchar not null,
    frequency bigint not null,
    score double not null
);

-- One direction of a pair from the latest mining of a source.
create table _synonyms (
    source_id integer not null,
    word varchar not null,
    synonym varchar not null,
    kind varchar not null,
    confidence double not null,
    evidence varchar not null
);
