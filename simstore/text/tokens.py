"""The array representation of tokenized text.

A `Vocabulary` interns each distinct token as a `Term`, and a `TokenStream` is an array of term ids. Python
code therefore runs once per distinct token, and the work per occurrence is vectorized with NumPy.
"""

from array import array
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from simstore.types import BoolArray, Int32Array, Int64Array, IntArray

# Arrow splits lines without creating a Python object for each, which repays its import from this length.
_MIN_ARROW_CHARACTERS = 600_000


class TokenRole:
    """Bit flags for `Term.roles`. Plain integers, because they are combined with NumPy arrays."""

    SELECTED = 1 << 0  # Passes the part-of-speech filter and is not a stop word.
    TEXT_END = 1 << 1
    SENTENCE_END = 1 << 2
    AFTER_SPACE = 1 << 3  # Preceded by whitespace.
    IN_LEXICON = 1 << 4
    LEXICON_PREFIX = 1 << 5  # A proper prefix of a lexicon entry.
    NOUN = 1 << 6
    VERB = 1 << 7
    ADJECTIVE = 1 << 8
    ADJECTIVAL_NOUN = 1 << 9  # 静か, 具体的
    FUNCTION_WORD = 1 << 10  # A particle or an auxiliary.
    AFFIX = 1 << 11
    NUMBER = 1 << 12
    ALPHANUMERIC = 1 << 13  # ASCII letters and digits only.
    CODE_SEPARATOR = 1 << 14  # The - of the product code WH-1000XM5.
    CODE_SUFFIX = 1 << 15  # The + of C++.
    NEGATIVE_PREFIX = 1 << 16  # 不, 非
    DIFFICULTY_SUFFIX = 1 << 17  # にくい, やすい
    DERIVATIONAL_SUFFIX = 1 << 18  # 者, 性
    CASE_PARTICLE = 1 << 19  # が, を
    PRONOUN = 1 << 20
    LIGHT_VERB = 1 << 21  # する and できる, which turn the preceding noun into a verb.
    STOPWORD = 1 << 22
    KATAKANA = 1 << 23  # A noun in katakana only.
    FRAGMENT = 1 << 24  # A katakana noun so short that it is usually part of a loanword: イン, パ.
    CAPITALIZED = 1 << 25  # An English word with an upper-case initial, which is read as a name.
    UPPER_CASE = 1 << 26  # An English word of two or more letters, all in upper case.
    OPENING = 1 << 27  # Punctuation after which an English word is capitalized without being a name.
    ACRONYM = 1 << 28  # A name that the built-in stop list does not apply to: US, WHO.


class Term(NamedTuple):
    """A distinct token."""

    surface: str  # As written in the text.
    word: str  # The normalized base form.
    pos: str | None = None
    roles: int = 0  # `TokenRole` flags.
    context_id: str = ""  # MeCab's left context id, if the token is one of its morphemes.


# Sentinels with an empty surface. The second marks a sentence boundary in parsed input.
TEXT_END_TERM = Term("", "", None, TokenRole.TEXT_END | TokenRole.SENTENCE_END)
SENTENCE_END_TERM = Term("", "", None, TokenRole.SENTENCE_END)


class Vocabulary(dict[Hashable, int]):
    """Maps a key to its index in `terms`, and creates the term on the first lookup.

    A key is a `Term`, a raw token that `make_term` converts to one, or a tuple of ids (see `encode_spans`).
    `annotate_term` then adds the roles that depend on the tokenizer's options.
    """

    def __init__(self, make_term: Callable[..., Term], annotate_term: Callable[[Term], Term]) -> None:
        self.terms: list[Term] = []
        self._roles = array("i")  # Parallel to `terms`.
        self._make_term = make_term
        self._annotate_term = annotate_term

    def __missing__(self, key: Hashable) -> int:
        term = self._annotate_term(key if isinstance(key, Term) else self._make_term(key))
        self[key] = term_id = len(self.terms)
        self.terms.append(term)
        self._roles.append(term.roles)
        return term_id

    def encode_keys(self, keys: Sequence[Hashable]) -> Int64Array:
        """Return the term id of each key."""
        return np.fromiter(map(self.__getitem__, keys), np.int64, len(keys))

    def encode_lines(self, text: str) -> Int64Array:
        """Return the term id of each line of `text`."""
        if len(text) < _MIN_ARROW_CHARACTERS:
            return self.encode_keys(text.split("\n") if text else [])
        import pyarrow as pa
        import pyarrow.compute as pc

        lines = pc.split_pattern(pa.array([text], pa.large_string()), "\n").flatten().dictionary_encode()
        term_ids: Int64Array = self.encode_keys(lines.dictionary.to_pylist())[lines.indices.to_numpy()]
        return term_ids

    def encode_spans(
        self, spans: list[tuple[int, ...]], merge_terms: Callable[[list[Term]], Term]
    ) -> Int64Array:
        """Return the id of the merged term for each tuple of term ids. Merged terms are cached by tuple."""
        for span in spans:
            if span not in self:
                self[span] = self[merge_terms([self.terms[term_id] for term_id in span])]
        return self.encode_keys(spans)

    def get_roles(self, term_ids: IntArray) -> Int32Array:
        return np.frombuffer(self._roles, np.int32)[term_ids]


@dataclass(frozen=True)
class TokenStream:
    """The concatenated tokens of several texts, each followed by a `TEXT_END` token.

    Every array has shape (token_count,).
    """

    vocabulary: Vocabulary
    ids: Int64Array  # Indices into `vocabulary.terms`.
    roles: Int32Array
    original_indices: Int64Array  # The index of each token's first part before any `merge_spans`.

    @classmethod
    def from_terms(cls, vocabulary: Vocabulary, term_ids: Int64Array) -> Self:
        return cls(vocabulary, term_ids, vocabulary.get_roles(term_ids), np.arange(len(term_ids)))

    def has_role(self, roles: int) -> BoolArray:
        """Return a mask of the tokens that have any flag in `roles`."""
        return (self.roles & roles).astype(np.bool_)

    def merge_spans(self, starts: IntArray, stops: IntArray, merged_ids: IntArray) -> TokenStream:
        """Replace tokens `starts[i]:stops[i]` with the term `merged_ids[i]`. Spans must not overlap."""
        term_ids = self.ids.copy()
        term_ids[starts] = merged_ids
        # The prefix sum of `deltas` is 1 at every token of a span except its first.
        deltas = np.zeros(len(term_ids) + 1, np.int8)
        deltas[starts + 1] = 1
        deltas[stops] -= 1
        remaining = np.flatnonzero(np.cumsum(deltas[:-1], dtype=np.int8) == 0)
        term_ids = term_ids[remaining]
        roles = self.vocabulary.get_roles(term_ids)
        return TokenStream(self.vocabulary, term_ids, roles, self.original_indices[remaining])


def shift_from_previous(mask: BoolArray) -> BoolArray:
    """Return an array whose element `i` is `mask[i - 1]`, and False at the start."""
    return np.concatenate(([False], mask))[:-1]


def shift_from_next(mask: BoolArray) -> BoolArray:
    """Return an array whose element `i` is `mask[i + 1]`, and False at the end."""
    return np.concatenate((mask, [False]))[1:]
