"""Greedy longest matching of adjacent tokens against a lexicon."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from simstore.text.normalization import fold_text
from simstore.text.tokens import Term, TokenRole, TokenStream

# (parts, surface, word) -> the merged term, or None to reject the match.
type TermMerger = Callable[[list[Term], str, str], Term | None]

_MAX_PREFIX_LENGTH = 100  # A span is not extended once it has this many characters.


class _Match(NamedTuple):
    stop: int  # The token index after the match.
    term: Term


class Lexicon:
    """A set of case-folded words, with their proper prefixes."""

    def __init__(self, words: frozenset[str]) -> None:
        self.words = words
        self.prefixes = {word[:end] for word in words for end in range(1, min(len(word), _MAX_PREFIX_LENGTH))}

    def merge_matches(self, stream: TokenStream, merge_terms: TermMerger) -> TokenStream:
        """From left to right, replace each longest match that `merge_terms` accepts with one token."""
        matches = self._find_longest_matches(stream, merge_terms)
        starts, previous_stop = [], 0
        for start in sorted(matches):
            if start >= previous_stop:
                starts.append(start)
                previous_stop = matches[start].stop
        stops = np.array([matches[start].stop for start in starts], np.int64)
        merged_ids = stream.vocabulary.encode_keys([matches[start].term for start in starts])
        return stream.merge_spans(np.array(starts, np.int64), stops, merged_ids)

    def _find_longest_matches(self, stream: TokenStream, merge_terms: TermMerger) -> dict[int, _Match]:
        """Return the longest match of two or more tokens at each start index.

        Each iteration extends every candidate span by one token. `starts` and `span_ids` have shape
        (candidate_count,). Spans with equal terms share a span id, so each distinct span is looked up once.
        """
        term_ids, terms = stream.ids, stream.vocabulary.terms
        matches: dict[int, _Match] = {}
        starts = np.flatnonzero(stream.has_role(TokenRole.LEXICON_PREFIX))
        span_ids, length = term_ids[starts], 1
        surfaces = {term_id: terms[term_id].surface for term_id in np.unique(span_ids).tolist()}
        while len(starts):
            # A key encodes the pair (previous span id, next term id).
            keys, first_indices, span_ids = np.unique(
                span_ids * len(terms) + term_ids[starts + length], return_index=True, return_inverse=True
            )
            length += 1
            prefix_surfaces, matched_terms = {}, {}  # Both by span id.
            first_starts = starts[first_indices].tolist()
            for span_id, (key, start) in enumerate(zip(keys.tolist(), first_starts, strict=True)):
                last_term = terms[key % len(terms)]
                if not last_term.surface:  # The end of a text or of a parsed sentence.
                    continue
                stem = surfaces[key // len(terms)] + (" " if last_term.roles & TokenRole.AFTER_SPACE else "")
                surface = stem + last_term.surface
                word = fold_text(surface)
                if word in self.prefixes:
                    prefix_surfaces[span_id] = surface
                if word not in self.words and last_term.word != last_term.surface:
                    word = fold_text(stem + last_term.word)  # Retry with the last token's base form.
                if word in self.words:
                    parts = [terms[term_id] for term_id in term_ids[start : start + length].tolist()]
                    if term := merge_terms(parts, surface, word):
                        matched_terms[span_id] = term
            is_match = np.isin(span_ids, list(matched_terms))
            for start, span_id in zip(starts[is_match].tolist(), span_ids[is_match].tolist(), strict=True):
                matches[start] = _Match(start + length, matched_terms[span_id])
            is_prefix = np.isin(span_ids, list(prefix_surfaces))
            starts, span_ids, surfaces = starts[is_prefix], span_ids[is_prefix], prefix_surfaces
        return matches
