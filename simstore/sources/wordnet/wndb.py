"""Parser for WordNet database directories, whose format is specified in wndb(5)."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from pathlib import PurePath
from typing import NamedTuple

from simstore.errors import InputError
from simstore.io.files import InputFile
from simstore.io.garbage_collection import disable_gc
from simstore.io.skipped import SkipCounter
from simstore.sources.wordnet.synsets import (
    POS_BY_SYNSET_TYPE,
    SYNTACTIC_MARKER_PATTERN,
    Synset,
    SynsetMember,
)

_SYNSET_TYPE_BY_FILE_SUFFIX = {"noun": "n", "verb": "v", "adj": "a", "adv": "r"}
DATA_FILE_NAMES = {f"data.{suffix}" for suffix in _SYNSET_TYPE_BY_FILE_SUFFIX}
_USED_FILE_NAMES = {
    *DATA_FILE_NAMES,
    *(f"index.{suffix}" for suffix in _SYNSET_TYPE_BY_FILE_SUFFIX),
    "cntlist.rev",
}
_DATABASE_FILE_PATTERN = re.compile(
    r"(data|index|noun|verb|adj|adv|cousin|log)\..+|cntlist(\.rev)?|.+\.vrb|lexnames|citation\.bib|makefile.*"
)
_SENSE_KEY_TYPES = {"n": 1, "v": 2, "a": 3, "r": 4, "s": 5}  # Synset type to its number in a sense key.
_RELATION_BY_POINTER_SYMBOL = {
    "!": "antonym",
    "@": "hypernym",
    "@i": "instance_hypernym",
    "~": "hyponym",
    "~i": "instance_hyponym",
    "#m": "holo_member",
    "#s": "holo_substance",
    "#p": "holo_part",
    "%m": "mero_member",
    "%s": "mero_substance",
    "%p": "mero_part",
    "=": "attribute",
    "+": "derivation",
    ";c": "domain_topic",
    "-c": "has_domain_topic",
    ";r": "domain_region",
    "-r": "has_domain_region",
    ";u": "exemplifies",
    "-u": "is_exemplified_by",
    "*": "entails",
    ">": "causes",
    "^": "also",
    "$": "similar",
    "&": "similar",
    "<": "participle",
    "\\": "pertainym",
}
_EXAMPLES_PATTERN = re.compile(r'(?:^|[;:]|,(?: e\.g\.,?)?|(?<=\)))\s?\s?".*')


class _DataRecord(NamedTuple):
    """One line of a data file."""

    synset: Synset  # Without members.
    synset_type: str
    lexicographer_file: str  # Two digits.
    words: list[tuple[str, int]]  # (word, lexical id)


def is_wordnet_file(file: InputFile, files: Sequence[InputFile]) -> bool:
    """Return whether `file` belongs to a WordNet database, which requires a data file among `files`."""
    return bool(_DATABASE_FILE_PATTERN.fullmatch(file.name)) and any(
        sibling.name in DATA_FILE_NAMES for sibling in files
    )


@disable_gc()
def read_wordnet(files: Sequence[InputFile], skipped: SkipCounter) -> list[Synset]:
    """Return the synsets of the data files, with ids such as 02084071-n.

    Sense numbers come from the index files, and frequencies from cntlist.rev. Both are optional. Each
    member is a row, which the caller counts as stored or skipped.
    """
    data_files = [file for file in files if file.name in DATA_FILE_NAMES]
    if not data_files:
        raise InputError(files[0], "not a WordNet database. Pass the directory that contains data.noun.")
    if len({file.name for file in data_files}) < len(data_files):
        directories = ", ".join(sorted({str(PurePath(file.label).parent) for file in data_files}))
        raise InputError(directories, "found several WordNet databases: expected one. Pass one directory.")
    for file in files:
        if file.name not in _USED_FILE_NAMES:
            skipped.add_part("unused file", file.name)
    sense_numbers = dict(item for file in files for item in _iter_sense_numbers(file))
    frequencies = dict(
        item for file in files if file.name == "cntlist.rev" for item in _iter_sense_frequencies(file)
    )
    records = {record.synset.id: record for file in data_files for record in _iter_data_records(file)}
    unindexed_sense_counts: Counter[tuple[str, str | None]] = Counter()
    for synset, synset_type, lexicographer_file, words in records.values():
        head = _format_satellite_head(synset, records) if synset_type == "s" else ":"
        for word, lexical_id in skipped.iter_counted(words):
            lemma = word.lower()
            if not (sense_number := sense_numbers.get((lemma, synset.id))):
                unindexed_sense_counts[lemma, synset.pos] += 1
                sense_number = unindexed_sense_counts[lemma, synset.pos]
            sense_key = f"{lemma}%{_SENSE_KEY_TYPES[synset_type]}:{lexicographer_file}:{lexical_id:02}:{head}"
            frequency = frequencies.get(sense_key, 0)
            synset.members.append(SynsetMember(word.replace("_", " "), sense_number, frequency))
    return [record.synset for record in records.values()]


def _format_satellite_head(satellite: Synset, records: Mapping[str, _DataRecord]) -> str:
    """Return the `head_word:head_id` that ends a satellite's sense key: the first word of its head synset."""
    for relation, target_id in satellite.links:
        if relation == "similar" and target_id in records and records[target_id].words:
            word, lexical_id = records[target_id].words[0]
            return f"{word.lower()}:{lexical_id:02}"
    return ":"


def _iter_data_records(file: InputFile) -> Iterator[_DataRecord]:
    for line_number, line in _iter_content_lines(file):
        try:
            record = _parse_data_record(line)
        except ValueError, LookupError:
            raise _make_record_error(file, "synset", line_number) from None
        yield record


def _parse_data_record(line: str) -> _DataRecord:
    record, _, gloss = line.partition("|")
    # `fields` is two fields for each word, the pointer count, and then four fields for each pointer.
    offset, lexicographer_file, synset_type, hex_word_count, *fields = record.split()
    words_end = 2 * int(hex_word_count, 16)
    words = [
        (
            SYNTACTIC_MARKER_PATTERN.sub("", fields[index]) if synset_type in "as" else fields[index],
            int(fields[index + 1], 16),
        )
        for index in range(0, words_end, 2)
    ]
    links = [
        (
            _RELATION_BY_POINTER_SYMBOL.get(fields[index], "other"),
            _format_synset_id(fields[index + 1], fields[index + 2]),
        )
        for index in range(words_end + 1, words_end + 1 + 4 * int(fields[words_end]), 4)
    ]
    synset = Synset(
        _format_synset_id(offset, synset_type),
        POS_BY_SYNSET_TYPE[synset_type],
        _EXAMPLES_PATTERN.sub("", gloss).strip(" ;"),
        links=list(dict.fromkeys(links)),
    )
    return _DataRecord(synset, synset_type, lexicographer_file, words)


def _iter_sense_numbers(file: InputFile) -> Iterator[tuple[tuple[str, str], int]]:
    """Yield ((lemma, synset id), sense number) if `file` is an index file."""
    if synset_type := _SYNSET_TYPE_BY_FILE_SUFFIX.get(file.name.removeprefix("index.")):
        for line_number, line in _iter_content_lines(file):
            fields = line.split()
            try:
                offsets = fields[-int(fields[2]) :]
            except ValueError, IndexError:
                raise _make_record_error(file, "index entry", line_number) from None
            for sense_number, offset in enumerate(offsets, 1):
                yield (fields[0], f"{offset}-{synset_type}"), sense_number


def _iter_sense_frequencies(file: InputFile) -> Iterator[tuple[str, int]]:
    """Yield (sense key, frequency) for each line of cntlist.rev."""
    for line_number, line in _iter_content_lines(file):
        try:
            sense_key, _, frequency = line.split()
            yield SYNTACTIC_MARKER_PATTERN.sub("", sense_key), abs(int(frequency))
        except ValueError:
            raise _make_record_error(file, "sense count", line_number) from None


def _iter_content_lines(file: InputFile) -> Iterator[tuple[int, str]]:
    """Yield (line number, line), skipping empty lines and the licence header, whose lines are indented."""
    return ((line_number, line) for line_number, line in file.iter_lines() if line[:1].strip())


def _format_synset_id(offset: str, synset_type: str) -> str:
    return f"{offset}-{'a' if synset_type == 's' else synset_type}"


def _make_record_error(file: InputFile, record_type: str, line_number: int) -> InputError:
    return InputError(file, f"invalid WordNet {record_type}. Download the database again.", line_number)
