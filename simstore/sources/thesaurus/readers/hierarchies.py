"""Read tables that describe a hierarchy: `word, path`, `child, parent` and `word, node`."""

import re
from collections.abc import Iterable, Sequence
from itertools import accumulate

from simstore.errors import InputError
from simstore.io.files import InputFile
from simstore.io.skipped import SkipCounter
from simstore.io.tables.reader import Column, ColumnBatch, Table, is_binary_table, open_table
from simstore.io.word_lists import WORD
from simstore.sources.thesaurus.graph import Sense, Thesaurus
from simstore.sources.thesaurus.relations import (
    DEFAULT_PARENT_RELATION,
    PARENT_RELATION_BY_CHILD_RELATION,
    PARENT_RELATIONS,
    normalize_relation,
)
from simstore.sources.wordnet.omw import SYNSET_ID_PATTERN, LemmaRow, iter_omw_rows
from simstore.sources.wordnet.synsets import remove_suru_separator
from simstore.text.normalization import normalize_word

ROOT_KEY = "/"
_MAX_PATH_SEGMENTS = 200

_CATEGORY_ALIASES = ("category", "class", "分類", "カテゴリ", "カテゴリー", "意味属性", "意味分類")
_NODE_ALIASES = ("synset", "synset_id", "node_id", "concept", "concept_id", "ノード", "概念", "概念id")
_PARENT_ALIASES = (
    "parent",
    "parent_id",
    "hypernym",
    "broader",
    "親",
    "親ノード",
    "上位",
    "上位語",
    "上位概念",
)
_CHILD_ALIASES = ("child_id", "hyponym", "narrower", "子", "子ノード", "下位", "下位語", "下位概念")
_LINK_SOURCE_ALIASES = (
    *("node", *_NODE_ALIASES, "synset1", "source", "from", "word1"),
    *("word", *WORD.aliases, *_CATEGORY_ALIASES, "id"),
)
_SENSE_COLUMNS = (
    Column("sense", ("sense_order", "語義番号"), numeric=True, optional=True, named_only=True),
    Column("count", ("frequency", "freq", "頻度"), numeric=True, optional=True, named_only=True),
)
# A spreadsheet may have one column for each path segment. The `path` column is then level 1.
_LEVEL_ALIASES = {
    1: ("level1", "category1", "分類1", "大分類"),
    2: ("subcategory", "subclass", "中分類"),
    3: ("小分類",),
    4: ("細分類",),
}
_LEVEL_COLUMNS = tuple(
    Column(
        f"level{level}",
        (*_LEVEL_ALIASES.get(level, ()), f"category{level}", f"分類{level}"),
        optional=True,
        named_only=True,
    )
    for level in range(2, 10)
)
PATH_COLUMNS = (
    WORD,
    Column("path", ("パス", "分類パス", "階層", *_CATEGORY_ALIASES, *_LEVEL_ALIASES[1])),
    *_SENSE_COLUMNS,
    *_LEVEL_COLUMNS,
)
WORD_NODE_COLUMNS = (
    WORD,
    Column("node", (*_NODE_ALIASES, *_CATEGORY_ALIASES, "group", "group_id", "グループ")),
    *_SENSE_COLUMNS,
)
LINK_COLUMNS = (
    Column("child", (*_CHILD_ALIASES, *_LINK_SOURCE_ALIASES)),
    Column("parent", (*_PARENT_ALIASES, "target", "to", "synset2", "word2"), allow_empty=True),
    Column("relation", ("rel", "type", "link", "関係", "種類"), optional=True),
    Column("weight", ("重み",), numeric=True, optional=True),
    Column("name", ("名前", "名称", "ノード名"), optional=True, named_only=True),
)

_OMW_ROW_PATTERN = re.compile(rf"^{SYNSET_ID_PATTERN.pattern}\t(?:[\w-]+:)?(?:lemma|def)\t", re.MULTILINE)


def read_path_table(file: InputFile, thesaurus: Thesaurus, skipped: SkipCounter) -> None:
    """Read a table of `PATH_COLUMNS`. Each prefix of a path is a class, below the implicit root."""
    table = open_table(file, PATH_COLUMNS)
    columns = table.read_columns(skipped)
    paths = list(map(normalize_word, columns["path"]))
    split_paths: Iterable[Sequence[str]]
    if levels := [columns[level.name] for level in _LEVEL_COLUMNS if level.name in table.column_indices]:
        separator = "/"
        split_paths = zip(paths, *(map(normalize_word, cells) for cells in levels), strict=True)
    else:
        separator = max("/>\\→", key=lambda candidate: sum(candidate in path for path in paths))
        file.record_guess("path separator", separator)
        split_paths = (path.split(separator) for path in paths)
    thesaurus.add_class(ROOT_KEY)
    for line_number, word, raw_segments, sense in zip(
        columns["line"], columns["word"], split_paths, _parse_senses(file, columns), strict=True
    ):
        segments = [segment for raw_segment in raw_segments if (segment := raw_segment.strip())]
        if len(segments) > _MAX_PATH_SEGMENTS:
            problem = f"invalid path of {len(segments)} segments: expected at most {_MAX_PATH_SEGMENTS}."
            raise InputError(file, f"{problem} Shorten it.", line_number)
        key_parts = [
            _escape_segment(segment) if levels or segment == ROOT_KEY else segment for segment in segments
        ]
        if (key := separator.join(key_parts) or ROOT_KEY) not in thesaurus.nodes:
            keys = [ROOT_KEY, *accumulate(key_parts, lambda prefix, part: prefix + separator + part)]
            for segment, parent_key, child_key in zip(segments, keys, keys[1:], strict=False):
                thesaurus.add_class(child_key, segment, parent_key)
        thesaurus.add_word(word, key, sense)
        skipped.count_stored()


def _escape_segment(segment: str) -> str:
    """Escape slashes, so that the levels `A/B, C` and `A, B/C` have different keys."""
    return segment.replace("\\", "\\\\").replace("/", "\\/")


def read_word_node_table(file: InputFile, thesaurus: Thesaurus, skipped: SkipCounter) -> None:
    """Read a table of `WORD_NODE_COLUMNS`. A node matches an existing key in any case and character width."""
    table = open_table(file, WORD_NODE_COLUMNS)
    synset_row_count = sum(bool(SYNSET_ID_PATTERN.fullmatch(cells[0])) for _, cells in table.sample_rows)
    multi_cell_row_count = sum(any(cells[1:]) for _, cells in table.sample_rows)  # Excludes title rows.
    if not (table.header or file.options.columns) and 2 * synset_row_count > multi_cell_row_count:
        _add_omw_lemmas(table, thesaurus, skipped)  # Japanese WordNet's `synset, word, status`.
        return
    columns = table.read_columns(skipped)
    words, nodes = columns["word"], columns["node"]
    if all(map(SYNSET_ID_PATTERN.fullmatch, words)):
        file.record_guess("column order", "node, word")
        words, nodes = nodes, words
    key_by_normalized_key = {normalize_word(key): key for key in thesaurus.nodes}
    for word, node, sense in zip(words, nodes, _parse_senses(file, columns), strict=True):
        key = (
            node if node in thesaurus.nodes else key_by_normalized_key.setdefault(normalize_word(node), node)
        )
        thesaurus.add_word(remove_suru_separator(word), key, sense)
    skipped.count_stored(len(words))


def has_omw_rows(file: InputFile) -> bool:
    return not is_binary_table(file) and bool(_OMW_ROW_PATTERN.search(file.head))


def read_omw_lemmas(file: InputFile, thesaurus: Thesaurus, skipped: SkipCounter) -> None:
    """Read the `synset, jpn:lemma, word` rows of an Open Multilingual Wordnet file."""
    _add_omw_lemmas(open_table(file), thesaurus, skipped)


def _add_omw_lemmas(table: Table, thesaurus: Thesaurus, skipped: SkipCounter) -> None:
    for row in iter_omw_rows(table, skipped):
        if isinstance(row, LemmaRow):
            thesaurus.add_word(remove_suru_separator(row.word), row.synset_id)
            skipped.count_stored()
        else:
            skipped.add("definition", row.synset_id)


def read_link_table(
    file: InputFile, thesaurus: Thesaurus, skipped: SkipCounter, *, adds_words: bool = True
) -> None:
    """Read a table of `LINK_COLUMNS`.

    A row without a parent declares a root. At the top of a headerless table it is skipped as a title, unless
    a link points to it. With `adds_words`, a node's word is its `name` or, in a table without names, its key.
    Without `adds_words`, other files supply the words, and `name` makes the node a labelled class.
    """
    table = open_table(file, LINK_COLUMNS)
    columns = table.read_columns(skipped)
    relation_by_cell = _parse_relations(table, set(columns["relation"]))
    parent_keys = set(map(normalize_word, set(columns["parent"])))
    has_names, is_past_title = any(columns["name"]), bool(table.header)
    for line_number, child, parent, relation_cell, weight, name in zip(*columns.values(), strict=True):
        is_past_title = is_past_title or bool(parent) or normalize_word(child) in parent_keys
        if not is_past_title:
            skipped.add("above the first link", f"{file.name}:{line_number}")
            continue
        if weight is not None and not 1e-12 <= weight <= 1e12:
            problem = f"invalid weight {weight:g}: expected a number from 1e-12 to 1e12. Fix the line."
            raise InputError(file, problem, line_number)
        if name and adds_words:
            thesaurus.add_word(name, child)
        elif name:
            thesaurus.add_class(child, name)
        elif adds_words and not has_names:
            child, parent = normalize_word(child), normalize_word(parent)
            for word in filter(None, (child, parent)):
                thesaurus.add_word(word, word)
        thesaurus.add_node(child)
        skipped.count_stored()
        if parent:
            thesaurus.add_link(child, parent, relation_by_cell[relation_cell], weight or 1.0)


def _parse_relations(table: Table, cells: Iterable[str]) -> dict[str, str]:
    """Map each distinct cell of the relation column to a relation name.

    If the header identifies the parent column and no cell is a parent relation, the header sets the
    direction: under `child, parent, relation`, the row `dog, animal, hyponym` is a hypernym link.
    """
    relations = {cell: normalize_relation(cell) or DEFAULT_PARENT_RELATION for cell in cells}
    parent_header = table.header[table.column_indices["parent"] :][:1] if table.header else []
    has_parent_header = any(normalize_relation(name) in _PARENT_ALIASES for name in parent_header)
    if has_parent_header and PARENT_RELATIONS.isdisjoint(relations.values()):
        return {cell: PARENT_RELATION_BY_CHILD_RELATION.get(name, name) for cell, name in relations.items()}
    return relations


def mark_named_classes(thesaurus: Thesaurus, keys: Sequence[str]) -> None:
    """Make the nodes `keys` labelled classes if most are names, such as 哺乳類, and not codes with digits."""
    if 2 * sum(bool(re.search(r"\d", key)) for key in keys) < len(keys):
        for key in keys:
            thesaurus.add_class(key, key)


def _parse_senses(file: InputFile, columns: ColumnBatch) -> list[Sense]:
    """Return each row's `Sense`. Rows with equal `sense` and `count` cells share one instance."""
    senses: dict[tuple[float | None, float | None], Sense] = {}
    for line_number, order, count in zip(columns["line"], columns["sense"], columns["count"], strict=True):
        if (order, count) not in senses:
            if order is not None and not (1 <= order <= 1e9 and order.is_integer()):
                problem = f"invalid sense number {order:g}: expected an integer from 1 to 1e9. Fix the line."
                raise InputError(file, problem, line_number)
            if count is not None and not 0 <= count <= 1e18:
                problem = f"invalid count {count:g}: expected a number from 0 to 1e18. Fix the line."
                raise InputError(file, problem, line_number)
            senses[order, count] = Sense(order and int(order), count)
    return [senses[cells] for cells in zip(columns["sense"], columns["count"], strict=True)]
