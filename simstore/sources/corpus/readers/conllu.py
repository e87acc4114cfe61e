"""CoNLL-U, the format of Universal Dependencies."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from simstore.io.files import InputFile
from simstore.io.skipped import SkipCounter
from simstore.sources.corpus.readers.blocks import Block, NumberedText, split_at_boundaries
from simstore.sources.corpus.readers.document import Link, ParsedDocument
from simstore.sources.corpus.readers.probe import FileProbe
from simstore.text import japanese
from simstore.text.normalization import normalize_word
from simstore.text.tokens import SENTENCE_END_TERM, Term, TokenRole

_SIGNATURE = re.compile(
    r"^1\t([^\t\n]+\t){2}([A-Z]+|_)\t([^\t\n]+\t){2}(\d+|_)(\t[^\t\n]+){3}$", re.MULTILINE
)
_FORM = re.compile(r"^\d+\t([^\t\n]*)", re.MULTILINE)
_PARAGRAPH_MARKER = re.compile(r"^# ?new(par|doc)\b", re.MULTILINE)
SENTENCE_BOUNDARY = re.compile(r"(\n[ \t]*)(?=\n)")
_PARAGRAPH_BOUNDARY = re.compile(r"\n[ \t]*(?=\n(?:#.*\n){0,3}?# ?new(?:par|doc)\b)")
_NON_WORD_ID = re.compile(r"\d+[-.]\d+")  # The range of a multiword token, or an empty node.
_UNIDIC_BASE_FORM = re.compile(r'UnidicInfo=(?:[^,"|]*,){3}([^,"|]+)')

_POS_AND_ROLES_BY_UPOS = {
    "NOUN": ("noun", TokenRole.NOUN),
    "PROPN": ("proper_noun", TokenRole.NOUN),
    "PRON": ("pronoun", TokenRole.PRONOUN),
    "VERB": ("verb", TokenRole.VERB),
    "ADJ": ("adjective", TokenRole.ADJECTIVE),
    "ADV": ("adverb", 0),
    "NUM": ("number", TokenRole.NUMBER),
    "ADP": ("particle", TokenRole.FUNCTION_WORD),
    "PART": ("particle", TokenRole.FUNCTION_WORD),
    "AUX": ("auxiliary", TokenRole.FUNCTION_WORD),
    "PUNCT": ("symbol", 0),
    "SYM": ("symbol", 0),
    "_": (None, 0),
}
_ARGUMENT_RELATIONS = ("nsubj", "obj", "iobj", "obl")
# The case label of an argument with no particle or preposition. A passive subject is the verb's object.
_DEFAULT_CASE_LABELS = {
    "nsubj": "subject",
    "nsubj:pass": "object",
    "obj": "object",
    "iobj": "indirect_object",
}


class _WordLine(NamedTuple):
    term: Term
    head_id: int  # Word ids start at 1 in each sentence; the root's head is 0.
    label: str  # DEPREL, in lower case.
    line_number: int


def is_conllu(probe: FileProbe) -> bool:
    return probe.is_analyzer_output(_SIGNATURE, min_fraction=0)


def split_file(file: InputFile, size: int, skipped: SkipCounter) -> Iterator[NumberedText]:
    has_paragraphs = len(_PARAGRAPH_MARKER.findall(file.head)) > 2
    return split_at_boundaries(file, _PARAGRAPH_BOUNDARY if has_paragraphs else SENTENCE_BOUNDARY, size)


def sample_text(file: InputFile) -> list[str]:
    return ["".join(_FORM.findall(file.head))]


def parse_block(block: Block) -> ParsedDocument:
    """Parse `block`. Each sentence is a paragraph, until a `# newpar` or `# newdoc` comment starts one."""
    document = ParsedDocument(argument_links=[])
    sentence: list[_WordLine] = []
    is_in_paragraph, follows_space = False, False
    for line_number, line in document.row_counts.iter_counted(block.iter_lines()):
        if line.startswith("#"):
            document.row_counts.count_header()
            if _PARAGRAPH_MARKER.match(line):
                _flush_sentence(sentence, document, block)
                document.end_paragraph()
                is_in_paragraph = True
            continue
        fields = line.rstrip(" \t").split("\t")
        if _NON_WORD_ID.fullmatch(fields[0]):
            document.row_counts.add("multiword token range" if "-" in fields[0] else "empty node")
            continue
        if fields[0] == "1":
            _flush_sentence(sentence, document, block)
            if not is_in_paragraph:
                document.end_paragraph()
        if len(fields) != 10 or not re.fullmatch(r"\d{1,9}|_", fields[6]):
            raise block.make_line_error(line_number, "10 tab-separated fields, with a head id in the seventh")
        if fields[0] != str(len(sentence) + 1):
            raise block.make_line_error(line_number, f"word id {len(sentence) + 1}")
        _, form, lemma, upos, xpos, _, head, label, _, misc = fields
        base_form = _UNIDIC_BASE_FORM.search(misc)
        term = _make_term(form, base_form[1] if base_form else lemma, upos, xpos, follows_space)
        sentence.append(_WordLine(term, 0 if head == "_" else int(head), label.lower(), line_number))
        follows_space = "SpaceAfter=No" not in misc
    _flush_sentence(sentence, document, block)
    document.end_paragraph()
    return document


@lru_cache(1 << 16)
def _make_term(form: str, lemma: str, upos: str, xpos: str, follows_space: bool) -> Term:
    base_form = form if lemma == "_" else lemma
    spacing_role = TokenRole.AFTER_SPACE if follows_space else 0
    if not xpos.isascii() and japanese.is_tag(tag := xpos.replace("-", ",")):
        term = japanese.make_tagged_term(form, base_form, tag, spacing_role if form.isascii() else 0)
        return term._replace(roles=term.roles & ~TokenRole.SENTENCE_END)
    pos, roles = _POS_AND_ROLES_BY_UPOS.get(upos, ("other", 0))
    return Term(form, normalize_word(base_form), pos, roles | spacing_role)


def _flush_sentence(sentence: list[_WordLine], document: ParsedDocument, block: Block) -> None:
    """Append the tokens and links of `sentence` to `document`, and clear `sentence`."""
    offset = len(document.tokens)
    case_markers = _find_case_markers(sentence)
    for index, word in enumerate(sentence):
        if word.head_id > len(sentence):
            raise block.make_line_error(word.line_number, f"a head id from 0 to {len(sentence)}")
        if not word.head_id:
            continue
        link = Link(offset + index, offset + word.head_id - 1, word.label)
        document.links.append(link)
        universal_label = word.label.partition(":")[0]
        case_label = (
            case_markers.get(index + 1)
            or _DEFAULT_CASE_LABELS.get(word.label)
            or _DEFAULT_CASE_LABELS.get(universal_label)
        )
        if case_label and universal_label in _ARGUMENT_RELATIONS and document.argument_links is not None:
            document.argument_links.append(link._replace(label=case_label))
    document.tokens += [*(word.term for word in sentence), SENTENCE_END_TERM]
    document.row_counts.count_stored(len(sentence))
    sentence.clear()


def _find_case_markers(sentence: list[_WordLine]) -> dict[int, str]:
    """Map a word's id to its first `case` child, joined with that child's `fixed` children (について)."""
    markers: dict[int, str] = {}
    head_by_marker_id: dict[int, int] = {}
    for word_id, (term, head_id, label, _) in enumerate(sentence, 1):
        if label == "case" and head_id not in markers:
            markers[head_id], head_by_marker_id[word_id] = normalize_word(term.surface), head_id
        elif label == "fixed" and head_id in head_by_marker_id:
            separator = " " if term.roles & TokenRole.AFTER_SPACE else ""
            markers[head_by_marker_id[head_id]] += separator + normalize_word(term.surface)
    return markers
