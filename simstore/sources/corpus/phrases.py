"""The phrases of a corpus (`_phrases`): a first pass discovers them, and they join its lexicon."""

import dataclasses
from collections.abc import Callable, Iterable

import pyarrow as pa

from simstore.errors import SimstoreError, format_option
from simstore.io.garbage_collection import disable_gc
from simstore.parallel import WorkerPool
from simstore.storage.database import Database
from simstore.storage.records import Source
from simstore.text.phrase_discovery import discover_phrases
from simstore.text.token_array import TokenArray, TokenBatch
from simstore.text.tokenizer import Tokenizer

_SCHEMA = pa.schema({"word": pa.string(), "frequency": pa.int64(), "score": pa.float64()})


def resolve_phrases(
    database: Database,
    tokenizer: Tokenizer | None,
    existing_source: Source | None,
    is_requested: bool,
    tokenize_corpus: Callable[[Tokenizer], TokenArray],
) -> pa.Table:
    """Return the rows of `_phrases`. An append keeps the phrases with which `existing_source` was counted."""
    if existing_source:
        phrases = database.fetch_table(
            "select word, frequency, score from _phrases where source_id = ?", [existing_source.id]
        )
        if is_requested and not len(phrases):
            raise SimstoreError(
                f"{existing_source.name!r} has no phrases, and an append cannot add any. Omit "
                f"{format_option('phrases', True)}, or ingest all files again with "
                f"{format_option('replace', True)}."
            )
        return phrases
    if not is_requested:
        return _SCHEMA.empty_table()
    if tokenizer is None or tokenizer.name == "whitespace":
        raise SimstoreError(
            f"{format_option('phrases', True)} needs text that the japanese or english tokenizer splits. "
            f"Omit it, or set {format_option('tokenizer')}."
        )
    with disable_gc():
        rows = discover_phrases(tokenize_corpus(tokenizer))
    return pa.Table.from_pylist([phrase._asdict() for phrase in rows], _SCHEMA)


def add_phrases(tokenizer: Tokenizer, phrases: pa.Table) -> Tokenizer:
    """Return `tokenizer` with the rows of `resolve_phrases` in its lexicon."""
    return dataclasses.replace(tokenizer, lexicon=tokenizer.lexicon.union(phrases["word"].to_pylist()))


def summarize_phrases(phrases: pa.Table, is_requested: bool) -> dict[str, int]:
    return {"phrases": len(phrases)} if is_requested or len(phrases) else {}


def build_token_array[T](
    tokenizer: Tokenizer,
    tokenize_task: Callable[[Tokenizer, T], list[TokenBatch]],
    tasks: Iterable[T],
    workers: WorkerPool,
) -> TokenArray:
    """Run `tokenize_task` on each of `tasks` in parallel, and concatenate the tokens in order."""
    results = workers.map(tokenize_task, tokenizer, tasks, "Tokenizing", holds_gil=True)
    batches = (batch for result in results for batch in result)
    return TokenArray.from_batches(batches, tokenizer.name == "japanese")


@disable_gc()
def tokenize_lines(tokenizer: Tokenizer, text: str) -> list[TokenBatch]:
    """A task for `build_token_array`. Each line of `text` is a paragraph."""
    return [TokenBatch.from_stream(tokenizer.tokenize_texts(filter(None, text.split("\n"))))]
