"""The steps that resolve a typed word in a vocabulary. The SQL macros repeat the first three."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from typing import Literal, NamedTuple, Protocol

from simstore.text import PhrasePart
from simstore.text.normalization import list_spellings

# In the order in which they are tried. A model that scores any string takes "string" in place of "phrase".
type Step = Literal["stored", "normalized", "variant", "dictionary_form", "phrase", "string"]
# How a model treats a string outside its vocabulary. It cannot score it, or scores it if no step finds a
# word, or always scores it as typed.
type StringSupport = Literal["none", "fallback", "verbatim"]


class Resolution(NamedTuple):
    word: str  # The vocabulary's spelling. For "phrase" and "string", the folded text.
    step: Step
    parts: tuple[PhrasePart, ...] = ()  # Only for "phrase".

    def list_parts(self) -> Sequence[PhrasePart]:
        """Return `parts`, or the word as its own only part."""
        return self.parts or [PhrasePart(self.word, 1.0)]


class Vocabulary(Protocol):
    def filter_words(self, words: Collection[str]) -> Collection[str]:
        """Return the elements of `words` that are in the vocabulary, spelled exactly so."""

    def find_variants(self, spellings: Collection[str]) -> Mapping[str, str]:
        """Map each of the folded `spellings` that is a variant of a vocabulary word to that word."""

    def get_string_support(self) -> StringSupport: ...


def resolve_texts(
    vocabulary: Vocabulary, texts: Iterable[str], *, exact: bool = False
) -> dict[str, Resolution]:
    """Return the resolution of each of `texts` that has one. `exact` stops after "normalized".

    A step runs, and imports what it needs, only if a text is still unresolved.
    """
    spellings = {text: list_spellings(text) for text in texts}
    resolutions: dict[str, Resolution] = {}

    def get_pending_texts() -> dict[str, str]:
        return {text: forms.folded for text, forms in spellings.items() if text not in resolutions}

    stored_words = vocabulary.filter_words({form for forms in spellings.values() for form in forms})
    for text, word in _select_first_matches(spellings, {word: word for word in stored_words}).items():
        resolutions[text] = Resolution(word, "stored" if word == text else "normalized")
    if not exact and (pending := get_pending_texts()):
        variants = vocabulary.find_variants(set(pending.values()))
        resolutions |= {
            text: Resolution(variants[word], "variant") for text, word in pending.items() if word in variants
        }
    if not (pending := get_pending_texts()):
        return resolutions
    string_support = vocabulary.get_string_support()
    if string_support != "verbatim":
        if exact:
            return resolutions
        resolutions |= _resolve_dictionary_forms(vocabulary, pending)
        pending = get_pending_texts()
    if string_support == "none":
        return resolutions | _resolve_phrases(vocabulary, pending)
    return resolutions | {text: Resolution(word, "string") for text, word in pending.items()}


class ProbedVocabulary(NamedTuple):
    """The `Vocabulary` of an unpublished model, which has no stored variants."""

    lookup_ids: Callable[[Sequence[str]], Iterable[int]]  # Negative for a word outside the vocabulary.

    def filter_words(self, words: Collection[str]) -> set[str]:
        words = list(words)
        return {word for word, word_id in zip(words, self.lookup_ids(words), strict=True) if word_id >= 0}

    def find_variants(self, spellings: Collection[str]) -> dict[str, str]:
        from simstore.text.variants import build_variants, list_variant_candidates

        variants = build_variants(self.filter_words(list_variant_candidates(spellings)))
        return {spelling: variants[spelling].word for spelling in spellings if spelling in variants}

    def get_string_support(self) -> StringSupport:
        return "none"


def _resolve_dictionary_forms(vocabulary: Vocabulary, texts: Iterable[str]) -> dict[str, Resolution]:
    from simstore.text.forms import find_dictionary_forms  # Imports the morphological analysers.

    forms = {text: find_dictionary_forms(text) for text in texts}
    words = _find_words(vocabulary, {form for text_forms in forms.values() for form in text_forms})
    return {
        text: Resolution(word, "dictionary_form")
        for text, word in _select_first_matches(forms, words).items()
    }


def _resolve_phrases(vocabulary: Vocabulary, folded_texts: Mapping[str, str]) -> dict[str, Resolution]:
    from simstore.text.phrases import Phrase  # Imports the morphological analysers.

    phrases = {text: Phrase(folded_text) for text, folded_text in folded_texts.items()}
    words = _find_words(vocabulary, {form for phrase in phrases.values() for form in phrase.candidates})
    return {
        text: Resolution(folded_texts[text], "phrase", parts)
        for text, phrase in phrases.items()
        if (parts := phrase.select_parts(words))
    }


def _find_words(vocabulary: Vocabulary, spellings: set[str]) -> dict[str, str]:
    """Map each of `spellings` that is a vocabulary word, or a variant of one, to that word."""
    if not spellings:
        return {}
    words = {word: word for word in vocabulary.filter_words(spellings)}
    return {**vocabulary.find_variants(spellings - words.keys()), **words}


def _select_first_matches(
    candidates: Mapping[str, Sequence[str]], words: Mapping[str, str]
) -> dict[str, str]:
    """Return the element of `words` for each text's first candidate that has one."""
    return {
        text: words[candidate]
        for text, text_candidates in candidates.items()
        for candidate in reversed(text_candidates)
        if candidate in words
    }
