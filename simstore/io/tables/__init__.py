"""Tabular input: TSV, CSV, whitespace-separated text, JSON, Parquet and workbooks.

`reader.open_table` is the entry point.
"""

from typing import Literal

TableFormat = Literal["table", "tsv", "csv", "jsonl", "parquet", "xlsx"]  # "table" detects the format.
