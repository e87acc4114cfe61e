"""Pairs that the text states: 通称, 略称, "also known as", and glosses in parentheses.

Each token is encoded as one character, and the patterns are regular expressions over those characters.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from simstore.apps.synonyms.abbreviations import is_acronym, list_initials
from simstore.apps.synonyms.candidates import Candidate, Rule, is_subsequence
from simstore.apps.synonyms.term_index import TermIndex
from simstore.text.english import has_lemma
from simstore.text.normalization import fold_text
from simstore.text.noun_phrases import PhraseSlot, get_phrase_slots
from simstore.text.token_array import join_surfaces
from simstore.text.tokens import Term, TokenRole

_DEFINED_ACRONYM = Rule("abbreviation", "initials in parentheses", 3.5)
_STATED_ABBREVIATION = Rule("abbreviation", "stated in the text", 3.0)
_STATED_ALIAS = Rule("alias", "stated in the text", 2.0)
_TOPIC_ALIAS = Rule("alias", "stated after a definition", 1.0)
_GLOSSED_ABBREVIATION = Rule("abbreviation", "a short form in parentheses", 1.2, is_mutual=True)
_MUTUAL_GLOSS = Rule("alias", "each glosses the other in parentheses", 1.0, is_mutual=True)
_REPEATED_GLOSS = Rule("alias", "a repeated gloss in parentheses", 0.0, is_mutual=True)
# In "this temple, also called X", the alias is not one of every temple.
_GENERIC_ALIAS = Rule("alias", "stated in the text, with a generic term", -1.0, is_mutual=True)
_GLOSS = Rule("alias", "a gloss in parentheses", -3.0, is_mutual=True)

_MAX_FREQUENCY_RATIO = 30  # A term that is so much more frequent than its alias may be generic.
_LOCATION = re.compile(r"[県府市区町村郡国]$|\b(?:city|prefecture|province|ward|county|town|district)$")
_MIN_REPEATED_COUNT = 3
_MAX_EXPANSION_TOKEN_COUNT = 10
_CLASS_BY_SLOTS = {
    PhraseSlot.ANY: "N",
    PhraseSlot.FIRST | PhraseSlot.INNER: "F",
    PhraseSlot.INNER | PhraseSlot.LAST: "S",
    PhraseSlot.INNER: "L",
}
_PUNCTUATION = {"(": "(", ")": ")", ",": ", 、", ":": ": =", "q": "\" 「 」 『 』 “ ” '", "-": "・ / -"}
_JAPANESE_CUES = {
    "c": "通称 略称 別名 別称 愛称 俗称 異称 異名 正式名称 正式名 略 略語 略す 別表記",
    "i": "以下",
    "w": "は",
    "t": "と",
    "m": "も",
    "o": "の",
    "d": "で だ です",
    "e": "て し",
    "v": "呼ぶ いう 言う 称する 称す 書く 表記 呼称 よぶ",
}
_ENGLISH_CUES = {
    "a": "also commonly popularly simply alternatively hereinafter hereafter",
    "k": "known called referred abbreviated written spelled",
    "s": "as to",
    "b": "is was are were",
    "h": "the a an",
    "w": "which",
    "r": "or",
}


class _Pattern(NamedTuple):
    regex: re.Pattern[bytes]  # Has the groups `term` and `alias`.
    rule: Rule


def _compile_pattern(template: str, rule: Rule) -> _Pattern:
    """Expand TERM and ALIAS, which each match a whole noun phrase in optional quotation marks."""
    phrase = "[NF][NFS]{0,4}+(?<=[NS])"
    pattern = template.replace("TERM", f"(?<![NFSLo#-])q?(?P<term>{phrase})q?")
    return _Pattern(re.compile(pattern.replace("ALIAS", f"q?(?P<alias>{phrase})q?").encode()), rule)


_TOPIC = r"TERM(?:\([^().$]{1,30}\))?q?t?w,?"  # Xは, Xとは or X(reading)は
_GLOSS_PATTERN = _compile_pattern(r"TERM\(ALIAS\)", _GLOSS)
_JAPANESE_PATTERNS = [
    _compile_pattern(r"TERM(?:\((?:[^().$c]{1,8},)?|,)ce?[:w,]?ALIAS(?=[),.])", _STATED_ALIAS),
    _compile_pattern(r"TERM\(i,?ALIAS(?=[)t])", _STATED_ALIAS),
    _compile_pattern(r"TERM\(ALIAStm[)v]", _STATED_ALIAS),
    _compile_pattern(rf"[.$]{_TOPIC}(?:ce?,?)?ALIAS(?:tmv|oc[.d])", _STATED_ALIAS),
    _compile_pattern(r"[.$]TERMoc[w:],?ALIAS[.d]", _STATED_ALIAS),
    _compile_pattern(rf"\${_TOPIC}[^.$]{{1,60}}\.(?:ce?[:w,]?|(?=q?[NFS]+q?tmv))ALIAS[.dt]", _TOPIC_ALIAS),
]
_ENGLISH_PATTERNS = [
    _compile_pattern(r"TERM(?:\(|,)(?:wb)?a+ks*h?ALIAS(?=[),.])", _STATED_ALIAS),
    _compile_pattern(r"[.$]h?TERMba+ks*h?ALIAS(?=[,.])", _STATED_ALIAS),
]
_PARENTHESIZED_WORD = re.compile(rb"\(N\)")


def find_stated_pairs(index: TermIndex) -> Iterator[Candidate]:
    """Yield the pairs that the text states. Their terms of several words are added to `index`."""
    classes = index.encode_tokens(_classify_terms(index))
    for regex, rule in _JAPANESE_PATTERNS if index.tokens.is_japanese else _ENGLISH_PATTERNS:
        for match in regex.finditer(classes):
            if pair := _read_pair(index, match):
                _mark_statement(index, match)
                yield _classify_statement(index, *pair, rule)._replace(statement_index=match.start("alias"))
    yield from _find_glosses(index, classes)
    yield from _find_defined_acronyms(index, classes)


def _classify_terms(index: TermIndex) -> list[str]:
    is_japanese = index.tokens.is_japanese
    cues = _PUNCTUATION | (_JAPANESE_CUES if is_japanese else _ENGLISH_CUES)
    class_by_cue = {cue: token_class for token_class, words in cues.items() for cue in words.split()}

    def classify_term(term: Term, slots: int) -> str:
        if term.roles & TokenRole.SENTENCE_END:
            return "$" if term.roles & TokenRole.TEXT_END else "."
        if term.roles & TokenRole.NUMBER:
            return "#"
        cue = term.word if is_japanese else term.surface.lower()
        return class_by_cue.get(cue) or _CLASS_BY_SLOTS.get(slots, " ")

    return list(map(classify_term, index.tokens.terms, get_phrase_slots(index.tokens).tolist(), strict=True))


def _read_term(index: TermIndex, start: int, stop: int) -> str | None:
    """Return the term of the tokens `start:stop`, which is added to `index`, or None if it is not one."""
    terms = index.tokens.get_terms(start, stop)
    text = terms[0].word if len(terms) == 1 else fold_text(join_surfaces(terms))
    return text if len(text) > 1 and index.add_term(text, [term.word for term in terms]) else None


def _read_pair(index: TermIndex, match: re.Match[bytes]) -> tuple[str, str] | None:
    term, alias = (_read_term(index, *match.span(group)) for group in ("term", "alias"))
    if not term or not alias or term == alias:
        return None
    # English text quotes a name in its original script, which nobody searches that text for.
    return (term, alias) if index.tokens.is_japanese or max(term + alias) < "\u0250" else None


def _mark_statement(index: TermIndex, match: re.Match[bytes]) -> None:
    for group in ("term", "alias"):
        index.is_stated[slice(*match.span(group))] = True


def _classify_statement(index: TermIndex, term: str, alias: str, rule: Rule) -> Candidate:
    short_form, long_form = sorted((term, alias), key=len)
    if short_form in long_form:
        return Candidate(long_form, short_form, _GENERIC_ALIAS)
    if _is_abbreviation(index, short_form, long_form):
        return Candidate(long_form, short_form, _STATED_ABBREVIATION)
    rare_count, frequent_count = sorted(index.counts.get(word, 1) for word in (term, alias))
    is_common_english = any(
        has_lemma(word) and 2 * index.name_counts[word] < index.counts.get(word, 0)
        for word in (term, alias)
        if not index.tokens.is_japanese
    )
    is_generic = is_common_english or frequent_count > _MAX_FREQUENCY_RATIO * rare_count
    return Candidate(term, alias, _GENERIC_ALIAS if is_generic else rule)


def _is_abbreviation(index: TermIndex, short_form: str, long_form: str) -> bool:
    if short_form.isascii():
        return is_acronym(index, short_form) and short_form.lower() in list_initials(long_form.lower())
    return len(short_form) < len(long_form) and is_subsequence(short_form, long_form)


def _find_glosses(index: TermIndex, classes: bytes) -> Iterator[Candidate]:
    """Yield the pairs `term (gloss)`. Most parentheses hold a location, a date or an example instead."""
    matches_by_pair = defaultdict(list)
    for match in _GLOSS_PATTERN.regex.finditer(classes):
        if pair := _read_pair(index, match):
            matches_by_pair[pair].append(match)
    totals: Counter[str] = Counter()
    for (term, gloss), matches in matches_by_pair.items():
        totals.update({term: len(matches), gloss: len(matches)})
    for (term, gloss), matches in matches_by_pair.items():
        reverse_count = len(matches_by_pair.get((gloss, term), ()))
        count = len(matches) + reverse_count
        if 2 * count < totals[gloss] or 4 * count < totals[term]:  # The gloss of many terms is a category.
            continue
        short_form, long_form = sorted((term, gloss), key=len)
        if short_form in long_form or (_LOCATION.search(gloss) and not _LOCATION.search(term)):
            continue
        for match in matches:
            _mark_statement(index, match)
        if _is_abbreviation(index, short_form, long_form):
            yield Candidate(long_form, short_form, _GLOSSED_ABBREVIATION, matches[0].start("alias"))
        else:
            rule = (
                _MUTUAL_GLOSS
                if reverse_count
                else _REPEATED_GLOSS
                if count >= _MIN_REPEATED_COUNT
                else _GLOSS
            )
            yield Candidate(term, gloss, rule, matches[0].start("alias"))


def _find_defined_acronyms(index: TermIndex, classes: bytes) -> Iterator[Candidate]:
    """Yield each acronym in parentheses with the preceding words whose initials spell it."""
    for match in _PARENTHESIZED_WORD.finditer(classes):
        stop = match.start()
        [acronym] = index.tokens.get_terms(stop + 1, stop + 2)
        if not (acronym.word[1:] and is_acronym(index, acronym.word) and classes[stop - 1] in b"NF"):
            continue
        for start in range(stop - 1, max(0, stop - _MAX_EXPANSION_TOKEN_COUNT), -1):
            if classes[start] in b".$()":
                break
            initials = list_initials(fold_text(join_surfaces(index.tokens.get_terms(start, stop))))
            if classes[start] in b"NF" and acronym.word.lower() in initials:
                if expansion := _read_term(index, start, stop):
                    index.is_stated[start : stop + 2] = True
                    yield Candidate(expansion, acronym.word, _DEFINED_ACRONYM, stop)
                break
