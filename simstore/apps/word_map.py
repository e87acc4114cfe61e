"""Two-dimensional coordinates for words, in which similar words are close."""

import numpy as np
import pyarrow as pa

from simstore.errors import SimstoreError, format_option
from simstore.numeric.scaling import embed_distances
from simstore.parallel import WorkerPool
from simstore.query.neighbors import find_neighbors
from simstore.query.weights import compute_weight_matrix
from simstore.query.word_lists import filter_scorable_words, load_word_list
from simstore.storage.database import Database
from simstore.types import FloatArray, WordList

MAX_WORD_COUNT = 500
_DEFAULT_K = 20
_MIN_DISTANCE = 0.15  # The target distance of a pair of weight 1. A pair of weight 0 has 1 more.


def compute_word_map(
    database: Database, words: WordList, *, model: str | None = None, k: int | None = None
) -> pa.Table:
    """Return `word, x, y, is_query` for `words`, in order, and then for the top `k` neighbours of each.

    `k` defaults to 20 for one word, or the model's `top` if that is smaller, and to 0 for several. Unknown
    words are omitted with a warning. Coordinates lie in [-1, 1], and only their distances have a meaning.
    """
    if k is not None and k < 0:
        raise SimstoreError(f"Invalid {format_option('k', k)}: expected 0 or more.")
    requested_words = load_word_list(words)
    with database.open_connection():
        record = database.get_model(model)
        if k is None:
            k = min(_DEFAULT_K, record.top) if len(requested_words) == 1 else 0
        _check_word_count(len(requested_words))
        query_words = filter_scorable_words(database, record, requested_words)
        if not query_words:
            raise SimstoreError(
                f"No word of {format_option('words')} is in the vocabulary of {record.name}. "
                f"Check the words and {format_option('model')}."
            )
        rows = find_neighbors(database, *query_words, model=record.name, k=k).values if k else []
        map_words = list(dict.fromkeys([*query_words, *(row[2] for row in rows)]))
        _check_word_count(len(map_words))
        weights = compute_weight_matrix(database, record, map_words, map_words, WorkerPool.from_options())
    x, y = compute_coordinates(weights).T
    is_query = np.arange(len(map_words)) < len(query_words)
    return pa.table({"word": map_words, "x": x, "y": y, "is_query": is_query})


def compute_coordinates(weights: FloatArray) -> FloatArray:
    """Return points of shape (word_count, 2), in [-1, 1], for a square matrix of `weights` in [0, 1]."""
    word_count = len(weights)
    if word_count < 2:
        return np.zeros((word_count, 2))
    points = embed_distances(_MIN_DISTANCE + 1 - (weights + weights.T) / 2)
    points -= (points.max(axis=0) + points.min(axis=0)) / 2
    scaled_points: FloatArray = points / np.abs(points).max()
    return scaled_points


def _check_word_count(word_count: int) -> None:
    if word_count > MAX_WORD_COUNT:
        raise SimstoreError(
            f"The map would have {word_count:,} words, above the limit of {MAX_WORD_COUNT}. "
            f"Pass fewer {format_option('words')} or a smaller {format_option('k')}."
        )
