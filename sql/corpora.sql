-- One row is the count of a word with a context, under one relation of a corpus.
create or replace view cooccurrences as
select _sources.name as source, _contexts.relation, _words.word, _contexts.context, cooccurrence.count
from _cooccurrences as cooccurrence
join _sources on _sources.source_id = cooccurrence.source_id
join _words on _words.source_id = cooccurrence.source_id and _words.word_id = cooccurrence.word_id
join _contexts
    on _contexts.source_id = cooccurrence.source_id
    and _contexts.relation_id = cooccurrence.relation_id
    and _contexts.context_id = cooccurrence.context_id;
