-- A: the share of context_id in the definitions of word_id. A link is inner if word_id defines others too.
create table _recall_links (
    model_id integer not null,
    word_id integer not null,
    context_id integer not null,
    weight double not null,
    is_inner boolean not null
);

-- `scale` makes the word's expansion sum to 1; `total` is the paper's d, and 0 if the word defines nothing.
create table _recall_words (
    model_id integer not null,
    word_id integer not null,
    scale double not null,
    prior double not null,
    total double not null
);
