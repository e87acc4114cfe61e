"""The map step, which workers run: count the words and pairs of a batch of blocks."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import groupby
from typing import NamedTuple

import numpy as np

from simstore.io.garbage_collection import disable_gc
from simstore.io.skipped import SkipCounter
from simstore.io.tables.reader import ColumnBatch
from simstore.sources.corpus.counting.relations import PRECOMPUTED, Relation
from simstore.sources.corpus.counting.token_arrays import CountTriples, TokenizedText, encode_strings
from simstore.sources.corpus.readers.blocks import Block
from simstore.sources.corpus.readers.formats import READERS
from simstore.sources.corpus.stored_text import compress_text
from simstore.text.normalization import normalize_word, preserve_case
from simstore.text.token_array import TokenBatch
from simstore.text.tokenizer import Tokenizer


class CountingOptions(NamedTuple):
    """What every task needs besides its blocks. It is sent to each worker once."""

    tokenizer: Tokenizer
    relations: list[Relation]


@dataclass(frozen=True)
class PartialCounts:
    """The counts of one part of a corpus. The `rows` of all its triples are indices into `words`."""

    words: list[str]
    pos_counts: CountTriples | None  # Word frequencies by part of speech.
    pair_counts: dict[Relation, CountTriples]
    # The lines that a parser read. The rows of raw text are counted when its file is split.
    row_counts: SkipCounter = field(default_factory=SkipCounter)
    compressed_text: bytes = b""  # The text that was counted.


def batch_blocks(blocks: Iterable[Block], min_length: int) -> Iterator[list[Block]]:
    """Group blocks into tasks of at least `min_length` characters, so that small files share one task."""
    batch, length = [], 0
    for block in blocks:
        batch.append(block)
        length += len(block.text)
        if length >= min_length:
            yield batch
            batch, length = [], 0
    if batch:
        yield batch


@disable_gc()
def count_blocks(options: CountingOptions, blocks: list[Block]) -> list[PartialCounts]:
    """Return the counts of each parsed block, and of each run of raw-text blocks."""
    return [
        PartialCounts(
            text.words,
            text.pos_counts,
            {relation: relation.count_pairs(text) for relation in options.relations},
            text.document.row_counts if text.document else SkipCounter(),
            compress_text(content),
        )
        for text, content in _tokenize_blocks(options.tokenizer, blocks)
    ]


@disable_gc()
def collect_tokens(tokenizer: Tokenizer, blocks: list[Block]) -> list[TokenBatch]:
    """Return the tokens that `count_blocks` would count."""
    return [TokenBatch.from_stream(text.stream) for text, _ in _tokenize_blocks(tokenizer, blocks)]


def convert_count_rows(batch: ColumnBatch, keep_case: bool = False) -> PartialCounts:
    """Convert a batch from `read_counts`. A word's frequency is the sum of its counts."""
    words, rows = encode_strings(batch["word"])
    contexts, columns = encode_strings(batch["context"])
    counts = np.array(batch["count"], np.float64)
    frequencies = np.bincount(rows, counts)
    pos_counts = CountTriples([""], np.arange(len(words)), np.zeros(len(words), np.intp), frequencies)
    mask = counts > 0
    with preserve_case(keep_case):
        triples = CountTriples(list(map(normalize_word, contexts)), rows[mask], columns[mask], counts[mask])
        return PartialCounts(list(map(normalize_word, words)), pos_counts, {PRECOMPUTED: triples})


def _tokenize_blocks(tokenizer: Tokenizer, blocks: list[Block]) -> Iterator[tuple[TokenizedText, str]]:
    """Yield tokens with their plain text, which has one paragraph a line."""
    is_japanese = tokenizer.name == "japanese"
    for parse_block, group in groupby(blocks, lambda block: READERS[block.format].parse_block):
        if parse_block:
            for block in group:
                document = parse_block(block)
                stream = tokenizer.convert_parsed_tokens(document.tokens)
                content = ("" if is_japanese else " ").join(
                    [term.surface or "\n" for term in document.tokens]
                )
                yield TokenizedText.from_stream(block.file_name, is_japanese, stream, document), content
        else:
            raw_blocks = list(group)
            content = "\n".join(block.text for block in raw_blocks)
            stream = tokenizer.tokenize_texts(filter(None, content.split("\n")))
            # An error about an oversized sentence most likely concerns the longest block.
            file_name = max(raw_blocks, key=lambda block: len(block.text)).file_name
            yield TokenizedText.from_stream(file_name, is_japanese, stream), content
