"""Prepare Japanese text for MeCab: clean it, and rewrite the spellings that MeCab would split wrongly."""

import re
import unicodedata

from simstore.text import mecab
from simstore.text.english import ABBREVIATION_PERIOD
from simstore.text.normalization import DASHES, clean_text
from simstore.text.urls import remove_addresses

_DASH_CLASS = f"[{DASHES}‐‑−－]"
_DASH_AFTER_KATAKANA = re.compile(f"{_DASH_CLASS}(?<=[ァ-ヺ].)")
_DASHED_KATAKANA = re.compile(f"(?<![ァ-ヺー])([ァ-ヺー]{{2,}}+)({_DASH_CLASS})(?=([ァ-ヺー]*+))")
# Only at the end of a word or of an adjective's stem. Inside a word, it spells a loanword: けーき.
_STRETCH_MARK = re.compile("[ー〜~](?<=[ぁ-ゖ].)(?:(?<=ー)(?![ぁ-ゖ])|[〜~]*+(?=[いなねよっ。、!?]|です|$))")
_STRETCH_CONTEXT_LENGTH = 8  # Characters on each side of a mark that MeCab is given.
_KANA_BY_VOWEL = {
    "A": "あ",
    "I": "い",
    "U": "う",
    "E": "い",
    "O": "う",
}  # The usual spelling of a long vowel.
# Directly after a verb, MeCab can attach the verb's last kana to a conjunction: それ + るまた + は.
_CONJUNCTION = re.compile(
    "[まあもおな](?<=[うくぐすつぬぶむるいた].)(?:(?<=ま)たは|(?<=あ)るいは|(?<=も)しくは|(?<=お)よび|(?<=な)らびに)"
)
_ABBREVIATION_PERIOD = re.compile(ABBREVIATION_PERIOD, re.VERBOSE | re.ASCII)


def prepare_text(text: str) -> str:
    text = mecab.replace_unsupported_characters(text)
    if _DASH_AFTER_KATAKANA.search(text):
        text = _DASHED_KATAKANA.sub(_isolate_separator, text)
    text = remove_addresses(clean_text(text))
    if ". " in text:
        text = _ABBREVIATION_PERIOD.sub("", text)
    return _CONJUNCTION.sub(r" \g<0>", respell_long_vowels(text))


def respell_long_vowels(text: str) -> str:
    """Keep each ー after hiragana, spell it as a vowel or drop it, whichever MeCab finds most likely."""
    return _STRETCH_MARK.sub(_choose_long_vowel, text)


def _choose_long_vowel(match: re.Match[str]) -> str:
    before = match.string[max(match.start() - _STRETCH_CONTEXT_LENGTH, 0) : match.start()]
    after = match.string[match.end() : match.end() + _STRETCH_CONTEXT_LENGTH]
    vowel = _KANA_BY_VOWEL.get(unicodedata.name(before[-1])[-1], "")
    return min((match[0], vowel, ""), key=lambda spelling: mecab.compute_path_cost(before + spelling + after))


def _isolate_separator(match: re.Match[str]) -> str:
    """Put a space before a dash that separates two words (ロシア―日本), so that it does not become ー."""
    left, dash, right = match.groups()
    is_long_vowel = mecab.has_entry(f"{left}ー{right}") or mecab.has_entry(f"{left}ー")
    is_separator = not is_long_vowel and mecab.has_entry(left) and (not right or mecab.has_entry(right))
    return f"{left} {dash}" if is_separator else match[0]
