"""English token splitting and lemmatization."""

import re
from collections.abc import Mapping
from functools import cache
from itertools import chain, groupby

from simstore.text.normalization import clean_text, fold_text
from simstore.text.urls import remove_addresses

# The period after one of these never ends a sentence.
_TITLES = "Mr Mrs Ms Dr Prof St Mt Jr Sr Rev Gen Gov Sen Rep Capt Col Lt Sgt Hon Messrs vs cf viz"
# The period after one of these ends a sentence, unless a digit or a lower-case letter follows.
_ABBREVIATIONS = (
    "Fig Figs Eq Eqs Ref Refs Vol Vols Ch Chap Sec Sect Tab Art No Nos Ex Ver Inc Ltd Co Corp Bros Dept Univ "
    "Ave Blvd Rd Jan Feb Mar Apr Jun Jul Aug Sep Sept Oct Nov Dec Mon Tue Wed Thu Fri Sat Sun Approx "
    "fig figs eq eqs ref vol vols ch chap p pp al etc approx ca esp incl dept ft lb lbs oz hr hrs"
)


def _render_lookbehinds(words: str) -> str:
    """Return a pattern that matches after any of `words` and a period. A lookbehind needs a fixed width."""
    groups = groupby(sorted(words.split(), key=len), len)
    return "|".join(rf"(?<=\b(?:{'|'.join(group)})\.)" for _, group in groups)


ABBREVIATION_PERIOD = rf"""\.(?:
    (?: {_render_lookbehinds(_TITLES)} | (?<=(?<![\w'&-])[A-HJ-Z]\.) ) (?!\w)
  | (?=,|[ ]\(?[a-z\d]) (?:{_render_lookbehinds(_ABBREVIATIONS)})
)"""
_TOKEN = re.compile(
    rf"""
    [ ]*+ (
    [A-Za-z]++(?=[ ])                                       # The commonest case, for speed.
  | [A-Za-z] (?: \.(?:[A-Za-z]\.)++ | (?:\+\+|\#)(?!\w) )   # U.S., e.g., C++
  | \w++ (?: (?=[-'&.,]) (?: [-'&] | (?<=\d)[.,](?=\d) | \.(?=[a-z\d]) ) \w++ )*+ (?:{ABBREVIATION_PERIOD})?
  | [^\s\w]
  | \n)""",
    re.VERBOSE,
)
_NEWLINE_OR_SURROGATE = re.compile("[\n\ud800-\udfff]")
_ACRONYM = re.compile("[A-Z]{2,}s?")
_DEMONYM_PLURAL = re.compile(".*(?:an|ist|i)s")
_INFLECTION_ENDINGS = ("s", "ed", "ing", "men")


def split_texts(texts: list[str]) -> list[str]:
    """Return the cleaned words and punctuation of `texts`, with a newline token after each text."""
    lines = (text if text.isprintable() else _NEWLINE_OR_SURROGATE.sub(" ", text) for text in texts)
    return _TOKEN.findall("".join(f"{remove_addresses(clean_text(line))}\n" for line in lines))


def normalize_token(surface: str) -> str:
    """Fold `surface`, and remove a possessive 's or the single period of an abbreviation such as Mr."""
    word = fold_text(surface).removesuffix("'s")
    return word[:-1] if word[1:] and word.find(".") == len(word) - 1 else word


def is_acronym(surface: str) -> bool:
    return bool(_ACRONYM.fullmatch(surface.removesuffix("'s")))


def is_listed_name(word: str) -> bool:
    """Return whether simplemma lists the capitalized form of the folded `word` as a lemma, such as Mars."""
    name = word.capitalize()
    return _load_lemmas().get(name) == name


def get_name_lemma(surface: str, word: str) -> str:
    """Return `word`, the folded form of a name or acronym, without the plural s of CDs or Americans."""
    if surface.endswith("s") and _ACRONYM.fullmatch(surface):
        return word[:-1]
    if not word.endswith("s") or (has_lemma(word) and not _DEMONYM_PLURAL.fullmatch(word)):
        return word  # Jobs and Banks are names that are spelled like common nouns.
    name = word.capitalize()
    return word[:-1] if _load_lemmas().get(name) == name[:-1] else word


def get_lemma(word: str) -> str:
    """Return the lemma of a folded word, or the word itself if it has a digit or is not an inflected form.

    simplemma decides whether the word is inflected. Its lemmas include non-words (thinke, ey, wive), so
    LemmInflect's smaller, curated lexicon overrules it for the words that both list.
    """
    lemma = fold_text(_load_lemmas().get(word) or get_name_lemma(word, word))
    if lemma == word or any(map(str.isdigit, word)):
        return word
    from lemminflect import getAllLemmas

    curated_lemmas: list[str] = [*chain.from_iterable(getAllLemmas(word).values())]
    if not curated_lemmas:
        return lemma if word.endswith(_INFLECTION_ENDINGS) and word.startswith(lemma[:-2]) else word
    if lemma in curated_lemmas:
        return lemma
    return next((fold_text(curated_lemma) for curated_lemma in curated_lemmas if curated_lemma != word), word)


def has_lemma(word: str) -> bool:
    return word in _load_lemmas()


@cache
def _load_lemmas() -> Mapping[str, str]:
    from simplemma.strategies import DefaultDictionaryFactory

    return DefaultDictionaryFactory().get_dictionary("en")
