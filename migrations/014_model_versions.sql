-- Binds the part `name` of the blend `model_id` to one version of that model, in _models or _retained_models.
-- `is_original` is false if the version that the blend was built from was deleted before this migration.
create table _model_parts (
    model_id integer not null,
    name varchar not null,
    part_id integer not null,
    is_original boolean not null
);

insert into _model_parts
select blend.model_id, part.name, part.model_id, part.model_id < blend.model_id
from _models as blend
join _needs on _needs.model_id = blend.model_id and _needs.kind = 'model'
join _models as part on part.name = _needs.name
where blend.family = 'blend'
order by all;

-- A replaced or dropped model that a blend still uses. Its rows stay in the other tables. It has no Parquet
-- files, and no public view shows it. The columns are those of _models that scoring needs.
create table _retained_models (
    model_id integer not null,
    name varchar not null,
    source varchar,
    measure varchar not null,
    family varchar not null,
    parameters json not null,
    details json not null,
    top integer not null,
    floor double not null,
    is_symmetric boolean not null
);

-- The normalised word list of `solve --words FILE`, including words that are out of the model's vocabulary.
create table _requested_words (
    model_id integer not null,
    word varchar not null
);

-- Earlier formats recorded only the requested words that were in the vocabulary.
insert into _requested_words
select model_id, word
from _model_words
join _models using (model_id)
where listed and most_frequent is null and listed_words < words
order by all;

-- A clustering in _clusters that was computed from an earlier version of its model.
create table _outdated_clusterings (
    model_id integer not null,
    name varchar not null
);

-- In _evaluations, the id 0 now stands for a model or source that was replaced after the evaluation.
delete from _evaluations where other_id not in (select model_id from _models);
