"""Lee's pseudo-word test: do a noun's neighbours prefer a verb that it occurred with to a decoy verb?

A fifth of the (noun, verb) types are held out of the corpus, and each model is rebuilt without them. A test
case is a held-out (noun, context) and a decoy context of similar frequency whose verb never occurred with the
noun. Each of the noun's k nearest nouns votes for the context that it has more often in the training counts.

A context's verb is the word that it contains: 食べる for を:食べる. A (noun, verb) type is held out under
every particle, in every relation and in both orders, so that no model sees the two words together.
"""

from collections import OrderedDict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import permutations
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from simstore.errors import SimstoreError, format_option
from simstore.evaluation.base import EvaluatedModel, Evaluator
from simstore.evaluation.results import Result
from simstore.measures import registry
from simstore.measures.base import Scorer
from simstore.measures.context import BuildCache, StoreBuildContext
from simstore.measures.counts import CountMeasure, Counts, load_counts
from simstore.measures.parameters import parse_settings
from simstore.parallel import WorkerPool
from simstore.progress import log
from simstore.storage.database import Database
from simstore.storage.records import Model, Source
from simstore.types import FloatArray, Int64Array, IntArray

_HELD_OUT_FRACTION = 0.2
_MAX_CASE_COUNT = 50_000


class PseudoWordCases(NamedTuple):
    """Parallel arrays of shape (case_count,), sorted by noun."""

    noun_indices: IntArray  # Into `PseudoWordEvaluator.nouns`.
    context_ids: IntArray  # A held-out context of the noun.
    decoy_ids: IntArray  # A context that the noun never had.


@dataclass(frozen=True)
class _ModelOutput:
    template: Result
    errors: FloatArray  # Shape (case_count,): the error at the largest k; NaN where the noun is not covered.


class PseudoWordEvaluator(Evaluator):
    """Runs the test on the `noun_count` most frequent words of `corpus`, with up to `k` voting neighbours."""

    def __init__(
        self, database: Database, corpus: Source, k: int, noun_count: int, seed: int, workers: WorkerPool
    ) -> None:
        super().__init__()
        self.database, self.corpus, self.seed, self.workers = database, corpus, seed, workers
        relations = corpus.settings["relations"]
        relation = "case" if "case" in relations else relations[0]
        if relation != "case":
            log.warning("%s has no `case` counts, so the test uses its %s pairs.", corpus.name, relation)
        counts = load_counts(StoreBuildContext(database, corpus, workers), {"relation": relation})
        totals = counts.matrix.sum(axis=1)
        noun_ids = np.sort(np.argsort(-totals, kind="stable")[: min(noun_count, np.count_nonzero(totals))])
        self.nouns = counts.words.take(noun_ids)
        self.k = min(k, len(noun_ids) - 1)

        rng = np.random.default_rng(seed)
        context_labels = counts.context_labels
        self._verbs = context_labels.unique()
        context_verbs = _lookup_indices(context_labels, self._verbs)
        noun_indices, context_ids = counts.matrix[noun_ids].nonzero()
        keys = self._encode_pairs(noun_indices, context_verbs[context_ids])
        observed_keys = np.unique(keys)
        self._held_out_keys = observed_keys[rng.random(len(observed_keys)) < _HELD_OUT_FRACTION]
        self.training_matrix = self._remove_held_out(counts).matrix[noun_ids]  # Nouns by contexts.

        decoy_ids = _assign_decoys(self.training_matrix.sum(axis=0))[context_ids]
        is_case = np.isin(keys, self._held_out_keys) & (decoy_ids >= 0)
        is_case &= ~np.isin(self._encode_pairs(noun_indices, context_verbs[decoy_ids]), observed_keys)
        selected = np.sort(rng.permutation(np.flatnonzero(is_case))[:_MAX_CASE_COUNT])
        if not len(selected) or self.k < 1:
            raise SimstoreError(
                f"The corpus {corpus.name!r} has too few {relation} pairs for "
                f"{format_option('pseudo_words')} to hold any out. Add more text."
            )
        self.cases = PseudoWordCases(noun_indices[selected], context_ids[selected], decoy_ids[selected])
        self._cutoffs = _list_cutoffs(self.k)
        self._build_cache: BuildCache = OrderedDict()
        self._results: list[Result] = []
        self._compared_models: list[_ModelOutput] = []

    def evaluate_model(self, model: EvaluatedModel) -> None:
        record = model.record
        template = Result(
            model=record.name,
            model_id=record.id,
            gold=self.corpus.name,
            source_id=self.corpus.id,
            evaluation="pseudo_words",
            k=self.k,
            covered=0,
            total=len(self.cases.noun_indices),
            seed=self.seed,
        )
        try:
            scorer = self.retrain_model(record) if self.needs_retraining(record) else model.scorer
        except SimstoreError as error:
            self._results.append(template.derive_undefined("error_rate", str(error)))
            return
        is_covered = scorer.lookup_ids(self.nouns)[self.cases.noun_indices] >= 0
        errors = self.compute_errors(self._find_nearest_nouns(scorer, record))
        template = replace(template, covered=int(is_covered.sum()))
        if is_covered.any():
            self._compared_models.append(_ModelOutput(template, np.where(is_covered, errors[:, -1], np.nan)))
        self._results += [
            replace(template, k=k).derive_mean(
                "error_rate", errors[is_covered, column], "its vocabulary has none of the nouns"
            )
            for column, k in enumerate(self._cutoffs)
        ]

    def compute_results(self) -> Iterator[Result]:
        yield from self._results
        if len(self._compared_models) > 1:
            is_shared = ~np.isnan([output.errors for output in self._compared_models]).any(axis=0)
            best = min(self._compared_models, key=lambda output: output.errors[is_shared].sum())
            for output in self._compared_models:
                template = replace(output.template, covered=int(is_shared.sum()), against=best.template.model)
                yield template.derive_mean(
                    "shared_error_rate", output.errors[is_shared], "the models share no noun"
                )

    def needs_retraining(self, model: Model) -> bool:
        """Return whether `model` may have seen the held-out pairs: it is of the corpus, or is a blend."""
        return model.source in (None, self.corpus.name)

    def retrain_model(self, model: Model) -> Scorer:
        """Rebuild `model`, for which `needs_retraining` is true, without the held-out pairs."""
        measure = registry.get_measure(model.measure)
        source = None if model.source is None else self.database.get_source(model.source)
        context = _RetrainingContext(self.database, source, self.workers, self._build_cache, evaluator=self)
        parameters = measure.list_parameters(source.kind if source else "model")
        settings = parse_settings(measure.name, parameters, model.parameters)
        if source != self.corpus or not measure.reads_counts:
            return measure.build_model(context, settings).scorer
        if not isinstance(measure, CountMeasure):
            raise SimstoreError(
                f"The measure {measure.name!r} reads counts, but cannot be rebuilt without the held-out "
                "pairs. Derive it from CountMeasure."
            )
        counts = context.get_or_compute(
            ("training", settings["relation"], settings["min_count"]),
            lambda: self._remove_held_out(load_counts(context, settings)),
        )
        return measure.build_from_counts(counts, context, settings).scorer

    def compute_errors(self, nearest_nouns: IntArray) -> FloatArray:
        """Return shape (case_count, cutoff_count): 1 where the decoy wins the vote, 0.5 for a tie, else 0.

        `nearest_nouns` has shape (noun_count, k), and holds indices into `nouns`, padded with -1.
        """
        noun_indices, context_ids, decoy_ids = self.cases
        errors = np.empty((len(noun_indices), len(self._cutoffs)))
        cutoff_rows = np.array(self._cutoffs) - 1
        for noun in np.unique(noun_indices):
            cases = slice(*np.searchsorted(noun_indices, [noun, noun + 1]))
            neighbor_counts = self.training_matrix[nearest_nouns[noun][nearest_nouns[noun] >= 0]]
            differences = neighbor_counts[:, context_ids[cases]] - neighbor_counts[:, decoy_ids[cases]]
            votes = np.zeros((self.k, cases.stop - cases.start))
            votes[: differences.shape[0]] = np.sign(differences.toarray())
            errors[cases] = (1 - np.sign(votes.cumsum(axis=0)[cutoff_rows].T)) / 2
        return errors

    def _encode_pairs(self, noun_indices: IntArray, verb_indices: IntArray) -> IntArray:
        """Return one integer key for each (noun, verb)."""
        return noun_indices.astype(np.int64) * len(self._verbs) + verb_indices

    def _remove_held_out(self, counts: Counts) -> Counts:
        """Return a copy of `counts` without the held-out pairs, whichever of the two words is the row."""
        matrix = counts.matrix.copy()
        # For each axis: its labels, and each stored entry's index on it.
        row_axis = counts.words, np.repeat(np.arange(matrix.shape[0]), np.diff(matrix.indptr))
        column_axis = counts.context_labels, matrix.indices
        for (noun_labels, noun_ids), (verb_labels, verb_ids) in permutations([row_axis, column_axis]):
            noun_indices = _lookup_indices(noun_labels, self.nouns)[noun_ids]
            verb_indices = _lookup_indices(verb_labels, self._verbs)[verb_ids]
            entries = np.flatnonzero((noun_indices >= 0) & (verb_indices >= 0))
            keys = self._encode_pairs(noun_indices[entries], verb_indices[entries])
            matrix.data[entries[np.isin(keys, self._held_out_keys)]] = 0
        matrix.eliminate_zeros()
        return replace(counts, matrix=matrix)

    def _find_nearest_nouns(self, scorer: Scorer, model: Model) -> IntArray:
        """Return each noun's top k among the nouns, in the form that `compute_errors` takes."""
        from simstore.numeric.top_k import select_row_top_k  # Other evaluations need not import numba.

        ids = scorer.lookup_ids(self.nouns)
        is_covered = (ids >= 0)[:, None] & (ids >= 0)
        rows, columns = np.nonzero(np.triu(is_covered) if model.symmetric else is_covered)
        scores = np.full(is_covered.shape, np.nan)
        if len(rows):
            scores[rows, columns] = scorer.score_ids(ids[rows], ids[columns], self.workers)
        if model.symmetric:
            scores[columns, rows] = scores[rows, columns]
        return select_row_top_k(scores, np.arange(len(ids)), self.k, model.floor)[0]


@dataclass(kw_only=True)
class _RetrainingContext(StoreBuildContext):
    """A build context that also retrains the parts of a blend."""

    evaluator: PseudoWordEvaluator

    def require_model(self, name: str) -> tuple[Model, Scorer]:
        model = self.database.get_model(name)
        if not self.evaluator.needs_retraining(model):
            return super().require_model(name)
        # `top=0` hides the stored neighbours, which were computed with the held-out pairs.
        return replace(model, top=0), self.evaluator.retrain_model(model)


def _list_cutoffs(k: int) -> list[int]:
    """Return the terms of 1, 2, 5, 10, 20, 50... that are below `k`, followed by `k`."""
    return [cutoff for power in range(6) for digit in (1, 2, 5) if (cutoff := digit * 10**power) < k] + [k]


def _lookup_indices(words: pa.Array, vocabulary: pa.Array) -> Int64Array:
    """Return the index of each of `words` in `vocabulary`, or -1."""
    return np.asarray(pc.index_in(words, value_set=vocabulary).fill_null(-1).to_numpy(), np.int64)


def _assign_decoys(frequencies: FloatArray) -> IntArray:
    """Pair up the contexts in order of frequency, and return each one's partner; -1 if unseen or unpaired."""
    order = np.argsort(-frequencies, kind="stable")[: np.count_nonzero(frequencies) // 2 * 2]
    decoy_ids = np.full(len(frequencies), -1)
    decoy_ids[order] = order.reshape(-1, 2)[:, ::-1].ravel()
    return decoy_ids
