"""Read synonym groups: a glossary table, a Solr synonyms file, or Sudachi's synonyms.txt."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from simstore.errors import InputError
from simstore.io.files import InputFile
from simstore.io.skipped import SkipCounter
from simstore.io.tables.reader import Column, is_binary_table, open_table
from simstore.io.word_lists import WORD
from simstore.sources.thesaurus.graph import Sense, Thesaurus
from simstore.text.normalization import fold_text, normalize_word

_SYNONYM_ALIASES = (
    *("synonyms", "synonym", "aliases", "alias", "other names", "other name", "variants", "variant"),
    *("abbreviations", "abbreviation", "acronym", "別名", "同義語", "類義語", "類語", "別称", "略語", "略称"),
    *("異表記", "表記ゆれ", "表記揺れ", "言い換え"),
)
GLOSSARY_COLUMNS = (
    Column("term", ("word", *WORD.aliases, "preferred term", "name", "正式名称", "名称", "代表語")),
    Column("synonyms", (*_SYNONYM_ALIASES, *(f"{alias}1" for alias in _SYNONYM_ALIASES)), allow_empty=True),
)
_SYNONYM_HEADER_PATTERN = re.compile(rf"({'|'.join(_SYNONYM_ALIASES)})? ?\d*")
# A comma between two digits is a thousands separator, not a list separator.
_LIST_SEPARATOR_PATTERN = re.compile(r"[、;；|｜\n]|(?<!\d)[,，]|[,，](?!\d)")

_SOLR_TOKEN_PATTERN = re.compile(r"\\.|=>|.")
# The syntax of Lucene's DelimitedBoostTokenFilter, after an unescaped `|`.
_SOLR_BOOST_PATTERN = re.compile(r"\s*([0-9]{1,9}\.?[0-9]*|\.[0-9]+)([eE][-+]?[0-9])?\s*")
# These match only a line without tabs. An integer boost is no evidence, as a glossary may list `two|2`.
_SOLR_MAPPING_PATTERN = re.compile(r"(?m)^(?!.*\t)[^#\n].*(?:=>|\|[0-9]\.[0-9]+ *(?:,|$))")
_SOLR_SYNTAX_PATTERN = re.compile(rf"{_SOLR_MAPPING_PATTERN.pattern}|^(?!.*\t)(?:#|.*(?:=>|\\))")

# As in B\u002FS for B/S. U+0000 to U+000F and surrogates are not decoded.
_SUDACHI_ESCAPE_PATTERN = re.compile(r"\\u(?!000|[dD][89a-fA-F])([0-9a-fA-F]{4})")
_POS_BY_SUDACHI_CODE = {"1": "noun", "2": "verb"}


class SolrRule(NamedTuple):
    line: int
    text: str
    sides: list[list[tuple[str, float | None]]]  # As in `_split_solr_rule`: one side, or two around `=>`.


def read_glossary(file: InputFile, thesaurus: Thesaurus, skipped: SkipCounter) -> None:
    """Read each row as one synonym group.

    With a header, other columns, such as a definition or a note, are ignored. Without one, single-word rows
    before the first group are skipped as a title.
    """
    table = open_table(file, GLOSSARY_COLUMNS)
    term_index, synonyms_index = table.column_indices["term"], table.column_indices["synonyms"]
    header = table.header or []
    ignored_indices = {term_index} | {
        index
        for index, name in enumerate(header)
        if index != synonyms_index
        and not _SYNONYM_HEADER_PATTERN.fullmatch(fold_text(name).strip().replace("_", " "))
    }
    is_past_title = bool(header)
    for line_number, cells in table.iter_rows(skipped):
        if cells == header:
            skipped.add("repeated header", f"{file.name}:{line_number}")
            continue
        if file.options.columns:
            synonyms = cells[synonyms_index : synonyms_index + 1]
        else:
            synonyms = [cell for index, cell in enumerate(cells) if cell and index not in ignored_indices]
        if len(synonyms) == 1:  # A single cell may contain a list.
            synonyms = _LIST_SEPARATOR_PATTERN.split(synonyms[0])
        words = [word for cell in (*cells[term_index : term_index + 1], *synonyms) if (word := cell.strip())]
        is_past_title = is_past_title or len(words) > 1
        if words and is_past_title:
            thesaurus.add_group(words)
            skipped.count_stored()
        else:
            skipped.add("above the first group" if words else "no term", f"{file.name}:{line_number}")


def has_solr_syntax(file: InputFile, *, require_mapping: bool) -> bool:
    """Return whether any line has `=>` or a boost or, unless `require_mapping`, a comment or an escape."""
    pattern = _SOLR_MAPPING_PATTERN if require_mapping else _SOLR_SYNTAX_PATTERN
    return not is_binary_table(file) and any(pattern.search(block) for _, block in file.iter_blocks())


def read_solr(file: InputFile, thesaurus: Thesaurus, skipped: SkipCounter) -> None:
    """Read `a, b` as a group, and `a, b => c` as a group in which only a and b expand, and only to c.

    The boost in `c|0.8` is the sense's count. In a file with boosts, a term without one has the count 1.
    """
    rules = [rule.sides for rule in iter_solr_rules(file, skipped)]
    has_boosts = any(boost is not None for sides in rules for side in sides for _, boost in side)
    for sides in rules:
        key = thesaurus.add_group(())
        terms = [term for side in sides for term in side]
        # Each word's count is added once, because the counts of a repeated word would be summed.
        counts = {word: 1.0 for word, _ in terms if has_boosts}
        counts |= {word: boost for word, boost in terms if boost is not None}
        for index, side in enumerate(sides):
            for word, _ in side:
                sense = Sense(
                    count=counts.pop(word, None), expands=index == 0, is_expansion=index == len(sides) - 1
                )
                thesaurus.add_word(word, key, sense)


def iter_solr_rules(file: InputFile, skipped: SkipCounter) -> Iterator[SolrRule]:
    """Yield the rules of a Solr synonyms file, and count its rows in `skipped`."""
    for line_number, line in file.iter_rows(skipped):
        if line.lstrip().startswith("#"):
            skipped.count_header()
            continue
        sides = _split_solr_rule(line)
        if len(sides) > 2 or (len(sides) == 2 and not all(sides)):
            problem = (
                r"invalid mapping: expected one => with terms on both sides. Escape a literal one as \=>."
            )
            raise InputError(file, problem, line_number)
        if sides[0]:
            yield SolrRule(line_number, line.strip(), sides)
            skipped.count_stored()
        else:
            skipped.add("no term", f"{file.name}:{line_number}")


def _split_solr_rule(line: str) -> list[list[tuple[str, float | None]]]:
    """Split `line` at each `=>`, and each side into its non-empty terms, as (normalised word, boost)."""
    sides: list[list[list[str]]] = [[[]]]  # Indexed by side, term and token.
    for token in _SOLR_TOKEN_PATTERN.findall(line):
        if token == "=>":
            sides.append([[]])
        elif token == ",":
            sides[-1].append([])
        else:
            sides[-1][-1].append(token)
    return [[term for term in map(_parse_solr_term, side) if term[0]] for side in sides]


def _parse_solr_term(tokens: list[str]) -> tuple[str, float | None]:
    """Separate the word from its boost, and resolve backslash escapes."""
    boost = None
    if "|" in tokens:
        index = len(tokens) - 1 - tokens[::-1].index("|")
        if match := _SOLR_BOOST_PATTERN.fullmatch("".join(tokens[index + 1 :])):
            tokens, boost = tokens[:index], float(match[0])
    return normalize_word("".join(token[-1] for token in tokens)), boost


def is_sudachi_entry(cells: Sequence[str]) -> bool:
    return (
        len(cells) > 8
        and cells[0].isdecimal()
        and cells[1] in ("", "1", "2")
        and cells[2] in ("", "0", "1", "2")
    )


def read_sudachi(file: InputFile, thesaurus: Thesaurus, skipped: SkipCounter) -> None:
    """Read Sudachi's synonyms.txt, with one node for each group number.

    The third field is 1 for a word that is only an expansion target, and 2 for a withdrawn word.
    """
    has_entries = False
    for line_number, cells in open_table(file).iter_rows(skipped):
        if not is_sudachi_entry(cells):
            if has_entries:
                problem = (
                    "invalid Sudachi entry: expected a row like 000001,1,0,1,0,0,0,(),曖昧,,. Fix the line."
                )
                raise InputError(file, problem, line_number)
            skipped.add("above the first entry", f"{file.name}:{line_number}")
            continue
        has_entries = True
        group_number, pos_code, expansion_flag = cells[:3]
        word = _SUDACHI_ESCAPE_PATTERN.sub(lambda match: chr(int(match[1], 16)), cells[8]).strip()
        if expansion_flag == "2" or not word:
            skipped.add("withdrawn" if word else "no word", word or f"{file.name}:{line_number}")
        else:
            sense = Sense(pos=_POS_BY_SUDACHI_CODE.get(pos_code), expands=expansion_flag != "1")
            thesaurus.add_word(word, group_number.zfill(6), sense)
            skipped.count_stored()
