"""Thesaurus sources: graphs of nodes, typed and weighted links, and the word senses on each node."""

from typing import Literal

# A plain assignment, because `typing.get_args` and typer do not unwrap a `type` alias.
ThesaurusFormat = Literal[
    "paths",
    "links",
    "bunrui",
    "wordnet",
    "lmf",
    "groups",
    "glossary",
    "solr",
    "sudachi",
    # These name only the file type. The thesaurus format is still detected from the table's content.
    "table",
    "tsv",
    "csv",
    "jsonl",
    "parquet",
    "xlsx",
]
