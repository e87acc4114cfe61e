-- Neighbours with equal scores are ordered by `priority`: 0 is the thesaurus's most frequent sense. No two words
-- share a priority. A model from an earlier format keeps its code-point order.
alter table _senses add column priority integer;
update _senses set priority = word_id;
