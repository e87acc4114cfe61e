-- A word of a model's clustering `name`. `cluster` is null for a word that could not be placed.
create table _clusters (
    model_id integer not null,
    name varchar not null,
    word varchar not null,
    cluster integer,
    label varchar
);
