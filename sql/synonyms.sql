-- One row is a mined pair, in one direction: a query for `word` should also match `synonym`.
create or replace view synonyms as
select _sources.name as source, word, synonym, _synonyms.kind, confidence, evidence
from _synonyms
join _sources using (source_id);

-- One row is a phrase that was discovered at ingest. `score` is the normalized PMI of its parts.
create or replace view phrases as
select _sources.name as source, word, frequency, score
from _phrases
join _sources using (source_id);
