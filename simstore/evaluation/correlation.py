"""Evaluation on rated pairs: the correlation between a model's scores and human ratings."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import chain, product
from typing import Literal, get_args

import numpy as np

from simstore.errors import make_unknown_name_error
from simstore.evaluation import Direction
from simstore.evaluation.base import EvaluatedModel, Evaluator
from simstore.evaluation.results import PairScores, Result, build_pair_scores_table
from simstore.measures.base import Scorer
from simstore.measures.text_scorer import TextScorer
from simstore.numeric.statistics import (
    bootstrap_correlations,
    compute_p_value,
    compute_pearson,
    compute_percentile_interval,
    compute_spearman,
    explain_undefined_correlation,
)
from simstore.parallel import WorkerPool
from simstore.progress import log
from simstore.query.resolver import find_resolutions, format_step_counts
from simstore.sources.gold.dataset import (
    GoldSet,
    add_reversed_pairs,
    index_scores_by_pair,
    table_to_pairs,
    unzip_pairs,
)
from simstore.storage.evaluations import load_held_out_scores, load_pair_scores
from simstore.storage.neighbors import load_neighbors
from simstore.types import FloatArray, IntArray, WordPair

type _Metric = Literal["spearman", "pearson"]

_METRICS: tuple[_Metric, ...] = ("spearman", "pearson")


def check_direction(direction: str) -> None:
    """Raise `SimstoreError` unless `direction` is a `Direction`."""
    if direction not in get_args(Direction):
        raise make_unknown_name_error("direction", direction, get_args(Direction))


def score_pairs(
    scorer: Scorer,
    pairs: Sequence[WordPair],
    held_out_scores: Mapping[WordPair, float],
    direction: Direction | None,
    workers: WorkerPool,
) -> FloatArray:
    """Return one score for each of `pairs`. `direction` is None for a symmetric model.

    `held_out_scores` overrides the scores of the directed pairs that the model was fitted to.
    """
    directed_pairs = add_reversed_pairs(pairs) if direction else pairs
    scores = scorer.score_words(*unzip_pairs(directed_pairs), workers)
    if held_out_scores:
        scores = np.array(
            [held_out_scores.get(pair, score) for pair, score in zip(directed_pairs, scores, strict=True)]
        )
    return _combine_directions(scores, direction) if direction else scores


def _combine_directions(scores: FloatArray, direction: Direction) -> FloatArray:
    """Reduce the scores of `add_reversed_pairs(pairs)` to one score for each of `pairs`."""
    forward, backward = scores[: len(scores) // 2], scores[len(scores) // 2 :]
    match direction:
        case "mean":
            return (forward + backward) / 2
        case "max":
            return np.maximum(forward, backward)
        case "min":
            return np.minimum(forward, backward)
        case "forward":
            return forward
        case "backward":
            return backward


@dataclass(frozen=True)
class _ModelOutput:
    template: Result
    scores: FloatArray  # Shape (pair_count,); NaN where the model does not cover the pair.


class CorrelationEvaluator(Evaluator):
    """Correlates scores with the ratings of `gold`, and compares the models on the pairs that all cover."""

    def __init__(self, gold: GoldSet, direction: Direction, seed: int, workers: WorkerPool) -> None:
        super().__init__()
        self.gold, self.direction, self.seed, self.workers = gold, direction, seed, workers
        self._outputs: list[_ModelOutput] = []

    def evaluate_model(self, model: EvaluatedModel) -> None:
        direction = None if model.record.symmetric else self.direction
        resolutions = find_resolutions(model.database, model.record, entries := sorted(self.gold.entries))
        steps = [resolutions[entry].step if entry in resolutions else None for entry in entries]
        log.info(
            "Entries of %s in %s: %s.", self.gold.source.name, model.record.name, format_step_counts(steps)
        )
        pairs, has_texts = self.gold.replace_words(resolutions), "phrase" in steps or "string" in steps
        pair_scores = self._load_stored_scores(model, direction)
        # A variant table that was added since then can change how an entry resolves.
        if pair_scores is None or has_texts or list(pair_scores.pairs) != pairs:
            pair_scores = self._compute_scores(model, direction, pairs, has_texts)
        self._add_output(model.record.name, model.record.id, direction, pair_scores)

    def evaluate_external_scores(self, name: str, scores_by_pair: Mapping[WordPair, float]) -> None:
        """Evaluate another system's scores as the model `name`. A missing direction copies the other one."""
        vocabulary = {word for pair in scores_by_pair for word in pair}
        pairs = self.gold.resolve_pairs(
            lambda words: np.array([0 if word in vocabulary else -1 for word in words])
        )
        directed_scores = [
            scores_by_pair.get(pair, scores_by_pair.get(pair[::-1], np.nan))
            for pair in add_reversed_pairs(pairs)
        ]
        scores = _combine_directions(np.array(directed_scores), self.direction)
        pair_scores = PairScores(pairs, scores, np.zeros(len(pairs), int), np.zeros(len(pairs), bool))
        self._add_output(name, None, self.direction, pair_scores)

    def compute_results(self) -> Iterator[Result]:
        tasks = [*product(self._outputs, _METRICS)]
        yield from self.workers.map(CorrelationEvaluator._compute_correlation, self, tasks, "Resampling")
        # A model without a correlation, such as one of another language, would leave no shared pairs.
        compared_models = [
            output
            for output in self._outputs
            if not np.isnan(compute_spearman(output.scores, self.gold.ratings))
        ]
        if len(compared_models) > 1:
            yield from self._compare_models(compared_models)

    def _load_stored_scores(self, model: EvaluatedModel, direction: Direction | None) -> PairScores | None:
        """Return the scores that an earlier evaluation stored, unless there are none or the model is stale.

        A published model's scores change only when a part of a blend is rebuilt, which marks it stale.
        """
        rows = load_pair_scores(model.database, model.record.id, self.gold.source.id, direction)
        if model.record.stale or not len(rows):
            return None
        return PairScores(
            table_to_pairs(rows), *(rows[name].to_numpy() for name in ("score", "rank", "is_held_out"))
        )

    def _compute_scores(
        self, model: EvaluatedModel, direction: Direction | None, pairs: list[WordPair], has_texts: bool
    ) -> PairScores:
        """`has_texts` is whether an entry is a phrase, whose parts are not among `model.rated_words`."""
        if has_texts or not set(chain.from_iterable(pairs)).issubset(model.rated_words):
            scorer: Scorer = TextScorer.from_model(model.database, model.record, model.scorer)
        else:
            scorer = model.pair_scorer
        held_out_scores = index_scores_by_pair(load_held_out_scores(model.database, model.record.id))
        if (key := tuple(pairs)) not in model.score_cache:
            model.score_cache[key] = score_pairs(scorer, pairs, held_out_scores, direction, self.workers)
        scores = model.score_cache[key]
        is_held_out = np.array([pair in held_out_scores for pair in pairs]) & ~np.isnan(scores)
        return PairScores(pairs, scores, _lookup_stored_ranks(model, scorer, pairs), is_held_out)

    def _add_output(
        self, name: str, model_id: int | None, direction: Direction | None, pair_scores: PairScores
    ) -> None:
        pair_count = len(pair_scores.pairs)
        template = Result(
            model=name,
            model_id=model_id,
            gold=self.gold.source.name,
            source_id=self.gold.source.id,
            evaluation="rated_pairs",
            covered=int(np.count_nonzero(~np.isnan(pair_scores.scores))),
            total=pair_count,
            inflected=self.gold.count_inflected(pair_scores.pairs),
            held_out=int(pair_scores.is_held_out.sum()),
            direction=direction,
            seed=self.seed,
        )
        self._outputs.append(_ModelOutput(template, pair_scores.scores))
        self.pair_score_tables.append(build_pair_scores_table(template, pair_scores, np.arange(pair_count)))

    def _compute_correlation(self, task: tuple[_ModelOutput, _Metric]) -> Result:
        """Return one metric, with its bootstrap interval, on the pairs that one model covers."""
        output, metric = task
        by_rank, is_covered = metric == "spearman", ~np.isnan(output.scores)
        scores, ratings = output.scores[is_covered], self.gold.ratings[is_covered]
        if reason := explain_undefined_correlation(scores, ratings, by_rank=by_rank):
            return output.template.derive_undefined(metric, reason)
        value = compute_spearman(scores, ratings) if by_rank else float(compute_pearson(scores, ratings))
        if np.isnan(value):
            return output.template.derive_undefined(metric, "the scores differ only by rounding")
        [resampled] = bootstrap_correlations(scores[None], ratings, self.seed, by_rank=by_rank)
        return output.template.derive_metric(metric, value, compute_percentile_interval(resampled))

    def _compare_models(self, outputs: Sequence[_ModelOutput]) -> Iterator[Result]:
        """Yield each model's Spearman on the shared pairs, and its paired-bootstrap p-value with the best."""
        scores = np.array([output.scores for output in outputs])
        is_shared = ~np.isnan(scores).any(axis=0)
        scores, ratings = scores[:, is_shared], self.gold.ratings[is_shared]
        correlations = np.array([compute_spearman(row, ratings) for row in scores])
        best_index = int(np.nan_to_num(correlations, nan=-np.inf).argmax())
        # Without shared pairs every correlation is undefined, and `resampled` is not read.
        resampled = bootstrap_correlations(scores, ratings, self.seed) if is_shared.any() else scores
        best_model = outputs[best_index].template.model
        for index, output in enumerate(outputs):
            template = replace(
                output.template, covered=len(ratings), against=best_model, inflected=None, held_out=None
            )
            if reason := explain_undefined_correlation(scores[index], ratings):
                yield template.derive_undefined("shared_spearman", reason)
                yield template.derive_undefined("p_value", reason)
                continue
            interval = compute_percentile_interval(resampled[index])
            yield template.derive_metric("shared_spearman", correlations[index], interval)
            if index != best_index:
                p_value = compute_p_value(resampled[best_index] - resampled[index])
                yield template.derive_metric("p_value", p_value)


def _lookup_stored_ranks(model: EvaluatedModel, scorer: Scorer, pairs: Sequence[WordPair]) -> IntArray:
    """Return the rank of each pair's second word in its first word's stored neighbours, or 0."""
    query_ids, target_ids = map(scorer.lookup_ids, unzip_pairs(pairs))
    stored = load_neighbors(model.database, model.record.id, query_ids)
    # With a stride of word_count + 1, the key of a pair with the id -1 equals no stored pair's key.
    stride = np.int64(len(scorer.words) + 1)
    stored_keys = stored["word_id"].to_numpy() * stride + stored["neighbor_id"].to_numpy()
    keys = query_ids * stride + target_ids
    order = np.argsort(stored_keys)
    indices = np.searchsorted(stored_keys[order], keys)
    # The appended sentinel, with rank 0, is for keys beyond the last stored key.
    is_stored = np.append(stored_keys[order], -1)[indices] == keys
    return np.where(is_stored, np.append(stored["rank"].to_numpy()[order], 0)[indices], 0)
