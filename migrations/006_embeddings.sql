-- The vectors of a `vectors` source. `position` counts from 0 in the file's order, commonest word first as a rule.
create table _embeddings (
    source_id integer not null,
    word_id integer not null,
    position integer not null,
    vector float[] not null
);
