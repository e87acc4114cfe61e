-- The stored kana readings of a pair, or no row if either word is out of the vocabulary.
select _x.reading as x, _y.reading as y
from _miss
join _readings as _x on _x.model_id = $model_id and _x.word_id = _miss.i
join _readings as _y on _y.model_id = $model_id and _y.word_id = _miss.j
where _miss.model_id = $model_id
