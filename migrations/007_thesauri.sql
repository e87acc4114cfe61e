-- `node` is the source's own key. A class is named by its label, and its words are members of it (猫 in 猫科);
-- the words on any other node are its names. `depth` counts the nodes on the longest path from a root, and
-- `height` the links down to the farthest leaf.
create table _thesaurus_nodes (
    source_id integer not null,
    node_id integer not null,
    node varchar not null,
    label varchar,
    is_class boolean not null,
    depth integer not null,
    height integer not null
);

-- target_id is the `relation` of node_id. The links with `is_parent` form a hierarchy without cycles.
create table _thesaurus_links (
    source_id integer not null,
    node_id integer not null,
    target_id integer not null,
    relation varchar not null,
    weight double not null,
    is_parent boolean not null
);

-- A sense: a word of _words on a node, sorted by word_id and sense. As a synonym on that node, the word
-- leads to the others if it `expands`, and the others lead to it if it `is_expansion`.
create table _thesaurus_words (
    source_id integer not null,
    word_id integer not null,
    node_id integer not null,
    sense integer not null,
    count double,
    expands boolean not null,
    is_expansion boolean not null
);
