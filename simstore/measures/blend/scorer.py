"""Scoring a blend in Python. Pair scores are exact; `search` describes the neighbour lists."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from simstore.measures.base import Neighbors, Scorer
from simstore.measures.blend.parts import BoundPart, Part
from simstore.measures.blend.search import NeighborSearch
from simstore.measures.blend.terms import Term, combine_scores
from simstore.measures.resolution import ModelVocabulary
from simstore.measures.text_scorer import TextScorer
from simstore.parallel import WorkerPool
from simstore.storage.database import Database
from simstore.text.resolution import ProbedVocabulary
from simstore.types import BoolArray, FloatArray, IntArray


class BlendScorer(Scorer):
    """Combines the scores of `parts` by the parallel `terms`. `database` has the parts' stored neighbours.

    With `open_vocabulary`, a pair with a string outside `words` is also scored.
    """

    def __init__(
        self,
        words: pa.Array,
        parts: Sequence[Part],
        terms: Sequence[Term],
        database: Database,
        open_vocabulary: bool = False,
    ) -> None:
        super().__init__(words)
        self.open_vocabulary = open_vocabulary
        self.parts = [
            BoundPart(part, term, words, database)
            for part, term in zip(parts, terms, strict=True)
            if term.weight
        ]
        self._database = database
        self._terms = [part.term for part in self.parts]

    def score_ids(self, query_ids: IntArray, target_ids: IntArray, workers: WorkerPool) -> FloatArray:
        return combine_scores(
            self._terms, (part.score_ids(query_ids, target_ids, workers) for part in self.parts)
        )

    def score_words(
        self,
        query_words: pa.Array | Sequence[str],
        target_words: pa.Array | Sequence[str],
        workers: WorkerPool,
    ) -> FloatArray:
        scores = super().score_words(query_words, target_words, workers)
        if not self.open_vocabulary:
            return scores
        sides = [pa.array(words, pa.string()) for words in (query_words, target_words)]
        is_known = np.array([self.lookup_ids(side) >= 0 for side in sides])  # Shape (2, pair_count).
        if (is_oov := ~is_known.all(axis=0)).any():
            sides = [side.filter(is_oov) for side in sides]
            part_scores = (
                self._score_texts(bound.part, sides, is_known[:, is_oov], workers) for bound in self.parts
            )
            scores[is_oov] = combine_scores(self._terms, part_scores)
        return scores

    def find_top_k(self, query_ids: IntArray, k: int, workers: WorkerPool) -> Neighbors:
        """Return the top `k`. The lists of many words in a large vocabulary are approximate."""
        return NeighborSearch(self.parts, len(self.words), workers).find_top_k(query_ids, k)

    def _score_texts(
        self, part: Part, sides: Sequence[pa.Array], is_known: BoolArray, workers: WorkerPool
    ) -> FloatArray:
        """Score the pairs `sides` under `part`. `is_known` marks the words of the blend's vocabulary.

        Other texts are composed from the part's words where possible, because its term describes the scores
        of those words. A string measure or a plain encoder instead scores every text as it is.
        """
        scorer = part.scorer
        if (
            scorer.open_vocabulary
            and ModelVocabulary(self._database, part.model).get_string_support() == "verbatim"
        ):
            return scorer.score_words(sides[0], sides[1], workers)
        queries, targets = (
            pc.if_else(is_side_known & (scorer.lookup_ids(side) < 0), None, side)
            for side, is_side_known in zip(sides, is_known, strict=True)
        )
        scores = TextScorer(scorer, ProbedVocabulary(scorer.lookup_ids)).score_words(
            queries, targets, workers
        )
        if scorer.open_vocabulary and (is_unscored := np.isnan(scores)).any():
            scores[is_unscored] = scorer.score_words(
                sides[0].filter(is_unscored), sides[1].filter(is_unscored), workers
            )
        return scores
