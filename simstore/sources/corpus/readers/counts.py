"""Precomputed counts: a table of word, context and count."""

import re
from collections.abc import Iterator

from simstore.errors import InputError, format_command
from simstore.io.files import InputFile
from simstore.io.skipped import SkipCounter
from simstore.io.tables.columns import ColumnRequest
from simstore.io.tables.numbers import is_number
from simstore.io.tables.reader import Column, ColumnBatch, open_table
from simstore.io.word_lists import WORD
from simstore.sources.corpus.readers.probe import FileProbe

_COLUMNS = (
    Column("word", (*WORD.aliases, "target", "word1")),
    Column("context", ("feature", "collocate", "word2", "文脈", "共起語", "素性")),
    Column(
        "count",
        ("frequency", "freq", "weight", "value", "頻度", "回数", "共起頻度", "重み"),
        numeric=True,
        is_count=True,
    ),
)
_MAX_COUNT = 1e30  # Squares and products of counts must stay finite.
_MAX_HEADER_WIDTH = 8  # Cells. A wider row is more likely a sentence that mentions the column names.
_SHORT_LINE_WITH_DIGIT = re.compile(r"^(?=.{0,200}$).*\d", re.MULTILINE)


def is_count_table(probe: FileProbe) -> bool:
    """Whether the file has three count columns. A text file needs a digit on half of its lines too."""
    min_line_count = max(1, probe.content_line_count / 2)
    is_candidate = probe.is_table or len(_SHORT_LINE_WITH_DIGIT.findall(probe.text)) >= min_line_count
    return is_candidate and _has_count_columns(probe.file)


def read_counts(file: InputFile, skipped: SkipCounter) -> Iterator[ColumnBatch]:
    """Yield batches with the columns `word`, `context`, `count` and `line`. Words are not yet normalised."""
    for batch in open_table(file, _COLUMNS).iter_batches(skipped):
        counts = batch["count"]
        if counts and not 0 <= min(counts) <= max(counts) <= _MAX_COUNT:
            index = next(index for index, count in enumerate(counts) if not 0 <= count <= _MAX_COUNT)
            raise InputError(
                file,
                f"invalid count {counts[index]:g}: expected a number from 0 to {_MAX_COUNT:g}. "
                f"For signed values, use {format_command('ingest_vectors')}.",
                batch["line"][index],
            )
        skipped.count_stored(len(counts))
        yield batch


def _has_count_columns(file: InputFile) -> bool:
    """Whether the first rows name the three columns, or each hold two words and a number."""
    if file.options.columns:
        return len(file.options.columns) == len(_COLUMNS)
    try:
        table = open_table(file)
    except InputError:
        return False
    rows = [(0, table.header), *table.sample_rows] if table.header else table.sample_rows
    rows = [
        (line, cells[0].split() if len(cells) == 1 else list(filter(None, cells))) for line, cells in rows
    ]
    header_candidates = [(line, cells) for line, cells in rows if len(cells) <= _MAX_HEADER_WIDTH]
    if ColumnRequest(file, _COLUMNS).find_header_index(header_candidates) is not None:
        return True
    # The first of three or more rows may be a header with unknown names.
    data_rows = [cells for _, cells in (rows[1:] if len(rows) > 2 else rows)]
    return not all(is_number(cells[0]) for cells in data_rows) and all(
        len(cells) == 3 and is_number(cells[2]) and all(map(_is_word, cells[:2])) for cells in data_rows
    )


def _is_word(cell: str) -> bool:
    return len(cell) <= 30 and cell.count(" ") < 2 and "。" not in cell
