-- Kendall's tau-a of one pair under one model. Contexts with the same weights (x, y) are grouped in a cell.
with _kendall_pair as materialized (
    select i, j from _miss where model_id = $model_id
),

-- One row for each entry of either vector.
_entries as materialized (
    select context_id, weight as x, 0 as y
    from _kendall_pair
    join _vectors on model_id = $model_id and word_id = i
    union all
    select context_id, 0, weight
    from _kendall_pair
    join _vectors on model_id = $model_id and word_id = j
),

_nonzero_cells as materialized (
    select x, y, count(*) as size
    from (select max(x) as x, max(y) as y from _entries group by context_id)
    group by x, y
),

-- Adds the cell of the contexts that neither word has.
_cells as materialized (
    select x, y, size::double as size from _nonzero_cells
    union all
    select 0, 0, $context_count - sum(size) from _nonzero_cells
),

-- Kendall's S: concordant pairs of contexts minus discordant pairs.
_concordance as (
    select coalesce(sum(sign(_high.y - _low.y) * _high.size * _low.size), 0) as kendall_s
    from _cells as _high
    join _cells as _low on _high.x > _low.x
)

select $model_id as model_id, $score as score
from _kendall_pair, _concordance
