"""Short reasons for pairs, from the features that two words share, for `Family.summarize_pairs`."""

from collections.abc import Sequence
from itertools import batched, pairwise

import numpy as np

from simstore.measures.base import ModelReader
from simstore.storage.matrices import WordMatrix, load_matrix
from simstore.types import WordPair

_BATCH_SIZE = 2048  # Pairs.
_MAX_SHARED_NEIGHBORS = 3


def describe_shared_features(
    features: WordMatrix, pairs: Sequence[WordPair], heading: str, max_features: int
) -> list[str]:
    """Return "`heading`: column, column" for each pair, or "" if its two rows of `features` share no column.

    The text lists the `max_features` columns in which the product of the two rows is largest.
    """
    row_by_word = {word: row for row, word in enumerate(features.words)}
    indexed_pairs = [(a, b) for a, b in pairs if a in row_by_word and b in row_by_word]
    reasons = {}
    for batch in batched(indexed_pairs, _BATCH_SIZE, strict=False):
        first, second = (
            features.matrix[[row_by_word[word] for word in side]] for side in zip(*batch, strict=True)
        )
        products = first.multiply(second).tocsr()
        for pair, (start, stop) in zip(batch, pairwise(products.indptr.tolist()), strict=True):
            order = np.argsort(-products.data[start:stop], kind="stable")[:max_features]
            if labels := [features.columns[column] for column in products.indices[start:stop][order]]:
                reasons[pair] = f"{heading}: {', '.join(labels)}"
    return [reasons.get(pair, "") for pair in pairs]


def describe_shared_neighbors(reader: ModelReader, pairs: Sequence[WordPair]) -> list[str]:
    """Return "both near: word, word" for each pair, for a model whose dimensions have no meaningful label."""
    # Scores may be negative, so each is replaced with its rank among all stored scores.
    ranks, words, _ = load_matrix(reader.database, reader.model.name)
    ranks.data = np.argsort(np.argsort(ranks.data)) + 1.0
    ranks.setdiag(0)
    return describe_shared_features(
        WordMatrix(ranks, words, words), pairs, "both near", _MAX_SHARED_NEIGHBORS
    )
