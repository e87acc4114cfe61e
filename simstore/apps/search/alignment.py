"""The score of two texts, which `match`, `join` and `classify` share: their best one-to-one word alignment.

Each word has a positive *mass*, and each pair of words a *weight* in [0, 1]. An aligned pair contributes its
weight times the sum of its two masses. The score is the maximum total, divided by the mass of both texts.
"""

import heapq
from collections.abc import Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np
from scipy.optimize import linear_sum_assignment

from simstore.text.negation import PolarWord
from simstore.types import FloatArray

type Alignment = list[tuple[int, int]]  # The (row, column) of each aligned pair in the weight matrix.
type Masses = tuple[FloatArray, FloatArray]  # Of the rows and of the columns of the weight matrix.

MAX_ALIGNED_WORDS = 1000  # The assignment takes cubic time.
_OPPOSITE_POLARITY_FACTOR = 0.1  # Not 0, so that the alignment still shows the pair.


class SentenceMatch(NamedTuple):
    sentence_index: int
    score: float
    alignment: Alignment


class TextMatch(NamedTuple):
    text_index: int
    score: float
    alignment: str  # As in `猫=犬(0.26) ¬食べる=¬食べる`. A weight of 1 is omitted.


def align_texts(
    query_words: Sequence[PolarWord],
    target_words: Sequence[PolarWord],
    weights: FloatArray,
    texts: Sequence[Sequence[int]],
    k: int,
    masses: Masses | None = None,
) -> list[TextMatch]:
    """Return `find_best_sentences`, after lowering the weights between negated and affirmed words.

    `weights` has shape (len(query_words), len(target_words)). A text is a list of indices in `target_words`.
    """
    is_opposite = np.not_equal.outer(
        *([word.is_negated for word in words] for words in (query_words, target_words))
    )
    weights = np.where(is_opposite, weights * _OPPOSITE_POLARITY_FACTOR, weights)
    return [
        TextMatch(
            index,
            score,
            " ".join(_format_pair(query_words[i], target_words[j], weights[i, j]) for i, j in alignment),
        )
        for index, score, alignment in find_best_sentences(weights, texts, k, masses)
    ]


def find_best_sentences(
    weights: FloatArray, sentences: Sequence[Sequence[int]], k: int, masses: Masses | None = None
) -> list[SentenceMatch]:
    """Return the exact top `k` of the sentences with a positive score. The lower index wins a tie.

    `weights` has shape (query_length, word_count), and a sentence is a list of its columns. The default
    masses are 1, so the score is 2 * (weight of the assignment) / (query_length + sentence_length).
    """
    lengths = np.fromiter(map(len, sentences), np.int64, len(sentences))
    nonempty_indices = np.flatnonzero(lengths)
    if not len(nonempty_indices):
        return []
    query_masses, word_masses = masses or (np.ones(len(weights)), np.ones(weights.shape[1]))
    gains = weights * np.add.outer(query_masses, word_masses)
    all_columns = np.fromiter(chain.from_iterable(sentences), np.int64)
    offsets = (np.cumsum(lengths) - lengths)[nonempty_indices]
    total_masses = query_masses.sum() + np.add.reduceat(word_masses[all_columns], offsets)
    # Dropping the one-to-one constraint on either side gives an upper bound, which prunes most sentences.
    max_totals = np.minimum(
        sum(np.maximum.reduceat(row[all_columns], offsets) for row in gains),
        np.add.reduceat(gains.max(axis=0)[all_columns], offsets),
    )
    upper_bounds = max_totals / total_masses
    heap: list[tuple[float, int, Alignment]] = []  # A min-heap of (score, -sentence_index, alignment).
    for position in np.argsort(-upper_bounds, kind="stable"):
        if upper_bounds[position] <= 0 or (len(heap) == k and upper_bounds[position] < heap[0][0] - 1e-11):
            break
        sentence_index = int(nonempty_indices[position])
        columns = sentences[sentence_index]
        assignment = zip(*linear_sum_assignment(gains[:, columns], maximize=True), strict=True)
        alignment = [(int(i), columns[j]) for i, j in assignment if gains[i, columns[j]] > 0]
        score = float(sum(gains[pair] for pair in alignment) / total_masses[position])
        push = heapq.heappush if len(heap) < k else heapq.heappushpop
        push(heap, (round(score, 12), -sentence_index, alignment))
    return [
        SentenceMatch(-negated_index, score, alignment)
        for score, negated_index, alignment in sorted(heap, reverse=True)
    ]


def _format_pair(query_word: PolarWord, target_word: PolarWord, weight: float) -> str:
    pair = "=".join(f"¬{word}" if is_negated else word for word, is_negated in (query_word, target_word))
    return pair if weight == 1 else f"{pair}({weight:.2g})"
