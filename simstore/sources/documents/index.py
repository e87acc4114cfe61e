"""The inverted index of a list of documents, and its construction from tokens."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from simstore.io.garbage_collection import disable_gc
from simstore.parallel import WorkerPool
from simstore.text import english
from simstore.text.tokenizer import Tokenizer
from simstore.text.tokens import Term, TokenRole, TokenStream
from simstore.types import BoolArray, Int32Array, IntArray

_CHARACTERS_PER_TASK = 400_000


@dataclass(frozen=True)
class InvertedIndex:
    """One posting for each word of each document, sorted by word and then by document.

    The arrays have shape (posting_count,). A document's id is its index in the input.
    """

    words: pa.Array  # Sorted by code point.
    document_count: int
    word_ids: Int32Array
    document_ids: Int32Array
    counts: Int32Array  # Occurrences in the title and the text.
    title_counts: Int32Array

    @classmethod
    def from_parts(cls, parts: Sequence[InvertedIndex]) -> Self:
        """Concatenate the documents of `parts`, which must not be empty."""
        words = pa.concat_arrays([part.words for part in parts]).unique().sort()
        word_id_maps = np.split(
            pc.index_in(pa.concat_arrays([part.words for part in parts]), words).to_numpy(),
            np.cumsum([len(part.words) for part in parts[:-1]], dtype=int),
        )
        offsets = np.cumsum([0, *(part.document_count for part in parts)]).tolist()
        word_ids = np.concatenate([ids[part.word_ids] for ids, part in zip(word_id_maps, parts, strict=True)])
        order = np.argsort(word_ids, kind="stable")
        document_ids = [part.document_ids + offset for part, offset in zip(parts, offsets, strict=False)]
        return cls(
            words,
            offsets[-1],
            word_ids[order],
            np.concatenate(document_ids)[order],
            np.concatenate([part.counts for part in parts])[order],
            np.concatenate([part.title_counts for part in parts])[order],
        )

    def compute_lengths(self) -> Int32Array:
        """Return each document's number of indexed tokens."""
        return np.bincount(self.document_ids, self.counts, self.document_count).astype(np.int32)


def split_documents(documents: pa.Table) -> list[pa.Table]:
    """Split `title, text` rows into at least one task. `take` copies, so a pickled task is small."""
    lengths = pc.add(pc.utf8_length(documents["text"]), pc.utf8_length(documents["title"]).fill_null(0))
    task_numbers = np.cumsum(lengths.to_numpy() + 1) // _CHARACTERS_PER_TASK
    bounds = [0, *(np.flatnonzero(np.diff(task_numbers)) + 1).tolist(), len(documents)]
    rows = documents.select(["title", "text"])
    return [rows[start:stop].take(np.arange(stop - start)) for start, stop in pairwise(bounds)]


def tokenize_documents(tokenizer: Tokenizer, documents: pa.Table) -> tuple[TokenStream, InvertedIndex]:
    """Return the tokens of the `title, text` rows, in which each line is one text, and their index."""
    fields = zip(documents["title"].to_pylist(), documents["text"].to_pylist(), strict=True)
    lines_by_field = [
        [line for line in (field or "").split("\n") if line] for row in fields for field in row
    ]  # Even indices are titles.
    stream = tokenizer.tokenize_texts(line for lines in lines_by_field for line in lines)
    is_indexed = _find_indexed_tokens(stream)
    field_by_line = np.repeat(np.arange(len(lines_by_field)), list(map(len, lines_by_field)) or 0)
    field_ids = field_by_line[np.cumsum(stream.has_role(TokenRole.TEXT_END))[is_indexed]]
    words, word_ids = _encode_words(tokenizer, stream, is_indexed)
    keys, posting_ids, counts = np.unique(
        word_ids.astype(np.int64) << 32 | field_ids >> 1, return_inverse=True, return_counts=True
    )
    title_counts = np.bincount(posting_ids[field_ids % 2 == 0], minlength=len(keys))
    arrays = (array.astype(np.int32) for array in (keys >> 32, keys, counts, title_counts))
    return stream, InvertedIndex(words, len(documents), *arrays)


def build_index(tokenizer: Tokenizer, documents: pa.Table, workers: WorkerPool) -> InvertedIndex:
    """Index the `title, text` rows of `documents`."""
    tasks = split_documents(documents)
    return InvertedIndex.from_parts(
        list(workers.map(_index_documents, tokenizer, tasks, "Indexing", holds_gil=True))
    )


def iter_indexed_words(tokenizer: Tokenizer, texts: Iterable[str]) -> Iterator[list[str]]:
    """Yield the words of each of `texts` that an index would hold, in order and with repetitions."""
    stream = tokenizer.tokenize_texts(texts)
    terms, is_indexed = stream.vocabulary.terms, _find_indexed_tokens(stream)
    words = [_get_indexed_word(tokenizer, terms[term_id]) for term_id in stream.ids[is_indexed].tolist()]
    text_stops = np.cumsum(is_indexed)[stream.has_role(TokenRole.TEXT_END)].tolist()
    return (words[start:stop] for start, stop in pairwise([0, *text_stops]))


@disable_gc()
def _index_documents(tokenizer: Tokenizer, documents: pa.Table) -> InvertedIndex:
    return tokenize_documents(tokenizer, documents)[1]


def _find_indexed_tokens(stream: TokenStream) -> BoolArray:
    """Numbers are indexed whatever the part-of-speech filter: a search for エラー404 must not lose 404."""
    return stream.has_role(TokenRole.SELECTED | TokenRole.NUMBER) & ~stream.has_role(TokenRole.STOPWORD)


def _get_indexed_word(tokenizer: Tokenizer, term: Term) -> str:
    """A capitalised English word is lemmatised like any other, so that a title in Title Case matches."""
    if (
        term.roles & TokenRole.CAPITALIZED
        and not term.roles & TokenRole.ACRONYM
        and term.word not in tokenizer.lexicon
    ):
        return english.get_lemma(term.word)
    return term.word


def _encode_words(tokenizer: Tokenizer, stream: TokenStream, mask: BoolArray) -> tuple[pa.Array, IntArray]:
    """Return the sorted distinct words of the tokens in `mask`, and each such token's index in them."""
    term_ids, term_indices = np.unique(stream.ids[mask], return_inverse=True)
    term_words = pa.array(
        [_get_indexed_word(tokenizer, stream.vocabulary.terms[term_id]) for term_id in term_ids.tolist()],
        pa.string(),
    )
    words = term_words.unique().sort()
    return words, pc.index_in(term_words, words).to_numpy()[term_indices]
