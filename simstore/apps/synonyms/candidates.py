"""Candidate pairs, and the rules that propose them."""

import re
from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator
from itertools import combinations
from typing import NamedTuple

from simstore.apps.synonyms import SynonymKind

# A word that gains, loses or exchanges one of these becomes an opposite, a sibling or a different rank.
CONTRASTIVE_CHARACTERS = frozenset(
    "不非無未反副準権元前後旧新上下左右東西南北内外大中小少正従男女父母兄弟姉妹夫婦"
)
# A larger group is truncated, which bounds the number of pairs.
_MAX_GROUP_SIZE = 12
_NUMERAL = re.compile(r"[\d〇一二三四五六七八九十百千万]|\b[ivx]+\b")


class Rule(NamedTuple):
    """A reason to suspect that two terms are synonyms."""

    kind: SynonymKind
    reason: str  # For the evidence.
    prior: float  # The log-odds of a pair before its contexts are compared. Set by reading mined pairs.
    # Whether each term must fit the other's contexts. One direction suffices for a narrower term too.
    is_mutual: bool = False


class Candidate(NamedTuple):
    term: str
    alternative: str  # The form that may be ambiguous: the abbreviation, the alias or the kana spelling.
    rule: Rule
    statement_index: int | None = None  # A token index in a sentence that states the pair.
    expands_term: bool = True  # Whether the source of the pair allows `term` => `alternative`.
    expands_alternative: bool = True


def iter_pairs_by_key(keyed_words: Iterable[tuple[Hashable, str]]) -> Iterator[tuple[str, str]]:
    """Yield the pairs of words that share a key. Pass the most frequent words first."""
    groups: defaultdict[Hashable, list[str]] = defaultdict(list)
    for key, word in keyed_words:
        groups[key].append(word)
    for group in groups.values():
        yield from combinations(group[:_MAX_GROUP_SIZE], 2)


def list_numerals(word: str) -> list[str]:
    """Return the digits, kanji numerals and Roman numerals of a folded word."""
    return _NUMERAL.findall(word.lower())


def is_subsequence(short: str, long: str) -> bool:
    characters = iter(long)
    return all(character in characters for character in short)
