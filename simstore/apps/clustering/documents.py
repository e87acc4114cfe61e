"""`cluster` on a collection: groups of texts, each labelled with its typical words."""

import math
from collections.abc import Mapping
from itertools import pairwise

import numpy as np
import pyarrow as pa
from scipy.sparse import csr_array

from simstore.apps.clustering.kmeans import cluster_vectors
from simstore.apps.clustering.result import LABEL_WORD_COUNT
from simstore.apps.texts.rows import get_optional_model
from simstore.errors import SimstoreError, format_option
from simstore.numeric.dense import compute_row_norms, normalize_dense_rows
from simstore.progress import log
from simstore.retrieval.collection import Collection
from simstore.retrieval.loading import RankerFactory
from simstore.retrieval.matching import WordMatcher
from simstore.retrieval.vectors import TopicSpace
from simstore.sources.documents.tables import get_document_source
from simstore.storage.database import Database
from simstore.types import Float32Array, IntArray

_MIN_DIMENSION_COUNT = 16
_DIMENSIONS_PER_CLUSTER = 2
_MIN_NORM = 1e-3  # A shorter projection of a unit vector is rounding noise.


def cluster_documents(
    database: Database,
    documents: str,
    *,
    model: str | None = None,
    clusters: int | None = None,
    word_options: Mapping[str, object] | None = None,
) -> pa.Table:
    """Return `id, cluster, label`. Cluster 1 is the largest, and its most central documents come first.

    `word_options` are the keywords for clustering words, none of which may be set.
    """
    for keyword in (keyword for keyword, value in (word_options or {}).items() if value not in (None, False)):
        raise SimstoreError(
            f"{format_option(keyword)} does not apply with {format_option('documents')}. Omit one."
        )
    with database.open_connection():
        collection = Collection.from_source(database, get_document_source(database, documents))
        if clusters is not None and not 1 <= clusters <= len(collection):
            raise SimstoreError(
                f"Invalid {format_option('clusters', clusters)}: expected a number from 1 to the "
                f"{len(collection):,} documents."
            )
        record = get_optional_model(database, model)
        matcher = (
            RankerFactory(collection, uses_raw_weights=True).create_matcher(database, record)
            if record
            else WordMatcher(collection)
        )
    cluster_count = clusters or max(round(math.sqrt(len(collection) / 2)), 1)
    vectors = _project_rows(
        _embed_documents(matcher), max(_DIMENSIONS_PER_CLUSTER * cluster_count, _MIN_DIMENSION_COUNT)
    )
    numbers, cosines = np.zeros(len(collection), np.int32), np.zeros(len(collection))  # 0 is no cluster.
    if len(rows := np.flatnonzero(vectors.any(axis=1))):
        assignments, cosines[rows] = cluster_vectors(vectors[rows], min(cluster_count, len(rows)))
        numbers[rows] = _number_by_size(assignments)
    if unassigned_count := len(collection) - len(rows):
        log.warning("Documents that share no word with any cluster, and so have none: %d.", unassigned_count)
    if clusters and numbers.max() < clusters:
        log.warning("The documents are distinct enough for only %d clusters.", numbers.max())
    order = np.lexsort((-cosines.round(5), numbers, numbers == 0))
    return pa.table(
        {
            "id": collection.documents["id"].take(order),
            "cluster": pa.array(numbers[order], mask=numbers[order] == 0),
            "label": pa.array([None, *_label_clusters(collection, numbers)[1:]], pa.string()).take(
                numbers[order]
            ),
        }
    )


def _embed_documents(matcher: WordMatcher) -> Float32Array:
    """Return a unit row for each document: its latent topics and, with an encoder, its centroid.

    A word adds the topics of its similar words to its own, so texts need not share a word to be close.
    """
    collection = matcher.collection
    [(offsets, word_ids, weights)] = matcher.find_matches([collection.words])
    matches = csr_array((weights.astype(np.float32), word_ids, offsets), (len(collection.words),) * 2)
    topics = normalize_dense_rows(collection.term_weights @ (matches @ TopicSpace(collection).word_vectors))
    if matcher.space is None:
        return topics
    return normalize_dense_rows(np.hstack([topics, matcher.space.centroids.load_rows()]))


def _project_rows(rows: Float32Array, dimension_count: int) -> Float32Array:
    """Project unit `rows` on their principal axes. The minor axes would give k-means many local optima."""
    _, axes = np.linalg.eigh((rows.T @ rows).astype(np.float64))
    projections = rows @ axes[:, -dimension_count:].astype(np.float32)
    projections[compute_row_norms(projections) < _MIN_NORM] = 0
    return normalize_dense_rows(projections)


def _number_by_size(assignments: IntArray) -> IntArray:
    """Renumber clusters from 1, by descending size and then by their first row."""
    _, first_rows, inverse, sizes = np.unique(
        assignments, return_index=True, return_inverse=True, return_counts=True
    )
    return (np.argsort(np.lexsort((first_rows, -sizes))) + 1)[inverse]


def _label_clusters(collection: Collection, numbers: IntArray) -> list[str]:
    """Return the label of each cluster number: the words with the highest p * log(p / q).

    p is the share of the cluster's documents that have the word, and q is that share in the collection.
    Numbers come last.
    """
    offsets, word_ids, _, _ = collection.by_document
    sizes = np.bincount(numbers)
    counts = csr_array(
        (np.ones(len(word_ids)), (np.repeat(numbers, np.diff(offsets)), word_ids)),
        (len(sizes), len(collection.words)),
    )
    is_number = np.array([not any(map(str.isalpha, word)) for word in collection.words], bool)
    labels = []
    for size, (start, stop) in zip(sizes, pairwise(counts.indptr), strict=True):
        ids, shares = counts.indices[start:stop], counts.data[start:stop] / max(size, 1)
        scores = (shares * np.log(shares * len(collection) / collection.document_frequencies[ids])).round(9)
        top_ids = ids[np.lexsort((ids, -shares, -scores, is_number[ids]))[:LABEL_WORD_COUNT]]
        labels.append(", ".join(collection.words[word_id] for word_id in top_ids))
    return labels
