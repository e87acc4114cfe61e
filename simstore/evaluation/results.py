"""The rows that an evaluation stores: one for each metric, and one for each scored gold pair."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from simstore.numeric.statistics import Interval, compute_mean_interval
from simstore.sources.gold.dataset import unzip_pairs
from simstore.types import BoolArray, FloatArray, IntArray, WordPair

_NO_INTERVAL = Interval(math.nan, math.nan)


@dataclass(frozen=True, kw_only=True)
class Result:
    """A row of the `evaluations` view, plus the ids that tie it to a model and a source.

    An evaluator creates one without a metric for each model, and derives the stored rows from that template.
    """

    model: str
    gold: str  # The gold set, corpus, thesaurus or other model that `model` is evaluated against.
    metric: str = ""
    value: float | None = None
    coverage: float | None = None  # `covered` / `total`.
    low: float | None = None  # With `high`, the 95% confidence interval of `value`.
    high: float | None = None
    k: int | None = None
    covered: int
    total: int
    inflected: int | None = None  # The number of gold entries that were matched by their dictionary form.
    held_out: int | None = None  # The number of pairs whose scores are cross-validated.
    against: str | None = None  # For a metric on shared items: the best of the compared models.
    reason: str | None = None  # Why `value` is None.
    evaluation: str
    direction: str | None = None
    seed: int
    documents: str | None = None  # The collection of a retrieval evaluation.
    model_id: int | None = None  # None for a file of external scores.
    source_id: int | None = None
    other_id: int | None = None  # The id of the model `gold`, in the agreement between models.
    documents_id: int | None = None

    def derive_metric(
        self, metric: str, value: float, interval: Interval = _NO_INTERVAL, reason: str | None = None
    ) -> Result:
        """Return a copy with `metric`, `value`, `interval` and the coverage. NaN is stored as None."""
        return replace(
            self,
            metric=metric,
            value=_convert_nan_to_none(value),
            low=_convert_nan_to_none(interval.low),
            high=_convert_nan_to_none(interval.high),
            coverage=self.covered / self.total if self.total else 0.0,
            reason=reason,
        )

    def derive_undefined(self, metric: str, reason: str) -> Result:
        """Return a copy in which `metric` has no value, because of `reason`."""
        return self.derive_metric(metric, math.nan, reason=reason)

    def derive_mean(self, metric: str, values: FloatArray, empty_reason: str) -> Result:
        """Return a copy with the mean of `values`, which lie in [0, 1], or with `empty_reason` if empty."""
        if not len(values):
            return self.derive_undefined(metric, empty_reason)
        values = values.astype(np.float64)
        low, high = compute_mean_interval(values)
        return self.derive_metric(metric, float(values.mean()), Interval(max(low, 0.0), min(high, 1.0)))


class PairScores(NamedTuple):
    """One model's scores of a gold set's pairs. Each array has shape (pair_count,)."""

    pairs: list[WordPair]  # In the forms that the model's vocabulary has.
    scores: FloatArray  # NaN where the model does not cover the pair.
    ranks: IntArray  # The second word's rank among the first word's neighbours, or 0 if it is not listed.
    is_held_out: BoolArray  # Whether the model was fitted to the pair, so that the score is cross-validated.


def build_results_table(results: Sequence[Result]) -> pa.Table:
    """Return `results` as a table whose column types follow the annotations of `Result`."""
    arrow_types = {float: pa.float64(), int: pa.int64(), str: pa.string()}
    schema = pa.schema(
        (name, arrow_type)
        for name, annotation in Result.__annotations__.items()
        for python_type, arrow_type in arrow_types.items()
        if issubclass(python_type, annotation)
    )
    return pa.Table.from_pylist([vars(result) for result in results], schema)


def drop_id_columns(results: pa.Table) -> pa.Table:
    """Return the columns of `build_results_table` that the view `evaluations` has."""
    return results.drop_columns(["model_id", "source_id", "other_id", "documents_id"])


def build_pair_scores_table(template: Result, pair_scores: PairScores, pair_indices: IntArray) -> pa.Table:
    """Return the pair rows for `write_results`. `pair_indices` has each pair's index in the gold set."""
    pairs, scores, ranks, is_held_out = pair_scores
    first_words, second_words = unzip_pairs(pairs)
    constants = {"model_id": template.model_id, "source_id": template.source_id, "model": template.model}
    return pa.table(
        {name: pa.repeat(value, len(pairs)) for name, value in constants.items()}
        | {
            "pair": pair_indices + 1,
            "form1": first_words,
            "form2": second_words,
            "score": pa.array(scores, mask=np.isnan(scores)),
            "rank": pa.array(ranks, mask=ranks == 0),
            "is_held_out": is_held_out,
        }
    )


def _convert_nan_to_none(value: float) -> float | None:
    return None if math.isnan(value) else float(value)
