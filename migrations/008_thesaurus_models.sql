-- The part of its thesaurus that a model answers from. Nodes with the same `component` are connected.
create table _model_nodes (
    model_id integer not null,
    node_id integer not null,
    label varchar not null,
    component integer
);

-- The links that the measure follows, in each direction that it follows them. Sorted by node_id.
create table _model_links (
    model_id integer not null,
    node_id integer not null,
    target_id integer not null,
    relation varchar not null,
    length double not null
);

-- Sorted by word_id. A word's weights sum to 1.
create table _senses (
    model_id integer not null,
    word_id integer not null,
    node_id integer not null,
    weight double not null
);

-- Each ancestor of a node that holds words, itself included, in order. `common` is the ancestor's depth,
-- height or information content, and `apart` the node's share of what parts it from another node.
create table _ancestors (
    model_id integer not null,
    node_id integer not null,
    ancestor_id integer not null,
    common double not null,
    apart double not null
);

-- The kana reading of each word of a spelling model with reading=true.
create table _readings (
    model_id integer not null,
    word_id integer not null,
    reading varchar not null
);
