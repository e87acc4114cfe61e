"""The contexts of terms, and a test of whether two terms are used in the same contexts.

The test compares two language models of one term's contexts: the other term's context distribution, smoothed
with a Dirichlet prior, and the distribution of the whole corpus. The similarity is the mean log-likelihood
ratio, divided by the ratio that the other term's own contexts reach when each is left out in turn. It is near
1 for interchangeable terms, and 0 or less for unrelated ones.
"""

from collections.abc import Sequence

import numpy as np
from scipy.sparse import csr_array

from simstore.apps.synonyms.term_index import Mentions, TermIndex
from simstore.text.tokens import TokenRole
from simstore.types import CsrArray, FloatArray, IntArray

_WINDOW_SIZE = 3  # Selected words on each side.
_MAX_MENTION_COUNT = 1000  # A more frequent term's mentions are sampled.
_PRIOR_COUNT = 1000.0
_MIN_SELF_RATIO = 0.5  # A rare term's own ratio is too noisy to divide by.
_PAIRS_PER_BATCH = 5000


class TermContexts:
    """The context counts of `terms`. Methods identify a term by its index in that list.

    With `word_count` words, the columns are each word in the window, each word as the preceding token, and
    each word as the following token.
    """

    def __init__(self, index: TermIndex, terms: Sequence[str]) -> None:
        self._words = index.words
        mentions = index.find_mentions(terms)
        self.frequencies = np.bincount(mentions.term_ids, minlength=len(terms))
        self.example_indices = np.zeros(len(terms), np.int64)  # The token index of one mention.
        self.example_indices[mentions.term_ids[::-1]] = mentions.starts[::-1]
        mentions = _sample_mentions(index, mentions, self.frequencies)
        self.example_indices[mentions.term_ids[::-1]] = mentions.starts[::-1]
        self.sample_sizes = np.bincount(mentions.term_ids, minlength=len(terms))
        self._counts = _count_contexts(index, mentions, len(terms))
        self._totals = self._counts.sum(axis=1)
        self._prior_counts = _PRIOR_COUNT * _estimate_context_probabilities(index)

        rows = np.repeat(np.arange(len(terms)), np.diff(self._counts.indptr))
        counts, columns = self._counts.data, self._counts.indices
        gains = np.bincount(rows, counts * np.log1p((counts - 1) / self._prior_counts[columns]), len(terms))
        self._self_ratios = gains / self._totals.clip(1) - np.log1p((self._totals - 1).clip(0) / _PRIOR_COUNT)
        self._keys = np.append(rows << 32 | columns, len(terms) << 32)  # Sorted, with a sentinel.

    def compute_similarities(self, first_ids: IntArray, second_ids: IntArray) -> FloatArray:
        """Return how well the contexts of each pair fit, as the module's docstring defines it.

        The shape is (2, pair_count). Row 0 tests the rarer term's contexts against the more frequent term's
        model, and row 1 is the reverse, which needs many more mentions.
        """
        is_first_rarer = self._totals[first_ids] < self._totals[second_ids]
        tested_ids = np.where(is_first_rarer, [first_ids, second_ids], [second_ids, first_ids])
        model_ids = tested_ids[::-1]
        gains = np.zeros(tested_ids.shape)
        for start in range(0, len(first_ids), _PAIRS_PER_BATCH):
            batch = slice(start, start + _PAIRS_PER_BATCH)
            entries = self._counts[tested_ids[0, batch]].tocoo()
            keys = model_ids[0, batch][entries.row] << 32 | entries.col
            indices = np.searchsorted(self._keys, keys)
            is_shared = self._keys[indices] == keys
            counts = np.stack([entries.data[is_shared], self._counts.data[indices[is_shared]]])
            entry_gains = counts * np.log1p(counts[::-1] / self._prior_counts[entries.col[is_shared]])
            gains[:, batch] = [
                np.bincount(entries.row[is_shared], row, entries.shape[0]) for row in entry_gains
            ]
        ratios = gains / self._totals[tested_ids].clip(1) - np.log1p(self._totals[model_ids] / _PRIOR_COUNT)
        return np.asarray(ratios / self._self_ratios[model_ids].clip(_MIN_SELF_RATIO))

    def list_shared_words(self, first_id: int, second_id: int, limit: int) -> list[str]:
        """Return up to `limit` words that occur near both terms, most characteristic first."""
        first, second = (slice(*self._counts.indptr[row : row + 2]) for row in (first_id, second_id))
        columns, first_indices, second_indices = np.intersect1d(
            self._counts.indices[first], self._counts.indices[second], assume_unique=True, return_indices=True
        )
        counts = np.minimum(
            self._counts.data[first][first_indices], self._counts.data[second][second_indices]
        )
        weights = (counts * np.log1p(1 / self._prior_counts[columns]))[columns < len(self._words)]
        return [self._words[column] for column in columns[np.argsort(-weights, kind="stable")[:limit]]]


def _sample_mentions(index: TermIndex, mentions: Mentions, frequencies: IntArray) -> Mentions:
    """Drop the mentions that state a pair, and sample those of frequent terms."""
    mask = ~index.is_stated[mentions.starts]
    rates = (_MAX_MENTION_COUNT / frequencies.clip(1)).astype(np.float32)
    mask &= np.random.default_rng(0).random(len(mask), np.float32) < rates[mentions.term_ids]
    return Mentions(*(array[mask] for array in mentions))


def _count_contexts(index: TermIndex, mentions: Mentions, term_count: int) -> CsrArray:
    word_count = len(index.words)

    def count_pairs(rows: IntArray, columns: IntArray) -> CsrArray:
        return csr_array((np.ones(len(rows), np.float32), (rows, columns)), (term_count, 3 * word_count))

    counts = count_pairs(mentions.term_ids, word_count + index.word_ids[mentions.starts - 1])
    counts += count_pairs(mentions.term_ids, 2 * word_count + index.word_ids[mentions.stops])
    # A window stops at a sentence end, so those are kept among the selected tokens.
    is_end = index.tokens.has_role(TokenRole.SENTENCE_END)[index.tokens.ids]
    mask = index.is_selected | is_end
    window_word_ids = np.where(is_end[mask], -1, index.word_ids[mask])
    ranks = np.cumsum(mask, dtype=np.int32)  # The number of such tokens up to and including each token.
    for step, indices in ((-1, ranks[mentions.starts - 1] - 1), (1, ranks[mentions.stops - 1])):
        rows = mentions.term_ids
        for _ in range(_WINDOW_SIZE):
            is_word = window_word_ids[indices] >= 0
            rows, indices = rows[is_word], indices[is_word]
            counts += count_pairs(rows, window_word_ids[indices])
            indices = indices + step
    counts.sort_indices()
    return counts


def _estimate_context_probabilities(index: TermIndex) -> FloatArray:
    """Return the probability of each column among the contexts of all selected words."""
    word_ids, is_selected = index.word_ids, index.is_selected
    counts = np.full((3, len(index.words)), 0.5)
    np.add.at(counts[0], word_ids[is_selected], 1.5 * _WINDOW_SIZE)  # Sentence ends cut off about a quarter.
    np.add.at(counts[1], word_ids[:-1][is_selected[1:]], 1.0)
    np.add.at(counts[2], word_ids[1:][is_selected[:-1]], 1.0)
    return np.asarray(counts.ravel() / counts.sum())
