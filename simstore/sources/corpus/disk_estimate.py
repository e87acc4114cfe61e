"""Reject, before counting starts, a corpus whose spilled counts would not fit on the disk."""

import shutil
from collections.abc import Mapping
from pathlib import Path

from simstore.errors import SimstoreError, format_option
from simstore.io.files import InputFile
from simstore.io.skipped import SkipCounter
from simstore.sources.corpus.counting.accumulator import SPILL_RECORD
from simstore.sources.corpus.counting.partial_counts import CountingOptions, count_blocks
from simstore.sources.corpus.counting.relations import Relation
from simstore.sources.corpus.readers import formats
from simstore.sources.corpus.readers.text_column import estimate_text_fraction
from simstore.text.tokenizer import Tokenizer

# Spilled bytes for each input byte. Even the relation `paragraph` rarely reaches it.
_MAX_SPILL_RATIO = 500
_SAMPLE_LENGTH = 100_000  # Characters.


def check_disk_space(
    file_formats: Mapping[InputFile, str],
    tokenizer: Tokenizer | None,
    relations: list[Relation],
    spill_directory: Path,
) -> None:
    """Raise `SimstoreError` if the estimated spill files exceed the free space in `spill_directory`.

    The estimate is a lower bound, since summing needs more. `tokenizer` is None for precomputed counts.
    """
    free_bytes = shutil.disk_usage(spill_directory).free
    input_bytes = sum(file.size for file in file_formats)
    if input_bytes * _MAX_SPILL_RATIO < free_bytes:
        return
    spill_ratio = 1.0  # A precomputed count spills about as many bytes as its input line has.
    if tokenizer:
        largest_file = max(file_formats, key=lambda file: file.size)
        options = CountingOptions(tokenizer, relations)
        spill_ratio = _estimate_spill_ratio(largest_file, file_formats[largest_file], options)
    if (required_bytes := input_bytes * spill_ratio) > free_bytes:
        raise SimstoreError(
            f"Counting {input_bytes / 1e6:,.0f} MB needs at least {required_bytes / 1e6:,.0f} MB of disk, "
            f"and {free_bytes / 1e6:,.0f} MB is free. Free some space, set {format_option('path')} to a "
            "larger disk, count fewer or narrower relations, or add a few files at a time with "
            f"{format_option('append', True)}."
        )


def _estimate_spill_ratio(file: InputFile, format: str, options: CountingOptions) -> float:
    """Return the bytes spilled for each input byte, by counting the first block of `file`."""
    block = next(formats.iter_blocks(file, format, _SAMPLE_LENGTH, SkipCounter()), None)
    if block is None or not block.text:
        return 0
    if not formats.READERS[format].is_parsed:
        block = block._replace(text=block.text[:_SAMPLE_LENGTH])
    record_count = sum(
        len(triples.rows)
        for partial_counts in count_blocks(options, [block])
        for triples in partial_counts.pair_counts.values()
    )
    text_fraction = estimate_text_fraction(file) if format == "table" else 1
    return record_count * SPILL_RECORD.itemsize * text_fraction / len(block.text.encode())
