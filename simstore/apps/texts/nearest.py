"""The nearest target texts of many query texts: the search engine's candidates, rescored by alignment."""

from collections.abc import Iterator, Sequence
from itertools import accumulate, batched, pairwise

import numpy as np

from simstore.apps.search.alignment import MAX_ALIGNED_WORDS, TextMatch, align_texts
from simstore.parallel import WorkerPool
from simstore.progress import log, track_progress
from simstore.query.tokenization import load_query_tokenizer
from simstore.retrieval.collection import Collection
from simstore.retrieval.loading import RankerFactory
from simstore.retrieval.ranker import Hits
from simstore.storage.database import Database
from simstore.storage.records import Model
from simstore.text.negation import PolarWord, extract_polar_word_lists
from simstore.text.normalization import fold_text, replace_surrogates
from simstore.text.tokenizer import Tokenizer, detect_tokenizer
from simstore.types import FloatArray, IntArray

_RETRIEVED_COUNT = 50  # Candidates that the ranker scores, besides `k`.
_ALIGNED_COUNT = 15  # The best of them that are aligned, besides `k`.
_TEXTS_PER_BATCH = 5000


def find_nearest_texts(
    database: Database,
    model: Model | None,
    queries: Sequence[str],
    targets: Sequence[str],
    k: int,
    workers: WorkerPool,
) -> list[list[TextMatch]]:
    """Return at most `k` of `targets` for each of `queries`, by descending score. Every score is positive.

    A word's mass is its inverse document frequency in `targets`. Among equal scores, a target with the
    query's own text comes first, and then the ranker's order applies.
    """
    queries, targets = list(map(replace_surrogates, queries)), list(map(replace_surrogates, targets))
    sample = [*queries[:500], *targets[:500]]
    tokenizer = (
        load_query_tokenizer(database, model, sample) if model else Tokenizer(detect_tokenizer(sample))
    )
    collection = Collection.from_texts(tokenizer, targets, workers)
    ranker = RankerFactory(collection, uses_raw_weights=True).create_ranker(
        database, [model] if model else []
    )
    aligner = _Aligner(collection, targets)
    distinct_queries = list(dict.fromkeys(queries))
    if len(distinct_queries) * _RETRIEVED_COUNT >= len(targets):  # Most targets will be candidates.
        ranker.precompute_vectors()
    candidates = ranker.score_candidates(distinct_queries, k + _RETRIEVED_COUNT)
    items = zip(distinct_queries, _iter_word_lists(tokenizer, distinct_queries), candidates, strict=True)
    matches_by_query = {
        query: aligner.align_candidates(query, words, hits, k)
        for query, words, hits in track_progress(items, "Matching", len(distinct_queries))
    }
    return [matches_by_query[query] for query in queries]


class _Aligner:
    def __init__(self, collection: Collection, targets: Sequence[str]) -> None:
        self._collection = collection
        self._word_lists = list(_iter_word_lists(collection.tokenizer, targets))
        self._word_ids = [collection.lookup_ids([word for word, _ in words]) for words in self._word_lists]
        # The last element of both arrays is for the id -1: a word that no target has counts as the rarest.
        self._masses = collection.compute_idf(np.append(collection.document_frequencies, 1))
        self._columns = np.zeros(len(collection.words) + 1, np.int64)  # Scratch space, zero between calls.
        self._indices_by_text: dict[str, list[int]] = {}
        for index, text in enumerate(targets):
            if key := _fold_whole_text(text):
                self._indices_by_text.setdefault(key, []).append(index)

    def align_candidates(self, query: str, words: list[PolarWord], hits: Hits, k: int) -> list[TextMatch]:
        equal_indices = self._indices_by_text.get(key := _fold_whole_text(query), [])[:k]
        if not words:  # Only stop words or symbols, as in "The Who".
            return [TextMatch(index, 1.0, f"{key}={key}") for index in equal_indices]
        ranked_indices = hits.document_ids[
            np.lexsort((hits.document_ids, -hits.scores))[: k + _ALIGNED_COUNT]
        ]
        indices = list(dict.fromkeys([*equal_indices, *ranked_indices.tolist()]))
        if not indices:
            return []
        target_words = [word for index in indices for word in self._word_lists[index]]
        target_ids = np.concatenate([self._word_ids[index] for index in indices])
        bounds = accumulate((len(self._word_lists[index]) for index in indices), initial=0)
        texts = [range(start, stop) for start, stop in pairwise(bounds)]
        query_ids = self._collection.lookup_ids([word for word, _ in words])
        masses = self._masses[query_ids], self._masses[target_ids]
        matches = align_texts(
            words, target_words, self._build_weights(words, hits, target_ids), texts, k, masses
        )
        return [match._replace(text_index=indices[match.text_index]) for match in matches]

    def _build_weights(self, words: Sequence[PolarWord], hits: Hits, target_ids: IntArray) -> FloatArray:
        """Return the weights of `hits.matches`, of shape (len(words), len(target_ids))."""
        offsets, word_ids, match_weights = hits.matches
        self._columns[word_ids] = np.arange(1, len(word_ids) + 1)
        # The last row and the first column stay zero, for the words without a match.
        weights = np.zeros((len(hits.query_words) + 1, len(word_ids) + 1), np.float32)
        weights[np.repeat(np.arange(len(hits.query_words)), np.diff(offsets)), self._columns[word_ids]] = (
            match_weights
        )
        columns = self._columns[target_ids]
        self._columns[word_ids] = 0
        row_by_word = {word: row for row, word in enumerate(hits.query_words)}
        return weights[[row_by_word.get(word, -1) for word, _ in words]][:, columns].astype(np.float64)


def _iter_word_lists(tokenizer: Tokenizer, texts: Sequence[str]) -> Iterator[list[PolarWord]]:
    """Yield the first `MAX_ALIGNED_WORDS` content words and numbers of each of `texts`."""
    truncated_count = 0
    for batch in batched(texts, _TEXTS_PER_BATCH, strict=False):
        for words in extract_polar_word_lists(tokenizer, batch, keep_numbers=True):
            truncated_count += len(words) > MAX_ALIGNED_WORDS
            yield words[:MAX_ALIGNED_WORDS]
    if truncated_count:
        log.warning(
            "Texts of which only the first %d words are aligned: %d.", MAX_ALIGNED_WORDS, truncated_count
        )


def _fold_whole_text(text: str) -> str:
    return " ".join(fold_text(text).split())
