"""The scorer of a spelling model."""

from collections.abc import Sequence
from itertools import batched, chain

import numpy as np
import pyarrow as pa

from simstore.measures.base import Neighbors, Scorer
from simstore.measures.string.alignment import Alignment
from simstore.parallel import WorkerPool
from simstore.text.forms import get_kana_reading
from simstore.types import FloatArray, IntArray

_READINGS_PER_TASK = 50_000


class SpellingScorer(Scorer):
    """Compares the words' *texts*: their kana readings if `uses_readings`, and otherwise their spellings.

    `texts` has the text of each of `words`. If it is None, the texts are computed on demand.
    """

    open_vocabulary = True

    def __init__(
        self, words: pa.Array, alignment: Alignment, uses_readings: bool, texts: list[str] | None = None
    ) -> None:
        super().__init__(words)
        self.alignment, self.uses_readings, self._texts = alignment, uses_readings, texts

    def get_texts(self, workers: WorkerPool) -> list[str]:
        """Return the text of each vocabulary word. The first call computes them."""
        if self._texts is None:
            self._texts = self._convert_to_texts(self.words.to_pylist(), workers)
        return self._texts

    def score_words(
        self,
        query_words: pa.Array | Sequence[str],
        target_words: pa.Array | Sequence[str],
        workers: WorkerPool,
    ) -> FloatArray:
        """Return the score of each pair of strings, or NaN where either is null."""
        queries, targets = pa.array(query_words, pa.string()), pa.array(target_words, pa.string())
        scores = self.alignment.score_pairs(
            self._convert_to_texts(queries.fill_null("").to_pylist(), workers),
            self._convert_to_texts(targets.fill_null("").to_pylist(), workers),
        )
        return np.where(np.asarray(queries.is_valid()) & np.asarray(targets.is_valid()), scores, np.nan)

    def score_ids(self, query_ids: IntArray, target_ids: IntArray, workers: WorkerPool) -> FloatArray:
        if (texts := self._texts) is None:
            return self.score_words(self.words.take(query_ids), self.words.take(target_ids), workers)
        return self.alignment.score_pairs(
            [texts[word_id] for word_id in query_ids.tolist()],
            [texts[word_id] for word_id in target_ids.tolist()],
        )

    def find_top_k(self, query_ids: IntArray, k: int, workers: WorkerPool) -> Neighbors:
        from simstore.measures.string.search import SpellingIndex

        ids, scores = SpellingIndex(self.get_texts(workers), self.alignment).find_top_k(query_ids, k, workers)
        return Neighbors(ids, scores, self.score_ids(query_ids, query_ids, workers))

    def _convert_to_texts(self, words: list[str], workers: WorkerPool) -> list[str]:
        if not self.uses_readings:
            return words
        distinct_words = list(dict.fromkeys(words))
        batches = list(batched(distinct_words, _READINGS_PER_TASK, strict=False))
        results = workers.map(_convert_batch, None, batches, "Finding readings", holds_gil=True)
        reading_by_word = dict(zip(distinct_words, chain.from_iterable(results), strict=True))
        return [reading_by_word[word] for word in words]


def convert_to_reading(word: str) -> str:
    """Return the kana reading of `word`, or `word` itself if it has none."""
    return get_kana_reading(word) or word


def _convert_batch(_operand: None, words: Sequence[str]) -> list[str]:
    return [convert_to_reading(word) for word in words]
