"""CaboCha's lattice format: MeCab lines, with a header such as `* 1 17D 2/3 0.61` before each chunk."""

import re

from simstore.sources.corpus.readers import mecab
from simstore.sources.corpus.readers.blocks import Block
from simstore.sources.corpus.readers.document import ParsedDocument
from simstore.sources.corpus.readers.morphemes import parse_morpheme_lines
from simstore.sources.corpus.readers.probe import FileProbe

_SIGNATURE = re.compile(r"^\* \d+ -?\d+[A-Z]+ \d+/\d+", re.MULTILINE)
_MARKUP = re.compile(r"\* \d+ (?P<head>-?\d{1,9})(?P<label>[A-Z]+)|#[! ]")


def is_cabocha(probe: FileProbe) -> bool:
    return probe.is_analyzer_output(_SIGNATURE, min_fraction=0)


def parse_block(block: Block) -> ParsedDocument:
    expected = f"a chunk header, or {mecab.EXPECTED_LINE}"
    return parse_morpheme_lines(block, mecab.parse_morpheme, expected, _MARKUP)
