"""Reads and writes a store: its DuckDB database and its Parquet files.

`database.Database` is the entry point for reads, and `transaction.open_transaction` for writes. `staging`
explains how a write survives a crash.

This package owns the tables that all sources and models share. Other packages query them through `catalog`,
`vocabulary`, `neighbors` and `evaluations`, and do not name them in SQL. The first three are on the lookup
path, so they load pyarrow only in their `load_*` functions, which return Arrow data.
"""

from typing import Literal

# Plain assignments, because typer cannot resolve a `type` statement to its choices.
SourceKind = Literal["dictionary", "corpus", "thesaurus", "vectors", "gold", "variants"]
ObjectType = Literal["source", "model"]
MatrixName = Literal["S", "A", "C"]
