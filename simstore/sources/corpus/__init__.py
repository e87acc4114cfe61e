"""Corpus sources: text, parser output or precomputed counts, stored as word-context counts.

`readers` splits files into blocks, `counting` turns blocks into counts, and `ingest` runs both and stores the
result. `count_matrix` loads the stored counts for the measures.
"""

from typing import Literal

CorpusFormat = Literal[
    "text",
    "aozora",
    "table",
    "tsv",
    "csv",
    "jsonl",
    "parquet",
    "xlsx",
    "conllu",
    "cabocha",
    "knp",
    "mecab",
    "chasen",
    "counts",
]
