"""The SQL behind each view. It reads only public views and macros, since the pages show it to be reused."""

SOURCES = """select source, kind, count(word) as words
from sources left join words using (source)
group by source, kind, created
order by created"""

MODELS = """select model, measure, source, words, top, is_default, is_stale
from models
order by is_default desc, created"""

# Nouns to start from: the most frequent or, in a source without counts, those that most sources have.
EXAMPLES = """select word
from words
where length(word) > 1
group by word
having bool_or(source = $source and coalesce(pos, 'noun') = 'noun')
order by max(count) filter (source = $source) desc, count(*) desc, sum(count) desc, word
limit 12"""

MATCHES = """with matching_words as (
    select
        word,
        row_number() over (
            order by
                word = $text desc, starts_with(word, $text) or starts_with(word, $katakana) desc,
                count(*) desc, length(word), sum(count) desc, word
        ) as position,
        count(*) over () as total
    from words
    where contains(word, $text) or contains(word, $katakana)
    group by word
    order by position
    limit $limit offset $offset
)
select word, arg_min(definition, (sense, source)) as definition, total
from matching_words left join definitions on headword = word
group by word, position, total
order by position"""

CLOSE_SPELLINGS = """select distinct
    word, least(levenshtein(word, $text), levenshtein(word, $katakana)) as edits
from words
where abs(length(word) - length($text)) <= 2
    and edits between 1 and least(2, greatest(length(word), length($text)) * 0.5)
order by edits, jaro_winkler_similarity(word, $text) desc, word
limit 12"""

OCCURRENCES = "select source, pos, count from words where word = $word order by source"

VARIANTS = "select distinct variant from word_variants where word = $word order by variant"

DEFINITIONS = (
    "select source, sense, definition from definitions where headword = $word order by source, sense"
)

# Follows a CTE `start_nodes(source, node)`. In `paths`, `category` is the nearest label at or above the node,
# and `path` is the labels from the root, without repeats. Of several parents, the first is followed.
_PATH_CTES = """parents as materialized (
    select source, node, min(target) as parent from thesaurus_links
    where is_parent and source in (select source from start_nodes)
    group by source, node
),
steps(source, node, next_node, category, top_label, path) as (
    select source, node, node, null::varchar, null::varchar, null::varchar from start_nodes
    union all
    select
        s.source, s.node, p.parent, coalesce(s.category, n.label), coalesce(n.label, s.top_label),
        if(n.label is null or n.label = s.top_label, s.path, concat_ws(' > ', n.label, s.path))
    from steps s
    join thesaurus_nodes n on n.source = s.source and n.node = s.next_node
    left join parents p on p.source = s.source and p.node = s.next_node
),
paths as (select distinct source, node, category, path from steps where next_node is null)"""

# A class shows its path, and a synset or synonym group only its label.
CATEGORIES = f"""with recursive senses as (
    select source, node, sense, n.label, is_class
    from thesaurus_words join thesaurus_nodes n using (source, node)
    where word = $word
),
start_nodes as (select source, node from senses where is_class),
{_PATH_CTES}
select source, coalesce(path, label, node) as path, category
from senses left join paths using (source, node)
group by all
order by source, min(sense), path"""

CATEGORY_SOURCES = (
    "select distinct source from thesaurus_nodes where is_class and label = $label order by source"
)

_LABELED_CLASSES = (
    "select source, node from thesaurus_nodes where source = $source and is_class and label = $label"
)

CATEGORY_PATHS = f"""with recursive start_nodes as ({_LABELED_CLASSES}),
{_PATH_CTES}
select distinct path from paths order by path"""

SUBCATEGORIES = f"""with classes as ({_LABELED_CLASSES})
select n.label as category
from classes c
join thesaurus_links l on l.source = c.source and l.target = c.node and l.is_parent
join thesaurus_nodes n on n.source = l.source and n.node = l.node
where n.is_class and n.label <> $label
group by n.label
order by min(n.node)"""

CATEGORY_WORDS = f"""with recursive subtree(source, node) as (
    {_LABELED_CLASSES}
    union
    select l.source, l.node
    from subtree s join thesaurus_links l on l.source = s.source and l.target = s.node and l.is_parent
)
select word, count(*) over () as total
from subtree join thesaurus_words using (source, node)
group by word
order by min(node), word
limit $limit offset $offset"""

# Every node at or above either word. The nodes above both are last, and the deepest of them is last of all.
ANCESTORS = f"""with recursive ancestors(word, source, node) as (
    select word, source, node from thesaurus_words where source = $source and word in ($a, $b)
    union
    select a.word, l.source, l.target
    from ancestors a join thesaurus_links l on l.source = a.source and l.node = a.node and l.is_parent
),
start_nodes as (select source, node, count(*) as word_count from ancestors group by source, node),
{_PATH_CTES}
select node, label, path
from start_nodes join paths using (source, node) join thesaurus_nodes using (source, node)
order by word_count, depth, node"""

UNLABELED_NODES = f"""with recursive start_nodes as (
    select source, node from thesaurus_nodes
    where source = $source and label is null and list_contains($nodes, node)
),
{_PATH_CTES}
select node, category from paths"""

# The nearest terms of each thesaurus. A term is the label of a class, or else a word.
BROADER = """select distinct h.source, hypernym as term, distance, n.label is not null as is_category
from hypernyms($word, levels := 4) h
left join thesaurus_nodes n on n.source = h.source and n.label = h.hypernym and n.is_class
qualify dense_rank() over (partition by h.source order by distance, hypernym) <= 10
order by h.source, distance, term"""

NEIGHBORS = """select rank, neighbor, score from neighbors
where model = $model and word = $word and rank <= $k
order by rank"""

PAIR = """select
    similarity($a, $b, model := $model) as score,
    (select min(rank) from neighbors where model = $model and word = $a and neighbor = $b) as rank"""

SHARED_CONTEXTS = "from shared_contexts($a, $b, k := 10, model := $model)"

# The word's k nearest, and the nearest few of each of those.
LINKS = """with first_ring as (
    select word, rank, neighbor, score from neighbors
    where model = $model and word = $word and rank <= $k
)
from first_ring
union all
select word, rank, neighbor, score from neighbors
where model = $model and word in (select neighbor from first_ring) and rank <= 3
order by rank, word"""

EVALUATIONS = {
    "Results": "from evaluations order by gold, metric, value desc;",
    "Scores of the pairs": "from pair_scores order by gold, model, pair;",
}
