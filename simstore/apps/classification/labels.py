"""The readers of tables that give words, ids or texts a label."""

from dataclasses import replace

from simstore.errors import InputError
from simstore.io.files import InputFile
from simstore.io.skipped import SkipCounter
from simstore.io.tables.reader import Column, Table, open_table
from simstore.io.word_lists import WORD
from simstore.sources.corpus.readers.text_column import open_text_table
from simstore.sources.documents.reader import ID_COLUMN

LABEL_COLUMN = Column(
    "label", ("class", "category", "cluster", "tag", "ラベル", "分類", "カテゴリ", "カテゴリー", "種類")
)
CLUSTER_COLUMN = Column("cluster", ("クラスタ", "クラスター", "group", "label"))
_KEY_COLUMN = replace(WORD, aliases=(*WORD.aliases, *ID_COLUMN.normalized_names))
_TEXT_HEADING = Column("text", ("sentence", "本文", "テキスト", "文章", "文"), optional=True, named_only=True)


def read_labels(file: InputFile) -> list[tuple[str, str]]:
    """Return each row's (word, label), without normalising either."""
    return [(word, label) for _, word, label in _read_rows(open_table(file, [WORD, LABEL_COLUMN]))]


def read_assignments(file: InputFile, label_column: Column) -> dict[str, str]:
    """Return the label of each word or id. Raises `InputError` if one has two labels."""
    label_by_key: dict[str, str] = {}
    for line, key, label in _read_rows(open_table(file, [_KEY_COLUMN, label_column])):
        if label_by_key.setdefault(key, label) != label:
            problem = f"{key!r} has the {label_column.name} {label!r}, and earlier {label_by_key[key]!r}."
            raise InputError(file, f"{problem} Keep one of them.", line)
    return label_by_key


def has_labelled_texts(file: InputFile) -> bool:
    """Return whether the header of `file` names a text column and no word column."""
    if file.options.columns:
        return False
    table = open_table(file, [replace(WORD, optional=True, named_only=True), _TEXT_HEADING])
    return set(table.column_indices) == {"text"}


def read_labelled_texts(file: InputFile) -> list[tuple[str, str]]:
    """Return each row's (text, label)."""
    table = open_table(file, [Column("text"), LABEL_COLUMN])
    if table.header:  # Without one, the text is the first column, even if the labels are longer.
        table = open_text_table(file, LABEL_COLUMN)
    return [(text, label) for _, text, label in _read_rows(table)]


def read_labelled_ids(file: InputFile) -> list[tuple[str, str]] | None:
    """Return each row's (id, label), or None if `file` has a column of text besides those two."""
    table = open_table(file, [replace(ID_COLUMN, optional=False, named_only=False), LABEL_COLUMN])
    other_cells = (
        cell
        for _, cells in table.sample_rows
        for index, cell in enumerate(cells)
        if index not in table.column_indices.values()
    )
    if not file.options.columns and any(any(map(str.isalpha, cell)) for cell in other_cells):
        return None
    return [(row_id, label) for _, row_id, label in _read_rows(table)]


def _read_rows(table: Table) -> list[tuple[int, str, str]]:
    """Return each row's line number and its values in the two requested columns."""
    skip_counter = SkipCounter()
    columns = table.read_columns(skip_counter)
    skip_counter.log_warning()
    key, label = (column.name for column in table.columns)
    if not columns["line"]:
        raise InputError(table.file, f"no labelled {key}s: expected each {key} and its {label} on one line.")
    return list(zip(columns["line"], columns[key], columns[label], strict=True))
