"""Gold sources: rated word pairs, or lists of each word's synonyms or associates, to evaluate models with."""

from typing import Literal

GoldFormat = Literal["pairs", "lists", "qrels", "table", "tsv", "csv", "jsonl", "parquet", "xlsx"]
