"""Ingest a corpus: resolve the settings, count the new files, sum the counts and write the source."""

import dataclasses
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import chain
from typing import NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from simstore.errors import InputError, SimstoreError, format_command, format_option
from simstore.io.accounting import summarize_input
from simstore.io.files import InputFile, derive_source_name, list_input_files, select_input, split_inputs
from simstore.io.options import ReadOptions
from simstore.io.skipped import SkipCounter
from simstore.parallel import WorkerPool
from simstore.progress import log, track_progress
from simstore.sources.corpus import tables
from simstore.sources.corpus.counting.accumulator import CountAccumulator, SummedCounts
from simstore.sources.corpus.counting.partial_counts import (
    CountingOptions,
    PartialCounts,
    batch_blocks,
    collect_tokens,
    convert_count_rows,
    count_blocks,
)
from simstore.sources.corpus.counting.relations import Relation
from simstore.sources.corpus.disk_estimate import check_disk_space
from simstore.sources.corpus.fingerprints import (
    drop_counted_records,
    drop_counted_rows,
    fingerprint_block,
    fingerprint_count_rows,
)
from simstore.sources.corpus.input_files import exclude_images
from simstore.sources.corpus.manifest import FileManifest
from simstore.sources.corpus.phrases import add_phrases, build_token_array, resolve_phrases, summarize_phrases
from simstore.sources.corpus.readers import formats
from simstore.sources.corpus.readers.blocks import Block
from simstore.sources.corpus.readers.counts import read_counts
from simstore.sources.corpus.settings import (
    CorpusSettings,
    FileFormats,
    TokenizerOptions,
    format_file_names,
    resolve_settings,
)
from simstore.sources.corpus.stored_text import TextSpool
from simstore.sources.tokenizers import build_lexicon_table
from simstore.storage.database import Database
from simstore.storage.records import Source
from simstore.storage.sources import check_new_source, write_source
from simstore.storage.transaction import TableRows
from simstore.storage.variants import build_user_variant_table
from simstore.text.token_array import TokenArray
from simstore.text.tokenizer import Tokenizer
from simstore.types import Paths, TableInput, Texts, WordList

_BLOCK_SIZE = 400_000  # Characters in one counting task.
_BYTES_PER_CHARACTER = 250  # Peak memory while a block is counted.


class _CorpusCounts(NamedTuple):
    word_table: pa.Table  # The rows of `_words`.
    word_pos_table: pa.Table  # The rows of `_word_pos`.
    pair_counts: dict[Relation, SummedCounts]  # May refer to files in the scratch directory.


def ingest_corpus(
    database: Database,
    paths: Paths | None = None,
    *,
    texts: Texts | None = None,
    name: str | None = None,
    relation: str | Iterable[str] = (),
    min_count: float | None = None,
    append: bool = False,
    format: str | None = None,
    encoding: str | None = None,
    sheet: str | int | None = None,
    columns: str | Iterable[str | int] | None = None,
    tokenizer: str | None = None,
    pos: str | None = None,
    stopwords: WordList | None = None,
    lexicon: Paths = (),
    phrases: bool = False,
    keep_case: bool = False,
    variants: TableInput | None = None,
    replace: bool = False,
    workers: int | None = None,
    memory: str | None = None,
    scheduler: str | None = None,
) -> Source:
    """Count the words and contexts of `paths` for each `relation` (default `window:5`), and store them.

    Every count is stored. `min_count` (default 5, or 0 for precomputed counts) is only the default threshold
    of later models. `append` adds to the corpus `name`, using its relations and tokenizer.
    `Store.ingest_corpus` documents the other keywords.
    """
    read_options = ReadOptions.from_arguments(format, encoding, sheet, columns)
    inputs = select_input(paths, texts, ("paths", "texts"), read_options)
    name = derive_source_name(inputs) if name is None else name
    check_options(append, replace, min_count)
    existing_source = database.get_source(name, "corpus") if append else None
    if existing_source and existing_source.settings.get("has_documents"):
        command = format_command("ingest_documents", "FILE", name=name, append=True)
        raise SimstoreError(f"The source {name!r} keeps documents. Add to it with {command}.")
    check_new_source(database, name, replace or append)
    pool = _create_worker_pool(workers, memory, scheduler)
    files = list_input_files(inputs, read_options)
    skipped = SkipCounter()
    file_formats = {file: formats.resolve_format(file) for file in exclude_images(files, skipped)}
    tokenizer_options = TokenizerOptions(
        tokenizer, pos, stopwords, split_inputs(lexicon) or None, keep_case or None, variants
    )
    settings = resolve_settings(
        database, file_formats, relation, tokenizer_options, min_count, existing_source
    )

    with (
        database.open_scratch_directory() as spill_directory,
        (spill_directory / "fingerprints").open("w+b") as spool,
    ):
        manifest = FileManifest(spool)
        if existing_source:
            manifest.load_source(database, existing_source, pool)
        new_files = {
            file: format for file, format in file_formats.items() if manifest.add_file(file, format, skipped)
        }
        if existing_source and not new_files and settings.min_count == existing_source.settings["min_count"]:
            log.warning("Nothing was added: %r already contains %s.", name, format_file_names(file_formats))
            return existing_source
        check_disk_space(new_files, settings.tokenizer, settings.relations, spill_directory)
        phrase_table = resolve_phrases(
            database, settings.tokenizer, existing_source, phrases, partial(_tokenize_files, new_files, pool)
        )
        if settings.tokenizer:
            settings = dataclasses.replace(settings, tokenizer=add_phrases(settings.tokenizer, phrase_table))
        accumulator = CountAccumulator(spill_directory, pool)
        text_spool = TextSpool(spill_directory / "text", database, existing_source)
        for partial_counts in chain(
            _count_files(new_files, settings, pool, manifest, skipped),
            tables.load_partial_counts(database, existing_source, settings.relations)
            if existing_source
            else (),
        ):
            accumulator.add_counts(partial_counts)
            skipped.update(partial_counts.row_counts)
            text_spool.add_part(partial_counts.compressed_text)
        _check_has_words(accumulator, file_formats, settings)
        counts = _sum_counts(accumulator, settings.relations)
        return write_source(
            database,
            name=name,
            kind="corpus",
            checksum=manifest.compute_checksum(),
            settings=_serialize_settings(settings),
            summary=_build_summary(counts, settings, len(manifest))
            | summarize_phrases(phrase_table, phrases)
            | summarize_input(files, skipped),
            tables=_build_tables(counts, settings, manifest)
            | {"_phrases": phrase_table, "_corpus_text": text_spool.stream_rows()},
            replace=replace,
            appends_to=existing_source,
        )


def check_options(append: bool, replace: bool, min_count: float | None) -> None:
    if append and replace:
        raise SimstoreError(
            f"{format_option('append', True)} keeps the existing counts and {format_option('replace', True)} "
            "deletes them. Choose one."
        )
    if min_count is not None and not 0 <= min_count < float("inf"):
        raise SimstoreError(
            f"Invalid {format_option('min_count')} {min_count:g}: expected a finite number of 0 or more."
        )


def _create_worker_pool(workers: int | None, memory: str | None, scheduler: str | None) -> WorkerPool:
    pool = WorkerPool.from_options(workers, memory, scheduler)
    pool.require_memory(_estimate_task_bytes(), "Counting", "Close other programs")
    return pool


def _estimate_task_bytes() -> int:
    """Return the peak memory of one task, which holds up to two blocks' worth of text."""
    return 2 * _BLOCK_SIZE * _BYTES_PER_CHARACTER


def _tokenize_files(file_formats: FileFormats, workers: WorkerPool, tokenizer: Tokenizer) -> TokenArray:
    """Read the files for phrase discovery. Their rows are accounted for when they are counted."""
    blocks = (
        block
        for file, format in file_formats.items()
        for block in formats.iter_blocks(file, format, _BLOCK_SIZE, SkipCounter())
    )
    return build_token_array(tokenizer, collect_tokens, batch_blocks(blocks, _BLOCK_SIZE), workers)


def _count_files(
    file_formats: FileFormats,
    settings: CorpusSettings,
    workers: WorkerPool,
    manifest: FileManifest,
    skipped: SkipCounter,
) -> Iterator[PartialCounts]:
    if settings.tokenizer is None:
        return chain.from_iterable(
            _read_new_counts(file, manifest, skipped, settings.keep_case) for file in file_formats
        )
    # The number of pairs is quadratic in the length of a paragraph, so that relation gets smaller tasks.
    block_size = _BLOCK_SIZE // 4 if Relation("paragraph") in settings.relations else _BLOCK_SIZE
    max_worker_count = workers.memory_bytes // _estimate_task_bytes()
    workers = dataclasses.replace(workers, worker_count=min(workers.worker_count, max_worker_count))
    tasks = batch_blocks(_read_blocks(file_formats, block_size, workers, manifest, skipped), block_size)
    options = CountingOptions(settings.tokenizer, settings.relations)
    return chain.from_iterable(workers.map(count_blocks, options, tasks, "Counting", holds_gil=True))


def _read_new_counts(
    file: InputFile, manifest: FileManifest, skipped: SkipCounter, keep_case: bool
) -> Iterator[PartialCounts]:
    """Yield the rows of `file` that are not already counted, and record its fingerprints in `manifest`."""
    is_counted = manifest.iter_counted_flags(file)
    for batch in read_counts(file, skipped):
        if is_counted is None:
            counts = convert_count_rows(batch)
            manifest.add_fingerprints(file, fingerprint_count_rows(counts))
            yield convert_count_rows(batch, keep_case) if keep_case else counts  # Fingerprints ignore case.
        elif (new_rows := drop_counted_rows(batch, is_counted, skipped))["count"]:
            yield convert_count_rows(new_rows, keep_case)


def _read_new_blocks(
    file: InputFile, format: str, block_size: int, manifest: FileManifest, skipped: SkipCounter
) -> Iterator[Block]:
    """Like `_read_new_counts`, for the blocks of a text."""
    is_counted = manifest.iter_counted_flags(file)
    if is_counted is not None and format == "table":
        block_size = 1  # One row a block, because a cell may hold several records.
    for block in formats.iter_blocks(file, format, block_size, skipped):
        if is_counted is None:
            manifest.add_fingerprints(file, fingerprint_block(block))
            yield block
        elif (new_block := drop_counted_records(block, is_counted, skipped)).text.strip():
            yield new_block


def _read_blocks(
    file_formats: FileFormats,
    block_size: int,
    workers: WorkerPool,
    manifest: FileManifest,
    skipped: SkipCounter,
) -> Iterator[Block]:
    """Yield the blocks of all files. A line is never split, so a raw-text block is checked against memory."""
    for file, format in file_formats.items():
        for block in _read_new_blocks(file, format, block_size, manifest, skipped):
            if not formats.READERS[format].is_parsed:
                workers.require_memory(
                    len(block.text) * _BYTES_PER_CHARACTER,
                    f"{file}: the longest line at or after line {block.first_line}",
                    "Split it into shorter lines",
                )
            yield block


def _check_has_words(
    accumulator: CountAccumulator, file_formats: FileFormats, settings: CorpusSettings
) -> None:
    if not len(accumulator.words):
        keywords = ("format", "tokenizer", "pos") if settings.tokenizer else ("columns",)
        raise InputError(
            format_file_names(file_formats),
            f"has no words to count. Check {', '.join(map(format_option, keywords))}.",
        )


def _sum_counts(accumulator: CountAccumulator, relations: list[Relation]) -> _CorpusCounts:
    word_pos_table = tables.build_word_pos_table(accumulator.sum_pos_counts())
    pair_counts = {
        relation: accumulator.sum_pair_counts(relation)
        for relation in track_progress(relations, "Summing", len(relations))
    }
    for relation, counts in pair_counts.items():
        if not counts.pair_count:
            log.warning("The corpus has no word pairs for the relation %s.", relation)
    return _CorpusCounts(
        tables.build_word_table(accumulator.words, word_pos_table), word_pos_table, pair_counts
    )


def _serialize_settings(settings: CorpusSettings) -> dict[str, object]:
    return {
        "formats": settings.formats,
        "keep_case": settings.keep_case,
        "tokenizer": settings.tokenizer and settings.tokenizer.to_settings(),
        "relations": list(map(str, settings.relations)),
        "min_count": _to_int_if_exact(settings.min_count),
    }


def _build_summary(counts: _CorpusCounts, settings: CorpusSettings, file_count: int) -> dict[str, object]:
    frequencies = counts.word_table["count"]
    rare_word_count = pc.sum(pc.less(frequencies, settings.min_count)).as_py()
    return {
        "format": ", ".join(settings.formats),
        **({"tokenizer": settings.tokenizer.name} if settings.tokenizer else {}),
        "files": file_count,
        "tokens": _to_int_if_exact(pc.sum(frequencies).as_py()),
        "words": len(frequencies),
        f"words hidden by min count {settings.min_count:g}": rare_word_count,
        **{f"pairs in {relation}": sums.pair_count for relation, sums in counts.pair_counts.items()},
    }


def _build_tables(
    counts: _CorpusCounts, settings: CorpusSettings, manifest: FileManifest
) -> dict[str, TableRows]:
    return {
        "_words": counts.word_table,
        "_word_pos": counts.word_pos_table,
        "_user_variants": build_user_variant_table(
            dict(sorted(settings.tokenizer.variants if settings.tokenizer else ()))
        ),
        **({"_lexicon": build_lexicon_table(settings.tokenizer)} if settings.tokenizer else {}),
        **manifest.to_tables(),
        "_contexts": tables.build_context_table(
            counts.word_table["word"].combine_chunks(), counts.pair_counts
        ),
        "_cooccurrences": tables.stream_cooccurrences(counts.pair_counts),
    }


def _to_int_if_exact(number: float) -> float:
    """Return an integral `number` as an int, so that it prints without a decimal point."""
    return int(number) if number == int(number) and number < 2**53 else number
