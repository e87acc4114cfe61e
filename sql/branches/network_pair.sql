-- The score of a pair under one network model, by bidirectional search. The columns x and y identify a search.
--
-- A shortest path has a link from a node within half its length of the start to one within half of the goal.
-- So a round expands only the nodes that are nearer than half the length of the best path so far.
with recursive $sense_ctes,

-- One row is a pair of senses that some path connects.
_endpoints as materialized (
    select $search_key, _x_senses.node_id as start, _y_senses.node_id as goal
    from _x_senses
    cross join _y_senses
    join _model_nodes as _x_node on _x_node.model_id = $model_id and _x_node.node_id = _x_senses.node_id
    join _model_nodes as _y_node on _y_node.model_id = $model_id and _y_node.node_id = _y_senses.node_id
    where _x_node.component = _y_node.component
),

-- Each round has every node reached so far, with its distances from the start and from the goal.
-- A `new_*` column is the same distance if this round lowered it, and null otherwise.
_rounds(x, y, node_id, from_start, from_goal, new_from_start, new_from_goal) as (
    select x, y, node_id, min(from_start), min(from_goal), min(from_start), min(from_goal)
    from (
        select x, y, start as node_id, 0::double as from_start, null::double as from_goal from _endpoints
        union all
        select x, y, goal, null, 0 from _endpoints
    )
    group by x, y, node_id

    union all

    select
        x,
        y,
        node_id,
        least(min(from_start), min(next_from_start)),
        least(min(from_goal), min(next_from_goal)),
        case when min(next_from_start) < coalesce(min(from_start), 'inf') then min(next_from_start) end,
        case when min(next_from_goal) < coalesce(min(from_goal), 'inf') then min(next_from_goal) end
    from (
        with _last_round as materialized (
            select
                *,
                coalesce(min(from_start + from_goal) over (partition by x, y), 'inf') as best_length,
                min(least(new_from_start, new_from_goal)) over (partition by x, y) as frontier_distance
            from _rounds
        )
        -- The nodes of the unfinished searches, and then the nodes one link beyond their frontiers.
        select
            x, y, node_id, from_start, from_goal, null::double as next_from_start, null::double as next_from_goal
        from _last_round
        where 2 * frontier_distance < best_length
        union all
        select x, y, _link.target_id, null, null, new_from_start + _link.length, new_from_goal + _link.length
        from _last_round
        join _model_links as _link on _link.model_id = $model_id and _link.node_id = _last_round.node_id
        where 2 * least(new_from_start, new_from_goal) < best_length
    )
    group by x, y, node_id
),

_search_scores as (
    select x, y, -min(from_start + from_goal) as score from _rounds group by x, y
),

_node_scores as (
    select $model_id as model_id, x, y, score from ($node_scores)
)

$aggregation
