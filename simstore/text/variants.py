"""Spelling variants: other ways to write the same word, never other words with the same sound.

UniDic decides for the Japanese spellings that it lists. Rules cover other kana words, and English.
"""

import re
from collections.abc import Collection, Iterable, Iterator
from typing import NamedTuple

from simstore.text.english_variants import iterate_english_variants
from simstore.text.forms import is_japanese
from simstore.text.normalization import fold_text
from simstore.text.tokens import Term
from simstore.text.unidic import KANJI, Lexeme, find_lexeme, list_lexeme_spellings, list_lexemes

_KANA_WORD = re.compile("[ぁ-ゖー]{3,}|[ァ-ヶー]{3,}")
_SWAPPED_KANA = {
    source: target
    for hiragana in range(ord("ぁ"), ord("ゖ") + 1)
    for source, target in ((hiragana, hiragana + 0x60), (hiragana + 0x60, hiragana))
}
# A final ー that stands for -er, -or or -y is optional after three or more kana.
_OPTIONAL_LONG_VOWEL = re.compile("(.*[ァ-ヺー]{2}[カガサザタダナバパマャヤラワァィリ])(ー?)")
_V_SYLLABLES = {"ヴァ": "バ", "ヴィ": "ビ", "ヴェ": "ベ", "ヴォ": "ボ", "ヴ": "ブ"}
_V_SYLLABLE = re.compile("|".join(_V_SYLLABLES))


class Variant(NamedTuple):
    word: str  # The vocabulary's spelling.
    kind: str


def build_variants(vocabulary: Collection[str]) -> dict[str, Variant]:
    """Map each other spelling of a word in `vocabulary` to that word. Keys are folded.

    A spelling that could stand for two different words of `vocabulary` is omitted. A key can itself be in
    `vocabulary`, and then maps to another of its spellings there.
    """
    # With a source that keeps case, a variant stands for the lower-case word if there is one.
    words = {word if word == word.lower() else fold_text(word): word for word in sorted(vocabulary)}
    variants: dict[str, Variant] = {}
    for word, stored_word in words.items():
        for spelling, kind in _iterate_rule_variants(word):
            if spelling != word:
                variants.setdefault(spelling, Variant(stored_word, kind))
    for spelling in {spelling for word in words for spelling in _iterate_listed_spellings(word)}:
        if variant := _select_listed_variant(spelling, words):
            variants[spelling] = Variant(words[variant.word], variant.kind)
    return variants


def respell_terms(terms: Iterable[Term], vocabulary: Collection[str]) -> dict[Term, str]:
    """Map each of `terms` whose word is not in `vocabulary` to its variant there, if it has one.

    A morpheme takes the lexeme that MeCab chose in context: the verb もつ is 持つ, and the noun is not.
    """
    oov_terms = [term for term in terms if term.word not in vocabulary and term.pos != "proper_noun"]
    candidates = list_variant_candidates({term.word for term in oov_terms})
    variants = build_variants(candidates.intersection(vocabulary))
    words = {}
    for term in oov_terms:
        if term.context_id and is_japanese(term.word) and list_lexemes(term.word):
            lexeme = find_lexeme(term.surface, term.context_id)
            if lexeme and (word := _select_spelling(term.word, lexeme, vocabulary)):
                words[term] = word
        elif term.word in variants:
            words[term] = variants[term.word].word
    return words


def list_variant_candidates(words: Iterable[str]) -> set[str]:
    """Return the spellings that `words` can be variants of, for a vocabulary that can only be probed.

    A rule that loses information, such as the removal of an accent, is not inverted.
    """
    return {
        spelling
        for word in words
        for spelling in (*_iterate_listed_spellings(word), *dict(_iterate_rule_variants(word)))
    }


def _iterate_listed_spellings(word: str) -> Iterator[str]:
    if is_japanese(word):
        for lexeme in list_lexemes(word):
            yield from list_lexeme_spellings(lexeme)


def _select_listed_variant(spelling: str, words: Collection[str]) -> Variant | None:
    """Return the one word of `words` that shares a lexeme with `spelling`, if there is exactly one."""
    if len(spelling) == 1 and not KANJI.match(spelling):
        return None
    lexemes = list_lexemes(spelling)
    if spelling in words and len(lexemes) > 1:
        return None
    matches = {word: lexeme for lexeme in lexemes if (word := _select_spelling(spelling, lexeme, words))}
    if len(matches) != 1:
        return None
    [(word, lexeme)] = matches.items()
    kanji, word_kanji = set(KANJI.findall(spelling)), set(KANJI.findall(word))
    if not kanji or not word_kanji:
        return Variant(word, "kana")
    if kanji <= word_kanji or word_kanji <= kanji:
        return Variant(word, "okurigana")
    # 撮る and 取る share a lemma, as do 漢 and 男, but a vocabulary that has both distinguishes their senses.
    is_distinct_sense = spelling in words and (lexeme.is_inflected or len(spelling) == 1)
    return None if is_distinct_sense else Variant(word, "kanji")


def _select_spelling(spelling: str, lexeme: Lexeme, words: Collection[str]) -> str | None:
    """Return the spelling of `lexeme` in `words` that is closest to `spelling`."""
    candidates = [
        word
        for word in list_lexeme_spellings(lexeme)
        if word in words and word != spelling and _can_stand_for(word, lexeme)
    ]
    kanji = set(KANJI.findall(spelling))
    return max(candidates, key=lambda word: len(kanji.intersection(word)), default=None)


def _can_stand_for(word: str, lexeme: Lexeme) -> bool:
    """Return False for an ambiguous kana word: はし in a vocabulary need not mean 橋."""
    lexemes = list_lexemes(word)
    return len(lexemes) == 1 or bool(KANJI.search(word)) or (word >= "ァ" and lexemes[0] == lexeme)


def _iterate_rule_variants(word: str) -> Iterator[tuple[str, str]]:
    """Yield (spelling, kind). A rule never links two spellings that UniDic lists, such as ルビ and ルビー."""
    if not is_japanese(word):
        yield from iterate_english_variants(word)
        return
    for spelling, kind in _iterate_kana_variants(word):
        if not (list_lexemes(spelling) and list_lexemes(word)):
            yield spelling, kind


def _iterate_kana_variants(word: str) -> Iterator[tuple[str, str]]:
    if _KANA_WORD.fullmatch(word):
        yield word.translate(_SWAPPED_KANA), "kana"
    if match := _OPTIONAL_LONG_VOWEL.fullmatch(word):
        yield match[1] if match[2] else f"{word}ー", "kana"
    if "ヴ" in word:
        yield _V_SYLLABLE.sub(lambda match: _V_SYLLABLES[match[0]], word), "kana"
    if "・" in word[1:-1]:
        yield word.replace("・", ""), "punctuation"
