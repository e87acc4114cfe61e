"""Recover a morpheme's base form as written, where the analyzer printed only a lemma.

A UniDic or Sudachi lemma changes the spelling: 為る for し, 食べる for たべ, トウキョウ for 東京.
"""

import re

# A conjugation type and form in UniDic's terms, the ending of the surface form, and its replacement. `{}` is
# the last character of the lemma. The first matching rule applies.
_RULES = [
    (re.compile(conjugation), re.compile(f"(?:{ending})$"), replacement)
    for conjugation, ending, replacement in (
        ("(?!文語|助動詞).*,(終止|連体)形-一般", "", ""),
        ("[上下]一段.*,(未然|連用)形-一般", "", "る"),
        ("[上下]一段", "よう|りゃ|[れろよん]", "る"),
        ("五段.*,意志推量形", ".う", "{}"),
        ("五段.*,(未然形|連用形|仮定形-一般|命令形|..形-撥音便)", "[ぁ-ん]", "{}"),
        ("サ行変格", "しよう|すれ|しろ|せよ|[さしせ]", "する"),
        ("サ行変格", "じよう|ずれ|じろ|ぜよ|[じぜ]", "ずる"),
        ("カ行変格", "(?<=来)(よう|[れい])?", "る"),
        ("カ行変格", "こよう|くれ|こい|[きこ]", "くる"),
        ("形容詞,語幹-一般", "", "い"),
        ("形容詞", "かろう|かっ|けれ|く", "い"),
    )
]


def derive_base_form(surface: str, lemma: str, conjugation_type: str, conjugation_form: str) -> str:
    """Return the base form in the spelling of `surface`, or `lemma` for a conjugation that has no rule."""
    if conjugation_type in ("", "*"):
        return surface
    lemma = lemma.partition("-")[0]  # UniDic appends a disambiguator, as in 差す-他動詞.
    for conjugation, ending, replacement in _RULES:
        if conjugation.match(f"{conjugation_type},{conjugation_form}") and (match := ending.search(surface)):
            return surface[: match.start()] + replacement.format(lemma[-1:])
    return lemma
