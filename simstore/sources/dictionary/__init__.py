"""Dictionary sources: headwords, their definitions, and the word counts of those definitions."""

from typing import Literal

# A plain assignment, because `typing.get_args` and typer do not unwrap a `type` alias.
DictionaryFormat = Literal[
    "table", "tsv", "csv", "jsonl", "parquet", "xlsx", "wordnet", "lmf", "omw", "kaikki", "yomitan"
]
