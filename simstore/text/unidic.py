"""UniDic's spellings, grouped by lexeme.

MeCab only maps a spelling to its entries, so the inverse is read from the compiled dictionary. `sys.dic` has
a header, a trie, an array of fixed-size tokens, and the NUL-terminated feature string of each token.
"""

import mmap
import re
import struct
from collections import defaultdict
from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from simstore.text import mecab
from simstore.text.normalization import fold_text

KANJI = re.compile("[々㐀-鿿\U00020000-\U0003ffff]")

_HEADER = struct.Struct("<24xII40x")  # The byte sizes of the trie and of the token array.
_TOKEN = np.dtype(
    {
        "names": ["left_id", "cost", "features"],
        "formats": ["<u2", "<i2", "<u4"],
        "offsets": [0, 6, 8],
        "itemsize": 16,
    }
)
# The contexts of uninflected content words. Names are excluded, because their lemma is only their reading.
_BASE_FORM_CONTEXT = re.compile(
    "名詞,普通名詞|代名詞|形状詞,一般|副詞|(?:動詞|形容詞),(?!.*文語).*終止形-一般"
)
# Indices of features, as listed in the dictionary's `dicrc`.
_POS, _LEMMA_READING, _LEMMA, _SPELLING, _ORIGIN, _INITIAL_FORM, _FINAL_FORM, _FORM = (
    0,
    6,
    7,
    8,
    12,
    14,
    16,
    20,
)
_UNCHANGED_FORMS = ("*", "基本形")  # As opposed to the voiced ばし of はし.
# A cost is about 700 times a negative log probability.
_RARE_READING_MARGIN = 3000
_DOMINANT_ENTRY_MARGIN = 1000


class Lexeme(NamedTuple):
    """A word apart from its spelling. 書ける shares the lemma of 書く, but not its `form`."""

    lemma: str
    form: str
    is_inflected: bool


class _EntryIndex(NamedTuple):
    """The (cost, offset in `data`) of each base-form entry. Keys are UTF-8."""

    data: mmap.mmap
    by_spelling: dict[bytes, list[tuple[int, int]]]
    by_lemma: dict[bytes, list[tuple[int, int]]]


def list_lexemes(spelling: str) -> Sequence[Lexeme]:
    """Return the common words that `spelling` writes, likeliest first.

    The rare readings of a kanji spelling are omitted, such as ひとけ for 人気.
    """
    return _parse_lexemes(key) if (key := spelling.encode()) in _load_index().by_spelling else ()


@cache
def list_lexeme_spellings(lexeme: Lexeme) -> Sequence[str]:
    """Return the normalized spellings of `lexeme`: its lemma first, then by ascending cost."""
    entries = sorted(_load_index().by_lemma.get(lexeme.lemma.encode(), ()))
    spellings = dict.fromkeys(_read_features(offset)[_SPELLING] for _, offset in entries)
    return sorted(
        (
            spelling
            for spelling in spellings
            if lexeme in list_lexemes(spelling) and fold_text(spelling) == spelling
        ),
        key=lambda spelling: spelling != lexeme.lemma,
    )


def find_lexeme(surface: str, context_id: str) -> Lexeme | None:
    """Return the lexeme that MeCab chose for a morpheme, or None if a homograph is almost as likely."""
    costs: dict[Lexeme, int] = {}
    for cost, features in mecab.list_entries(surface, context_id):
        costs.setdefault(_make_lexeme(features), cost)
    candidates = [
        lexeme for lexeme, cost in costs.items() if cost - min(costs.values()) < _DOMINANT_ENTRY_MARGIN
    ]
    return candidates[0] if len(candidates) == 1 else None


def _make_lexeme(features: Sequence[str]) -> Lexeme:
    # The forms of a loanword, such as サーバ and サーバー, are transcriptions of one word.
    form = features[_LEMMA_READING if features[_ORIGIN] == "外" else _FORM]
    return Lexeme(features[_LEMMA], form, features[_POS] in ("動詞", "形容詞"))


@cache
def _parse_lexemes(spelling: bytes) -> Sequence[Lexeme]:
    entries = sorted(_load_index().by_spelling[spelling])
    max_cost = entries[0][0] + _RARE_READING_MARGIN if KANJI.search(spelling.decode()) else entries[-1][0]
    lexemes = (
        _make_lexeme(features)
        for features in (_read_features(offset) for cost, offset in entries if cost <= max_cost)
        if features[_INITIAL_FORM] in _UNCHANGED_FORMS and features[_FINAL_FORM] in _UNCHANGED_FORMS
    )
    return tuple(dict.fromkeys(lexemes))


def _read_features(offset: int) -> list[str]:
    data = _load_index().data
    return data[offset : data.find(b"\0", offset)].decode().split(",", _FORM + 1)


@cache
def _load_index() -> _EntryIndex:
    contexts = mecab.load_contexts().items()
    context_ids = [int(context_id) for context_id, features in contexts if _BASE_FORM_CONTEXT.match(features)]
    with (mecab.get_dictionary_directory() / "sys.dic").open("rb") as file:
        data = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
    trie_size, tokens_size = _HEADER.unpack_from(data)
    tokens = np.frombuffer(data, _TOKEN, tokens_size // _TOKEN.itemsize, _HEADER.size + trie_size)
    tokens = tokens[np.isin(tokens["left_id"], context_ids)]
    offsets = tokens["features"] + _HEADER.size + trie_size + tokens_size
    by_spelling, by_lemma = defaultdict(list), defaultdict(list)
    for entry in zip(tokens["cost"].tolist(), offsets.tolist(), strict=True):
        features = data[entry[1] : data.find(b"\0", entry[1])].split(b",", _SPELLING + 1)
        by_spelling[features[_SPELLING]].append(entry)
        by_lemma[features[_LEMMA]].append(entry)
    return _EntryIndex(data, by_spelling, by_lemma)
