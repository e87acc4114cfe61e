-- One row is a category, synset or synonym group. A root has depth 1.
create or replace view thesaurus_nodes as
select s.name as source, n.node, n.label, n.depth, n.height, n.is_class
from _thesaurus_nodes n
join _sources s using (source_id);

-- One row is a typed link: `target` is the `relation` of `node`. The tree measures follow those with `is_parent`.
create or replace view thesaurus_links as
select s.name as source, n.node, l.relation, t.node as target, l.weight, l.is_parent
from _thesaurus_links l
join _sources s using (source_id)
join _thesaurus_nodes n on n.source_id = l.source_id and n.node_id = l.node_id
join _thesaurus_nodes t on t.source_id = l.source_id and t.node_id = l.target_id;

-- One row is a word's membership of a node, which is one of the word's senses.
create or replace view thesaurus_words as
select s.name as source, w.word, n.node, n.label, t.sense, t.count, t.expands, t.is_expansion
from _thesaurus_words t
join _sources s using (source_id)
join _words w on w.source_id = t.source_id and w.word_id = t.word_id
join _thesaurus_nodes n on n.source_id = t.source_id and n.node_id = t.node_id;

-- One row is an expansion that the one-way flags forbid: `word` and `neighbor` share a node, but on none of
-- their shared nodes does `word` expand to `neighbor`.
create or replace view thesaurus_forbidden as
with one_way_sources as (
    select distinct source_id from _thesaurus_words where not (expands and is_expansion)
),

forbidden as (
    select x.source_id, x.word_id, y.word_id as neighbor_id
    from _thesaurus_words x
    join one_way_sources using (source_id)
    join _thesaurus_words y on y.source_id = x.source_id and y.node_id = x.node_id and y.word_id <> x.word_id
    group by x.source_id, x.word_id, y.word_id
    having not bool_or(x.expands and y.is_expansion)
)

select s.name as source, w.word, n.word as neighbor
from forbidden f
join _sources s using (source_id)
join _words w on w.source_id = f.source_id and w.word_id = f.word_id
join _words n on n.source_id = f.source_id and n.word_id = f.neighbor_id;

-- The ancestors (if _up) or descendants of a word, each at its shortest distance. A class node is identified by its
-- label, and its member words count as one link below it. Each step is materialised, so that its few keys filter
-- the next scan.
create or replace macro _relatives(_word, _thesaurus, _levels, _up) as table
with recursive _arguments as materialized (
    select
        _list_spellings(_word) as _spellings, _thesaurus::varchar as _name,
        coalesce(_levels, 2147483647) as _max_distance
),

_source_spellings as materialized (
    select s.source_id, s.name, g._spellings, unnest(g._spellings) as _spelling, g._max_distance
    from _arguments g
    left join _sources s on s.kind = 'thesaurus' and coalesce(s.name = g._name, true)
    where case
        when s.name is null and g._name is not null then error('unknown thesaurus: ' || g._name)
        else true
    end
),

_spelling_matches as materialized (
    select c.*, w.word_id
    from _source_spellings c
    join _words w on w.source_id = c.source_id and w.word = c._spelling
    union all
    select c.*, null
    from _source_spellings c
    join _thesaurus_nodes n on n.source_id = c.source_id and n.label = c._spelling and n.is_class
),

-- One row is a source that has the word, or a class with that label.
_selected_sources as materialized (
    select m.source_id, m.name, m._spelling, m.word_id, m._max_distance
    from _spelling_matches m
    qualify row_number() over (
        partition by m.source_id order by list_position(m._spellings, m._spelling), m.word_id nulls last
    ) = 1
),

_word_nodes as materialized (
    select t.source_id, t.node_id, w._max_distance
    from _selected_sources w
    join _thesaurus_words t on t.source_id = w.source_id and t.word_id = w.word_id
),

_reachable(source_id, node_id, distance, _max_distance) as (
    (
        select n.source_id, n.node_id, n.is_class::integer, h._max_distance
        from _word_nodes h
        join _thesaurus_nodes n on n.source_id = h.source_id and n.node_id = h.node_id
        where _up or not n.is_class
        union all
        select n.source_id, n.node_id, 0, c._max_distance
        from _selected_sources c
        join _thesaurus_nodes n on n.source_id = c.source_id and n.label = c._spelling and n.is_class
    )
    union
    select r.source_id, case when _up then l.target_id else l.node_id end, r.distance + 1, r._max_distance
    from _reachable r
    join _thesaurus_links l
        on l.source_id = r.source_id and r.node_id = case when _up then l.node_id else l.target_id end
    where l.is_parent and r.distance < r._max_distance
),

_reachable_nodes as materialized (
    select n.source_id, n.node_id, n.label, n.is_class, r.distance
    from _reachable r
    join _thesaurus_nodes n on n.source_id = r.source_id and n.node_id = r.node_id
),

_members as materialized (
    select t.source_id, t.word_id, f.distance + f.is_class::integer as distance
    from _reachable_nodes f
    join _thesaurus_words t on t.source_id = f.source_id and t.node_id = f.node_id
    where not (_up and f.is_class)
),

_terms as (
    select w.source_id, w.word as term, m.distance
    from _members m
    join _words w on w.source_id = m.source_id and w.word_id = m.word_id
    union all
    select source_id, label, distance from _reachable_nodes where is_class
)

select c.name as source, t.term as relative, min(t.distance) as distance
from _terms t
join _selected_sources c on c.source_id = t.source_id
where t.term <> c._spelling and t.distance between 1 and c._max_distance
group by c.name, t.term;

-- One row is a broader word, nearest first. `levels` is the maximum distance: 1 returns only direct hypernyms.
-- Usage: from hypernyms('地震', levels := 2);
create or replace macro hypernyms(word, thesaurus := null, levels := null) as table
select _r.source, _r.relative as hypernym, _r.distance
from _relatives(word, thesaurus, levels, true) _r
order by _r.distance, _r.source, _r.relative;

-- One row is a narrower word, nearest first.
create or replace macro hyponyms(word, thesaurus := null, levels := null) as table
select _r.source, _r.relative as hyponym, _r.distance
from _relatives(word, thesaurus, levels, false) _r
order by _r.distance, _r.source, _r.relative;
