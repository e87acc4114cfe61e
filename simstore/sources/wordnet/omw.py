"""Parser for the `.tab` files of Open Multilingual Wordnet (OMW) and of Japanese WordNet.

OMW                            synset, [language:]lemma, word   or   synset, [language:]def, part number, text
wnjpn-ok.tab, wnjpn-all.tab    synset, word, status
wnjpn-def.tab, wnjpn-exe.tab   synset, part number, English text, Japanese text
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

from simstore.io.skipped import SkipCounter
from simstore.io.tables.reader import Table
from simstore.sources.wordnet.synsets import POS_BY_SYNSET_TYPE, parse_lemma

SYNSET_ID_PATTERN = re.compile(r"\d{8}-[nvasrxz]")

_ROW_TYPE_PATTERN = re.compile(
    r"(?:(?P<language>[\w-]+):(?=lemma|def|exe))?(?P<type>lemma|def|exe)(?P<subtype>:\w+)?"
)
_REJECTED_STATUS = "XXXX"
_LEXICAL_GAPS = ("GAP!", "PSEUDOGAP!")  # Placeholders for a concept that the language has no word for.


class LemmaRow(NamedTuple):
    synset_id: str
    word: str
    language: str | None


class DefinitionRow(NamedTuple):
    synset_id: str
    texts: dict[str | None, str]  # One part of the definition, by language.


def iter_omw_rows(table: Table, skipped: SkipCounter) -> Iterator[LemmaRow | DefinitionRow]:
    """Yield the lemma and definition rows, which the caller counts as stored or skipped."""
    file_name = table.file.name
    for line_number, (synset_id, *cells) in table.iter_rows(skipped):
        cells = list(filter(None, cells))
        row_type = _ROW_TYPE_PATTERN.fullmatch(cells[0]) if cells else None
        is_bilingual = not row_type and len(cells) > 2 and cells[0].isdecimal()
        if synset_id.startswith("#"):
            skipped.count_header()
        elif not SYNSET_ID_PATTERN.fullmatch(synset_id) or len(cells) <= bool(row_type):
            skipped.add("no synset and value", f"{file_name}:{line_number}")
        elif row_type["type"] == "exe" if row_type else file_name.startswith("wnjpn-exe"):
            skipped.add("example sentence", f"{file_name}:{line_number}")
        elif is_bilingual:
            yield DefinitionRow(synset_id, {"eng": cells[1], "jpn": cells[2]})
        elif row_type and row_type["type"] == "def":
            yield DefinitionRow(synset_id, {row_type["language"]: cells[-1]})
        elif row_type and row_type["subtype"]:
            skipped.add("inflected form", cells[1])
        elif not row_type and cells[1:2] == [_REJECTED_STATUS]:
            skipped.add(f"sense rejected as {_REJECTED_STATUS}", cells[0])
        elif (word := cells[1] if row_type else cells[0]) in _LEXICAL_GAPS:
            skipped.add("lexical gap", synset_id)
        elif word := parse_lemma(word, POS_BY_SYNSET_TYPE.get(synset_id[-1])):
            yield LemmaRow(synset_id, word, row_type["language"] if row_type else "jpn")
        else:
            skipped.add("no synset and value", f"{file_name}:{line_number}")
