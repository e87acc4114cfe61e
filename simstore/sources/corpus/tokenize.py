"""Tokenize a file into one row for each word, which can be joined to a model's neighbours."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import chain
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from simstore.errors import InputError, SimstoreError, format_option
from simstore.io.files import InputFile, list_input_files, select_input, split_inputs
from simstore.io.garbage_collection import disable_gc
from simstore.io.options import ReadOptions
from simstore.io.skipped import SkipCounter
from simstore.io.tables.reader import Column
from simstore.parallel import WorkerPool
from simstore.sources.corpus.input_files import exclude_images
from simstore.sources.corpus.readers import formats
from simstore.sources.corpus.readers.text_column import open_text_table
from simstore.sources.tokenizers import build_tokenizer, load_tokenizer
from simstore.storage.database import Database
from simstore.text.tokenizer import Tokenizer
from simstore.text.tokens import TokenRole
from simstore.types import Paths, TableInput, Texts, WordList

_ID_COLUMN = Column("id", ("no", "番号", "回答id", "回答番号"), optional=True, named_only=True)
_BATCH_LENGTH = 400_000  # Characters in one task.


class _TextBatch(NamedTuple):
    ids: list[str]
    texts: list[str]  # One for each id.


class _TaskOptions(NamedTuple):
    tokenizer: Tokenizer
    include_dropped: bool


def tokenize_file(
    database: Database,
    path: TableInput | None = None,
    *,
    text: Texts | None = None,
    column: str | int | None = None,
    id: str | int | None = None,
    like: str | None = None,
    all: bool = False,
    format: str | None = None,
    encoding: str | None = None,
    sheet: str | int | None = None,
    tokenizer: str | None = None,
    pos: str | None = None,
    stopwords: WordList | None = None,
    lexicon: Paths = (),
    keep_case: bool = False,
    workers: int | None = None,
) -> pa.Table:
    """Tokenize a table's text column, or a file's lines, into rows of `id, position, surface, word, pos`.

    `like` names a source whose tokenizer is used, so that the words match those of its models. `id` selects
    the identifier column; the default is a column named id, or else the line number. Positions start at 1.
    With `all`, tokens that the tokenizer drops are included, with False in an extra column `kept`.
    """
    lexicon = split_inputs(lexicon)
    if like is not None and (tokenizer or pos or stopwords is not None or lexicon or keep_case):
        implied_options = ", ".join(
            map(format_option, ("tokenizer", "pos", "stopwords", "lexicon", "keep_case"))
        )
        raise SimstoreError(f"{format_option('like')} already sets {implied_options}. Omit those options.")
    source_tokenizer = None if like is None else load_tokenizer(database, database.get_source(like))
    columns = [column or "", id] if id else [column] if column else None
    skipped = SkipCounter()
    read_options = ReadOptions.from_arguments(format, encoding, sheet, columns)
    inputs = select_input(path, text, ("path", "text"), read_options)
    file, *other_files = exclude_images(list_input_files(inputs, read_options), skipped)
    if other_files:
        raise InputError(
            path, f"contains {len(other_files) + 1} files: expected one. Pass the path of a single file."
        )
    batches = _batch_texts(_read_texts(file, skipped))
    first_batch = next(batches)
    text_tokenizer = source_tokenizer or build_tokenizer(
        database,
        first_batch.texts,
        tokenizer=tokenizer,
        pos=pos,
        stopwords=stopwords,
        lexicon=lexicon,
        keep_case=keep_case,
    )
    token_tables = WorkerPool.from_options(workers).map(
        _tokenize_batch,
        _TaskOptions(text_tokenizer, include_dropped=all),
        chain([first_batch], batches),
        "Tokenizing",
        holds_gil=True,
    )
    table = pa.concat_tables(token_tables)
    skipped.log_warning()
    return table


def _read_texts(file: InputFile, skipped: SkipCounter) -> Iterator[tuple[str, str]]:
    """Yield `(id, text)` for each row or line of `file`."""
    format = "table" if file.options.columns else formats.resolve_format(file)
    if formats.READERS[format].is_parsed:
        raise InputError(file, f"is already tokenized, in the {format} format. Pass the raw text.")
    if format not in ("table", "counts"):
        for block in formats.iter_blocks(file, format, _BATCH_LENGTH, skipped):
            yield from ((str(line_number), text) for line_number, text in block.iter_lines())
        return
    id_column = replace(_ID_COLUMN, optional=len(file.options.columns) < 2, allow_empty=True)
    table = open_text_table(file, id_column, column_keyword="column")
    for batch in table.iter_batches(skipped):
        ids = batch["id"] if "id" in table.column_indices else map(str, batch["line"])
        yield from zip(ids, batch["text"], strict=True)


def _batch_texts(rows: Iterable[tuple[str, str]]) -> Iterator[_TextBatch]:
    """Group `(id, text)` rows into tasks. Empty input yields one empty batch."""
    batch, length = _TextBatch([], []), 0
    for row_id, text in rows:
        if length >= _BATCH_LENGTH:
            yield batch
            batch, length = _TextBatch([], []), 0
        batch.ids.append(row_id)
        batch.texts.append(text)
        length += len(text)
    yield batch


@disable_gc()
def _tokenize_batch(options: _TaskOptions, batch: _TextBatch) -> pa.Table:
    stream = options.tokenizer.tokenize_texts(batch.texts)
    is_text_end, is_kept = stream.has_role(TokenRole.TEXT_END), stream.has_role(TokenRole.SELECTED)
    mask = ~is_text_end if options.include_dropped else is_kept
    text_indices = np.cumsum(is_text_end)[mask]
    term_ids, term_indices = np.unique(stream.ids[mask], return_inverse=True)
    terms = [stream.vocabulary.terms[term_id] for term_id in term_ids.tolist()]
    columns = {
        "id": pa.array(batch.ids, pa.string()).take(text_indices),
        "position": np.arange(len(text_indices)) - np.searchsorted(text_indices, text_indices) + 1,
        "surface": pa.array([term.surface for term in terms], pa.string()).take(term_indices),
        "word": pa.array([term.word for term in terms], pa.string()).take(term_indices),
        "pos": pa.array([term.pos for term in terms], pa.string()).take(term_indices),
    }
    if options.include_dropped:
        columns["kept"] = is_kept[mask]
    return pa.table(columns)
