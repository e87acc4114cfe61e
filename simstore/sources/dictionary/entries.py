"""The format-independent representation of a dictionary: one `Entry` for each sense."""

import re
from typing import NamedTuple

# Part of speech to the space-separated labels that dictionaries use for it, including JMdict's codes.
_LABELS_BY_POS = {
    "noun": "n n. noun n-adv n-t n-pref n-suf 名 名詞 普通名詞",
    "proper_noun": "name propn prop n-pr 名前 固有名詞",
    "pronoun": "pron pn pronoun 代 代名詞",
    "verb": "v v. vi vt vk vn vr vz vs-c vs-i vs-s v-unspec verb 動 動詞 自動詞 他動詞",
    "adjective": "a adj adj. adj-i adj-ix adj-ku adj-shiku adjective 形 形容詞",
    "adjectival_noun": "adj_noun adj-na adj-nari adj-t 形動 形容動詞 形状詞",
    "adverb": "r adv adv. adv-to adverb 副 副詞",
    "other": "prep preposition postp conj conjunction intj interjection particle det article adnominal "
    "prefix suffix affix punct symbol adj-pn aux aux-adj aux-v cop int pref prt suf "
    "助詞 助動詞 接続詞 感動詞 連体詞 接頭辞 接尾辞",
}
_VERB_CLASS_PATTERN = re.compile(r"\bv[1245][a-z-]*")  # JMdict's conjugation classes, such as v1 and v5k-s.
_POS_BY_LABEL = {label: pos for pos, labels in _LABELS_BY_POS.items() for label in (pos, *labels.split())}


class Entry(NamedTuple):
    """One sense of a headword."""

    headword: str
    definition: str
    pos: str | None = None
    language: str | None = None  # Set only by formats that can contain several languages.


def parse_pos(labels: str) -> str | None:
    """Return the part of speech of the first recognised label in the space-separated `labels`, if any."""
    known_labels = _VERB_CLASS_PATTERN.sub("v", labels.lower()).split()
    return next(filter(None, map(_POS_BY_LABEL.get, known_labels)), None)
