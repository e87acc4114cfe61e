-- A corpus source with the setting `has_documents` keeps its documents. `id` is the user's identifier, and
-- document_id counts from 0 in input order. `length` is the number of indexed tokens in the title and the text.
create table _documents (
    source_id integer not null,
    document_id integer not null,
    id varchar not null,
    title varchar,
    text varchar not null,
    length integer not null
);

-- The vocabulary of the inverted index: the words of _words, and numbers. word_id is in code-point order.
create table _index_words (
    source_id integer not null,
    word_id integer not null,
    word varchar not null
);

-- Sorted by word_id and document_id. `count` includes `title_count`.
create table _postings (
    source_id integer not null,
    word_id integer not null,
    document_id integer not null,
    count integer not null,
    title_count integer not null
);

-- The queries of a gold source in the format qrels, in input order.
create table _gold_queries (
    source_id integer not null,
    query_id varchar not null,
    text varchar not null
);

-- `id` is a document's identifier. A grade above 0 means relevant.
create table _gold_judgments (
    source_id integer not null,
    query_id varchar not null,
    id varchar not null,
    grade integer not null
);

-- The weights that `tune` fitted for a document source on the gold set `gold`. `model` is '' for no model.
create table _tuned_weights (
    source_id integer not null,
    gold varchar not null,
    model varchar not null,
    feature varchar not null,
    weight double not null
);

-- The document source of a retrieval evaluation. Like the other ids, documents_id becomes 0 on replacement.
alter table _evaluations add column documents varchar;
alter table _evaluations add column documents_id integer;

-- The metrics of each query of the gold source source_id.
create table _query_scores (
    source_id integer not null,
    model varchar not null,
    query_id varchar not null,
    ndcg double not null,
    map double not null,
    recall double not null,
    ndcg_change double not null
);

-- The effect of each rule of the synonyms file `model` on the queries of the gold source source_id.
create table _rule_scores (
    source_id integer not null,
    model varchar not null,
    line integer not null,
    rule varchar not null,
    queries integer not null,
    ndcg_change double not null
);
