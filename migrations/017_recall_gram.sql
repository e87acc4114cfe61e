-- The factors from which a recall pair is scored without recursion. simstore/measures/recall/gram.py defines them.
-- Rows are sorted by word_id. `core_id` is an index into the dictionary's core.
create table _recall_core_weights (
    model_id integer not null,
    word_id integer not null,
    core_id integer not null,
    weight double not null
);

create table _recall_outer_weights (
    model_id integer not null,
    word_id integer not null,
    context_id integer not null,
    weight double not null
);

-- The packed lower triangle of the core's Gram matrix, in chunks of consecutive cells.
-- The cells do not compress, and reading them uncompressed copies nothing.
create table _recall_gram (
    model_id integer not null,
    chunk_id integer not null,
    cells blob not null using compression uncompressed
);
