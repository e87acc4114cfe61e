"""Look up a Japanese word's lemma and reading in UniDic."""

from typing import NamedTuple

from simstore.text import mecab

_FORMAT = r"%m\t%f[0]\t%f[1]\t%f[2]\t%f[7]\t%f[6]\t%f[18]\t%f[10]\t%f[12]\t%pw\n"
_UNKNOWN_FORMAT = r"%m\t%f[0]\t%f[1]\t%f[2]\t%m\t\t%m\t%m\t\t%pw\n"


class Entry(NamedTuple):
    """A UniDic entry, or an unknown morpheme."""

    surface: str
    pos: str  # 名詞
    pos_class: str  # 固有名詞
    pos_subclass: str  # 人名
    lemma: str  # Shared by spelling variants. That of a name is its reading, which homophones share too.
    lemma_reading: str  # Empty for an unknown morpheme.
    reading: str  # Of the base form, in katakana.
    base_form: str
    origin: str  # 漢 for a Sino-Japanese word, and 外 for a loanword.
    cost: str  # An integer. A lower cost is more likely.

    @property
    def is_name(self) -> bool:
        return self.pos_class == "固有名詞"

    @property
    def is_person_name(self) -> bool:
        return self.pos_subclass == "人名"


def analyze_word(word: str) -> list[Entry]:
    """Return the morphemes of the best analysis of a short, normalized word."""
    lines = mecab.load_tagger(_FORMAT, _UNKNOWN_FORMAT).parse(word).split("\n")[:-1]
    return [Entry._make(line.split("\t")) for line in lines]


def list_entries(word: str) -> list[Entry]:
    """Return every entry whose base form is the short, normalized `word`, most likely first."""
    lines = mecab.load_tagger(_FORMAT, r"\n", "--all-morphs").parse(word).split("\n")
    entries = (Entry._make(line.split("\t")) for line in lines if line.startswith(f"{word}\t"))
    return sorted((entry for entry in entries if entry.base_form == word), key=lambda entry: int(entry.cost))
