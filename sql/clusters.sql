-- One row is a word in a clustering. `label` lists a few representative words of its cluster.
-- `is_outdated` is true if the model has been rebuilt, with other results, since the clustering was computed.
create or replace view clusters as
select _models.name as model, _clusters.name, word, cluster, label, _outdated.name is not null as is_outdated
from _clusters
join _models on _models.model_id = _clusters.model_id
left join _outdated_clusterings as _outdated
    on _outdated.model_id = _clusters.model_id and _outdated.name = _clusters.name;
