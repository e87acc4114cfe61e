"""The dictionary forms and the kana reading of a single word."""

import re

from simstore.text import english, mecab
from simstore.text.japanese_repairs import respell_long_vowels
from simstore.text.normalization import list_spellings, normalize_word, restore_case

ENGLISH_SEPARATOR = re.compile(r"[\s,;:!?\"()-]+")
ENGLISH_NEGATION = re.compile(r"not|no|non|anti|un|never|neither|nor|without|cannot|\w+n't")

_JAPANESE_CHARACTER = re.compile("[ぁ-\U0010ffff]")
_JAPANESE_NEGATIONS = ("ない", "無い", "ぬ", "ず", "まい", "なし", "無し")
_INFLECTED_POS = ("動詞", "形容詞", "接尾辞")
_ENDING_POS = ("助動詞", "補助記号")
_CONNECTIVES = ("て", "で")
# Other particles, such as まで and しか, add a meaning of their own.
_REMOVABLE_PARTICLES = frozenset({*_CONNECTIVES, *"ばがをはにのもへとねよ", "たり", "だり", "ながら"})
# Verbs and adjectives that add only aspect, voice or politeness to the preceding word.
_AUXILIARIES = ("いる", "ある", "おる", "おく", "しまう", "くる", "いく", "みる", "くださる")
_LIGHT_VERBS = ("する", "できる", "出来る")
# (inflected suffix, base suffix). simplemma has one lemma per word, so "leaves" needs these to yield "leaf".
_ENGLISH_SUFFIX_RULES = (("ves", "f"), ("ves", "fe"), ("ies", "y"), ("s", ""), ("es", ""))
_KATAKANA_TO_HIRAGANA = {code_point: code_point - 0x60 for code_point in range(ord("ァ"), ord("ヶ") + 1)}


def find_dictionary_forms(word: str) -> list[str]:
    """Return the candidate dictionary forms of `word`, most likely first, excluding `word` itself.

    悲しかった gives 悲しい, 排除した gives 排除する and 排除, and mice gives mouse. A negation is kept:
    食べなかった gives 食べない.
    """
    _, cleaned_word, word = list_spellings(word)
    forms = (
        _find_japanese_forms(respell_long_vowels(word)) if is_japanese(word) else _find_english_forms(word)
    )
    if cleaned_word != word:  # For a source that keeps case.
        forms = [spelling for form in forms for spelling in (restore_case(cleaned_word, form), form)]
    return [form for form in dict.fromkeys(forms) if form and form not in (word, cleaned_word)]


def is_japanese(word: str) -> bool:
    return bool(_JAPANESE_CHARACTER.search(word))


def is_negated(text: str) -> bool:
    """Return whether the folded `text` has a negating word."""
    if is_japanese(text):
        return any(map(is_japanese_negation, mecab.parse_word(text)))
    return any(map(ENGLISH_NEGATION.fullmatch, ENGLISH_SEPARATOR.split(text)))


def is_japanese_negation(morpheme: mecab.Morpheme) -> bool:
    """The ん of 食べません is one too."""
    return morpheme.base_form in _JAPANESE_NEGATIONS or (morpheme.pos, morpheme.base_form) == ("助動詞", "ん")


def get_kana_reading(word: str) -> str:
    """Return `word` in hiragana. Parts with no reading in UniDic, such as Latin letters, are unchanged."""
    word = normalize_word(word)
    if not word.isascii():
        word = "".join(morpheme.kana or morpheme.surface for morpheme in mecab.parse_word(word))
    return word.translate(_KATAKANA_TO_HIRAGANA)


def _find_japanese_forms(word: str) -> list[str]:
    """Remove trailing morphemes one at a time, converting each new last morpheme to its base form."""
    morphemes = mecab.parse_word(word)
    forms: list[str] = []
    while morphemes:
        surface, pos, base_form, _ = last_morpheme = morphemes.pop()
        stem = "".join(morpheme.surface for morpheme in morphemes)
        if pos.endswith("記号") and surface.isalpha():  # Kana tagged as a symbol: the analysis has failed.
            break
        if is_japanese_negation(last_morpheme):
            return [*forms, stem + base_form]
        if pos in _ENDING_POS or (pos == "助詞" and surface in _REMOVABLE_PARTICLES):
            continue
        forms.append(stem + (base_form if pos in _INFLECTED_POS else surface))
        if not morphemes or not _is_inflection(morphemes, base_form):
            break
    return forms


def _is_inflection(stem: list[mecab.Morpheme], base_form: str) -> bool:
    """Return whether `base_form` only inflects `stem`. In 口にする and 隙間ない, it is a word of its own."""
    previous = stem[-1]
    if base_form in _LIGHT_VERBS:
        return previous.pos in ("名詞", "接尾辞", "副詞")
    if base_form == "さ":
        return True
    follows_connective = previous.surface in _CONNECTIVES and len(stem) > 1 and stem[-2].pos != "名詞"
    follows_adjective = base_form == "ある" and previous.pos == "形容詞"
    return base_form in _AUXILIARIES and (follows_connective or follows_adjective)


def _find_english_forms(phrase: str) -> list[str]:
    """Lemmatize the last word of `phrase`."""
    prefix, space, word = english.normalize_token(phrase).rpartition(" ")
    lemma = english.get_lemma(word)
    forms = [word, lemma]
    if lemma != word or not english.has_lemma(word):
        forms += [word.removesuffix(old) + new for old, new in _ENGLISH_SUFFIX_RULES if word.endswith(old)]
    return [prefix + space + form for form in forms]
