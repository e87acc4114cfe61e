"""Split a phrase or an unknown compound into the words of a vocabulary."""

import re
from collections.abc import Mapping, Sequence
from itertools import combinations
from typing import Literal, NamedTuple

from simstore.text import PhrasePart, english, mecab
from simstore.text.forms import ENGLISH_NEGATION, ENGLISH_SEPARATOR, is_japanese, is_japanese_negation
from simstore.text.japanese_repairs import respell_long_vowels
from simstore.text.normalization import fold_text
from simstore.text.stop_list import load_stopwords
from simstore.text.unidic import KANJI

_MAX_PHRASE_LENGTH = 100  # In characters.
_MAX_SPAN_LENGTH = 8  # In units.
_HEAD_WEIGHT = 2
_NEGATIVE_PREFIXES = frozenset("不非無未反")
_NEUTRAL_AFFIX = re.compile("お|ご|御|さん|さま|様|くん|ちゃん|たち|達|ら|的|さ|やすい|易い")
_SHORT_KATAKANA = re.compile("[ァ-ヺー]{1,2}")
_SHORT_HIRAGANA = re.compile("[ぁ-ゖー]{1,2}")
_SHORT_HIRAGANA_SPAN = re.compile("[ぁ-ゖー]{2,3}")
_KATAKANA = re.compile("[ァ-ヺー]")
# These are stop words, but "give up" does not mean "give".
_ENGLISH_PARTICLES = frozenset({"up", "down", "off", "out", "over", "through", "against"})
_ENGLISH_PREPOSITIONS = frozenset({"of", "for", "in", "on", "with", "from", "at", "by", "to"})

# content: must be in a part. function: may be omitted. prefix: may also start a part, as in お金.
# bound: must be inside a longer part.
type _Role = Literal["content", "function", "prefix", "bound"]


class _Unit(NamedTuple):
    """A morpheme or an English word."""

    surface: str
    base_form: str
    role: _Role


class Phrase:
    """The analysis of the folded `text`. Look up `candidates`, and pass the matches to `select_parts`."""

    def __init__(self, text: str) -> None:
        self._is_japanese = is_japanese(text)
        split_text = _split_japanese if self._is_japanese else _split_english
        self._units = split_text(text) if len(text) <= _MAX_PHRASE_LENGTH else []
        self._spellings_by_span = {
            (start, stop): self._spell_span(self._units[start:stop])
            for start, stop in combinations(range(len(self._units) + 1), 2)
            if stop - start <= _MAX_SPAN_LENGTH and self._can_be_part(self._units[start:stop])
        }

    @property
    def candidates(self) -> set[str]:
        return {spelling for spellings in self._spellings_by_span.values() for spelling in spellings}

    def select_parts(self, words_by_spelling: Mapping[str, str]) -> tuple[PhrasePart, ...]:
        """Return the fewest words that cover every content unit, or nothing if there is no such cover."""
        # covers[n] is the best cover of the first n units, as (start index, word).
        covers: dict[int, list[tuple[int, str]]] = {0: []}
        for stop, unit in enumerate(self._units, 1):
            options = [
                [*covers[start], (start, words_by_spelling[spelling])]
                for start in range(max(0, stop - _MAX_SPAN_LENGTH), stop)
                if start in covers
                for spelling in self._spellings_by_span.get((start, stop), ())
                if spelling in words_by_spelling
            ]
            if unit.role in ("function", "prefix") and stop - 1 in covers:
                options.append(covers[stop - 1])
            if options:
                covers[stop] = min(options, key=len)
        if not (cover := covers.get(len(self._units))):
            return ()
        head_index = self._find_head_index([start for start, _ in cover])
        total_weight = len(cover) - 1 + _HEAD_WEIGHT
        return tuple(
            PhrasePart(word, (_HEAD_WEIGHT if index == head_index else 1) / total_weight)
            for index, (_, word) in enumerate(cover)
        )

    def _find_head_index(self, starts: Sequence[int]) -> int:
        """The head is the last part; in English, the last before a preposition, as in "cup of tea"."""
        indices = range(starts[0] + 1, len(self._units))
        end = next((i for i in indices if self._units[i].surface in _ENGLISH_PREPOSITIONS), len(self._units))
        return sum(start < end for start in starts) - 1

    def _can_be_part(self, units: Sequence[_Unit]) -> bool:
        if len(units) == 1:
            return units[0].role == "content"
        # Grammatical morphemes can spell a word by coincidence: し + ない is not しない, the bamboo sword.
        if self._is_japanese and units[0].role == "function":
            return False
        return any(unit.role in ("content", "bound") for unit in units) and not (
            _SHORT_HIRAGANA_SPAN.fullmatch("".join(unit.surface for unit in units))
        )

    def _spell_span(self, units: Sequence[_Unit]) -> list[str]:
        surfaces = [unit.surface for unit in units]
        if self._is_japanese:
            return ["".join([*surfaces[:-1], units[-1].base_form]), "".join(surfaces)]
        forms = surfaces, [*surfaces[:-1], units[-1].base_form], [units[0].base_form, *surfaces[1:]]
        return [*map(" ".join, forms), "".join(surfaces)]


def _split_japanese(text: str) -> list[_Unit]:
    morphemes = mecab.parse_word(respell_long_vowels(text))
    padding = mecab.Morpheme("", "", "", "")
    return [
        _Unit(
            morpheme.surface, fold_text(morpheme.base_form), _get_japanese_role(previous, morpheme, following)
        )
        for previous, morpheme, following in zip(
            [padding, *morphemes], morphemes, [*morphemes[1:], padding], strict=False
        )
    ]


def _get_japanese_role(
    previous: mecab.Morpheme, morpheme: mecab.Morpheme, following: mecab.Morpheme
) -> _Role:
    surface, pos, base_form, _ = morpheme
    if is_japanese_negation(morpheme) or (pos == "接頭辞" and surface in _NEGATIVE_PREFIXES):
        return "bound"
    if pos in ("助詞", "助動詞") or not any(map(str.isalnum, surface)):
        return "function"
    if pos in ("接頭辞", "接尾辞") and _NEUTRAL_AFFIX.fullmatch(base_form):
        return "prefix" if pos == "接頭辞" else "function"
    if pos == "接尾辞" and (base_form.endswith("い") or not KANJI.search(base_form)):  # にくい, 難い, っぽい
        return "bound"
    if base_form in load_stopwords("japanese"):
        # After a case particle, a light verb or noun can form an idiom: 口にする, 気がつく.
        is_predicate = pos == "動詞" and previous.surface in ("に", "が", "を")
        is_copular = base_form in ("なる", "成る") or (previous.surface, base_form) == ("を", "する")
        return "content" if is_predicate and not is_copular else "function"
    # MeCab spells an unknown kana word with short entries: コス + パ.
    if _SHORT_KATAKANA.fullmatch(surface):
        is_fragment = any(map(_KATAKANA.match, (previous.surface[-1:], following.surface)))
    else:
        is_fragment = bool(_SHORT_HIRAGANA.fullmatch(base_form)) and pos != "動詞" and following.pos != "助詞"
        is_fragment &= pos not in ("形容詞", "副詞")
    return "bound" if is_fragment else "content"


def _split_english(text: str) -> list[_Unit]:
    words = [english.normalize_token(word) for word in ENGLISH_SEPARATOR.split(text) if word]
    if len(words) < 2:
        return []
    return [_Unit(word, english.get_lemma(word), _get_english_role(word)) for word in words]


def _get_english_role(word: str) -> _Role:
    if ENGLISH_NEGATION.fullmatch(word):
        return "bound"
    return "function" if word in load_stopwords("english") and word not in _ENGLISH_PARTICLES else "content"
