"""Convert Japanese, English or whitespace-separated text to normalized words.

A tokenizer splits text into terms, flags those that pass its part-of-speech filter and stop list, and merges
the adjacent terms that spell a lexicon entry. For Japanese it then merges affixes with their stems.
"""

import re
import threading
from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, fields
from functools import cached_property
from itertools import islice, pairwise
from typing import Any, NamedTuple, Self, get_args

import numpy as np

from simstore.errors import format_option, make_unknown_name_error
from simstore.text import PosFilter, TokenizerName, english, japanese, mecab
from simstore.text.japanese_repairs import prepare_text
from simstore.text.lexicon import Lexicon
from simstore.text.normalization import clean_text, fold_text, restore_case
from simstore.text.stop_list import load_stopwords
from simstore.text.tokens import (
    TEXT_END_TERM,
    Term,
    TokenRole,
    TokenStream,
    Vocabulary,
    shift_from_next,
    shift_from_previous,
)
from simstore.types import Int64Array

TOKENIZER_NAMES: tuple[TokenizerName, ...] = get_args(TokenizerName)
POS_FILTERS: tuple[PosFilter, ...] = get_args(PosFilter)

REVISION = 2  # Increment it when a change to simstore.text changes the words of ordinary text.

_LIBRARIES_BY_TOKENIZER = {"japanese": ("fugashi", "unidic-lite"), "english": ("lemminflect", "simplemma")}
# The filter "all" selects every part of speech except symbols.
_SELECTED_POS_BY_FILTER = {
    "noun": {"noun"},
    "content": {"noun", "proper_noun", "pronoun", "verb", "adjective", "adjectival_noun"},
}
_JAPANESE_RUN = re.compile("[ぁ-ヿ㐀-鿿ｦ-ﾟ]+")
_LATIN_LETTER = re.compile("[A-Za-zＡ-Ｚａ-ｚ]")
_MAX_STOPWORD_ACRONYM_LENGTH = 3
# In upper case, these stop words are emphasis and not acronyms.
_EMPHASIZED_STOPWORD = re.compile(
    "the|and|but|or|not|no|all|any|you|my|are|was|is|be|do|did|has|too|for|of|to"
)
_STOPWORD_NAMES = ("May", "Will")
_MAX_VOCABULARY_SIZE = 500_000  # A larger cached vocabulary is discarded, to bound the memory of a long run.


class Token(NamedTuple):
    surface: str
    word: str
    pos: str | None
    is_selected: bool  # Passes the part-of-speech filter and is not a stop word.


class _CommonToken(NamedTuple):
    """The vocabulary key of an English token whose position explains its capitals."""

    surface: str


@dataclass(frozen=True)
class Tokenizer:
    """A picklable tokenizer configuration. Each thread caches its own `Vocabulary`."""

    name: str  # One of `TOKENIZER_NAMES`.
    pos: str = "content"  # One of `POS_FILTERS`.
    stopwords: frozenset[str] | None = None  # Normalized words. None selects the built-in list.
    lexicon: frozenset[str] = frozenset()  # Normalized words and phrases to emit as single tokens.
    keep_case: bool = False  # Whether words keep the case of their surface. All matching ignores case.
    # Folded pairs (variant, word). A variant that is several tokens must also be in `lexicon`.
    variants: frozenset[tuple[str, str]] = frozenset()

    def __post_init__(self) -> None:
        if self.name not in TOKENIZER_NAMES:
            raise make_unknown_name_error("tokenizer", self.name, TOKENIZER_NAMES)
        if self.pos not in POS_FILTERS:
            raise make_unknown_name_error(format_option("pos"), self.pos, POS_FILTERS)

    def __reduce__(self) -> tuple[type[Self], tuple[object, ...]]:
        """Pickle only the fields, not the cached properties."""
        return type(self), tuple(getattr(self, field.name) for field in fields(self))

    @classmethod
    def from_settings(cls, settings: Mapping[str, Any], lexicon: Iterable[str] = ()) -> Self:
        """Restore a tokenizer from the output of `to_settings`."""
        stopwords = None if settings["stopwords"] is None else frozenset(settings["stopwords"])
        return cls(
            settings["name"], settings["pos"], stopwords, frozenset(lexicon), settings.get("keep_case", False)
        )

    def to_settings(self) -> dict[str, Any]:
        """Return every field except `lexicon` and `variants` as JSON data, with the libraries' versions."""
        from importlib.metadata import version

        return {
            "name": self.name,
            "pos": self.pos,
            "stopwords": None if self.stopwords is None else sorted(self.stopwords),
            "keep_case": self.keep_case,
            "revision": REVISION,
            "versions": {library: version(library) for library in _LIBRARIES_BY_TOKENIZER.get(self.name, ())},
        }

    def extract_words(self, text: str) -> list[str]:
        """Return the selected words. For many texts, `extract_word_lists` is several times faster."""
        return self.extract_word_lists([text])[0]

    def extract_word_lists(self, texts: Iterable[str]) -> list[list[str]]:
        """Return the words of each text that pass the part-of-speech filter and the stop list."""
        stream = self.tokenize_texts(texts)
        terms, is_selected = stream.vocabulary.terms, stream.has_role(TokenRole.SELECTED)
        words = [terms[term_id].word for term_id in stream.ids[is_selected].tolist()]
        text_stops = np.cumsum(is_selected)[stream.has_role(TokenRole.TEXT_END)].tolist()
        return [words[start:stop] for start, stop in pairwise([0, *text_stops])]

    def tokenize_text(self, text: str) -> list[Token]:
        """Return every token of `text`, including those that are filtered out."""
        stream = self.tokenize_texts([text])
        terms = (stream.vocabulary.terms[term_id] for term_id in stream.ids[:-1].tolist())
        return [
            Token(term.surface, term.word, term.pos, bool(term.roles & TokenRole.SELECTED)) for term in terms
        ]

    def tokenize_texts(self, texts: Iterable[str]) -> TokenStream:
        """Return every token of `texts` as one stream."""
        if self.name == "japanese":
            vocabulary = self._get_vocabulary()
            lines = mecab.parse_texts(list(map(prepare_text, texts)))
            return self._build_stream(vocabulary, vocabulary.encode_lines(lines))
        if self.name == "english":
            vocabulary = self._get_vocabulary()
            term_ids = vocabulary.encode_keys(english.split_texts(list(texts)))
            return self._build_stream(vocabulary, _reread_common_tokens(vocabulary, term_ids))
        return self.convert_parsed_tokens(
            [token for text in texts for token in (*clean_text(text).replace("\0", " ").split(), "\n")]
        )

    def convert_parsed_tokens(self, tokens: Sequence[Hashable]) -> TokenStream:
        """Filter and merge tokens that are already split, such as the `Term`s of another analyzer."""
        vocabulary = self._get_vocabulary()
        return self._build_stream(vocabulary, vocabulary.encode_keys(tokens))

    def _get_vocabulary(self) -> Vocabulary:
        state = self._thread_state
        if not hasattr(state, "vocabulary") or len(state.vocabulary) > _MAX_VOCABULARY_SIZE:
            state.vocabulary = Vocabulary(self._make_term, self._annotate_term)
        vocabulary: Vocabulary = state.vocabulary
        return vocabulary

    def _build_stream(self, vocabulary: Vocabulary, term_ids: Int64Array) -> TokenStream:
        stream = TokenStream.from_terms(vocabulary, term_ids)
        is_japanese = self.name == "japanese"
        if self.lexicon:
            merge_terms = japanese.make_lexicon_term if is_japanese else self._make_phrase_term
            stream = self._lexicon_index.merge_matches(stream, merge_terms)
        return japanese.merge_affixes(stream) if is_japanese else stream

    def _make_term(self, token: str | _CommonToken) -> Term:
        if isinstance(token, _CommonToken):
            return self._make_common_term(token.surface)
        if self.name == "japanese":
            return japanese.parse_mecab_line(token)
        if token == "\n":
            return TEXT_END_TERM
        if self.name == "whitespace":
            return Term(token, token, None, TokenRole.AFTER_SPACE)
        if not any(map(str.isalnum, token)):
            roles = (TokenRole.SENTENCE_END if token in ".!?" else 0) | (
                0 if token in ",;()&/" else TokenRole.OPENING
            )
            return Term(token, token, "symbol", roles)
        return self._make_name_term(token) if token[0].isupper() else self._make_common_term(token)

    def _make_common_term(self, surface: str) -> Term:
        word = english.normalize_token(surface)
        is_name = surface.istitle() and english.is_listed_name(word)
        if not is_name and word not in self._folded_lexicon and word not in self._effective_stopwords:
            word = english.get_lemma(word)
        return Term(surface, word, None, TokenRole.AFTER_SPACE)

    def _make_name_term(self, surface: str) -> Term:
        word = english.normalize_token(surface)
        roles = (
            TokenRole.AFTER_SPACE
            | TokenRole.CAPITALIZED
            | (TokenRole.UPPER_CASE if surface[1:].isupper() else 0)
        )
        could_be_acronym = len(word) <= _MAX_STOPWORD_ACRONYM_LENGTH and not _EMPHASIZED_STOPWORD.fullmatch(
            word
        )
        if (could_be_acronym and english.is_acronym(surface)) or surface in _STOPWORD_NAMES:
            roles |= TokenRole.ACRONYM
        return Term(
            surface,
            word if word in self._folded_lexicon else english.get_name_lemma(surface, word),
            None,
            roles,
        )

    def _make_phrase_term(self, parts: list[Term], surface: str, word: str) -> Term | None:
        """Merge a lexicon phrase, unless it is English and starts with an article or has only stop words.

        Dictionaries have entries such as "the city" and "has been", whose senses are rare in running text.
        """
        is_stopword = [bool(part.roles & TokenRole.STOPWORD) for part in parts]
        starts_with_article = is_stopword[0] and parts[0].word.lower() in ("a", "an", "the")
        if self.name == "english" and (all(is_stopword) or starts_with_article):
            return None
        return Term(
            surface, word, parts[-1].pos and "noun", TokenRole.AFTER_SPACE | parts[-1].roles & TokenRole.NOUN
        )

    def _annotate_term(self, term: Term) -> Term:
        """Add the roles of `pos`, `stopwords` and `lexicon`, and apply `variants` and `keep_case`."""
        surface, word, pos, roles, context_id = term
        if self.name == "whitespace":
            word, pos = fold_text(surface).strip(), None
        is_name = self.name == "english" and (roles & TokenRole.ACRONYM or pos == "proper_noun")
        if word in self._effective_stopwords and not (is_name and self.stopwords is None):
            roles |= TokenRole.STOPWORD
        elif word and (pos is None or self._is_selected_pos(pos)):
            roles |= TokenRole.SELECTED
        if self.lexicon:
            roles |= TokenRole.IN_LEXICON if word in self._folded_lexicon else 0
            roles |= TokenRole.LEXICON_PREFIX if fold_text(surface) in self._lexicon_index.prefixes else 0
        if self.variants:
            word = self._words_by_variant.get(word, word)
        return Term(surface, restore_case(surface, word) if self.keep_case else word, pos, roles, context_id)

    def _is_selected_pos(self, pos: str) -> bool:
        return pos != "symbol" if self.pos == "all" else pos in _SELECTED_POS_BY_FILTER[self.pos]

    @cached_property
    def _effective_stopwords(self) -> frozenset[str]:
        if self.stopwords is not None:
            return self.stopwords
        if self.name == "whitespace" or (self.name, self.pos) == ("japanese", "all"):
            return frozenset()
        return load_stopwords(self.name)

    @cached_property
    def _words_by_variant(self) -> dict[str, str]:
        return dict(self.variants)

    @cached_property
    def _folded_lexicon(self) -> frozenset[str]:
        return frozenset(map(fold_text, self.lexicon)) if self.keep_case else self.lexicon

    @cached_property
    def _lexicon_index(self) -> Lexicon:
        return Lexicon(self._folded_lexicon)

    @cached_property
    def _thread_state(self) -> threading.local:
        return threading.local()


def _reread_common_tokens(vocabulary: Vocabulary, term_ids: Int64Array) -> Int64Array:
    """Replace the name reading of each English token that starts a sentence or is in upper-case prose."""
    has_role = TokenStream.from_terms(vocabulary, term_ids).has_role
    is_upper_case = has_role(TokenRole.UPPER_CASE)
    # Upper-case prose is a run of three such words, or of two that include a stop word: IS IT, not US GDP.
    follows_upper_case, precedes_upper_case = (
        shift_from_previous(is_upper_case),
        shift_from_next(is_upper_case),
    )
    is_prose = is_upper_case & follows_upper_case & precedes_upper_case
    is_prose |= is_upper_case & has_role(TokenRole.STOPWORD) & (follows_upper_case | precedes_upper_case)
    is_prose |= is_upper_case & (shift_from_previous(is_prose) | shift_from_next(is_prose))
    is_initial = ~shift_from_previous(~has_role(TokenRole.OPENING | TokenRole.SENTENCE_END))
    indices = np.flatnonzero(is_prose | is_initial & has_role(TokenRole.CAPITALIZED) & ~is_upper_case)
    name_ids, inverse = np.unique(term_ids[indices], return_inverse=True)
    keys = [_CommonToken(vocabulary.terms[term_id].surface) for term_id in name_ids.tolist()]
    term_ids[indices] = vocabulary.encode_keys(keys)[inverse]
    return term_ids


def detect_tokenizer(texts: Iterable[str]) -> TokenizerName:
    """Choose a tokenizer from the first 1,000 characters of the first 1,000 non-empty `texts`."""
    sample = "\n".join(text[:1000] for text in islice(filter(None, texts), 1000))
    japanese_runs = _JAPANESE_RUN.findall(sample)
    letter_count, japanese_count = sum(map(str.isalpha, sample)), sum(map(len, japanese_runs))
    # The threshold is low because one Japanese character corresponds to about three Latin letters, and
    # Japanese text often quotes English.
    if japanese_count > 0.1 * letter_count:
        tokens_after_space = (token for line in sample.split("\n") for token in line.split(" ")[1:])
        space_count = sum(bool(_JAPANESE_RUN.match(token)) for token in tokens_after_space)
        is_segmented = space_count > 0.2 * japanese_count and japanese_count < 4 * len(japanese_runs)
        return "whitespace" if is_segmented else "japanese"
    return "english" if len(_LATIN_LETTER.findall(sample)) > 0.5 * letter_count else "whitespace"
