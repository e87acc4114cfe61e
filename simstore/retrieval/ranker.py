"""`Ranker` and `BaselineRanker`: the top documents of each query, and the words that matched."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import batched
from typing import NamedTuple, Protocol

import numpy as np
from scipy.sparse import csr_array

from simstore.numeric.dense import normalize_dense_rows
from simstore.numeric.top_k import allocate_heaps, sort_heap
from simstore.retrieval import kernels
from simstore.retrieval.collection import Collection
from simstore.retrieval.features import Feature, build_default_weights
from simstore.retrieval.matching import QueryMatches, WordMatcher
from simstore.retrieval.ngrams import NgramIndex
from simstore.retrieval.vectors import DocumentVectors, EncoderSpace, TopicSpace
from simstore.sources.documents.index import iter_indexed_words
from simstore.text.normalization import replace_surrogates
from simstore.types import Float32Array, FloatArray, Int32Array

CANDIDATE_COUNT = 200
_QUERIES_PER_BATCH = 1024
_FEEDBACK_WEIGHTS = 1 / np.arange(1, 6, dtype=np.float32)  # Of the best candidates, in the feedback vector.
_MIN_COSINE = 0.05  # Of a candidate that matches no query word.
_QUERY_MEAN_WEIGHT = 0.5  # A query has fewer general words than a document, so less of the mean is removed.


class AlignedPair(NamedTuple):
    query_word: str
    document_word: str
    weight: float  # 1 for the same word.


class Hits(NamedTuple):
    """One query's documents. Each array has one row for each of them."""

    document_ids: Int32Array
    scores: FloatArray
    features: FloatArray  # The columns are `Ranker.features`.
    query_words: list[str]  # Distinct.
    matches: QueryMatches
    best_matches: Int32Array  # As in `kernels.compute_word_features`.

    def select_top(self, k: int) -> Hits:
        """Return at most `k` documents with a positive score, by descending score and then ascending id."""
        rows = np.lexsort((self.document_ids, -self.scores))[:k]
        rows = rows[self.scores[rows] > 0]
        return self._replace(
            document_ids=self.document_ids[rows],
            scores=self.scores[rows],
            features=self.features[rows],
            best_matches=self.best_matches[rows],
        )

    def list_alignments(self, collection: Collection) -> list[list[AlignedPair]]:
        """Return, for each document, every query word that matched with its best match."""
        _, word_ids, weights = self.matches
        return [
            [
                AlignedPair(word, collection.words[word_ids[match]], float(weights[match]))
                for word, match in zip(self.query_words, row, strict=True)
                if match >= 0
            ]
            for row in self.best_matches.tolist()
        ]


class DocumentRanker(Protocol):
    collection: Collection

    def precompute_vectors(self) -> None:
        """Compute every document's vectors now, if the ranking uses any, so that no later query has to."""

    def rank_documents(self, texts: Iterable[str], k: int) -> Iterator[Hits]:
        """Yield the top `k` of each query in `texts`."""


class _Query(NamedTuple):
    words: list[str]  # Distinct.
    counts: FloatArray  # Shape (word_count,).


class _VectorFeature(NamedTuple):
    documents: DocumentVectors
    queries: Float32Array  # Shape (query_count, dimension_count).


class BaselineRanker:
    """Plain BM25, in Lucene's variant."""

    def __init__(self, collection: Collection) -> None:
        self.collection, self._matcher = collection, WordMatcher(collection)

    def precompute_vectors(self) -> None:
        """BM25 uses no vectors."""

    def rank_documents(self, texts: Iterable[str], k: int) -> Iterator[Hits]:
        collection, workspace = self.collection, kernels.Workspace.from_collection(self.collection)
        for _, queries in _iter_query_batches(collection, texts):
            batch_matches = self._matcher.find_matches([query.words for query in queries])
            for query, matches in zip(queries, batch_matches, strict=True):
                weights = _add_soft_bm25(collection, matches, query, workspace)
                ids, scores = select_top_scores(workspace.scores, k)
                word_features = _compute_word_features(collection, matches, weights, weights, ids, workspace)
                yield Hits(ids, scores, word_features[0], query.words, matches, word_features[1])


class Ranker:
    """Scores candidates by the mean of `features`, which is at most 1.

    Each of `matchers` has its own word features. The first one supplies the alignments, and the first that
    has an encoder supplies the encoder's features.
    """

    def __init__(self, matchers: Sequence[WordMatcher], topics: TopicSpace, ngrams: NgramIndex) -> None:
        self.collection = matchers[0].collection
        self._matchers, self._topics, self._ngrams = matchers, topics, ngrams
        self._space: EncoderSpace | None = next(
            (matcher.space for matcher in matchers if matcher.space), None
        )
        self._has_titles = self.collection.documents["title"].null_count < len(self.collection)
        encoder_names = ["centroid", "text", *["title"] * self._has_titles] if self._space else []
        self.features = [
            *(Feature(matcher.name, name) for matcher in matchers for name in kernels.WORD_FEATURES),
            *(Feature("", name) for name in ("ngrams", "topics", *encoder_names, "feedback")),
        ]
        self.weights = build_default_weights(self.features)

    def precompute_vectors(self) -> None:
        self._topics.documents.load_rows()
        if space := self._space:
            for documents in (space.centroids, space.texts, *[space.titles] * self._has_titles):
                documents.load_rows()

    def rank_documents(self, texts: Iterable[str], k: int) -> Iterator[Hits]:
        return (hits.select_top(k) for hits in self.score_candidates(texts, max(k, CANDIDATE_COUNT)))

    def score_candidates(self, texts: Iterable[str], candidate_count: int) -> Iterator[Hits]:
        """Yield at most `candidate_count` scored candidates for each query in `texts`, in soft BM25 order."""
        workspace = kernels.Workspace.from_collection(self.collection)
        for batch, queries in _iter_query_batches(self.collection, texts):
            word_lists = [query.words for query in queries]
            matches_by_query = zip(
                *(matcher.find_matches(word_lists) for matcher in self._matchers), strict=True
            )
            vector_features, ngram_queries = (
                self._encode_queries(batch, queries),
                self._ngrams.encode_queries(batch),
            )
            for index, (query, all_matches) in enumerate(zip(queries, matches_by_query, strict=True)):
                all_weights = [
                    _add_soft_bm25(self.collection, matches, query, workspace) for matches in all_matches
                ]
                ids, _ = select_top_scores(workspace.scores, candidate_count)
                # The centroids if there is an encoder, and otherwise the topics.
                documents, query_vectors = vector_features[1 if self._space else 0]
                ids = _add_nearest_documents(ids, candidate_count, documents, query_vectors[index])
                topicality = self._compute_topicality(query)
                word_features = [
                    _compute_word_features(
                        self.collection, matches, weights, weights * topicality, ids, workspace
                    )
                    for matches, weights in zip(all_matches, all_weights, strict=True)
                ]
                features = np.column_stack(
                    [
                        *(columns for columns, _ in word_features),
                        self._ngrams.score_documents(ngram_queries[index], ids),
                        *(
                            kernels.compute_dot_products(documents.load_rows(ids), ids, query_vectors[index])
                            for documents, query_vectors in vector_features
                        ),
                        self._compute_feedback(ids),
                    ]
                )
                scores = (features @ self.weights).round(6)  # Equal documents must tie.
                yield Hits(ids, scores, features, query.words, all_matches[0], word_features[0][1])

    def _encode_queries(self, texts: Sequence[str], queries: Sequence[_Query]) -> list[_VectorFeature]:
        """Return the features from "topics" to "title", in the order of `features`."""
        collection, words = self.collection, [word for query in queries for word in query.words]
        word_ids = collection.lookup_ids(words)
        is_indexed = word_ids >= 0
        frequencies = np.zeros(len(words))
        frequencies[is_indexed] = collection.document_frequencies[word_ids[is_indexed]]
        cells = np.concatenate([[], *(query.counts for query in queries)]) * collection.compute_idf(
            frequencies
        )
        offsets = np.cumsum([0, *(len(query.words) for query in queries)])
        weights = csr_array(
            (cells.astype(np.float32), np.arange(len(words)), offsets), (len(queries), len(words))
        )
        topic_sums = weights[:, is_indexed] @ self._topics.word_vectors[word_ids[is_indexed]]
        features = [_VectorFeature(self._topics.documents, normalize_dense_rows(topic_sums))]
        if space := self._space:
            centroids = space.center_rows(weights @ space.encode_words(words), _QUERY_MEAN_WEIGHT)
            text_vectors = space.encoder.encode_texts(texts)
            features += [
                _VectorFeature(space.centroids, centroids),
                _VectorFeature(space.texts, text_vectors),
            ]
            features += [_VectorFeature(space.titles, text_vectors)] * self._has_titles
        return features

    def _compute_topicality(self, query: _Query) -> FloatArray:
        burstiness, word_ids = self.collection.burstiness, self.collection.word_ids
        return np.sqrt([burstiness[word_ids[word]] if word in word_ids else 1.0 for word in query.words])

    def _compute_feedback(self, ids: Int32Array) -> Float32Array:
        """Return each candidate's topic cosine with the first of `ids`, which are the best by soft BM25."""
        top_ids = ids[: len(_FEEDBACK_WEIGHTS)]
        rows = self._topics.documents.load_rows(ids)
        vector = _FEEDBACK_WEIGHTS[: len(top_ids)] @ rows[top_ids]
        return kernels.compute_dot_products(rows, ids, normalize_dense_rows(vector[None])[0])


def format_alignment(pairs: Iterable[AlignedPair]) -> str:
    """Return `猫=猫 餌=食事(0.42)`. A weight of 1 is omitted."""
    return " ".join(
        f"{query_word}={document_word}" + ("" if weight == 1 else f"({weight:.2g})")
        for query_word, document_word, weight in pairs
    )


def _iter_query_batches(
    collection: Collection, texts: Iterable[str]
) -> Iterator[tuple[Sequence[str], list[_Query]]]:
    for batch in batched(map(replace_surrogates, texts), _QUERIES_PER_BATCH, strict=False):
        counters = map(Counter, iter_indexed_words(collection.tokenizer, batch))
        yield batch, [_Query([*counts], np.array([*counts.values()], np.float64)) for counts in counters]


def _add_soft_bm25(
    collection: Collection, matches: QueryMatches, query: _Query, workspace: kernels.Workspace
) -> FloatArray:
    return kernels.add_soft_bm25(
        collection.by_word, collection.length_norms, matches, query.counts, workspace
    )


def _compute_word_features(
    collection: Collection,
    matches: QueryMatches,
    query_weights: FloatArray,
    topical_weights: FloatArray,
    document_ids: Int32Array,
    workspace: kernels.Workspace,
) -> tuple[FloatArray, Int32Array]:
    return kernels.compute_word_features(
        collection.by_document,
        collection.length_norms,
        collection.idf,
        matches,
        query_weights,
        topical_weights,
        document_ids,
        workspace.first_matches,
    )


def select_top_scores(scores: FloatArray, k: int) -> tuple[Int32Array, FloatArray]:
    """Return the indices and values of the top `k` positive `scores`, and zero `scores`."""
    [ids], [top_scores] = allocate_heaps(1, max(1, min(k, len(scores))), 0)
    kernels.select_candidates(scores, ids, top_scores)
    sort_heap(ids, top_scores)
    return ids[ids >= 0], top_scores[ids >= 0]


def _add_nearest_documents(
    ids: Int32Array, count: int, documents: DocumentVectors, query_vector: Float32Array
) -> Int32Array:
    """Extend `ids` to `count` documents with those nearest to `query_vector`, which match no query word."""
    if len(ids) == count or not query_vector.any():
        return ids
    cosines = (documents.load_rows() @ query_vector).astype(np.float64) - _MIN_COSINE
    cosines[ids] = 0
    return np.concatenate([ids, select_top_scores(cosines, count - len(ids))[0]])
