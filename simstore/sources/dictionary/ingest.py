"""Ingest dictionary files: read the entries, count the words of their definitions, and write the source."""

from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import chain

import numpy as np
import pyarrow as pa

from simstore.errors import InputError, format_option
from simstore.io.accounting import summarize_input
from simstore.io.files import compute_checksum, derive_source_name, list_input_files
from simstore.io.options import ReadOptions
from simstore.io.skipped import SkipCounter, format_count
from simstore.parallel import WorkerPool
from simstore.sources.dictionary import DictionaryFormat
from simstore.sources.dictionary.counting import DefinitionCounts, count_definitions
from simstore.sources.dictionary.entries import Entry
from simstore.sources.dictionary.formats import group_files_by_format, read_dictionary
from simstore.sources.tokenizers import build_lexicon_table, build_tokenizer
from simstore.sources.wordnet.packages import exclude_package_files
from simstore.storage.database import Database
from simstore.storage.records import Source
from simstore.storage.sources import check_new_source, write_source
from simstore.text import PosFilter, TokenizerName
from simstore.text.normalization import preserve_case
from simstore.text.tokenizer import Tokenizer
from simstore.types import Paths, WordList

_NOUN_POS = ("noun", "proper_noun", None)  # An untagged entry counts as a noun.
_NON_CONTENT_POS = ("adverb", "other")
_LANGUAGE_SAMPLE_SIZE = 1000  # The maximum number of definitions that the tokenizer is detected from.


def ingest_dictionary(
    database: Database,
    paths: Paths,
    *,
    name: str | None = None,
    format: DictionaryFormat | None = None,
    encoding: str | None = None,
    sheet: str | int | None = None,
    columns: str | Iterable[str | int] | None = None,
    language: str | None = None,
    tokenizer: TokenizerName | None = None,
    pos: PosFilter | None = None,
    stopwords: WordList | None = None,
    lexicon: Paths = (),
    keep_case: bool = False,
    replace: bool = False,
    workers: int | None = None,
    memory: str | None = None,
    scheduler: str | None = None,
) -> Source:
    """Store the headwords and definitions in `paths`, with the word counts of each headword's definitions.

    `format`, `encoding` and `tokenizer` are detected from the files by default. `language` selects one
    language of a multilingual file. The source's summary counts what was read, and what was skipped and why.
    """
    name = derive_source_name(paths) if name is None else name
    check_new_source(database, name, replace)
    worker_pool = WorkerPool.from_options(workers, memory, scheduler)
    files = list_input_files(paths, ReadOptions.from_arguments(format, encoding, sheet, columns))
    skipped = SkipCounter()
    data_files = exclude_package_files(files, paths, skipped)
    files_by_format = group_files_by_format(data_files)
    # Adds any companion file, and keeps the input order, on which the checksum depends.
    data_files = list(dict.fromkeys(chain(data_files, *files_by_format.values())))
    checksum = compute_checksum(data_files)
    with preserve_case(keep_case):
        entries = read_dictionary(files_by_format, skipped, language, worker_pool)
    source_tokenizer = build_tokenizer(
        database,
        [entry.definition for entry in entries[:: len(entries) // _LANGUAGE_SAMPLE_SIZE + 1]],
        tokenizer=tokenizer,
        pos=pos,
        stopwords=stopwords,
        lexicon=lexicon,
        words={entry.headword for entry in entries},
        keep_case=keep_case,
    )
    entries, excluded_words = _filter_by_pos(entries, source_tokenizer, skipped)
    if not entries:
        raise InputError(files[0], f"no entry is a noun. Omit {format_option('pos', 'noun')}.")
    skipped.count_stored(len(entries))
    input_summary = summarize_input(list(dict.fromkeys([*files, *data_files])), skipped)
    counts = count_definitions(entries, source_tokenizer, worker_pool, excluded_words)
    if not len(counts.counts):
        raise InputError(
            files[0],
            f"the {source_tokenizer.name} tokenizer found no countable word in any definition. "
            f"Check {format_option('columns')}, {format_option('tokenizer')} and {format_option('pos')}.",
        )
    format_names = ", ".join(files_by_format)
    return write_source(
        database,
        name=name,
        kind="dictionary",
        checksum=checksum,
        settings={
            "format": format_names,
            "keep_case": keep_case,
            "tokenizer": source_tokenizer.to_settings(),
        },
        summary={"format": format_names, "tokenizer": source_tokenizer.name}
        | _build_summary(entries, counts)
        | input_summary,
        tables={
            "_words": _build_words_table(entries, counts),
            "_lexicon": build_lexicon_table(source_tokenizer),
            "_definitions": _build_definitions_table(entries),
            "_definition_counts": pa.table(
                {"word_id": counts.headword_ids, "context_id": counts.context_ids, "count": counts.counts}
            ),
        },
        replace=replace,
    )


def _filter_by_pos(
    entries: list[Entry], tokenizer: Tokenizer, skipped: SkipCounter
) -> tuple[list[Entry], set[str]]:
    """Apply `tokenizer.pos` to the entries' tags. Return the entries to store and the words to exclude.

    Entries are removed only for `pos="noun"`. A word is excluded from the counts if all its senses fail the
    filter, and only in English: the Japanese tokenizer tags each token in context, which is more accurate.
    """
    if tokenizer.name == "whitespace" or tokenizer.pos == "all":
        return entries, set()
    nouns_only = tokenizer.pos == "noun"
    accepted_entries, rejected_headwords = [], set()
    for entry in entries:
        if entry.pos in _NOUN_POS if nouns_only else entry.pos not in _NON_CONTENT_POS:
            accepted_entries.append(entry)
        else:
            rejected_headwords.add(entry.headword)
            if nouns_only:
                skipped.add("not a noun", entry.headword)
    excluded_words: set[str] = set()
    if tokenizer.name == "english":
        excluded_words = rejected_headwords.difference(entry.headword for entry in accepted_entries)
    return accepted_entries if nouns_only else entries, excluded_words


def _build_words_table(entries: Sequence[Entry], counts: DefinitionCounts) -> pa.Table:
    """A word's part of speech is that of its first tagged entry, or else its most frequent token tag."""
    pos_by_headword = {entry.headword: entry.pos for entry in reversed(entries) if entry.pos}
    return pa.table(
        {
            "word_id": np.arange(len(counts.words), dtype=np.int32),
            "word": pa.array(counts.words, pa.string()),
            "pos": pa.array(map(pos_by_headword.get, counts.words, counts.pos, strict=True), pa.string()),
            "count": counts.frequencies.astype(np.float64),
        }
    )


def _build_definitions_table(entries: Sequence[Entry]) -> pa.Table:
    """Rows are sorted by headword, and each headword's senses are numbered from 1 in input order."""
    entries = sorted(entries, key=lambda entry: entry.headword)
    sense_counts = Counter(entry.headword for entry in entries).values()
    sense_numbers = [number for sense_count in sense_counts for number in range(1, sense_count + 1)]
    return pa.table(
        {
            "headword": pa.array([entry.headword for entry in entries], pa.string()),
            "sense": pa.array(sense_numbers, pa.int32()),
            "definition": pa.array([entry.definition for entry in entries], pa.string()),
        }
    )


def _build_summary(entries: Sequence[Entry], counts: DefinitionCounts) -> dict[str, object]:
    headwords = {entry.headword for entry in entries}
    summary: dict[str, object] = {
        "headwords": len(headwords),
        "senses": len(entries),
        "words a definition": round(int(counts.counts.sum()) / len(entries), 1),
        "defining words without an entry": len(counts.words) - len(headwords),
    }
    counted_headwords = (counts.words[word_id] for word_id in np.unique(counts.headword_ids).tolist())
    if empty_headwords := sorted(headwords.difference(counted_headwords)):
        summary["headwords with no defining word"] = format_count(len(empty_headwords), empty_headwords[:3])
    return summary
