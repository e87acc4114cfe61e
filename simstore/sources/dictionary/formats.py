"""Detect the format of each dictionary file, and read the files into one list of entries.

To add a format, write a module in `readers/`, and add a row to `READERS` and a value to `DictionaryFormat`.
"""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import batched
from typing import NamedTuple, get_args

from simstore.errors import InputError, SimstoreError, format_option, make_unknown_name_error
from simstore.io.files import InputFile
from simstore.io.garbage_collection import disable_gc
from simstore.io.skipped import SkipCounter
from simstore.io.tables.reader import TABLE_FORMATS, is_binary_table
from simstore.parallel import WorkerPool
from simstore.sources.dictionary import DictionaryFormat
from simstore.sources.dictionary.entries import Entry
from simstore.sources.dictionary.readers.kaikki import is_kaikki, read_kaikki_entries
from simstore.sources.dictionary.readers.omw import find_companion_files, is_omw, read_omw_entries
from simstore.sources.dictionary.readers.table import read_table_entries
from simstore.sources.dictionary.readers.wordnet import read_lmf_entries, read_wordnet_entries
from simstore.sources.dictionary.readers.yomitan import is_yomitan_file, read_yomitan_entries
from simstore.sources.wordnet.lmf import is_lmf
from simstore.sources.wordnet.synsets import remove_suru_separator
from simstore.sources.wordnet.wndb import is_wordnet_file
from simstore.text.normalization import normalize_word

# Measured peak memory of an ingest, for each sense and for each character of a definition.
_BYTES_PER_SENSE = 1000
_BYTES_PER_CHARACTER = 20
_ENTRIES_PER_MEMORY_CHECK = 50_000
_MAX_LISTED_LANGUAGES = 50


class DictionaryReader(NamedTuple):
    name: DictionaryFormat
    # Takes a file and all the input files. None for a format that only `format=` selects.
    matches_file: Callable[[InputFile, Sequence[InputFile]], bool] | None
    read_entries: Callable[[Sequence[InputFile], SkipCounter], Iterable[Entry]]  # Takes the format's files.


# In detection order. A file that no detector matches is read as "table".
READERS: dict[str, DictionaryReader] = {
    reader.name: reader
    for reader in (
        DictionaryReader("yomitan", is_yomitan_file, read_yomitan_entries),
        DictionaryReader("wordnet", is_wordnet_file, read_wordnet_entries),
        DictionaryReader(
            "table", lambda file, _: is_binary_table(file) or bool(file.options.columns), read_table_entries
        ),
        DictionaryReader("lmf", lambda file, _: file.suffix == ".xml" or is_lmf(file), read_lmf_entries),
        DictionaryReader("omw", lambda file, _: is_omw(file), read_omw_entries),
        DictionaryReader("kaikki", lambda file, _: is_kaikki(file), read_kaikki_entries),
        *(DictionaryReader(name, None, read_table_entries) for name in TABLE_FORMATS if name != "table"),
    )
}


def group_files_by_format(files: Sequence[InputFile]) -> dict[str, list[InputFile]]:
    """Group `files` by format name: the `format` of their read options, or else the detected one.

    The result also has any companion file that a format needs and `files` lack.
    """
    requested_format = files[0].options.format
    if requested_format and requested_format not in READERS:
        raise make_unknown_name_error("dictionary format", requested_format, get_args(DictionaryFormat))
    files_by_format: dict[str, list[InputFile]] = {}
    for file in files:
        files_by_format.setdefault(requested_format or _detect_format(file, files), []).append(file)
    if "omw" in files_by_format:
        files_by_format["omw"] += find_companion_files(files_by_format["omw"])
    return files_by_format


def _detect_format(file: InputFile, files: Sequence[InputFile]) -> DictionaryFormat:
    for reader in READERS.values():
        if reader.matches_file and reader.matches_file(file, files):
            return reader.name
    return "table"


@disable_gc()
def read_dictionary(
    files_by_format: Mapping[str, Sequence[InputFile]],
    skipped: SkipCounter,
    language: str | None = None,
    workers: WorkerPool | None = None,
) -> list[Entry]:
    """Return the distinct senses in file order, with normalised headwords. The caller counts them as stored.

    From a multilingual format, only `language` is read; the default is the language with the most senses.
    Raises an error as soon as ingesting the senses read so far would exceed the memory limit of `workers`.
    """
    entries: dict[tuple[str, str, str | None], Entry] = {}
    required_bytes = 0
    for format_name, files in files_by_format.items():
        raw_entries: list[Entry] = []
        entry_stream = READERS[format_name].read_entries(files, skipped)
        for batch in batched(entry_stream, _ENTRIES_PER_MEMORY_CHECK, strict=False):
            raw_entries += batch
            required_bytes += sum(
                _BYTES_PER_SENSE + _BYTES_PER_CHARACTER * len(entry.definition) for entry in batch
            )
            if workers:
                job = f"{files[0]}: ingesting the first {len(raw_entries):,} senses"
                workers.require_memory(required_bytes, job, "Ingest a subset of the dictionary")
        selected_language = _select_language(raw_entries, language)
        for raw_headword, definition, pos, entry_language in raw_entries:
            headword = remove_suru_separator(normalize_word(raw_headword))
            if entry_language not in (selected_language, None):
                skipped.add(f"language not {selected_language}", f"{raw_headword} ({entry_language})")
            elif not headword or not definition:
                skipped.add("no definition" if headword else "no headword", raw_headword or definition)
            elif (headword, definition, pos) in entries:
                skipped.add("repeated sense", raw_headword)
            else:
                entries[headword, definition, pos] = Entry(headword, definition, pos)
    if not entries:
        reasons = "".join(f" Skipped, {reason}: {count:,}." for reason, count in skipped.counts.items())
        first_file = next(iter(files_by_format.values()))[0]
        raise InputError(first_file, f"no rows with both a headword and a definition.{reasons}")
    return list(entries.values())


def _select_language(entries: Iterable[Entry], requested_language: str | None) -> str | None:
    """Validate `requested_language`, or return the most frequent language if it is None."""
    counts = Counter(entry.language for entry in entries)
    languages = [language for language, _ in counts.most_common() if language]
    if requested_language is None or requested_language in languages:
        return requested_language or next(iter(languages), None)
    if not languages:
        raise SimstoreError(
            f"Invalid {format_option('language', requested_language)}: the dictionary has no language tags. "
            f"Omit {format_option('language')}."
        )
    raise make_unknown_name_error("language", requested_language, languages[:_MAX_LISTED_LANGUAGES])
