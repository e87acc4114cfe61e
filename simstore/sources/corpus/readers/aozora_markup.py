"""Aozora Bunko's inline markup: ruby, annotations, repeat marks and decomposed accents."""

import re
import unicodedata

from simstore.io.skipped import SkipCounter

_ANNOTATION = re.compile("(?P<placeholder>※?)［＃(?P<body>(?:[^［］\n]|［[^［］\n]*+］)*+)］")
# Annotations that separate words. Every other one may occur inside a word.
_TEXT_BY_ANNOTATION = {"割り注": "（", "割り注終わり": "）", "改行": "　"}
_RUBY = re.compile("《[^《》\n]*+》")
_JIS_CODE = re.compile(r"\b(?:第\d水準)?([12])-(\d\d?)-(\d\d?)")  # JIS X 0213 plane, row and cell.
_UNICODE_CODE = re.compile(r"U\+(?!D[89A-F]..\b|00[01])([0-9A-F]{4,5})\b")  # No surrogate or control.
_UNKNOWN_CHARACTER = "〓"

# The mark does not say how much it repeats. That is two morae or kanji, except in a few common words.
_REPEAT_MARK = re.compile(
    "(ところ|かわる|かはる|かえす|かへす|ひとり|一つ|(?:[ぁ-ゖァ-ヺー一-鿿][ゃゅょャュョ]?){2})／(″?)＼"
)
_VOICED_SOUND_MARK = "\u3099"

_ACCENTED_SPAN = re.compile("〔([^〔〕\n]*+)〕")
_COMBINING_MARKS = {
    "`": ("aeiou", "\u0300"),
    "'": ("aeiouy", "\u0301"),
    "^": ("aeiou", "\u0302"),
    "~": ("ano", "\u0303"),
    "_": ("aeiou", "\u0304"),
    ":": ("aeiouy", "\u0308"),
    "&": ("a", "\u030a"),
    ",": ("c", "\u0327"),
}
_LETTER_BY_NOTATION = {
    "ae&": "æ",
    "AE&": "Æ",
    "oe&": "œ",
    "OE&": "Œ",
    "s&": "ß",
    "o/": "ø",
    "O/": "Ø",
    "!@": "¡",
    "?@": "¿",
    **{
        letter + symbol: unicodedata.normalize("NFC", letter + combining_mark)
        for symbol, (letters, combining_mark) in _COMBINING_MARKS.items()
        for letter in letters + letters.upper()
    },
}
_ACCENT_NOTATION = re.compile("|".join(map(re.escape, _LETTER_BY_NOTATION)))


def remove_markup(text: str, skipped: SkipCounter) -> str:
    """Return `text` as plain text with the same line feeds, and count the dropped elements in `skipped`."""
    text, ruby_count = _RUBY.subn("", text.replace("｜", ""))
    if ruby_count:
        skipped.add_part("ruby", count=ruby_count)
    text = _ANNOTATION.sub(lambda annotation: _replace_annotation(annotation, skipped), text)
    if "＼" in text:
        text = _REPEAT_MARK.sub(_expand_repeat_mark, text)
    return _ACCENTED_SPAN.sub(_compose_accents, text)


def _replace_annotation(annotation: re.Match[str], skipped: SkipCounter) -> str:
    body = annotation["body"]
    if annotation["placeholder"]:
        if character := _decode_character(body):
            return character
        skipped.add_part("character without a code", body)
        return _UNKNOWN_CHARACTER
    skipped.add_part("annotation")
    return _TEXT_BY_ANNOTATION.get(body, "")


def _decode_character(description: str) -> str:
    """Return the character outside Shift_JIS whose code is in `description`, or "" if it has no code."""
    if code := _UNICODE_CODE.search(description):
        return chr(int(code[1], 16))
    if (code := _JIS_CODE.search(description)) and max(row := int(code[2]), cell := int(code[3])) <= 94:
        plane_prefix = b"\x8f" if code[1] == "2" else b""
        return (plane_prefix + bytes([0xA0 + row, 0xA0 + cell])).decode("euc_jis_2004", "ignore")
    return ""


def _expand_repeat_mark(match: re.Match[str]) -> str:
    """Expand いろ／＼ to いろいろ, and しみ／″＼ to しみじみ."""
    stem, is_voiced = match.groups()
    voiced_kana = unicodedata.normalize("NFC", stem[0] + _VOICED_SOUND_MARK)
    return stem + (voiced_kana + stem[1:] if is_voiced and len(voiced_kana) == 1 else stem)


def _compose_accents(span: re.Match[str]) -> str:
    """Convert 〔cafe'〕 to 〔café〕."""
    return _ACCENT_NOTATION.sub(lambda notation: _LETTER_BY_NOTATION[notation[0]], span[0])
