"""Abbreviations that the text uses without defining them: a word that is formed from parts of a compound."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence

from simstore.apps.synonyms.candidates import CONTRASTIVE_CHARACTERS, Candidate, Rule, list_numerals
from simstore.apps.synonyms.japanese_variants import Analyses
from simstore.apps.synonyms.term_index import TermIndex
from simstore.text.word_analysis import Entry

_CONTRACTION = Rule("abbreviation", "the first characters of its parts", 0.0, is_mutual=True)
_CLIPPING = Rule("abbreviation", "the start of a loanword", 0.5, is_mutual=True)
_ELLIPSIS = Rule("abbreviation", "a connecting part is omitted", 0.0, is_mutual=True)
_GIVEN_NAME = Rule("abbreviation", "the given name of one person", -1.0, is_mutual=True)
_INITIALISM = Rule("abbreviation", "the initials of its words", 0.0, is_mutual=True)
# A short form that is far more frequent is usually a word of its own: 文学 does not stand for 文化学.
_COINCIDENCE = Rule("abbreviation", "the characters of a more frequent word", -2.5, is_mutual=True)
# The omitted part usually narrows the meaning: 同志社女子大学 is not 同志社大学.
_OMISSION = Rule("abbreviation", "a part is omitted", -4.0, is_mutual=True)

_MIN_COUNT = 3
_MAX_PART_COUNT = 8
_MAX_FREQUENCY_RATIO = 3
_MIN_DOMINANCE = 0.8  # The share of one full name among all compounds that end in its given name.
_NOUN_POS = ("noun", "proper_noun")
_KATAKANA_WORD = re.compile("[ァ-ヺー]+")
_CONNECTING_PART = re.compile("的|時代|国|氏")
_MINOR_WORDS = frozenset({"of", "and", "for", "the", "in", "on", "to", "&"})


def find_japanese_abbreviations(index: TermIndex, analyses: Analyses) -> Iterator[Candidate]:
    nouns = [
        word for word in analyses if index.counts[word] >= _MIN_COUNT and index.pos_by_word[word] in _NOUN_POS
    ]
    short_forms = {word for word in nouns if len(word) > 1}
    prefixes = {word[:end] for word in short_forms for end in range(len(word) + 1)}
    for word in nouns:
        morphemes = analyses[word]
        if 1 < len(morphemes) <= _MAX_PART_COUNT:
            for pieces in _list_contractions(morphemes, prefixes):
                short_form = "".join(pieces)
                is_new_word = short_form in short_forms and short_form not in word
                if is_new_word and (rule := _classify_contraction(morphemes, pieces)):
                    is_common_word = index.counts[short_form] > _MAX_FREQUENCY_RATIO * index.counts[word]
                    yield Candidate(word, short_form, _COINCIDENCE if is_common_word else rule)
        if _KATAKANA_WORD.fullmatch(word) and not morphemes[0].is_name:
            for end in range(3, len(word) - 1):
                is_compound = end == len(morphemes[0].surface) or word[end:] in short_forms
                if word[:end] in short_forms and not is_compound:
                    yield Candidate(word, word[:end], _CLIPPING)
    yield from _find_given_names(index, analyses, short_forms)


def find_initialisms(index: TermIndex) -> Iterator[Candidate]:
    for word, count in index.counts.items():
        if count >= _MIN_COUNT and word.count(" ") > 1:
            for initials in list_initials(word):
                if len(initials) > 2 and is_acronym(index, initials):
                    yield Candidate(word, initials, _INITIALISM)


def list_initials(phrase: str) -> list[str]:
    """Return the initials of a folded phrase, with and without those of words such as "of"."""
    words = re.findall(r"[^\s-]+", phrase)
    major_words = [word for word in words if word not in _MINOR_WORDS]
    return list(dict.fromkeys("".join(word[0] for word in group) for group in (words, major_words)))


def is_acronym(index: TermIndex, word: str) -> bool:
    """Return whether `word` is mostly in upper case. A rule for IT would match "it"."""
    return index.acronym_counts[word] > 0.8 * index.counts.get(word, 0)


def _list_contractions(morphemes: Sequence[Entry], prefixes: Collection[str]) -> list[tuple[str, ...]]:
    """Return the ways to take a piece of each morpheme, such that the pieces spell one of `prefixes`."""
    contractions: list[tuple[str, ...]] = [()]
    for index, entry in enumerate(morphemes):
        surface = entry.surface
        pieces = {surface, *([""] if index else [])}
        if not entry.is_person_name:
            pieces.add(surface[:2] if _KATAKANA_WORD.match(surface) else surface[0])
            if index == len(morphemes) - 1:
                pieces.add(surface[-1])  # 高等学校 gives 高校.
        contractions = [
            (*previous, piece)
            for previous in contractions
            for piece in sorted(pieces)
            if "".join(previous) + piece in prefixes
        ]
    return contractions


def _classify_contraction(morphemes: Sequence[Entry], pieces: Sequence[str]) -> Rule | None:
    """Return None if a number or a year is omitted, or a character that distinguishes siblings."""
    surfaces = [entry.surface for entry in morphemes]
    remainders = [surface.replace(piece, "", 1) for surface, piece in zip(surfaces, pieces, strict=True)]
    omitted_text = "".join(remainders)
    if (
        list_numerals(omitted_text)
        or CONTRASTIVE_CHARACTERS.intersection(omitted_text)
        or "年" in omitted_text
    ):
        return None
    if all(pieces):
        keeps_initials = all(map(str.startswith, surfaces, pieces, strict=True))
        return _CONTRACTION if keeps_initials or all(remainders) else _OMISSION
    kept_parts = [(surface, piece) for surface, piece in zip(surfaces, pieces, strict=True) if piece]
    if pieces.count("") == 1 and all(
        piece != surface and surface.startswith(piece) for surface, piece in kept_parts
    ):
        return _CONTRACTION  # 近畿日本鉄道 gives 近鉄.
    is_ellipsis = _CONNECTING_PART.fullmatch(omitted_text) and omitted_text in surfaces
    return _ELLIPSIS if is_ellipsis else _OMISSION


def _find_given_names(
    index: TermIndex, analyses: Analyses, short_forms: Collection[str]
) -> Iterator[Candidate]:
    """Yield each given name that ends one full name far more often than all others: 家康, 徳川家康."""
    compound_counts: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for word, morphemes in analyses.items():
        if len(morphemes) > 1 and morphemes[-1].is_person_name and morphemes[-1].surface in short_forms:
            compound_counts[morphemes[-1].surface][word] = index.counts[word]
    for given_name, counts in compound_counts.items():
        [(word, count)] = counts.most_common(1)
        is_full_name = len(analyses[word]) == 2 and analyses[word][0].is_person_name
        if is_full_name and count >= max(_MIN_COUNT, _MIN_DOMINANCE * counts.total()):
            yield Candidate(word, given_name, _GIVEN_NAME)
