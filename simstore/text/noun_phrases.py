"""Which tokens can be part of a noun phrase. English has no tags, so a word's possible classes decide."""

import re

import numpy as np

from simstore.text.token_array import TokenArray
from simstore.text.tokens import Term, TokenRole
from simstore.types import IntArray


class PhraseSlot:
    """Bit flags for the positions that a term can have in a noun phrase."""

    FIRST = 1
    INNER = 2
    LAST = 4
    ANY = FIRST | INNER | LAST


_ENGLISH_LINKS = ("of", "no")  # Bank of Japan, Minamoto no Yoritomo
# Japanese nouns and affixes that relate a phrase to the sentence, and are not part of a term.
_JAPANESE_RELATIONAL_WORD = re.compile(
    "さん|さま|たち|達|ら|等|ども|ごと|毎|頃|ごろ|ずつ|さ|以[上下前後降来外内]|その後|現在|当時|当初|今日|近年|"
    "のち|多く|全て|すべて|一部|場合|結果|通称|略称|別名|別称|愛称|俗称|参照|各|同|約|第|全|計|旧|現"
)


def get_phrase_slots(tokens: TokenArray) -> IntArray:
    """Return the `PhraseSlot` flags of each term. Shape (term_count,)."""
    classify_term = _classify_japanese_term if tokens.is_japanese else _classify_english_term
    return np.fromiter(map(classify_term, tokens.terms), np.uint8, len(tokens.terms))


def _classify_japanese_term(term: Term) -> int:
    if term.roles & TokenRole.STOPWORD or _JAPANESE_RELATIONAL_WORD.fullmatch(term.word):
        return 0
    if term.pos in ("prefix", "adjectival_noun"):
        return PhraseSlot.FIRST | PhraseSlot.INNER
    if term.pos == "suffix":
        return PhraseSlot.INNER | PhraseSlot.LAST if term.surface == term.word else 0
    return PhraseSlot.ANY if term.roles & TokenRole.NOUN else 0


def _classify_english_term(term: Term) -> int:
    if term.surface in _ENGLISH_LINKS:
        return PhraseSlot.INNER
    if term.roles & TokenRole.STOPWORD or not term.word[:1].isalpha():
        return 0
    if term.surface.endswith("'s"):
        return 0
    if not term.surface.islower():
        return PhraseSlot.ANY
    from lemminflect import getAllLemmas

    word_classes = getAllLemmas(term.surface).keys()
    if not word_classes or ("NOUN" in word_classes and not term.surface.endswith("ed")):
        return PhraseSlot.ANY
    return PhraseSlot.FIRST | PhraseSlot.INNER if "ADJ" in word_classes else 0
