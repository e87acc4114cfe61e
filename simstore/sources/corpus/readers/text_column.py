"""A table (CSV, TSV, JSON Lines, Parquet or XLSX), one column of which holds the text."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace

from simstore.errors import InputError, format_option
from simstore.io.files import InputFile
from simstore.io.skipped import SkipCounter
from simstore.io.tables.columns import ColumnRequest
from simstore.io.tables.reader import Column, Table, open_table
from simstore.progress import log
from simstore.sources.corpus.readers.blocks import NumberedText
from simstore.sources.corpus.readers.probe import FileProbe

_TEXT_COLUMN = Column(
    "text",
    (
        *("本文", "テキスト", "body", "content", "contents", "sentence", "paragraph", "document"),
        *("文章", "文", "answer", "回答", "自由回答", "自由記述", "comment", "コメント"),
        *("review", "レビュー", "内容", "description", "definition", "説明", "語釈"),
    ),
)


def is_text_table(probe: FileProbe) -> bool:
    return probe.is_table


def open_text_table(file: InputFile, *extra_columns: Column, column_keyword: str = "columns") -> Table:
    """Open `file` with a column `text`, followed by `extra_columns`.

    The text column is the one that the read options select, else one with a known header name, else the one
    with the most text, which must have twice as much as any other. Messages tell the user to select a column
    with the option `column_keyword`.
    """
    selected_columns = file.options.columns
    table = open_table(file, [_TEXT_COLUMN, *extra_columns])
    if selected_columns and selected_columns[0]:
        return table
    text_lengths: Counter[int] = Counter()  # Characters in cells that contain a letter, by column index.
    for _, cells in table.sample_rows:
        text_lengths.update(
            {index: len(cell) for index, cell in enumerate(cells) if any(map(str.isalpha, cell))}
        )
    if len(text_lengths) < 2 and table.column_indices["text"] in text_lengths:
        return table
    header = table.header or []
    if not text_lengths or ColumnRequest(file, table.columns).find_header_index([(1, header)]) is not None:
        return table
    (longest_index, max_length), (_, second_length) = [*text_lengths.most_common(2), (0, 0)][:2]
    option = format_option(column_keyword)
    if max_length < 2 * second_length:
        first_row = ", ".join(cell[:20] for cell in header or table.sample_rows[0][1])[:300]
        raise InputError(file, f"has several text columns ({first_row}). Select one with {option}.")
    log.info("%s: reading column %d, the longest. Select another with %s.", file, longest_index + 1, option)
    options = replace(file.options, columns=(str(longest_index + 1), *selected_columns[1:]))
    return open_table(replace(file, options=options), [_TEXT_COLUMN, *extra_columns])


def split_file(file: InputFile, size: int, skipped: SkipCounter) -> Iterator[NumberedText]:
    """Yield the text cells joined by line feeds. A line break in a cell starts a paragraph, as in a file."""
    cells: list[str] = []
    first_line = length = 0
    for batch in open_text_table(file).iter_batches(skipped):
        skipped.count_stored(len(batch["text"]))
        for line, cell in zip(batch["line"], batch["text"], strict=True):
            if not cells:
                first_line = line
            cells.append(cell)
            length += len(cell)
            if length >= size:
                yield first_line, "\n".join(cells)
                cells, length = [], 0
    if cells:
        yield first_line, "\n".join(cells)


def sample_text(file: InputFile) -> list[str]:
    table = open_text_table(file)
    index = table.column_indices["text"]
    return [cells[index] for _, cells in table.sample_rows if index < len(cells)]


def estimate_text_fraction(file: InputFile) -> float:
    """Estimate, from the first rows, the fraction of the table's characters that are in the text column."""
    total_length = sum(len(cell) for _, cells in open_text_table(file).sample_rows for cell in cells)
    return sum(map(len, sample_text(file))) / (total_length or 1)
