"""Evaluation on word lists: how many of a cue's synonyms or associates are within rank k (Suzuki, Fig. 1)."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from simstore.evaluation.base import EvaluatedModel, Evaluator, sample_in_order
from simstore.evaluation.results import PairScores, Result, build_pair_scores_table
from simstore.query.resolver import find_resolutions
from simstore.sources.gold.dataset import GoldSet, unzip_pairs
from simstore.types import BoolArray, FloatArray, IntArray


@dataclass(frozen=True)
class _ModelOutput:
    template: Result
    is_covered: BoolArray  # Shape (pair_count,).
    ranks: IntArray  # Shape (pair_count,); 0 where the listed word is not in the cue's top k.


class WordListEvaluator(Evaluator):
    """Ranks the (cue, listed word) pairs of `gold`, for `sample_size` cues or, if that is None, for all."""

    def __init__(self, gold: GoldSet, k: int, sample_size: int | None, seed: int) -> None:
        super().__init__()
        self.k, self.seed = k, seed
        cues = sorted({cue for cue, _ in gold.pairs})
        sampled_cues = set(sample_in_order(cues, sample_size or len(cues), seed))
        self._pair_indices = np.flatnonzero([cue in sampled_cues for cue, _ in gold.pairs])
        self.gold = replace(gold, pairs=[gold.pairs[index] for index in self._pair_indices])
        self._cue_indices = np.unique([cue for cue, _ in self.gold.pairs], return_inverse=True)[1]
        self._outputs: list[_ModelOutput] = []

    def evaluate_model(self, model: EvaluatedModel) -> None:
        pairs = self.gold.replace_words(find_resolutions(model.database, model.record, self.gold.entries))
        cue_ids, target_ids = map(model.scorer.lookup_ids, unzip_pairs(pairs))
        # Two inflections may resolve to the same word, and a word is never its own neighbour.
        is_covered = (cue_ids >= 0) & (target_ids >= 0) & (cue_ids != target_ids)
        query_ids, query_rows = np.unique(cue_ids[is_covered], return_inverse=True)
        neighbor_ids, neighbor_scores = model.find_neighbors(query_ids, self.k)
        hits, hit_columns = np.nonzero(neighbor_ids[query_rows] == target_ids[is_covered, None])

        ranks, scores = np.zeros(len(pairs), np.int32), np.full(len(pairs), np.nan)
        hit_indices = np.flatnonzero(is_covered)[hits]
        ranks[hit_indices] = hit_columns + 1
        scores[hit_indices] = neighbor_scores[query_rows[hits], hit_columns]
        unranked_pairs = [pairs[index] for index in np.flatnonzero(ranks == 0)]
        scores[ranks == 0] = model.scorer.score_words(*unzip_pairs(unranked_pairs), model.workers)

        template = Result(
            model=model.record.name,
            model_id=model.record.id,
            gold=self.gold.source.name,
            source_id=self.gold.source.id,
            evaluation="word_lists",
            covered=int(is_covered.sum()),
            total=len(pairs),
            inflected=self.gold.count_inflected(pairs),
            seed=self.seed,
        )
        self._outputs.append(_ModelOutput(template, is_covered, ranks))
        pair_scores = PairScores(pairs, scores, ranks, np.zeros(len(pairs), bool))
        self.pair_score_tables.append(build_pair_scores_table(template, pair_scores, self._pair_indices))

    def compute_results(self) -> Iterator[Result]:
        for output in self._outputs:
            yield from self._compute_metrics(output.template, "", output.ranks, output.is_covered)
        compared_models = [output for output in self._outputs if output.is_covered.any()]
        if len(compared_models) > 1:
            is_shared = np.logical_and.reduce([output.is_covered for output in compared_models])
            best_model = max(
                compared_models,
                key=lambda output: self._compute_reciprocal_ranks(output.ranks, is_shared).sum(),
            ).template.model
            for output in compared_models:
                template = replace(
                    output.template, covered=int(is_shared.sum()), inflected=None, against=best_model
                )
                yield from self._compute_metrics(template, "shared_", output.ranks, is_shared)

    def _compute_metrics(
        self, template: Result, metric_prefix: str, ranks: IntArray, mask: BoolArray
    ) -> Iterator[Result]:
        """Yield `mrr`, and `within_rank` for each cutoff from 1 to k, over the pairs in `mask`."""
        yield replace(template, k=self.k).derive_mean(
            f"{metric_prefix}mrr", self._compute_reciprocal_ranks(ranks, mask), "no listed pair is covered"
        )
        if template.covered:
            hit_counts = np.bincount(ranks[mask], minlength=self.k + 1)[1:].cumsum()
            for k, hit_count in enumerate(hit_counts.tolist(), 1):
                yield replace(template, k=k).derive_metric(
                    f"{metric_prefix}within_rank", hit_count / template.covered
                )

    def _compute_reciprocal_ranks(self, ranks: IntArray, mask: BoolArray) -> FloatArray:
        """For each cue with a pair in `mask`, return 1 / the rank of its first hit, or 0 if it has none."""
        reciprocal_ranks = np.zeros(len(ranks))
        is_hit = mask & (ranks > 0)
        np.maximum.at(reciprocal_ranks, self._cue_indices[is_hit], 1 / ranks[is_hit])
        return reciprocal_ranks[np.unique(self._cue_indices[mask])]
