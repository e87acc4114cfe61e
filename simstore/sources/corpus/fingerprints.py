"""Fingerprint the records of a corpus file, so that an append recognizes them in any encoding or container.

A record is a non-blank line of raw text, a sentence of analyzer output, or a row of precomputed counts. Its
fingerprint is a 48-bit hash, followed by the length of its text in UTF-8 bytes, clipped to 16 bits.
"""

import zlib
from collections.abc import Iterable, Iterator
from itertools import compress

import numpy as np
from numpy.typing import NDArray

from simstore.io.files import InputFile
from simstore.io.skipped import SkipCounter
from simstore.io.tables.reader import ColumnBatch
from simstore.sources.corpus.counting.partial_counts import PartialCounts, convert_count_rows
from simstore.sources.corpus.counting.relations import PRECOMPUTED
from simstore.sources.corpus.readers import formats
from simstore.sources.corpus.readers.blocks import Block, count_text_lines
from simstore.sources.corpus.readers.counts import read_counts

type Fingerprints = NDArray[np.uint64]  # One for each record, in file order.

_MAX_LENGTH = 0xFFFF
_BYTES_PER_TOKEN = 5  # Estimates the length of a sentence from the line count of its analysis.
_BLOCK_SIZE = 1 << 20  # Characters.
_HASH_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)
_SKIP_REASON = "record already counted"


def get_lengths(fingerprints: Fingerprints) -> NDArray[np.uint64]:
    return fingerprints & np.uint64(_MAX_LENGTH)


def concatenate_fingerprints(arrays: Iterable[Fingerprints]) -> Fingerprints:
    return np.concatenate([np.empty(0, np.uint64), *arrays])


def fingerprint_file(file: InputFile, format: str) -> Fingerprints:
    if format == "counts":
        batches = map(convert_count_rows, read_counts(file, SkipCounter()))
        return concatenate_fingerprints(map(fingerprint_count_rows, batches))
    blocks = formats.iter_blocks(file, format, _BLOCK_SIZE, SkipCounter())
    return concatenate_fingerprints(map(fingerprint_block, blocks))


def fingerprint_block(block: Block) -> Fingerprints:
    records = list(map(str.encode, filter(None, map(str.strip, _split_block(block)[0]))))
    if formats.READERS[block.format].is_parsed:
        lengths = _to_array(_BYTES_PER_TOKEN * (record.count(b"\n") + 1) for record in records)
    else:
        lengths = _to_array(map(len, records))
    hashes = _to_array(map(zlib.crc32, records)) << 16 ^ _to_array(map(zlib.adler32, records)) >> 16
    return np.asarray(hashes << 16 | np.minimum(lengths, _MAX_LENGTH), np.uint64)


def fingerprint_count_rows(counts: PartialCounts) -> Fingerprints:
    """Fingerprint the positive counts from `convert_count_rows`. Every row has the length of two tokens."""
    triples = counts.pair_counts[PRECOMPUTED]
    hashes = triples.counts.astype(np.float64).view(np.uint64)
    for strings, indices in ((counts.words, triples.rows), (triples.contexts or [], triples.columns)):
        hashes = (hashes ^ hashes >> 32) * _HASH_MULTIPLIER
        hashes ^= _to_array(map(zlib.crc32, map(str.encode, strings)))[indices]
    mixed_hashes = (hashes ^ hashes >> 32) * _HASH_MULTIPLIER >> 16
    return np.asarray(mixed_hashes << 16 | 2 * _BYTES_PER_TOKEN, np.uint64)


def drop_counted_records(block: Block, is_counted: Iterator[bool], skipped: SkipCounter) -> Block:
    """Blank the records for which `is_counted` yields True, and count their rows as skipped.

    `is_counted` advances once for each record. A block of a table must hold a single row.
    """
    pieces, separators = _split_block(block)
    dropped_line_count = 0
    for index, piece in enumerate(pieces):
        if piece.strip() and next(is_counted, False):
            pieces[index] = "\n" * piece.count("\n")
            dropped_line_count += count_text_lines(piece)
    if not dropped_line_count:
        return block
    text = "".join(piece + separator for piece, separator in zip(pieces, [*separators, ""], strict=True))
    if formats.READERS[block.format].is_parsed:  # The parser counts the lines that remain.
        skipped.count_read(dropped_line_count)
        skipped.add(_SKIP_REASON, count=dropped_line_count)
        return block._replace(text=text[1:])
    _recount_as_skipped(int(not text.strip()) if block.format == "table" else dropped_line_count, skipped)
    return block._replace(text=text)


def drop_counted_rows(batch: ColumnBatch, is_counted: Iterator[bool], skipped: SkipCounter) -> ColumnBatch:
    """Like `drop_counted_records`, for a batch from `read_counts`."""
    is_new = [not (count > 0 and next(is_counted, False)) for count in batch["count"]]
    _recount_as_skipped(is_new.count(False), skipped)
    return {name: list(compress(values, is_new)) for name, values in batch.items()}


def _recount_as_skipped(row_count: int, skipped: SkipCounter) -> None:
    """Count as skipped `row_count` rows that the reader has counted as stored."""
    if row_count:
        skipped.count_stored(-row_count)
        skipped.add(_SKIP_REASON, count=row_count)


def _split_block(block: Block) -> tuple[list[str], list[str]]:
    """Return the records of `block`, including blank ones, and the separators between them.

    Analyzer output gains a leading line feed, so that a separator also matches on its first line.
    """
    if sentence_boundary := formats.READERS[block.format].sentence_boundary:
        pieces = sentence_boundary.split(f"\n{block.text}")
        return pieces[::2], pieces[1::2]
    lines = block.text.split("\n")
    return lines, ["\n"] * (len(lines) - 1)


def _to_array(values: Iterable[int]) -> NDArray[np.uint64]:
    return np.fromiter(values, np.uint64)
