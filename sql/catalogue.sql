-- One row is a source: a dictionary, corpus, thesaurus, vector set or gold set.
create or replace view sources as
select name as source, name, kind, checksum, settings, summary, created
from _sources;

-- One row is a model, with everything that is needed to rebuild it.
create or replace view models as
select
    name as model, name, source, measure, parameters, top, words, listed_words,
    is_default, is_stale, is_symmetric, source_checksum, versions, created
from _models;

-- One row is a measure.
create or replace view measures as
select name as measure, name, family, kinds, formula, citation
from _measures;

-- One row is a word of a source, with its frequency.
create or replace view words as
select _sources.name as source, word, pos, count
from _words
join _sources using (source_id);

-- One row is a source that a model depends on, directly or through the parts of a blend.
create or replace view _sources_of_models as
with recursive _dependencies(model_id, kind, name) as (
    select model_id, kind, name from _needs
    union
    select _dependencies.model_id, _needs.kind, _needs.name
    from _dependencies
    join _models on _dependencies.kind = 'model' and _models.name = _dependencies.name
    join _needs on _needs.model_id = _models.model_id
)

select model_id, source_id, _sources.name as source, _sources.kind
from _dependencies
join _sources on _dependencies.kind = 'source' and _sources.name = _dependencies.name;
