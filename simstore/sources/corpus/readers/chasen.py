"""ChaSen's output: tab-separated surface form, reading, base form and part of speech."""

import re
from functools import lru_cache

from simstore.sources.corpus.readers.blocks import Block
from simstore.sources.corpus.readers.document import ParsedDocument
from simstore.sources.corpus.readers.morphemes import parse_morpheme_lines
from simstore.sources.corpus.readers.probe import FileProbe
from simstore.text.japanese import make_tagged_term
from simstore.text.tokens import Term

_SIGNATURE = re.compile(r"^([^\t\n]*\t){3}(名詞|動詞|助詞|記号|形容詞)-", re.MULTILINE)


def is_chasen(probe: FileProbe) -> bool:
    return probe.is_analyzer_output(_SIGNATURE)


def parse_block(block: Block) -> ParsedDocument:
    expected = "a tab-separated surface form, reading, base form and part of speech"
    return parse_morpheme_lines(block, _parse_morpheme, expected)


@lru_cache(1 << 16)
def _parse_morpheme(line: str) -> Term | None:
    match line.split("\t"):
        case [surface, _, base_form, tag, *_] if surface and tag:
            return make_tagged_term(surface, base_form, tag.replace("-", ","))
    return None
