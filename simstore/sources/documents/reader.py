"""Read rows of text, with their ids and titles, from tables and from files with one text on each line."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, Self, get_args

import pyarrow as pa

from simstore.errors import InputError, format_option, make_unknown_name_error
from simstore.io.files import InputFile
from simstore.io.skipped import SkipCounter
from simstore.io.tables.reader import Column, Table, open_table
from simstore.sources.corpus.readers.formats import READERS, resolve_format
from simstore.sources.corpus.readers.text_column import open_text_table
from simstore.sources.documents import DocumentFormat
from simstore.types import ColumnSelection

DOCUMENT_SCHEMA = pa.schema({"id": pa.string(), "title": pa.string(), "text": pa.large_string()})

_ID_NAMES = ("docid", "documentid", "docno", "qid", "queryid", "no", "番号", "文書id", "回答id", "回答番号")
ID_COLUMN = Column("id", _ID_NAMES, optional=True, named_only=True)
_TITLE_NAMES = ("タイトル", "件名", "題名", "見出し", "subject", "heading", "question", "質問")
_TITLE_COLUMN = Column("title", _TITLE_NAMES, optional=True, named_only=True)
_QUERY_COLUMN = Column(
    "query", ("クエリ", "検索語", "text", "question", "質問", "title"), optional=True, named_only=True
)
_SAMPLED_LINE_COUNT = 10
_ROWS_PER_BATCH = 10_000


@dataclass(frozen=True)
class DocumentColumns:
    """The user's column selectors, each a header name or a 1-based number. An empty one is detected."""

    id: str = ""
    title: str = ""
    texts: tuple[str, ...] = ()  # Their cells are joined by line feeds.

    @classmethod
    def from_arguments(
        cls, id: str | int | None, title: str | int | None, column: ColumnSelection | int | None
    ) -> Self:
        texts = [column] if isinstance(column, str | int) else column or ()
        id_selector, title_selector = ("" if name is None else str(name) for name in (id, title))
        return cls(id_selector, title_selector, tuple(map(str, texts)))


class _Row(NamedTuple):
    line: int
    id: str | None  # None if the file has no id column.
    title: str
    text: str


def read_documents(
    files: Sequence[InputFile], columns: DocumentColumns, skipped: SkipCounter, stored_ids: Iterable[str] = ()
) -> pa.Table:
    """Return `id, title, text` in input order. `title` is null where it is empty.

    Without an id column, rows are numbered from 1, after `stored_ids`. Raises `InputError` for an id that
    repeats or is in `stored_ids`.
    """
    return _collect_rows(((file, _iter_rows(file, columns, skipped)) for file in files), skipped, stored_ids)


def read_queries(file: InputFile, skipped: SkipCounter) -> pa.Table:
    """Return the `id, text` of each query in `file`. Ids are assigned and checked as in `read_documents`."""
    columns, file = DocumentColumns(), replace(file, options=replace(file.options, columns=()))
    table = open_table(file, [_QUERY_COLUMN]) if _is_table(file, columns) else None
    if table and table.header and "query" in table.column_indices:
        columns = DocumentColumns(texts=(table.header[table.column_indices["query"]],))
    rows = _iter_rows(file, columns, skipped)
    return _collect_rows([(file, rows)], skipped, ()).select(["id", "text"])


def _collect_rows(
    rows_by_file: Iterable[tuple[InputFile, Iterator[_Row]]], skipped: SkipCounter, stored_ids: Iterable[str]
) -> pa.Table:
    line_by_id = dict.fromkeys(stored_ids, 0)  # 0 for a stored document.
    batches, rows = [], list[dict[str, str | None]]()
    for file, file_rows in rows_by_file:
        for line, row_id, title, text in file_rows:
            if row_id == "":
                skipped.add("no id", f"{file.name}:{line}")
                continue
            row_id = row_id or str(len(line_by_id) + 1)
            if row_id in line_by_id:
                location = f"on line {line_by_id[row_id]}" if line_by_id[row_id] else "in the source"
                raise InputError(
                    file,
                    f"duplicate id {row_id!r}, first seen {location}. Give each row a distinct id.",
                    line,
                )
            line_by_id[row_id] = line
            skipped.count_stored()
            rows.append({"id": row_id, "title": title or None, "text": text})
            if len(rows) == _ROWS_PER_BATCH:
                batches.append(pa.RecordBatch.from_pylist(rows, DOCUMENT_SCHEMA))
                rows = []
    return pa.Table.from_batches([*batches, pa.RecordBatch.from_pylist(rows, DOCUMENT_SCHEMA)])


def _iter_rows(file: InputFile, columns: DocumentColumns, skipped: SkipCounter) -> Iterator[_Row]:
    if not _is_table(file, columns):
        file.record_guess("ids", "row numbers")
        yield from (_Row(line, None, "", text.strip()) for line, text in file.iter_rows(skipped))
        return
    table = _open_document_table(file, columns)
    has_ids = "id" in table.column_indices
    if not has_ids:
        file.record_guess("ids", f"row numbers. Select an id column with {format_option('id')}")
    text_names = [column.name for column in table.columns if column.name.startswith("text")]
    for batch in table.iter_batches(skipped):
        for line, row_id, title, *texts in zip(
            *(batch[name] for name in ("line", "id", "title", *text_names)), strict=True
        ):
            yield _Row(line, row_id if has_ids else None, title, "\n".join(filter(None, texts)))


def _is_table(file: InputFile, columns: DocumentColumns) -> bool:
    if file.options.format not in (None, *get_args(DocumentFormat)):
        raise make_unknown_name_error("document format", str(file.options.format), get_args(DocumentFormat))
    if columns != DocumentColumns():
        return True
    format = resolve_format(file)
    if READERS[format].is_parsed:
        raise InputError(file, f"is already tokenized, in the {format} format. Pass the raw text.")
    if format == "text" and file.options.format is None:  # Such as `id<TAB>text` in a .txt file.
        return all("\t" in line.strip() for line in file.head.strip().split("\n")[:_SAMPLED_LINE_COUNT])
    return format in ("table", "counts")


def _open_document_table(file: InputFile, columns: DocumentColumns) -> Table:
    """Open `file` with the columns `text`, `id`, `title`, `text2` and so on. Any cell may be empty."""
    first_text, *other_texts = columns.texts or ("",)
    selectors = (first_text, columns.id, columns.title, *other_texts)
    table = open_text_table(
        replace(file, options=replace(file.options, columns=selectors if any(selectors) else ())),
        ID_COLUMN,
        _TITLE_COLUMN,
        *(Column(f"text{number}") for number in range(2, len(other_texts) + 2)),
        column_keyword="column",
    )
    indices = table.column_indices
    if not table.header and "id" not in indices and 0 not in indices.values():
        first_cells = [cells[0] for _, cells in table.sample_rows]
        if len(set(first_cells)) == len(first_cells) and all(len(cell.split()) == 1 for cell in first_cells):
            indices = indices | {"id": 0}
    return replace(
        table,
        columns=[replace(column, allow_empty=True) for column in table.columns],
        column_indices=indices,
    )
