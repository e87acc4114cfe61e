"""Agreement of a model's neighbours with a thesaurus's (Lin 1998), and with another model's."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import combinations, compress

import numpy as np

from simstore.evaluation.base import EvaluatedModel, Evaluator, sample_in_order
from simstore.evaluation.results import Result
from simstore.measures import registry
from simstore.measures.base import Scorer
from simstore.measures.context import StoreBuildContext
from simstore.measures.parameters import parse_settings
from simstore.numeric.statistics import compute_spearman
from simstore.parallel import WorkerPool
from simstore.sources.gold.dataset import unzip_pairs
from simstore.storage.database import Database
from simstore.storage.records import Model, Source
from simstore.storage.vocabulary import list_most_shared_words
from simstore.types import FloatArray, IntArray

type _NeighborScores = dict[str, float]  # One word's neighbours, in descending order of score.
type _NeighborLists = dict[str, _NeighborScores]  # By query word.

_RANDOM_PAIRS_PER_WORD = 20


class ThesaurusEvaluator(Evaluator):
    """Compares each model's top `k` with the thesaurus's, for up to `sample_size` words that both have.

    The thesaurus's neighbours come from the default thesaurus measure, which is built but not published.
    """

    def __init__(
        self, database: Database, source: Source, k: int, sample_size: int, seed: int, workers: WorkerPool
    ) -> None:
        super().__init__()
        self.source, self.k, self.sample_size, self.seed, self.workers = source, k, sample_size, seed, workers
        measure = registry.get_measure(registry.DEFAULT_MEASURES["thesaurus"])
        settings = parse_settings(measure.name, measure.list_parameters("thesaurus"), {})
        self._thesaurus = measure.build_model(StoreBuildContext(database, source, workers), settings).scorer
        # One order serves all models, so that models with the same vocabulary get the same sample.
        words = self._thesaurus.words
        self._shuffled_words = words.take(np.random.default_rng(seed).permutation(len(words)))
        self._results: list[Result] = []

    def evaluate_model(self, model: EvaluatedModel) -> None:
        shared_words = self._shuffled_words.filter(model.scorer.lookup_ids(self._shuffled_words) >= 0)
        query_words = sorted(shared_words[: self.sample_size].to_pylist())
        model_lists = _find_neighbor_lists(model, query_words, self.k)
        reference_lists = self._find_reference_lists(query_words)
        pairs = [(word, neighbor) for word in reference_lists for neighbor in model_lists[word]]
        pair_scores = self._thesaurus.score_words(*unzip_pairs(pairs), self.workers)
        reference_scores = dict(zip(pairs, pair_scores.tolist(), strict=True))
        hit_rates, cosines = [], []
        for word, reference in reference_lists.items():
            # The thesaurus's list cuts through ties arbitrarily, so a word that ties with its last is a hit.
            threshold = min(reference.values()) - 1e-9
            hit_count = sum(reference_scores[word, neighbor] >= threshold for neighbor in model_lists[word])
            hit_rates.append(min(1, hit_count / len(reference)))
            cosines.append(_compute_cosine(model_lists[word], reference))

        template = Result(
            model=model.record.name,
            model_id=model.record.id,
            gold=self.source.name,
            source_id=self.source.id,
            evaluation="thesaurus",
            k=self.k,
            covered=len(shared_words),
            total=len(self._shuffled_words),
            seed=self.seed,
        )
        reason = "its vocabulary has no word with neighbours in the thesaurus"
        self._results.append(template.derive_mean("found", np.array(hit_rates), reason))
        if any(score < 0 for neighbors in model_lists.values() for score in neighbors.values()):
            cosines, reason = [], "Lin's agreement requires non-negative scores"
        self._results.append(template.derive_mean("lin_agreement", np.array(cosines), reason))

    def compute_results(self) -> Iterator[Result]:
        return iter(self._results)

    def _find_reference_lists(self, query_words: Sequence[str]) -> _NeighborLists:
        """Return the thesaurus's top k of the sorted `query_words`, omitting empty lists."""
        if not query_words:
            return {}
        top = self._thesaurus.find_top_k(self._thesaurus.lookup_ids(query_words), self.k, self.workers)
        lists = _build_neighbor_lists(self._thesaurus, query_words, top.ids, top.scores)
        return {word: neighbors for word, neighbors in lists.items() if neighbors}


@dataclass(frozen=True)
class _ModelOutput:
    template: Result
    neighbor_lists: _NeighborLists
    scores: FloatArray  # Of the evaluator's random pairs; NaN where the model does not cover the pair.


class AgreementEvaluator(Evaluator):
    """Compares every two models by the overlap of their top `k`, and by Spearman on random pairs.

    Pairs drawn from the neighbour lists would bias the correlation, because each was selected for a high
    score under one of the models.
    """

    def __init__(
        self, database: Database, models: Sequence[Model], k: int, sample_size: int, seed: int
    ) -> None:
        super().__init__()
        self.k, self.seed = k, seed
        shared_words = list_most_shared_words(database, [model.id for model in models])
        self._words = words = sample_in_order(shared_words, sample_size, seed)
        draws = np.random.default_rng(seed).integers(
            len(words), size=(_RANDOM_PAIRS_PER_WORD * len(words), 2)
        )
        self._pairs = [(words[i], words[j]) for i, j in np.unique(draws, axis=0).tolist() if i != j]
        self._outputs: list[_ModelOutput] = []

    def evaluate_model(self, model: EvaluatedModel) -> None:
        template = Result(
            model=model.record.name,
            model_id=model.record.id,
            gold="",
            evaluation="agreement",
            k=self.k,
            covered=0,
            total=0,
            seed=self.seed,
        )
        scores = model.scorer.score_words(*unzip_pairs(self._pairs), model.workers)
        self._outputs.append(_ModelOutput(template, _find_neighbor_lists(model, self._words, self.k), scores))

    def compute_results(self) -> Iterator[Result]:
        for first, second in combinations(self._outputs, 2):
            overlaps = _compute_overlaps(first.neighbor_lists, second.neighbor_lists)
            is_shared = ~np.isnan(first.scores + second.scores)
            spearman = compute_spearman(first.scores[is_shared], second.scores[is_shared])
            reason = "the models share no pairs on which both scores vary" if np.isnan(spearman) else None
            for output, other in ((first, second), (second, first)):
                template = replace(
                    output.template, gold=other.template.model, other_id=other.template.model_id
                )
                yield replace(template, covered=len(overlaps), total=len(self._words)).derive_mean(
                    "overlap", overlaps, "the models share no word with neighbours"
                )
                yield replace(template, covered=int(is_shared.sum()), total=len(is_shared)).derive_metric(
                    "rank_correlation", spearman, reason=reason
                )


def _find_neighbor_lists(model: EvaluatedModel, words: Sequence[str], k: int) -> _NeighborLists:
    """Return the top `k` of each of `words` that is in the model's vocabulary."""
    ids = model.scorer.lookup_ids(words)
    query_words = list(compress(words, ids >= 0))
    return _build_neighbor_lists(model.scorer, query_words, *model.find_neighbors(ids[ids >= 0], k))


def _build_neighbor_lists(
    scorer: Scorer, query_words: Sequence[str], ids: IntArray, scores: FloatArray
) -> _NeighborLists:
    """Convert `ids` and `scores`, of shape (query_count, k) and padded with id -1, to words."""
    lists = {}
    for word, row_ids, row_scores in zip(query_words, ids, scores, strict=True):
        neighbors = scorer.words.take(row_ids[row_ids >= 0]).to_pylist()
        lists[word] = dict(zip(neighbors, row_scores[row_ids >= 0].tolist(), strict=True))
    return lists


def _compute_cosine(first: _NeighborScores, second: _NeighborScores) -> float:
    """Return Lin's agreement: the cosine of two neighbour lists as sparse vectors of scores."""
    dot_product = sum(score * second.get(word, 0) for word, score in first.items())
    if not dot_product:
        return 0.0
    return float(dot_product / np.linalg.norm([*first.values()]) / np.linalg.norm([*second.values()]))


def _compute_overlaps(first: _NeighborLists, second: _NeighborLists) -> FloatArray:
    """Return |intersection| / the longer list's length for each shared query word that has a neighbour."""
    list_pairs = [(neighbors, second[word]) for word, neighbors in first.items() if word in second]
    return np.array([len(a.keys() & b.keys()) / max(len(a), len(b)) for a, b in list_pairs if a or b])
