"""The table of corpus readers, and format detection.

To add a format, write its module, add a row to `READERS`, and add its name to `CorpusFormat`.
"""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import get_args

from simstore.errors import InputError, make_unknown_name_error
from simstore.io.files import InputFile
from simstore.io.skipped import SkipCounter
from simstore.io.tables.reader import TABLE_FORMATS
from simstore.sources.corpus import CorpusFormat
from simstore.sources.corpus.readers import (
    aozora,
    cabocha,
    chasen,
    conllu,
    counts,
    knp,
    mecab,
    morphemes,
    plain_text,
    text_column,
)
from simstore.sources.corpus.readers.blocks import Block, NumberedText
from simstore.sources.corpus.readers.document import ParsedDocument
from simstore.sources.corpus.readers.probe import FileProbe

# This many characters of analyzer output take about as long to count as one character of raw text.
_PARSED_BLOCK_SIZE_FACTOR = 8
# A line of analyzer output in any layout: a part of speech follows a tab.
_TAGGED_LINE = re.compile(r"^.*?\t(?:pos1:)?(?:名詞|動詞|助詞|助動詞|形容詞|記号|補助記号)", re.MULTILINE)


@dataclass(frozen=True)
class CorpusReader:
    """One corpus format. The defaults are those of plain text."""

    name: CorpusFormat
    detect_format: Callable[[FileProbe], bool]
    # Splits a file at paragraph ends into texts of about the given number of characters.
    split_file: Callable[[InputFile, int, SkipCounter], Iterator[NumberedText]] = plain_text.split_file
    # Returns some of the file's text without markup, to detect the language from.
    sample_text: Callable[[InputFile], list[str]] = plain_text.sample_text
    # None where blocks are raw text, which the tokenizer splits.
    parse_block: Callable[[Block], ParsedDocument] | None = None
    # Separates the sentences of analyzer output. Its only group is the whole match.
    sentence_boundary: re.Pattern[str] | None = None
    has_dependencies: bool = False

    @property
    def is_parsed(self) -> bool:
        """Whether the format is analyzer output, which is already tokenized and tagged."""
        return self.parse_block is not None


def _make_morpheme_reader(
    name: CorpusFormat,
    detect_format: Callable[[FileProbe], bool],
    parse_block: Callable[[Block], ParsedDocument],
    split_file: Callable[[InputFile, int, SkipCounter], Iterator[NumberedText]] = morphemes.split_file,
    has_dependencies: bool = False,
) -> CorpusReader:
    """Return the reader of a format that has one morpheme a line, and `EOS` after each sentence."""
    boundary = morphemes.END_OF_SENTENCE
    return CorpusReader(
        name, detect_format, split_file, morphemes.sample_text, parse_block, boundary, has_dependencies
    )


# In detection order. CaboCha precedes MeCab because a lattice contains MeCab lines.
READERS: dict[str, CorpusReader] = {
    reader.name: reader
    for reader in (
        CorpusReader(
            "conllu",
            conllu.is_conllu,
            conllu.split_file,
            conllu.sample_text,
            conllu.parse_block,
            conllu.SENTENCE_BOUNDARY,
            has_dependencies=True,
        ),
        _make_morpheme_reader(
            "cabocha", cabocha.is_cabocha, cabocha.parse_block, mecab.split_file, has_dependencies=True
        ),
        _make_morpheme_reader("knp", knp.is_knp, knp.parse_block, has_dependencies=True),
        _make_morpheme_reader("mecab", mecab.is_mecab, mecab.parse_block, mecab.split_file),
        _make_morpheme_reader("chasen", chasen.is_chasen, chasen.parse_block),
        CorpusReader("counts", counts.is_count_table),  # Not text: `counts.read_counts` reads it.
        CorpusReader("table", text_column.is_text_table, text_column.split_file, text_column.sample_text),
        CorpusReader("aozora", aozora.is_aozora, aozora.split_file),
        CorpusReader("text", plain_text.is_plain_text),
    )
}


def resolve_format(file: InputFile) -> str:
    """Return the key in `READERS` for `file`: from its read options, or else detected from its content."""
    if file.options.format is None:
        return _detect_format(file)
    format = file.options.format.replace("-", "")
    if format not in get_args(CorpusFormat):
        raise make_unknown_name_error("corpus format", format, get_args(CorpusFormat))
    return "table" if format in TABLE_FORMATS else format


def iter_blocks(file: InputFile, format: str, size: int, skipped: SkipCounter) -> Iterator[Block]:
    """Split `file` into blocks that each take about as long to count as `size` characters of raw text."""
    reader = READERS[format]
    texts = reader.split_file(file, size * _PARSED_BLOCK_SIZE_FACTOR if reader.is_parsed else size, skipped)
    return (Block(str(file), format, first_line, text) for first_line, text in texts)


def _is_analyzer_output(probe: FileProbe) -> bool:
    """Whether the file has tab-separated tokens, with `EOS` after a sentence or `B` on its first token."""
    if morphemes.END_OF_SENTENCE.search(probe.text):
        return probe.text.count("\t") > probe.content_line_count or probe.is_analyzer_output(_TAGGED_LINE)
    return probe.text.startswith("B\t") and probe.is_analyzer_output(_TAGGED_LINE)


def _detect_format(file: InputFile) -> str:
    probe = FileProbe.from_file(file)
    for reader in READERS.values():
        if reader.is_parsed and reader.detect_format(probe):
            return reader.name
    if _is_analyzer_output(probe):
        raise InputError(
            file,
            "looks like analyzer output in an unsupported layout. Pass the raw text, or MeCab's default "
            "output.",
        )
    return next(
        reader.name for reader in READERS.values() if not reader.is_parsed and reader.detect_format(probe)
    )
