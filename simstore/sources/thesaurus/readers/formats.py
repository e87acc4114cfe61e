"""Detect the format of each thesaurus file, and read the files into one graph.

To add a format, write a module in this package, and add a row to `READERS` and a value to `ThesaurusFormat`.
"""

from collections.abc import Callable, Collection, Mapping, Sequence
from enum import Enum, auto
from typing import NamedTuple, get_args

from simstore.errors import InputError, format_option, make_unknown_name_error
from simstore.io.files import InputFile
from simstore.io.skipped import SkipCounter
from simstore.io.tables.reader import TABLE_FORMATS
from simstore.sources.thesaurus import ThesaurusFormat
from simstore.sources.thesaurus.graph import Thesaurus
from simstore.sources.thesaurus.readers import bunrui, hierarchies, synonyms, wordnet
from simstore.sources.thesaurus.readers.detection import FileSample, guess_table_format, resolve_table_formats
from simstore.sources.wordnet.lmf import is_lmf
from simstore.sources.wordnet.wndb import is_wordnet_file

type ReadFiles = Callable[[Sequence[InputFile], Thesaurus, SkipCounter], None]

_FORMATS: tuple[ThesaurusFormat, ...] = get_args(ThesaurusFormat)
_UNSPECIFIED = (None, *TABLE_FORMATS)  # The values of `format=` that imply no thesaurus format.


class ReadStage(Enum):
    """Files are read in this order, because link and word tables can refer to the nodes of earlier stages."""

    SYNSETS = auto()
    LINKS = auto()
    WORDS = auto()
    STANDALONE = auto()


class ThesaurusReader(NamedTuple):
    name: str  # Reported in the summary. If it is a `ThesaurusFormat`, `format=name` defaults to this reader.
    matches_file: Callable[[FileSample], bool]
    read_files: ReadFiles  # A SYNSETS reader receives all its files at once; any other, one at a time.
    detected_for: Collection[str | None] = _UNSPECIFIED  # The values of `format=` that run `matches_file`.
    stage: ReadStage = ReadStage.STANDALONE


def _map_over_files(read_file: Callable[[InputFile, Thesaurus, SkipCounter], None]) -> ReadFiles:
    def read_files(files: Sequence[InputFile], thesaurus: Thesaurus, skipped: SkipCounter) -> None:
        for file in files:
            read_file(file, thesaurus, skipped)

    return read_files


# In detection order: content signatures, then headers, then a scan of the entire file.
READERS = (
    ThesaurusReader(
        "wordnet",
        lambda sample: is_wordnet_file(sample.file, sample.input_files),
        wordnet.read_wordnet_synsets,
        detected_for=(None, *_FORMATS),
        stage=ReadStage.SYNSETS,
    ),
    ThesaurusReader(
        "lmf",
        lambda sample: is_lmf(sample.file),
        wordnet.read_lmf_synsets,
        detected_for=(None,),
        stage=ReadStage.SYNSETS,
    ),
    ThesaurusReader(
        "words",
        lambda sample: hierarchies.has_omw_rows(sample.file),
        _map_over_files(hierarchies.read_omw_lemmas),
        detected_for=(*_UNSPECIFIED, "links", "bunrui"),
        stage=ReadStage.WORDS,
    ),
    ThesaurusReader(
        "bunruidb",
        lambda sample: sample.has_any_row(bunrui.is_bunruidb_record),
        _map_over_files(bunrui.read_bunruidb),
        detected_for=(*_UNSPECIFIED, "links", "bunrui"),
    ),
    ThesaurusReader(
        "sudachi",
        lambda sample: sample.has_row_majority(synonyms.is_sudachi_entry),
        _map_over_files(synonyms.read_sudachi),
        detected_for=(*_UNSPECIFIED, "links", "groups"),
    ),
    ThesaurusReader(
        "bunrui",
        lambda sample: sample.has_columns(bunrui.CLASS_NUMBER_COLUMNS),
        _map_over_files(bunrui.read_class_number_table),
    ),
    ThesaurusReader(
        "links",
        lambda sample: sample.has_columns(hierarchies.LINK_COLUMNS),
        _map_over_files(hierarchies.read_link_table),
        detected_for=(*_UNSPECIFIED, "links"),
        stage=ReadStage.LINKS,
    ),
    ThesaurusReader(
        "paths",
        lambda sample: sample.has_columns(hierarchies.PATH_COLUMNS),
        _map_over_files(hierarchies.read_path_table),
    ),
    ThesaurusReader(
        "words",
        lambda sample: sample.has_columns(hierarchies.WORD_NODE_COLUMNS),
        _map_over_files(hierarchies.read_word_node_table),
        detected_for=(*_UNSPECIFIED, "links"),
        stage=ReadStage.WORDS,
    ),
    ThesaurusReader(
        "glossary",
        lambda sample: sample.has_columns(synonyms.GLOSSARY_COLUMNS),
        _map_over_files(synonyms.read_glossary),
        detected_for=(*_UNSPECIFIED, "groups"),
    ),
    ThesaurusReader(
        "solr",
        # A comment or an escape identifies Solr's format only in a file that is known to contain groups.
        lambda sample: synonyms.has_solr_syntax(
            sample.file, require_mapping=sample.file.options.format != "groups"
        ),
        _map_over_files(synonyms.read_solr),
        detected_for=(None, "groups"),
    ),
)
# The later of the two "words" readers wins. Only its detector selects the earlier one.
_READER_BY_NAME = {reader.name: reader for reader in READERS}


def read_thesaurus(files: Sequence[InputFile], skipped: SkipCounter) -> tuple[Thesaurus, list[str]]:
    """Return the graph of all `files`, and the distinct names of their formats, with "wordnet" first."""
    readers = _select_readers(files)
    thesaurus = Thesaurus()
    for reader in READERS:
        synset_files = [file for file in _list_files(readers, ReadStage.SYNSETS) if readers[file] is reader]
        if synset_files:
            reader.read_files(synset_files, thesaurus, skipped)
    if thesaurus.nodes or _list_files(readers, ReadStage.WORDS):
        _read_node_tables(readers, thesaurus, skipped)
    else:
        for file in _list_files(readers, ReadStage.LINKS):
            readers[file].read_files([file], thesaurus, skipped)
    for file in _list_files(readers, ReadStage.STANDALONE):
        readers[file].read_files([file], thesaurus, skipped)
    if not thesaurus.senses:
        raise InputError(files[0], f"no words found. Check the file and {format_option('format')}.")
    format_names = dict.fromkeys(reader.name for reader in readers.values())
    return thesaurus, sorted(format_names, key=lambda name: name != "wordnet")


def _list_files(readers: Mapping[InputFile, ThesaurusReader], stage: ReadStage) -> list[InputFile]:
    return [file for file, reader in readers.items() if reader.stage is stage]


def _read_node_tables(
    readers: Mapping[InputFile, ThesaurusReader], thesaurus: Thesaurus, skipped: SkipCounter
) -> None:
    """Read the LINKS and WORDS stages, for input in which synsets or word tables supply the words."""
    synset_count = len(thesaurus.nodes)
    for file in _list_files(readers, ReadStage.LINKS):
        hierarchies.read_link_table(file, thesaurus, skipped, adds_words=False)
    linked_node_count = len(thesaurus.nodes)
    for file in _list_files(readers, ReadStage.WORDS):
        previous_sense_count = len(thesaurus.senses)
        readers[file].read_files([file], thesaurus, skipped)
        if (
            linked_node_count
            and len(thesaurus.senses) > previous_sense_count
            and all(node_id >= linked_node_count for _, node_id in thesaurus.senses)
        ):
            raise InputError(file, "none of its nodes occurs in the links. Add the header: word, node.")
    hierarchies.mark_named_classes(thesaurus, list(thesaurus.nodes)[synset_count:])


def _select_readers(files: Sequence[InputFile]) -> dict[InputFile, ThesaurusReader]:
    requested_format = files[0].options.format
    if requested_format is not None and requested_format not in _FORMATS:
        choices = [name for name in _FORMATS if name not in TABLE_FORMATS]
        raise make_unknown_name_error("thesaurus format", requested_format, choices)
    samples = [FileSample(file, files) for file in dict.fromkeys(files)]
    detected_readers = {sample: _detect_reader(sample, requested_format) for sample in samples}
    resolved_formats = resolve_table_formats(
        {sample: reader.name if reader else None for sample, reader in detected_readers.items()}
    )
    return {
        sample.file: _READER_BY_NAME[resolved_formats[sample]]
        if reader is None or sample in resolved_formats
        else reader
        for sample, reader in detected_readers.items()
    }


def _detect_reader(sample: FileSample, requested_format: str | None) -> ThesaurusReader | None:
    """Return the reader for one file, or None if it depends on the other files."""
    for reader in READERS:
        if requested_format in reader.detected_for and reader.matches_file(sample):
            return reader
    if requested_format in (*_UNSPECIFIED, "links"):
        format_name = guess_table_format(sample.file)
    else:
        format_name = "glossary" if requested_format == "groups" else requested_format
    return _READER_BY_NAME[format_name] if format_name else None
