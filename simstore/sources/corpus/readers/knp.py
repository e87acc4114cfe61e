"""KNP's output: JUMAN's space-separated morpheme lines, with a header such as `* 3D` before each chunk."""

import re
from functools import lru_cache

from simstore.sources.corpus.readers.blocks import Block
from simstore.sources.corpus.readers.document import ParsedDocument
from simstore.sources.corpus.readers.morphemes import make_juman_term, parse_morpheme_lines
from simstore.sources.corpus.readers.probe import FileProbe
from simstore.text.tokens import Term

# Captures the surface form, base form, part of speech and its subtype. A space token is backslash-escaped.
_MORPHEME = re.compile(
    r"^(\\ |[^ \n]+) (?:\\ |[^ \n]+) (\\ |[^ \n]+) ([^ \n]+) \d+ ([^ \n]+) \d+ [^ \n]+ \d+ [^ \n]+ \d+",
    re.MULTILINE,
)
_MARKUP = re.compile(
    r"\* (?:\d+ )?(?P<head>-?\d{1,9})(?P<label>[DPIA])"
    # Comments, basic phrases (which subdivide chunks), and alternative analyses of the previous morpheme.
    r"|#(?! # )|;;|(?P<basic_phrase>\+ (?:\d+ )?-?\d+[DPIA])|(?P<alternative_analysis>@ (?!@ @ [^@]))"
)


def is_knp(probe: FileProbe) -> bool:
    return probe.is_analyzer_output(_MORPHEME)


def parse_block(block: Block) -> ParsedDocument:
    expected = "a chunk header, or a morpheme with 11 space-separated fields"
    return parse_morpheme_lines(block, _parse_morpheme, expected, _MARKUP)


@lru_cache(1 << 16)
def _parse_morpheme(line: str) -> Term | None:
    if not (match := _MORPHEME.match(line)):
        return None
    surface, base_form, pos, pos_subtype = match.groups()
    return make_juman_term(surface, base_form, f"{pos},{pos_subtype}")
