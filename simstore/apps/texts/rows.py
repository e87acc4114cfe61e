"""Loads the ids and texts of a table or of a stored collection, and the model that compares them."""

import os
from collections.abc import Sequence
from typing import NamedTuple, Self

import pyarrow as pa

from simstore.errors import InputError, format_option
from simstore.io.files import InputFile, open_input_file
from simstore.io.options import ReadOptions
from simstore.io.skipped import SkipCounter
from simstore.progress import log
from simstore.sources.documents.reader import DocumentColumns, read_documents
from simstore.sources.documents.tables import get_document_source, load_documents
from simstore.storage.database import Database
from simstore.storage.records import Model
from simstore.types import TableInput


class TextRows(NamedTuple):
    ids: list[str]  # Distinct.
    texts: list[str]

    @classmethod
    def from_table(
        cls,
        table: TableInput | Sequence[str] | InputFile,
        options: ReadOptions,
        text_column: str | int | None = None,
        id_column: str | int | None = None,
        id_keyword: str = "id",
    ) -> Self:
        """Read a file or a table in memory. `id_keyword` is the caller's name for `id_column`."""
        file, skipped = open_input_file(table, options), SkipCounter()
        documents = read_documents(
            [file], DocumentColumns.from_arguments(id_column, None, text_column), skipped
        )
        skipped.log_warning()
        if not len(documents):
            raise InputError(file, "has no rows of text.")
        if "ids" in file.guesses and text_column is not None and isinstance(table, str | os.PathLike):
            log.info("%s: the ids are row numbers. Select a column with %s.", file, format_option(id_keyword))
        if text_column is None:
            return cls._from_documents(documents)
        return cls(documents["id"].to_pylist(), documents["text"].to_pylist())

    @classmethod
    def from_source(cls, database: Database, name: str) -> Self:
        with database.open_connection():
            return cls._from_documents(load_documents(database, get_document_source(database, name)))

    @classmethod
    def _from_documents(cls, documents: pa.Table) -> Self:
        fields = zip(documents["title"].to_pylist(), documents["text"].to_pylist(), strict=True)
        return cls(documents["id"].to_pylist(), ["\n".join(filter(None, row)) for row in fields])


def get_optional_model(database: Database, name: str | None) -> Model | None:
    """Return the model `name` or the default model. Without `name` and without any model, return None."""
    if name is None and not (database.exists() and database.list_models()):
        log.info("The store has no model, so words match only themselves.")
        return None
    return database.get_model(name)
