"""The evidence that format detectors examine, and heuristics for tables without a recognised header."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from simstore.errors import InputError, format_option
from simstore.io.files import InputFile
from simstore.io.skipped import SkipCounter
from simstore.io.tables.columns import Column, ColumnRequest
from simstore.io.tables.delimited import Row
from simstore.io.tables.numbers import is_number
from simstore.io.tables.reader import open_table
from simstore.sources.thesaurus.readers.hierarchies import LINK_COLUMNS, WORD_NODE_COLUMNS
from simstore.sources.thesaurus.relations import (
    ANTONYM_RELATIONS,
    PARENT_RELATION_BY_CHILD_RELATION,
    PARENT_RELATIONS,
    normalize_relation,
)
from simstore.sources.wordnet.omw import SYNSET_ID_PATTERN

_KNOWN_RELATIONS = frozenset({*PARENT_RELATIONS, *PARENT_RELATION_BY_CHILD_RELATION, *ANTONYM_RELATIONS})
_PATH_SEPARATORS = "/／>"


@dataclass(frozen=True, eq=False)
class FileSample:
    """An input file, with its first rows parsed on demand."""

    file: InputFile
    input_files: Sequence[InputFile]  # All the files of the ingest, including `file`.

    @cached_property
    def rows(self) -> list[Row]:
        """The header, if any, and the first data rows. Empty if the file is not a valid table."""
        try:
            table = open_table(self.file)
        except InputError:  # Quotes are literal in a Solr file, so it need not be valid CSV.
            return []
        return [(0, table.header), *table.sample_rows] if table.header else table.sample_rows

    def has_any_row(self, predicate: Callable[[Sequence[str]], bool]) -> bool:
        return any(predicate(cells) for _, cells in self.rows)

    def has_row_majority(self, predicate: Callable[[Sequence[str]], bool]) -> bool:
        """Return whether there are rows, and at least half of them satisfy `predicate`."""
        return 2 * sum(predicate(cells) for _, cells in self.rows) >= len(self.rows) > 0

    def has_columns(self, columns: Sequence[Column]) -> bool:
        """Return whether the header, or roles such as `columns="word=名称,path=分類"`, match `columns`."""
        if self.file.options.columns:
            roles = {choice.partition("=")[0] for choice in self.file.options.columns if "=" in choice}
            return bool(roles) and roles <= {column.name for column in columns}
        # Without required columns, `open_table` leaves a whitespace-separated row as one cell.
        rows = [(number, cells[0].split() if len(cells) == 1 else cells) for number, cells in self.rows]
        return ColumnRequest(self.file, columns).find_header_index(rows) is not None


def guess_table_format(file: InputFile) -> str | None:
    """Classify a table without a recognised header as "words" or "paths", from its first rows.

    Returns None for plain pairs, which are `child, parent` or `word, node` depending on the other files.
    """
    table = open_table(file, LINK_COLUMNS if len(file.options.columns) > 2 else WORD_NODE_COLUMNS[:2])
    first_index, second_index = list(table.column_indices.values())[:2]
    rows = [cells for _, cells in table.sample_rows if len(cells) > max(first_index, second_index)]
    if any(
        SYNSET_ID_PATTERN.fullmatch(cells[first_index])
        and not SYNSET_ID_PATTERN.fullmatch(cells[second_index] or cells[first_index])
        for cells in rows
    ):
        return "words"
    if file.options.format == "links":
        return None
    first_path_count, second_path_count = (
        sum(any(separator in cells[index] for separator in _PATH_SEPARATORS) for cells in rows)
        for index in (first_index, second_index)
    )
    if 3 * second_path_count >= len(rows) and second_path_count > first_path_count:
        return "paths"
    if 3 * first_path_count >= len(rows) or (
        not file.options.columns and _has_non_relation_column(rows, second_index + 1)
    ):
        raise InputError(
            file,
            f"ambiguous thesaurus format. For rows of synonyms, pass {format_option('format', 'groups')}. "
            "Otherwise add a header: word, path; or child, parent, relation, weight; or word, node.",
        )
    return None


def _has_non_relation_column(rows: Sequence[Sequence[str]], index: int) -> bool:
    """Return whether column `index` has values that do not look like relation names.

    Relation names are not all numbers, and either include a known relation or fill the column with repeats.
    """
    values = [normalize_relation(cells[index]) for cells in rows if len(cells) > index and cells[index]]
    is_categorical = len(rows) == len(values) >= 2 * len(set(values))
    are_relations = is_categorical or not _KNOWN_RELATIONS.isdisjoint(values)
    return bool(values) and (not are_relations or all(map(is_number, values)))


def resolve_table_formats(formats: Mapping[FileSample, str | None]) -> dict[FileSample, str]:
    """Return the formats that depend on the other files: each None of `formats`, and each corrected one.

    A table of plain pairs (None) is "links", unless it assigns words to the nodes of the other tables. In
    the presence of links, a "paths" table with a header such as `word, category` is "words".
    """
    pair_tables = [sample for sample, name in formats.items() if name is None]
    link_tables = [sample for sample, name in formats.items() if name in (None, "links")]
    resolved_formats = dict.fromkeys(pair_tables, "links")
    if pair_tables and len(link_tables) > 1 and "words" not in formats.values():
        scores = _score_word_node_tables(link_tables)
        best_table = max(pair_tables, key=scores.__getitem__)
        if scores[best_table] > 0:
            resolved_formats[best_table] = "words"
    if link_tables:
        for sample, name in formats.items():
            if name == "paths" and sample.has_columns(WORD_NODE_COLUMNS):
                resolved_formats[sample] = "words"
    return resolved_formats


def _score_word_node_tables(samples: Sequence[FileSample]) -> dict[FileSample, float]:
    """Score each table from -1 to 1, where a positive score suggests `word, node`.

    The score is the fraction of second cells, minus that of first cells, that occur in the other tables.
    """
    tables = {sample: open_table(sample.file, LINK_COLUMNS).read_columns(SkipCounter()) for sample in samples}
    scores = {}
    for sample, columns in tables.items():
        other_tables = [table for table in tables.values() if table is not columns]
        nodes = {node for table in other_tables for node in (*table["child"], *table["parent"])}
        first_count, second_count = (
            sum(cell in nodes for cell in columns[name]) for name in ("child", "parent")
        )
        scores[sample] = (second_count - first_count) / (len(columns["child"]) or 1)
    return scores
