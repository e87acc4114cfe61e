"""Read word lists and lists of word pairs."""

from collections.abc import Sequence
from dataclasses import replace

from simstore.errors import InputError
from simstore.io.files import InputFile, MemoryFile, open_input_file
from simstore.io.options import ReadOptions
from simstore.io.skipped import SkipCounter
from simstore.io.tables.columns import ColumnRequest
from simstore.io.tables.reader import Column, ColumnBatch, open_table
from simstore.text.normalization import normalize_word
from simstore.types import WordList

WORD = Column(
    "word", ("words", "headword", "term", "lemma", "単語", "見出し語", "見出し", "用語", "語句", "語")
)
WORD1 = Column("word1", ("w1", "word_a", "term1", "単語1", "語1", "単語a", "word", "query", "単語"))
WORD2 = Column("word2", ("w2", "word_b", "term2", "単語2", "語2", "単語b", "neighbor", "neighbour", "類義語"))


def read_words(file: WordList | InputFile, options: ReadOptions | None = None) -> list[str]:
    """Return the distinct normalized words of a list, or of a table's word column, in file order."""
    file = open_input_file(file, options)
    if isinstance(file, MemoryFile):
        [words] = read_memory_columns(file, WORD)
        return list(filter(None, dict.fromkeys(map(normalize_word, filter(None, words)))))
    return list(dict.fromkeys(map(normalize_word, _read_columns(file, WORD)["word"])))


def read_pairs(
    file: WordList | InputFile, options: ReadOptions | None = None
) -> tuple[Sequence[str | None], Sequence[str | None]]:
    """Return (first words, second words), unnormalized and in file order.

    A missing word is empty in a file, and None in a table in memory, of which every row is returned.
    """
    file = open_input_file(file, options)
    if isinstance(file, MemoryFile):
        first_words, second_words = read_memory_columns(file, WORD1, WORD2)
        return first_words, second_words
    values = _read_columns(file, replace(WORD1, allow_empty=True), replace(WORD2, allow_empty=True))
    return values["word1"], values["word2"]


def read_memory_columns(file: MemoryFile, *columns: Column) -> list[list[str | None]]:
    """Return each of the required `columns` as untrimmed text, with None for a missing value."""
    table = file.table.arrow
    if not table.num_rows:
        return [[] for _ in columns]
    header = table.column_names if file.table.has_header else None
    indices = ColumnRequest(file, columns).resolve_column_indices(header, list(range(table.num_columns)))
    return [file.table.read_column(indices[column.name]) for column in columns]


def _read_columns(file: InputFile, *columns: Column) -> ColumnBatch:
    skipped = SkipCounter()
    values = open_table(file, columns).read_columns(skipped)
    skipped.log_warning()
    if not values["line"]:
        raise InputError(file, "has no rows.")
    return values
