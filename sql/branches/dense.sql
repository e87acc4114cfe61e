-- The two vectors of a pair, and the product of their norms. One row is a dense model that has both words.
-- The cast makes list functions sum in double precision, as Python does.
select _dense_pairs.model_id, _x.norm * _y.norm as norm_product,
    coalesce(_x.double_vector, _x.vector::double[]) as x,
    coalesce(_y.double_vector, _y.vector::double[]) as y
from (select model_id, i, j from $pairs where model_id in ($model_ids)) as _dense_pairs
join _dense_vectors as _x on _x.model_id = _dense_pairs.model_id and _x.word_id = i
join _dense_vectors as _y on _y.model_id = _dense_pairs.model_id and _y.word_id = j
