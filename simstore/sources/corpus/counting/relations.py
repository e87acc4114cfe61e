"""Co-occurrence relations. Each is a function from a `TokenizedText` to `CountTriples`.

Only kept tokens are counted, and distances are measured in kept tokens.
"""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from simstore.errors import SimstoreError, format_option, make_unknown_name_error
from simstore.sources.corpus.counting import syntax
from simstore.sources.corpus.counting.token_arrays import (
    CountTriples,
    EncodedStrings,
    TokenizedText,
    count_labeled_pairs,
    count_symmetric_pairs,
)
from simstore.text.normalization import normalize_word
from simstore.text.tokens import TokenRole
from simstore.types import IntArray

_MAX_SIZE = 100  # The largest N of `window:N` and `ngram:N`.
_MAX_WORDS_PER_SEGMENT = 5000  # A sentence or paragraph of n distinct words produces n² counts.


class _NearbyPairs(NamedTuple):
    """Parallel arrays, each of shape (pair_count,)."""

    left_ids: IntArray  # The word id of the earlier token.
    right_ids: IntArray
    distances: IntArray


def _count_window(text: TokenizedText, width: int) -> CountTriples:
    """Count the words of one sentence that are at most `width` apart."""
    pairs = _find_nearby_pairs(text.kept_word_ids, text.compute_segment_ids(TokenRole.SENTENCE_END), width)
    return count_symmetric_pairs(pairs.left_ids, pairs.right_ids)


def _count_ngram(text: TokenizedText, length: int) -> CountTriples:
    """Count the words of each n-gram of `length`, with the signed offset in the context, as in `+1:see`."""
    sentence_ids = text.compute_segment_ids(TokenRole.SENTENCE_END)
    left_ids, right_ids, distances = _find_nearby_pairs(text.kept_word_ids, sentence_ids, length - 1)
    labels = [f"{sign}{distance}:" for distance in range(1, length) for sign in "+-"]
    return count_labeled_pairs(
        np.concatenate((left_ids, right_ids)),
        EncodedStrings(labels, np.concatenate((2 * distances - 2, 2 * distances - 1))),
        EncodedStrings(text.words, np.concatenate((right_ids, left_ids))),
    )


def _count_sentence(text: TokenizedText, _size: int) -> CountTriples:
    return _count_segment_pairs(text, text.compute_segment_ids(TokenRole.SENTENCE_END), "sentence")


def _count_paragraph(text: TokenizedText, _size: int) -> CountTriples:
    return _count_segment_pairs(text, text.compute_segment_ids(TokenRole.TEXT_END), "paragraph")


def _count_compound(text: TokenizedText, _size: int) -> CountTriples:
    """Count the nouns of one compound."""
    compound_ids = syntax.compute_compound_ids(text)[text.is_kept]
    order = np.argsort(compound_ids, kind="stable")
    pairs = _find_nearby_pairs(text.kept_word_ids[order], compound_ids[order], _MAX_SIZE)
    return count_symmetric_pairs(pairs.left_ids, pairs.right_ids)


def _count_dependency(text: TokenizedText, _size: int) -> CountTriples:
    """Count each link twice: the dependent with `label>head`, and the head with `label<dependent`."""
    links = syntax.find_dependencies(text)
    links = links.filter_links(text.is_kept[links.dependents] & text.is_kept[links.heads])
    labels, label_ids = np.unique(links.labels, return_inverse=True)
    directed_labels = [label + direction for label in labels for direction in "><"]
    dependent_ids, head_ids = text.word_ids[links.dependents], text.word_ids[links.heads]
    return count_labeled_pairs(
        np.concatenate((dependent_ids, head_ids)),
        EncodedStrings(directed_labels, np.concatenate((2 * label_ids, 2 * label_ids + 1))),
        EncodedStrings(text.words, np.concatenate((head_ids, dependent_ids))),
    )


def _count_case(text: TokenizedText, _size: int) -> CountTriples:
    """Count each noun with its case marker and predicate, as in `を:食べる`."""
    links = syntax.find_arguments(text)
    is_kept_noun = text.is_kept & text.stream.has_role(TokenRole.NOUN | TokenRole.PRONOUN)
    # Only the stop list filters predicates. If the option `pos` did, pos="noun" would leave no pair.
    is_stop_word = text.stream.has_role(TokenRole.STOPWORD)
    links = links.filter_links(is_kept_noun[links.dependents] & ~is_stop_word[links.heads])
    markers, marker_ids = np.unique(links.labels, return_inverse=True)
    return count_labeled_pairs(
        text.word_ids[links.dependents],
        EncodedStrings([f"{marker}:" for marker in markers], marker_ids),
        syntax.encode_predicates(text, links.heads),
    )


def _find_nearby_pairs(word_ids: IntArray, segment_ids: IntArray, max_distance: int) -> _NearbyPairs:
    """Return the token pairs of one segment that are at most `max_distance` apart. Segments are runs."""
    starts = np.arange(len(word_ids))
    starts_by_distance = []
    for distance in range(1, max_distance + 1):
        starts = starts[: np.searchsorted(starts, len(word_ids) - distance)]
        starts = starts[segment_ids[starts] == segment_ids[starts + distance]]
        starts_by_distance.append(starts)
    left_indices = np.concatenate(starts_by_distance)
    distances = np.repeat(np.arange(1, max_distance + 1), list(map(len, starts_by_distance)))
    return _NearbyPairs(word_ids[left_indices], word_ids[left_indices + distances], distances)


def _count_segment_pairs(text: TokenizedText, segment_ids: IntArray, relation_name: str) -> CountTriples:
    """Count each pair of distinct words once for each segment that contains both."""
    word_count = len(text.words) or 1
    segment_ids, word_ids = np.divmod(np.unique(segment_ids * word_count + text.kept_word_ids), word_count)
    # Entry n is paired with the `partner_counts[n]` entries that follow it in its segment.
    partner_counts = np.searchsorted(segment_ids, segment_ids, "right") - np.arange(len(segment_ids)) - 1
    if partner_counts.max(initial=0) >= _MAX_WORDS_PER_SEGMENT:
        raise SimstoreError(
            f"{text.file_name} has a {relation_name} of {partner_counts.max() + 1:,} distinct words, and "
            f"{format_option('relation', relation_name)} allows at most {_MAX_WORDS_PER_SEGMENT:,}. "
            f"Split it into lines, or use {format_option('relation', 'window:N')}."
        )
    first_pair_indices = partner_counts.cumsum() - partner_counts
    offsets = np.arange(1, len(partner_counts) + 1) - first_pair_indices
    partner_indices = np.arange(partner_counts.sum()) + np.repeat(offsets, partner_counts)
    return count_symmetric_pairs(np.repeat(word_ids, partner_counts), word_ids[partner_indices])


@dataclass(frozen=True)
class _RelationKind:
    count_pairs: Callable[[TokenizedText, int], CountTriples]
    label_pattern: str | None = None  # Matches the label before a context's word. None if symmetric.
    min_size: int = 0  # The smallest N of `kind:N`, or 0 if the kind takes no size.


_KINDS = {
    "window": _RelationKind(_count_window, min_size=1),
    "ngram": _RelationKind(_count_ngram, "[^:]*:", min_size=2),
    "sentence": _RelationKind(_count_sentence),
    "paragraph": _RelationKind(_count_paragraph),
    "compound": _RelationKind(_count_compound),
    "dependency": _RelationKind(_count_dependency, "[^<>]*[<>]"),
    "case": _RelationKind(_count_case, "[^:]*:"),
}


@dataclass(frozen=True)
class Relation:
    """A relation such as `window:5` or `sentence`. `size` is 0 if the kind takes none."""

    kind: str
    size: int = 0

    def __str__(self) -> str:
        return f"{self.kind}:{self.size}" if self.size else self.kind

    @classmethod
    def from_name(cls, name: str) -> Self:
        kind, colon, size = (part.strip() for part in normalize_word(name).partition(":"))
        if kind not in _KINDS:
            choices = [f"{choice}:N" if _KINDS[choice].min_size else choice for choice in _KINDS]
            raise make_unknown_name_error("relation", name, choices)
        if not (min_size := _KINDS[kind].min_size):
            if colon:
                raise SimstoreError(
                    f"Invalid relation {name!r}: {kind} takes no size. Use {format_option('relation', kind)}."
                )
            return cls(kind)
        if not (size.isdecimal() and len(size) < 9 and min_size <= int(size) <= _MAX_SIZE):
            raise SimstoreError(
                f"Invalid relation {name!r}: expected a size from {min_size} to {_MAX_SIZE}, as in "
                f"{format_option('relation', f'{kind}:3')}."
            )
        return cls(kind, int(size))

    @property
    def is_symmetric(self) -> bool:
        """Whether the contexts are bare words and the count matrix equals its transpose."""
        return self != PRECOMPUTED and _KINDS[self.kind].label_pattern is None

    def count_pairs(self, text: TokenizedText) -> CountTriples:
        return _KINDS[self.kind].count_pairs(text, self.size)

    def strip_labels(self, contexts: list[str]) -> list[str]:
        """Return the word of each context: 食べる for を:食べる."""
        if self == PRECOMPUTED or (label_pattern := _KINDS[self.kind].label_pattern) is None:
            return contexts
        label = re.compile(label_pattern)
        return [label.sub("", context, count=1) for context in contexts]


PRECOMPUTED = Relation("counts")  # The only relation of a corpus that was read from count tables.


def parse_relations(names: str | Iterable[str]) -> list[Relation]:
    """Parse relation names, each of which may be a comma-separated list, in order and without duplicates."""
    joined_names = ",".join([names] if isinstance(names, str) else names)
    return list(dict.fromkeys(map(Relation.from_name, joined_names.split(",")))) if joined_names else []
