"""Japanese spelling variants: words with one lemma, one normalized spelling or one reading."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence

from simstore.apps.synonyms.candidates import Candidate, Rule, is_subsequence, iter_pairs_by_key
from simstore.apps.synonyms.term_index import TermIndex
from simstore.text.word_analysis import Entry, analyze_word, list_entries

type Analyses = Mapping[str, Sequence[Entry]]  # The morphemes of each word, most frequent word first.

_OKURIGANA = Rule("variant", "same reading and kanji", 3.0)
_KANA_SPELLING = Rule("variant", "same lemma and reading", 2.5)
_KANA_FOR_KANJI = Rule("variant", "same lemma, in kana", 2.0)
_KANJI_SPELLING = Rule("variant", "same lemma, other kanji", 2.0)
_KANA_FORM = Rule("variant", "same spelling but for kana forms", 2.0)
_KANJI_FORM = Rule("variant", "same spelling but for kanji forms", 1.0)
_OTHER_PRONUNCIATION = Rule("variant", "same lemma, other pronunciation", 1.0)
# A short word in kana, or a Sino-Japanese word in hiragana, is often a piece of an unknown word.
_UNCERTAIN_KANA = Rule("variant", "same lemma, in kana that may be another word", 1.0)
# The kanji of a verb or of a one-character word often select a sense: 取る, 撮る.
_KANJI_SENSE = Rule("variant", "same lemma, kanji that may differ in sense", 0.5)
_AMBIGUOUS_KANA = Rule("variant", "same lemma, in kana that has homophones", 0.0)
_OMITTED_KANA = Rule("variant", "same spelling but for okurigana", 0.0)
_SAME_READING = Rule("variant", "same reading", -1.0)
_HOMOPHONE = Rule("variant", "same reading and a shared kanji", -3.5, is_mutual=True)

_MIN_READING_SHARE = 0.8  # Kana is unambiguous if one lemma has this share of the words with its reading.
_MIN_ALTERNATION_COUNT = 3
_UNIDIC_POS = {"verb": ("動詞",), "adjective": ("形容詞",), "adverb": ("副詞",), "pronoun": ("代名詞",)}
_INFLECTED_POS = ("動詞", "形容詞")
_NOUN_POS = ("名詞", "形状詞")
_JAPANESE_WORD = re.compile(r"[^\W_]*[ぁ-ヿ㐀-鿿][\w・]*")
_KANJI = re.compile("[㐀-鿿々]")
_KATAKANA_WORD = re.compile("[ァ-ヺー・]+")
_OKURIGANA_PATTERN = re.compile("(?<=[㐀-鿿])[いきぎしちびみりえけげせてべめれ]")
_SPELLING_RULES = [
    (re.compile(pattern), replacement)
    for pattern, replacement in (
        (r"(.)々", r"\1\1"),
        ("(?<=[㐀-鿿])[ヶヵがカガケか箇](?=[㐀-鿿])", "ケ"),
        ("(?<=[㐀-鿿])[のノ之](?=[㐀-鿿])", "の"),
        ("(?<=[ァ-ヺー])・(?=[ァ-ヺ])|(?<=[ァ-ヺー]{3})ー$", ""),
        ("ヴァ", "バ"),
        ("ヴィ", "ビ"),
        ("ヴェ", "ベ"),
        ("ヴォ", "ボ"),
        ("ヴ", "ブ"),
        ("(?<=[エケセテネヘメレゲゼデベペェ])イ", "ー"),
        ("(?<=[イキシチニヒミリギジビピィ])ヤ", "ア"),
    )
]
_SPELLING_RULE_TRIGGER = re.compile("[々ァ-ーがかの之箇]")
_KATAKANA_STEM = re.compile("[ァ-ヺ]+[ぁ-ゖ]+$")
_KANA_FORMS = str.maketrans("ァィゥェォヂヅヰヱぢづゐゑ", "アイウエオジズイエじずいえ")


def analyze_words(index: TermIndex) -> Analyses:
    """Analyse each Japanese word. A word that is one entry gets that of its part of speech in the corpus."""
    analyses = {}
    for word in filter(_JAPANESE_WORD.fullmatch, index.counts):
        morphemes, pos = analyze_word(word), index.pos_by_word[word]
        is_compound = len(morphemes) > 1 and pos not in _UNIDIC_POS
        if is_compound or (_has_pos(morphemes[0], pos) and morphemes[0].base_form == word):
            analyses[word] = morphemes
        else:
            analyses[word] = [entry for entry in list_entries(word) if _has_pos(entry, pos)][:1] or morphemes
    return analyses


def find_japanese_variants(index: TermIndex, analyses: Analyses) -> Iterator[Candidate]:
    readings = {word: _get_reading(analyses[word]) for word in analyses if not _is_fragment(word, analyses)}
    lemma_keys = {word: _get_lemma_key(analyses[word]) for word in readings}
    lemma_pairs = list(iter_pairs_by_key((key, word) for word, key in lemma_keys.items()))
    reading_counts: Counter[str] = Counter()
    lemma_counts: Counter[tuple[str, ...]] = Counter()
    for word in filter(_KANJI.search, readings):
        if not analyses[word][0].is_person_name:
            reading_counts[readings[word]] += index.counts[word]
            lemma_counts[lemma_keys[word]] += index.counts[word]
    for pair in lemma_pairs:
        term, alternative = _order_by_kanji(*pair)
        has_homophones = (
            lemma_counts[lemma_keys[term]] < _MIN_READING_SHARE * reading_counts[readings[alternative]]
        )
        if rule := _classify_lemma_pair(term, alternative, analyses, has_homophones):
            yield Candidate(term, alternative, rule)

    spellings = {word: _normalize_kana(word) for word in readings if len(word) > 1}
    kanji_forms = _learn_kanji_forms(lemma_pairs, analyses)
    for first, second in iter_pairs_by_key(
        (spellings[word].translate(kanji_forms), word) for word in spellings
    ):
        yield Candidate(first, second, _KANA_FORM if spellings[first] == spellings[second] else _KANJI_FORM)

    nouns = (word for word in spellings if index.pos_by_word[word] not in _UNIDIC_POS)
    for first, second in iter_pairs_by_key((_OKURIGANA_PATTERN.sub("", word), word) for word in nouns):
        if len(_KANJI.findall(first)) > 1:
            if readings[first] == readings[second]:
                yield Candidate(first, second, _OKURIGANA)
            elif is_subsequence(*sorted((first, second), key=len)):
                yield Candidate(first, second, _OMITTED_KANA)

    for pair in iter_pairs_by_key((readings[word], word) for word in spellings):
        term, alternative = _order_by_kanji(*pair)
        if rule := _classify_homophones(term, alternative, analyses):
            yield Candidate(term, alternative, rule)


def _is_fragment(word: str, analyses: Analyses) -> bool:
    """Return whether `word` is usually a piece of a word that UniDic lacks: the voiced ごころ, or カケる."""
    entry = analyses[word][0]
    if entry.pos in _INFLECTED_POS and _KATAKANA_STEM.search(word):
        return True
    is_voiced, is_lemma_voiced = (
        not unicodedata.is_normalized("NFD", text[:1]) for text in (word, entry.lemma_reading or word)
    )
    is_inflected_form = len(analyses[word]) == 1 and entry.base_form != word
    return is_inflected_form or (is_voiced and not is_lemma_voiced and entry.origin != "外")


def _has_pos(entry: Entry, pos: str | None) -> bool:
    return entry.pos in _UNIDIC_POS.get(pos or "", _NOUN_POS) and entry.is_name == (pos == "proper_noun")


def _get_lemma_key(morphemes: Sequence[Entry]) -> tuple[str, ...]:
    return tuple(entry.surface if entry.is_name else entry.lemma + entry.lemma_reading for entry in morphemes)


def _get_reading(morphemes: Sequence[Entry]) -> str:
    return "".join(entry.reading for entry in morphemes)


def _order_by_kanji(first: str, second: str) -> tuple[str, str]:
    """Put the word with fewer kanji second."""
    return (second, first) if len(_KANJI.findall(first)) < len(_KANJI.findall(second)) else (first, second)


def _classify_lemma_pair(
    term: str, alternative: str, analyses: Analyses, has_homophones: bool
) -> Rule | None:
    entry = analyses[term][-1]
    is_inflected = entry.pos in _INFLECTED_POS
    if len({_get_reading(analyses[word]).replace("ズル", "ジル") for word in (term, alternative)}) > 1:
        # UniDic gives the potential 書ける the lemma 書く.
        return None if is_inflected else _OTHER_PRONUNCIATION
    term_kanji, alternative_kanji = (set(_KANJI.findall(word)) for word in (term, alternative))
    is_short = min(len(term), len(alternative)) <= 2
    if not term_kanji:
        return _UNCERTAIN_KANA if is_short else _KANA_SPELLING
    if term_kanji == alternative_kanji:
        return _KANJI_SENSE if min(len(term), len(alternative)) == 1 else _OKURIGANA
    if not alternative_kanji:
        if has_homophones:
            return _AMBIGUOUS_KANA
        is_uncertain = len(alternative) <= 2 or (
            entry.origin == "漢" and not _KATAKANA_WORD.match(alternative)
        )
        return _UNCERTAIN_KANA if is_uncertain else _KANA_FOR_KANJI
    if alternative_kanji < term_kanji:
        return _KANA_FOR_KANJI
    is_one_entry = len(analyses[term]) == len(analyses[alternative]) == 1
    return _KANJI_SPELLING if is_one_entry and term_kanji & alternative_kanji else _KANJI_SENSE


def _learn_kanji_forms(lemma_pairs: Sequence[tuple[str, str]], analyses: Analyses) -> dict[int, str]:
    """Return a translation table that unifies the kanji that alternate in Sino-Japanese lemmas: 龍 and 竜."""
    alternations = set()
    for first, second in lemma_pairs:
        entry, *other_entries = analyses[first]
        if len(first) == len(second) and entry.origin == "漢" and not other_entries:
            differences = [pair for pair in zip(first, second, strict=True) if pair[0] != pair[1]]
            if len(differences) == 1 and all(map(_KANJI.match, differences[0])):
                alternations.add((*sorted(differences[0]), entry.lemma))
    forms: dict[int, str] = {}
    for (first, second), count in Counter(kanji[:2] for kanji in sorted(alternations)).most_common():
        if count >= _MIN_ALTERNATION_COUNT and ord(first) not in forms and ord(second) not in forms:
            forms |= {ord(first): first, ord(second): first}
    return forms


def _normalize_kana(word: str) -> str:
    if _SPELLING_RULE_TRIGGER.search(word):
        for pattern, replacement in _SPELLING_RULES:
            word = pattern.sub(replacement, word)
    return word.translate(_KANA_FORMS)


def _classify_homophones(term: str, alternative: str, analyses: Analyses) -> Rule | None:
    """Return None for personal names and for words with no kanji in common, which are different words."""
    if any(entry.is_person_name for entry in set(analyses[term]) ^ set(analyses[alternative])):
        return None
    term_kanji, alternative_kanji = (set(_KANJI.findall(word)) for word in (term, alternative))
    if alternative_kanji <= term_kanji:
        return _SAME_READING
    return _HOMOPHONE if term_kanji & alternative_kanji else None
