-- One row is a rated pair or, if `rating` is null, a word (`word1`) and one entry of its word list (`word2`).
create or replace view gold_pairs as
select name as gold, pair, word1, word2, rating
from _gold_pairs
join _sources using (source_id);

-- In _evaluations, the id 0 stands for a model or source that has been replaced since the evaluation.
create or replace view _evaluation_results as
select
    model, gold, metric, value, coverage, low, high, k, covered, total,
    inflected, held_out, against, reason, evaluation, direction, seed, documents,
    coalesce(model_id = 0 or source_id = 0 or other_id = 0 or documents_id = 0, false) as is_outdated
from _evaluations;

-- One row is a result: a model's `value` under a `metric`, with its 95% interval from `low` to `high`.
-- `gold` is the reference: a gold set, corpus, thesaurus or other model. The value is computed from `covered`
-- of `total` items. An undefined value is null, and `reason` says why.
create or replace view evaluations as
select * exclude (is_outdated) from _evaluation_results where not is_outdated;

-- One row is a result whose model or reference has since been replaced. The next evaluation of both replaces it.
create or replace view outdated_evaluations as
select * exclude (is_outdated) from _evaluation_results where is_outdated;

-- One row is a gold pair under a model, which looked it up as `form1` and `form2`. `score` is null if either is
-- out of the vocabulary. `rank` is the rank of word2 among the neighbours of word1. If `is_held_out`, the score
-- comes from a fit that excluded the pair.
create or replace view pair_scores as
select model, gold, pair, word1, word2, rating, score, rank, form1, form2, is_held_out
from _pair_scores
join (select source_id, name as gold from _sources) using (source_id)
join _gold_pairs using (source_id, pair);

-- The models that have a current retrieval evaluation on each gold set.
create or replace view _retrieval_results as
select source_id, gold, documents, model
from _evaluations
where evaluation = 'retrieval' and metric = 'ndcg' and not coalesce(model_id = 0 or documents_id = 0, false);

-- One row is a judged query under a model: nDCG@10, average precision and recall at 100, and nDCG@10 minus BM25's.
create or replace view query_scores as
select model, gold, documents, query_id, text, ndcg, map, recall, ndcg_change
from _query_scores
join _retrieval_results using (source_id, model)
join _gold_queries using (source_id, query_id);

-- One row is a rule of the synonyms file `model` that expands `queries` judged queries. `ndcg_change` is its mean
-- effect on their nDCG@10, with the other rules in place.
create or replace view rule_scores as
select model, gold, documents, line, rule, queries, ndcg_change
from _rule_scores
join _retrieval_results using (source_id, model);

-- One row is a judgment: the relevance of the document `id` to a query. A grade above 0 means relevant.
create or replace view judgments as
select name as gold, query_id, text, id, grade
from _gold_judgments
join _gold_queries using (source_id, query_id)
join _sources using (source_id);
