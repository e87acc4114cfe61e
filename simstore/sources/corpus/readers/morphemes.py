"""Shared by the Japanese analyzer formats, which have one morpheme a line and `EOS` after each sentence."""

import re
from collections.abc import Callable, Iterator

from simstore.io.files import InputFile
from simstore.io.skipped import SkipCounter
from simstore.sources.corpus.readers.blocks import Block, NumberedText, split_at_boundaries
from simstore.sources.corpus.readers.document import ParsedDocument
from simstore.text.japanese import make_tagged_term
from simstore.text.tokens import Term

END_OF_SENTENCE = re.compile(r"(\nEOS[ \t]*)(?=\n)")
_SURFACE = re.compile(r"^[^\t\n ]*(?=[\t ])", re.MULTILINE)


def split_file(file: InputFile, size: int, skipped: SkipCounter) -> Iterator[NumberedText]:
    return split_at_boundaries(file, END_OF_SENTENCE, size)


def sample_text(file: InputFile) -> list[str]:
    return ["".join(_SURFACE.findall(file.head))]


def make_juman_term(surface: str, base_form: str, tag: str) -> Term:
    """Return the term for a morpheme of the JUMAN dictionary. `tag` is the part of speech and its subtype."""
    if tag.startswith("形容詞,") and base_form.endswith("だ"):  # Other dictionaries give 静か, not 静かだ.
        base_form, tag = base_form[:-1], "形状詞"
    return make_tagged_term(surface, base_form, tag)


def parse_morpheme_lines(
    block: Block,
    parse_morpheme: Callable[[str], Term | None],
    expected: str,
    markup: re.Pattern[str] | None = None,
) -> ParsedDocument:
    """Parse `block`, treating each sentence as a paragraph.

    `parse_morpheme` returns None for an invalid line, and `expected` describes a valid one for the error.
    A line that matches `markup` starts a chunk if the groups `head` and `label` match. If its last matching
    group is another one, the line is skipped, with the group's name as the reason.
    """
    document = ParsedDocument()
    row_counts, line_count, morpheme_count = document.row_counts, 0, 0
    for line_number, line in block.iter_lines():
        line_count += 1
        if line.rstrip(" \t") == "EOS":
            document.end_paragraph()
            row_counts.count_header()
        elif markup and (match := markup.match(line)):
            if match.lastgroup in (None, "label"):
                row_counts.count_header()
            else:
                row_counts.add(str(match.lastgroup).replace("_", " "))
            if match["head"]:
                document.start_chunk(int(match["head"]), match["label"])
        elif term := parse_morpheme(line):
            document.add_morpheme(term)
            morpheme_count += 1
        else:
            raise block.make_line_error(line_number, expected)
    document.end_paragraph()
    row_counts.count_read(line_count)
    row_counts.count_stored(morpheme_count)
    return document
