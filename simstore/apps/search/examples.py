"""The reader of example sentences and their optional translations."""

from typing import NamedTuple

from simstore.errors import InputError
from simstore.io.files import InputFile
from simstore.io.skipped import SkipCounter
from simstore.io.tables.reader import Column, is_binary_table, open_table

_COLUMNS = [
    Column("example", ("text", "sentence", "source", "例文", "用例", "原文", "本文", "文")),
    Column("translation", ("target", "訳", "訳文", "対訳", "翻訳", "英訳"), optional=True),
]
_TABLE_SUFFIXES = (".csv", ".tsv", ".jsonl", ".ndjson", ".json")


class Example(NamedTuple):
    line: int  # From 1.
    text: str
    translation: str  # Empty if there is none.


def read_examples(file: InputFile) -> list[Example]:
    """Read a table, or plain lines in which a tab starts the translation and a comma is ordinary text."""
    options = file.options
    if file.suffix in _TABLE_SUFFIXES or options.columns or options.format or is_binary_table(file):
        skip_counter = SkipCounter()
        columns = open_table(file, _COLUMNS).read_columns(skip_counter)
        skip_counter.log_warning()
        examples = list(
            map(Example, columns["line"], columns["example"], columns["translation"], strict=True)
        )
    else:
        split_lines = ((line, text.strip().partition("\t")) for line, text in file.iter_lines())
        examples = [
            Example(line, text.strip(), translation.strip())
            for line, (text, _, translation) in split_lines
            if text
        ]
    if not examples:
        raise InputError(file, "no examples: expected one sentence on each line.")
    return examples
