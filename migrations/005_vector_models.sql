-- A model's vectors, sorted by word_id and context_id.
create table _vectors (
    model_id integer not null,
    word_id integer not null,
    context_id integer not null,
    weight double not null
);

-- What a measure's formula needs to know of a whole vector, such as its length. One row is a known word.
create table _vector_statistics (
    model_id integer not null,
    word_id integer not null,
    statistics double[] not null
);

-- `total` sums the context's weights; `share` is its part of all weights, before vectors are scaled to sum to 1.
create table _vector_contexts (
    model_id integer not null,
    context_id integer not null,
    context varchar not null,
    total double not null,
    share double not null
);
