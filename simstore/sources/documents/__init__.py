"""Document collections: corpus sources that also keep ids, titles, texts and an inverted index.

The kind of such a source is `corpus`, so every corpus measure solves on it. `reader` reads rows of text,
`index` builds the inverted index, `tables` stores and loads both, and `ingest` runs them.
"""

from typing import Literal

DocumentFormat = Literal["text", "table", "tsv", "csv", "jsonl", "parquet", "xlsx"]
