"""Sampling the near misses that teach a blend to rank: words that one part lists, but not among its first."""

from collections.abc import Sequence

import numpy as np

from simstore.measures.blend.cross_validation import score_distinct_pairs
from simstore.measures.blend.fitting import NearMisses
from simstore.measures.blend.parts import Part
from simstore.parallel import WorkerPool
from simstore.types import WordPair

# A part's first neighbours are too often true synonyms to serve as negatives.
_RANKS = np.array([12, 25, 50, 100])
_MAX_PAIR_COUNT = 1500


def sample_near_misses(
    parts: Sequence[Part],
    rated_pairs: Sequence[WordPair],
    workers: WorkerPool,
) -> NearMisses:
    """Pair the first word of each rated pair with its neighbours at `_RANKS` under each part.

    The sample does not depend on the ratings, so every fold may use it.
    """
    sampled_indices = np.random.default_rng(0).permutation(len(rated_pairs))[:_MAX_PAIR_COUNT]
    query_words = [rated_pairs[index][0] for index in sampled_indices]
    rated = {*rated_pairs, *(pair[::-1] for pair in rated_pairs)}
    misses: dict[tuple[int, WordPair], None] = {}
    for part in parts:
        scorer = part.scorer
        word_ids = scorer.lookup_ids(query_words)
        query_ids, rows = np.unique(word_ids[word_ids >= 0], return_inverse=True)
        # In a small vocabulary, these ranks would be unrelated words rather than near misses.
        if not len(query_ids) or scorer.in_vocabulary.sum() < 2 * _RANKS[-1]:
            continue
        target_ids = scorer.find_top_k(query_ids, int(_RANKS[-1]), workers).ids[rows][:, _RANKS - 1]
        pair_indices = sampled_indices[word_ids >= 0][np.nonzero(target_ids >= 0)[0]].tolist()
        targets = scorer.words.take(target_ids[target_ids >= 0]).to_pylist()
        for index, target in zip(pair_indices, targets, strict=True):
            if (pair := (rated_pairs[index][0], target)) not in rated:
                misses[index, pair] = None
    pairs = [pair for _, pair in misses]
    scores = np.array([score_distinct_pairs(part, pairs, workers) for part in parts])
    return NearMisses(np.array([index for index, _ in misses], int), scores)
