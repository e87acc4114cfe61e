"""Read a table with the columns `headword`, `definition` and, optionally, `pos`."""

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cache

from simstore.errors import InputError, format_option
from simstore.io.files import InputFile
from simstore.io.skipped import SkipCounter
from simstore.io.tables.reader import Column, Table, open_table
from simstore.sources.dictionary.entries import Entry, parse_pos

_HEADWORD_ALIASES = (
    *("word", "term", "lemma", "entry", "title"),
    *("見出し語", "見出し", "見出語", "単語", "用語", "語句", "語"),
)
_DEFINITION_ALIASES = (
    *("definitions", "gloss", "glosses", "meaning", "description", "explanation", "def"),
    *("語釈", "語釈文", "語義", "語義文", "定義", "定義文", "意味", "説明", "説明文", "解説"),
)
_COLUMNS = (
    Column("headword", _HEADWORD_ALIASES),
    Column("definition", _DEFINITION_ALIASES),
    Column("pos", ("part of speech", "品詞"), optional=True, named_only=True),
)


def read_table_entries(files: Sequence[InputFile], skipped: SkipCounter) -> Iterator[Entry]:
    """Yield one entry per row. The caller counts each entry as stored or skipped."""
    for file in files:
        table = open_table(file, _COLUMNS)
        if not table.header and not file.options.columns:
            _check_definition_column(table)
        for batch in table.iter_batches(skipped):
            parts_of_speech = map(cache(parse_pos), batch["pos"])
            yield from map(Entry, batch["headword"], batch["definition"], parts_of_speech, strict=True)


def _check_definition_column(table: Table) -> None:
    """Reject a headerless table in which another column has much more text than the definition column.

    This catches layouts such as `number, word, definition` and `word, reading, definition`.
    """
    character_counts: Counter[int] = Counter()  # By column index.
    for _, cells in table.sample_rows:
        character_counts.update(dict(enumerate(map(len, cells))))
    [(longest_column, max_count)] = character_counts.most_common(1)
    row_count = len(table.sample_rows)
    if row_count > 2 and max_count > max(
        3 * character_counts[table.column_indices["definition"]], 10 * row_count
    ):
        raise InputError(
            table.file,
            f"no header, and column {longest_column + 1} is more likely than column 2 to contain the "
            "definitions. Pass the numbers of the headword and definition columns, as in "
            f"{format_option('columns', '1,3')}.",
        )
