"""The input of a relation, `TokenizedText`, and its output, `CountTriples`."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from simstore.sources.corpus.readers.document import ParsedDocument
from simstore.text.tokens import TokenRole, TokenStream
from simstore.types import BoolArray, FloatArray, Int32Array, IntArray


class EncodedStrings(NamedTuple):
    """A dictionary-encoded sequence: item `n` is `strings[indices[n]]`."""

    strings: list[str]
    indices: IntArray  # Shape (item_count,).


class CountTriples(NamedTuple):
    """Word-context counts in coordinate (COO) form. Duplicate coordinates are summed later.

    If `contexts` is None the relation is symmetric: `columns` index words too, and each unordered pair is
    stored in one order only.
    """

    contexts: list[str] | None
    rows: IntArray  # Shape (entry_count,): indices into the accompanying word list.
    columns: IntArray  # Shape (entry_count,): indices into `contexts`.
    counts: IntArray | FloatArray  # Shape (entry_count,).


@dataclass(frozen=True)
class TokenizedText:
    """The tokens of one task. A token is "kept" if it passes the part-of-speech filter and the stop list."""

    file_name: str  # For error messages.
    is_japanese: bool
    stream: TokenStream
    document: ParsedDocument | None  # None for raw text.
    words: list[str]  # The distinct words of the kept tokens.
    word_ids: IntArray  # Shape (token_count,): each token's index in `words`, or -1.
    is_kept: BoolArray  # Shape (token_count,).
    kept_word_ids: IntArray  # Shape (kept_count,): `word_ids[is_kept]`.
    pos_counts: CountTriples  # Word frequencies by part of speech; the context "" means untagged.

    @classmethod
    def from_stream(
        cls, file_name: str, is_japanese: bool, stream: TokenStream, document: ParsedDocument | None = None
    ) -> Self:
        is_kept = stream.has_role(TokenRole.SELECTED)
        terms = stream.vocabulary.terms
        term_counts = np.bincount(stream.ids[is_kept], minlength=len(terms))
        kept_term_ids = np.flatnonzero(term_counts)
        kept_terms = [terms[term_id] for term_id in kept_term_ids.tolist()]
        words, rows = encode_strings([term.word for term in kept_terms])
        pos_tags, columns = encode_strings([term.pos or "" for term in kept_terms])
        word_id_by_term_id = np.full(len(terms), -1)
        word_id_by_term_id[kept_term_ids] = rows
        word_ids = word_id_by_term_id[stream.ids]
        pos_counts = CountTriples(pos_tags, rows, columns, term_counts[kept_term_ids])
        return cls(
            file_name, is_japanese, stream, document, words, word_ids, is_kept, word_ids[is_kept], pos_counts
        )

    def compute_segment_ids(self, end_role: int) -> IntArray:
        """Number the segments (sentences or paragraphs) that `end_role` ends. Shape (kept_count,)."""
        return np.cumsum(self.stream.has_role(end_role))[self.is_kept]


def encode_strings(strings: list[str]) -> EncodedStrings:
    """Dictionary-encode `strings`, numbering the distinct values in order of first occurrence."""
    index_by_string = {string: index for index, string in enumerate(dict.fromkeys(strings))}
    indices = np.fromiter(map(index_by_string.__getitem__, strings), np.intp, len(strings))
    return EncodedStrings(list(index_by_string), indices)


def count_symmetric_pairs(left_ids: IntArray, right_ids: IntArray) -> CountTriples:
    """Count each word pair once in each direction, so a word that is paired with itself counts twice."""
    rows, columns, counts = _count_unique_pairs(
        np.minimum(left_ids, right_ids), np.maximum(left_ids, right_ids)
    )
    counts[rows == columns] *= 2
    return CountTriples(None, rows, columns, counts)


def count_labeled_pairs(
    word_ids: IntArray, labels: EncodedStrings, context_words: EncodedStrings
) -> CountTriples:
    """Count word `word_ids[n]` with the context that concatenates label `n` and context word `n`."""
    word_count = len(context_words.strings)
    keys, columns = np.unique(labels.indices * word_count + context_words.indices, return_inverse=True)
    contexts = [
        labels.strings[key // word_count] + context_words.strings[key % word_count] for key in keys.tolist()
    ]
    return CountTriples(contexts, *_count_unique_pairs(word_ids, columns))


def _count_unique_pairs(rows: IntArray, columns: IntArray) -> tuple[Int32Array, Int32Array, Int32Array]:
    """Return the distinct rows and columns, and their counts. The inputs must be 64-bit."""
    keys, counts = np.unique(rows << 32 | columns, return_counts=True)
    return (keys >> 32).astype(np.int32), keys.astype(np.int32), counts.astype(np.int32)
