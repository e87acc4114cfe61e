"""Text clean-up and case folding, which give each word one canonical spelling.

The SQL macro `_list_spellings` in sql/words.sql reproduces `list_spellings`. It maps characters with the
output of `build_character_table`, and repeats `_FOOTNOTE_RULE` and `_KANA_RULES`.
"""

import re
import unicodedata
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache
from typing import NamedTuple

DASHES = "-–—―─━"  # Those that are typed for ー and remain after the character mapping.

_INVISIBLE_CLASS = (  # Unicode's assigned default-ignorable code points, which include variation selectors.
    "\xad\u034f\u061c\u115f\u1160\u17b4\u17b5\u180b-\u180f\u200b-\u200f\u202a-\u202e\u2060-\u206f\u3164"
    "\ufe00-\ufe0f\ufeff\uffa0\U0001d173-\U0001d17a\U000e0000-\U000e01ef"
)
_SIGN_CLASS = "¼-¾⅐-⅟№℡℻①-⒛⓪-⓿❶-➓㉑-㉟㊀-㊿"  # NFKC would merge these into an adjacent word.
# Pairs of a radical and its ideograph. NFKC maps the last four to forms that Japanese does not use.
_RADICAL_PAIRS = (
    "⺂乛⺃乚⺄乙⺅亻⺆冂⺉刂⺊卜⺋㔾⺌小⺍小⺎兀⺏尣⺐尢⺒巳⺓幺⺔彑⺖忄⺗心⺘扌⺙攵⺛旡⺜日⺝月⺞歺"
    "⺠民⺡氵⺢氺⺣灬⺤爫⺥爫⺦丬⺧牛⺨犭⺩王⺫目⺬示⺭礻⺯糹⺰纟⺱罓⺲罒⺹耂⺺肀⺻聿⺼肉⺽臼⺾艹⺿艹"
    "⻀艹⻁虎⻂衤⻃覀⻄西⻅见⻆角⻈讠⻉贝⻊足⻋车⻌辶⻍辶⻎辶⻏邑⻐钅⻑長⻒镸⻓长⻔门⻖阝⻗雨⻘青⻙韦"
    "⻚页⻛风⻜飞⻝食⻞食⻟飠⻠饣⻡首⻢马⻣骨⻤鬼⻥鱼⻦鸟⻧卤⻨麦⻩黄⻪黾⻫斉⻬齐⻭歯⻮齿⻯竜⻰龙⻱龜"
    "⻲亀⼾戸⾭青⿈黄⿊黒"
)
_REPLACEMENTS = {
    **dict(zip(_RADICAL_PAIRS[::2], _RADICAL_PAIRS[1::2], strict=True)),
    **dict.fromkeys("‐‒−⁃˗", "-"),
    **dict.fromkeys("’‘‛ʼ´′`", "'"),
    **dict.fromkeys("™℠®©", " "),
    "゛": "\u3099",
    "゜": "\u309a",
}
_MAPPED_CLASS = _INVISIBLE_CLASS + _SIGN_CLASS + "".join(_REPLACEMENTS)
# NFKC is fast on Japanese only if the text is already normalized. Most exceptions are full-width ASCII.
_MAPPED_CHARACTER = re.compile(f"[{_MAPPED_CLASS}\uff01-\uff5e\u3000⁰¹²³⁴-⁹]")
_INVISIBLE_CHARACTER = re.compile(f"[{_INVISIBLE_CLASS}]")
_SIGN = re.compile(f"[{_SIGN_CLASS}]")
_SUPERSCRIPT = re.compile("[⁰¹²³⁴-⁹]")

# Each rule is a (pattern, replacement) that means the same in Python and in DuckDB's RE2.
# A footnote mark or an exponent is split off, but km² stays one word.
_FOOTNOTE_RULE = ("([0-9]|[A-Za-z]{3})([⁰¹²³⁴-⁹])", r"\1 \2")
_KANA_RULES = (
    # U+200B temporarily protects a dash that is punctuation: ロシア-アメリカ, タイプ-A, データ――.
    (
        f"([ァ-ヺー]{{3}})([{DASHES}][ァ-ヺー]{{4}})|([ァ-ヺ])([{DASHES}][{DASHES}>0-9A-Za-z])",
        "\\1\\3\u200b\\2\\4",
    ),
    (f"([ァ-ヂツ-ヲヴ])[{DASHES}]ー*|ー+", r"\1ー"),  # ー never follows ッ or ン.
    ("\u200b", ""),
    (
        "([かきくけこさしすせそたちつてとはひふへほカキクケコサシスセソタチツテトハヒフヘホ])[ゞヾ]",
        "\\1\\1\u3099",
    ),
    ("([ぁ-ゖァ-ヺ]{2})(?:〳〵|〱)|([ぁ-ゖァ-ヺ])[ゝゞヽヾ]+", r"\1\1\2\2"),
)
_KANA_RULE_TRIGGER = re.compile(f"[{DASHES}ーゝゞヽヾ〳〱](?<=[ぁ-ヿ].)(?<![^ー]ー)")
_OUTER_WHITESPACE = " \t\r\n"

_keeps_case = ContextVar("keeps_case", default=False)


class Spellings(NamedTuple):
    """The spellings under which a word may be stored, in lookup order."""

    typed: str
    cleaned: str  # For a source that keeps case.
    folded: str


def clean_text(text: str) -> str:
    """Apply NFKC, unify characters that print alike, and spell out kana marks. Case is preserved."""
    if text.isascii():
        return text.replace("`", "'")
    return _apply_kana_rules(_map_characters(text))


def fold_text(text: str) -> str:
    """Apply `clean_text` and case folding. Case folding can denormalize a string, so NFKC is repeated."""
    if text.isascii():
        return text.lower().replace("`", "'")
    return _apply_kana_rules(unicodedata.normalize("NFKC", _map_characters(text).casefold()))


def normalize_word(word: str) -> str:
    """Return the form in which `word` is stored: trimmed, cleaned and, outside `preserve_case`, folded."""
    return (clean_text(word) if _keeps_case.get() else fold_text(word)).strip(_OUTER_WHITESPACE)


@contextmanager
def preserve_case(enabled: bool = True) -> Iterator[None]:
    """Make `normalize_word` keep case in this thread, if `enabled`. `fold_text` is not affected."""
    with _keeps_case.set(enabled):
        yield


def restore_case(surface: str, word: str) -> str:
    """Give the folded `word` the case of `surface`, as far as they agree: Apples, apple gives Apple."""
    surface = clean_text(surface).strip()
    if fold_text(surface) == word:
        return surface
    differences = (
        index for index, pair in enumerate(zip(surface, word, strict=False)) if pair[0].lower() != pair[1]
    )
    prefix_length = next(differences, min(len(surface), len(word)))
    return surface[:prefix_length] + word[prefix_length:]


def list_spellings(word: str) -> Spellings:
    word = replace_surrogates(word)
    return Spellings(
        word, clean_text(word).strip(_OUTER_WHITESPACE), fold_text(word).strip(_OUTER_WHITESPACE)
    )


@cache
def build_character_table() -> dict[str, list[str]]:
    """Return the columns `ch, cleaned, folded`, with a row for every character that `fold_text` changes."""
    # Of the planes above 2, only the start of plane 14 has such characters.
    starts = [*range(0, 0x30000, 256), 0xE0000, 0xE0100]
    blocks = ("".join(map(chr, range(start, start + 256))) for start in starts)
    characters = [
        character
        for block in blocks
        if fold_text(block) != block
        for character in block
        if fold_text(character) != character
    ]
    return {
        "ch": characters,
        "cleaned": list(map(clean_text, characters)),
        "folded": list(map(fold_text, characters)),
    }


def replace_surrogates(text: str) -> str:
    """Replace each lone surrogate with `?`, because it cannot be stored or printed as UTF-8.

    Python represents the undecodable bytes of a command-line argument as surrogates.
    """
    return text.encode(errors="replace").decode()


def _map_characters(text: str) -> str:
    mapped_text = text
    if _MAPPED_CHARACTER.search(text):
        if _SUPERSCRIPT.search(text):
            text = re.sub(*_FOOTNOTE_RULE, text)
        mapped_text = _MAPPED_CHARACTER.sub(_map_match, text)
    normalized_text = unicodedata.normalize("NFKC", mapped_text)
    if normalized_text == mapped_text:
        return normalized_text
    return _MAPPED_CHARACTER.sub(_map_match, normalized_text)  # NFKC can produce one: U+2011 gives U+2010.


def _map_match(match: re.Match[str]) -> str:
    return _map_character(match[0])


@cache
def _map_character(character: str) -> str:
    if character in _REPLACEMENTS:
        return _REPLACEMENTS[character]
    if _INVISIBLE_CHARACTER.match(character):
        return ""
    normalized = unicodedata.normalize("NFKC", character)
    if _SIGN.match(character):
        return f" {int(unicodedata.numeric(character)) if normalized == character else normalized} "
    return _REPLACEMENTS.get(normalized, normalized)


def _apply_kana_rules(text: str) -> str:
    if not _KANA_RULE_TRIGGER.search(text):
        return text
    for pattern, replacement in _KANA_RULES:
        text = re.sub(pattern, replacement, text)
    return unicodedata.normalize("NFC", text)
