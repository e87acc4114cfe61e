"""English spelling variants: hyphenation, British spellings, diacritics and romanized Japanese."""

import re
import unicodedata
from collections.abc import Iterator

from simstore.apps.synonyms.candidates import Candidate, Rule, iter_pairs_by_key
from simstore.apps.synonyms.term_index import TermIndex
from simstore.text.english import has_lemma
from simstore.text.english_variants import iterate_english_variants

_HYPHENATION = Rule("variant", "same spelling but for hyphens, spaces or accents", 2.5)
# Short parts often spell another word: re-sign, Shin-o.
_SHORT_HYPHENATION = Rule("variant", "same short spelling but for hyphens, spaces or accents", 0.5)
_REGIONAL_SPELLING = Rule(
    "variant", "British and American spelling", 5.5
)  # Listed, so contexts cannot refute it.
_ROMANIZATION = Rule("variant", "same romanized Japanese", 0.0)

_MIN_DISTINCTIVE_LENGTH = 7
_SEPARATOR = re.compile(r"(?<!\d)[-. ]|[-. ](?!\d)|[\u0300-\u036f]")  # One between two digits is significant.
_ROMANIZED_WORD = re.compile("(?:[kstnhmrgzdbpfjwyc]{0,3}[aiueo]|[nm])+")
_ROMANIZATION_VARIATION = re.compile("(?<=o)[ou]|(?<=u)u")
_LABIAL_NASAL = re.compile("m(?=[bpm])")


def find_english_variants(index: TermIndex) -> Iterator[Candidate]:
    """Yield the variants among the words in Latin letters, of a corpus in any language."""
    spellings = {
        word: spelling
        for word in index.counts
        if (spelling := _remove_separators(word)).isascii() and spelling[:1].isalpha() and spelling[1:]
    }
    for first, second in iter_pairs_by_key((spelling, word) for word, spelling in spellings.items()):
        if first.replace("-", " ") == second.replace("-", " "):  # An analyser splits both alike.
            continue
        is_distinctive = (
            len(spellings[first]) >= _MIN_DISTINCTIVE_LENGTH or first[1:2] == "-" or second[1:2] == "-"
        )
        yield Candidate(first, second, _HYPHENATION if is_distinctive else _SHORT_HYPHENATION)

    words = [word for word in spellings if word.isalpha()]
    for word in (word for word in words if index.name_counts[word] < index.counts[word]):
        for spelling, kind in iterate_english_variants(word):
            if kind == "regional" and spelling in index.counts and any(map(has_lemma, (word, spelling))):
                yield Candidate(word, spelling, _REGIONAL_SPELLING)

    romanized_words = (word for word in words if len(word) >= _MIN_DISTINCTIVE_LENGTH - 1)
    keyed_words = (
        (_shorten_vowels(word), word) for word in romanized_words if _ROMANIZED_WORD.fullmatch(word)
    )
    for pair in iter_pairs_by_key(keyed_words):
        if not all(map(has_lemma, pair)):
            yield Candidate(*pair, _ROMANIZATION)


def _remove_separators(word: str) -> str:
    if word.isascii() and word.isalpha():
        return word
    return _SEPARATOR.sub("", unicodedata.normalize("NFD", word))


def _shorten_vowels(word: str) -> str:
    return _LABIAL_NASAL.sub("n", _ROMANIZATION_VARIATION.sub("", word))
