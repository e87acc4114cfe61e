-- Another spelling of a model's word. `variant` is folded, and unique within a model.
create table _word_variants (
    model_id integer not null,
    variant varchar not null using compression uncompressed,
    word varchar not null,
    word_id integer not null,
    kind varchar not null
);

-- A user's variant table: a source of its own, or the table that a corpus was counted with. Both words are folded.
create table _user_variants (
    source_id integer not null,
    variant varchar not null,
    word varchar not null
);
