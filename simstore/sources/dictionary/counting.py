"""Count the occurrences of each word in the definitions of each headword."""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from itertools import batched
from typing import NamedTuple

import numpy as np

from simstore.io.garbage_collection import disable_gc
from simstore.numeric.ragged import expand_spans
from simstore.parallel import WorkerPool
from simstore.sources.dictionary.entries import Entry
from simstore.text.tokenizer import Tokenizer
from simstore.text.tokens import Term, TokenRole
from simstore.text.variants import respell_terms
from simstore.types import IntArray

type _TaggedWord = tuple[str, str | None]  # (word, part of speech)

_TEXTS_PER_BATCH = 2000
# By tokenizer name. Below this many characters, starting worker processes costs more time than it saves.
_MIN_PARALLEL_CHARACTERS = {"japanese": 500_000, "english": 3_000_000, "whitespace": 20_000_000}


@dataclass(frozen=True)
class DefinitionCounts:
    """A sparse headword-by-context count matrix in coordinate form, sorted by headword and then context."""

    words: list[str]  # Headwords and defining words, in code-point order. Ids index this list.
    pos: list[str | None]  # (word_count,) Each word's most frequent part of speech in the definitions.
    frequencies: IntArray  # (word_count,) Occurrences in all definitions.
    headword_ids: IntArray  # (pair_count,)
    context_ids: IntArray  # (pair_count,)
    counts: IntArray  # (pair_count,) Occurrences of the context in the headword's definitions.


class _TokenizedBatch(NamedTuple):
    """The tokens of a batch of texts that pass the tokenizer's filters."""

    terms: list[Term]  # Distinct.
    term_indices: IntArray  # (token_count,) Each token's index in `terms`.
    text_lengths: IntArray  # (text_count,) In tokens.


def count_definitions(
    entries: Sequence[Entry], tokenizer: Tokenizer, workers: WorkerPool, excluded_words: Collection[str] = ()
) -> DefinitionCounts:
    """Tokenise each distinct definition once, and count its words, except `excluded_words`, as contexts."""
    texts = dict.fromkeys(entry.definition for entry in entries)
    if sum(map(len, texts)) < _MIN_PARALLEL_CHARACTERS[tokenizer.name] and workers.scheduler is None:
        workers = WorkerPool(1, workers.memory_bytes)
    text_batches = list(batched(texts, _TEXTS_PER_BATCH, strict=False))
    batches = list(workers.map(_tokenize_batch, tokenizer, text_batches, "Tokenising", holds_gil=True))

    headwords = {entry.headword for entry in entries}
    distinct_terms = {term for batch in batches for term in batch.terms}
    # A word that has no entry counts as its variant that has one: つくる as 作る.
    respellings = respell_terms(
        {term for term in distinct_terms if term.word not in excluded_words}, headwords
    )
    tagged_words = {term: (respellings.get(term, term.word), term.pos) for term in distinct_terms}
    words = sorted(headwords.union(word for word, _ in tagged_words.values() if word not in excluded_words))
    word_ids = {word: word_id for word_id, word in enumerate(words)}
    term_counts: Counter[_TaggedWord] = Counter()
    token_id_batches = []
    for batch_terms, term_indices, _ in batches:
        terms = [tagged_words[term] for term in batch_terms]
        term_word_ids = np.array(
            [-1 if word in excluded_words else word_ids[word] for word, _ in terms], np.intp
        )
        token_id_batches.append(term_word_ids[term_indices])
        for term, count in zip(terms, np.bincount(term_indices).tolist(), strict=True):
            term_counts[term] += count
    token_ids = np.concatenate(token_id_batches)  # -1 for an excluded word.
    text_lengths = np.concatenate([batch.text_lengths for batch in batches])

    # Entries can share a text, so gather the text's span of `token_ids` once for each entry.
    index_by_text = {text: index for index, text in enumerate(texts)}
    text_indices = np.array([index_by_text[entry.definition] for entry in entries])
    starts, lengths = (np.cumsum(text_lengths) - text_lengths)[text_indices], text_lengths[text_indices]
    entry_indices, token_indices = expand_spans(starts, lengths)
    context_ids = token_ids[token_indices]
    mask = context_ids >= 0
    headword_ids = np.array([word_ids[entry.headword] for entry in entries])[entry_indices[mask]]
    context_ids = context_ids[mask]

    pair_keys, counts = np.unique(headword_ids * len(words) + context_ids, return_counts=True)
    # In ascending order of count, so that each word's most frequent tag is assigned last.
    pos_by_word = {word: pos for (word, pos), _ in reversed(term_counts.most_common())}
    return DefinitionCounts(
        words=words,
        pos=list(map(pos_by_word.get, words)),
        frequencies=np.bincount(context_ids, minlength=len(words)),
        headword_ids=pair_keys // len(words),
        context_ids=pair_keys % len(words),
        counts=counts,
    )


@disable_gc()
def _tokenize_batch(tokenizer: Tokenizer, texts: Sequence[str]) -> _TokenizedBatch:
    stream = tokenizer.tokenize_texts(texts)
    mask = stream.has_role(TokenRole.SELECTED)
    term_ids, inverse = np.unique(stream.ids[mask], return_inverse=True)
    terms = [stream.vocabulary.terms[term_id] for term_id in term_ids.tolist()]
    text_lengths = np.diff(np.cumsum(mask)[stream.has_role(TokenRole.TEXT_END)], prepend=0)
    return _TokenizedBatch(terms, inverse, text_lengths)
