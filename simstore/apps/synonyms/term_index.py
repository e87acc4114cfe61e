"""The words of a corpus with their frequencies, and the occurrences of any term in it."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from simstore.text.token_array import TokenArray
from simstore.text.tokens import TokenRole
from simstore.types import BoolArray, IntArray

_KANA_TOKEN = re.compile("[ぁ-ゖー・]+")
_READING_GLOSS = re.compile(rb"\((k+)[,)]")  # In the output of `TermIndex.encode_tokens`.
_MAX_WORD_LENGTH = 60


class Mentions(NamedTuple):
    """The occurrences of a list of terms. Each array has shape (mention_count,)."""

    term_ids: IntArray  # Indices into the list.
    starts: IntArray  # Token indices.
    stops: IntArray


class TermIndex:
    """A term is a word of the corpus, or a sequence of words that `add_term` has named."""

    def __init__(self, tokens: TokenArray) -> None:
        self.tokens = tokens
        self._id_by_word: dict[str, int] = {}
        word_id_by_term = [
            self._id_by_word.setdefault(term.word, len(self._id_by_word)) for term in tokens.terms
        ]
        self.words = list(self._id_by_word)  # Including stop words and punctuation.
        self.word_ids = np.array(word_id_by_term, np.int32)[tokens.ids]  # Shape (token_count,).
        self.is_selected: BoolArray = tokens.has_role(TokenRole.SELECTED)[tokens.ids]
        if tokens.is_japanese:
            self._deselect_reading_glosses()
        # The tokens at which a pair is stated. There, its terms share contexts only by being adjacent.
        self.is_stated = np.zeros(len(tokens.ids), np.bool_)
        self._sequences: dict[str, tuple[int, ...]] = {}

        term_counts = np.zeros(len(tokens.terms), np.int32)
        np.add.at(term_counts, tokens.ids[self.is_selected], np.int32(1))
        counts: Counter[str] = Counter()
        self.name_counts: Counter[str] = Counter()  # Occurrences as a proper noun, or capitalized.
        self.acronym_counts: Counter[str] = Counter()  # Occurrences in upper case.
        self.pos_by_word: dict[str, str | None] = {}  # That of the word's most frequent term.
        for term_id in np.argsort(-term_counts, kind="stable")[: np.count_nonzero(term_counts)].tolist():
            surface, word, pos, *_ = tokens.terms[term_id]
            count = int(term_counts[term_id])
            if len(word) <= _MAX_WORD_LENGTH:
                counts[word] += count
                self.pos_by_word.setdefault(word, pos)
                if pos == "proper_noun" or surface[:1].isupper():
                    self.name_counts[word] += count
                if surface[:2].isupper():
                    self.acronym_counts[word] += count
        self.counts = dict(counts.most_common())  # The selected words, most frequent first.

    def add_term(self, term: str, words: Sequence[str]) -> bool:
        """Name the sequence `words` as `term`. Return False if the corpus lacks one of the words."""
        if term in self.counts:
            return True
        if len(words) < 2 or not all(word in self._id_by_word for word in words):
            return False
        self._sequences.setdefault(term, tuple(self._id_by_word[word] for word in words))
        return True

    def list_terms(self) -> list[str]:
        return [*self.counts, *self._sequences]

    def encode_tokens(self, term_classes: Sequence[str]) -> bytes:
        """Return one ASCII character for each token, so that a regular expression can match tokens.

        `term_classes` has the character of each of `tokens.terms`.
        """
        return np.frombuffer("".join(term_classes).encode(), np.uint8)[self.tokens.ids].tobytes()

    def find_mentions(self, terms: Sequence[str]) -> Mentions:
        """Return every occurrence of the distinct `terms`. Occurrences of different terms may overlap."""
        term_id_by_word_id = np.full(len(self.words), -1, np.int32)
        sequences = {}
        for term_id, term in enumerate(terms):
            if term in self.counts:
                term_id_by_word_id[self._id_by_word[term]] = term_id
            else:
                sequences[self._sequences[term]] = term_id
        starts = np.flatnonzero((term_id_by_word_id >= 0)[self.word_ids] & self.is_selected).astype(np.int32)
        parts = [Mentions(term_id_by_word_id[self.word_ids[starts]], starts, starts + 1)]
        parts += self._match_sequences(sequences)
        return Mentions(*map(np.concatenate, zip(*parts, strict=True)))

    def _match_sequences(self, term_ids: dict[tuple[int, ...], int]) -> list[Mentions]:
        """Walk the trie of the sequences from every token at once, one level in each iteration."""
        is_first_word = np.zeros(len(self.words), np.bool_)
        is_first_word[[sequence[0] for sequence in term_ids]] = True
        starts = np.flatnonzero(is_first_word[self.word_ids]).astype(np.int32)
        nodes = np.zeros(len(starts), np.int64)  # The trie node that each start has reached.
        node_by_prefix: dict[tuple[int, ...], int] = {(): 0}
        parts = []
        for length in range(1, max(map(len, term_ids), default=0) + 1):
            prefixes = sorted({sequence[:length] for sequence in term_ids if len(sequence) >= length})
            edges = np.array([node_by_prefix[prefix[:-1]] << 32 | prefix[-1] for prefix in prefixes])
            keys = nodes << 32 | self.word_ids[starts + length - 1]
            nodes = np.searchsorted(edges, keys).clip(max=len(edges) - 1)
            is_match = edges[nodes] == keys
            starts, nodes = starts[is_match], nodes[is_match]
            node_by_prefix = {prefix: node for node, prefix in enumerate(prefixes)}
            matched_ids = np.array([term_ids.get(prefix, -1) for prefix in prefixes], np.int32)[nodes]
            mask = matched_ids >= 0
            parts.append(Mentions(matched_ids[mask], starts[mask], starts[mask] + length))
        return parts

    def _deselect_reading_glosses(self) -> None:
        """Ignore readings such as 雪舟(せっしゅう), which the tokenizer splits into unrelated words."""
        classes = [
            "k"
            if _KANA_TOKEN.fullmatch(surface)
            else {"(": "(", ")": ")", "、": ",", ",": ","}.get(surface, " ")
            for surface, *_ in self.tokens.terms
        ]
        for match in _READING_GLOSS.finditer(self.encode_tokens(classes)):
            self.is_selected[match.start(1) : match.end(1)] = False
