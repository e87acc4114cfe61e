"""The `metric` parameter: scales each dimension of dense vectors to fit a gold set's rated pairs."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from simstore.measures.base import BuildContext
from simstore.measures.parameters import Parameter
from simstore.measures.vector.metric_fitting import compute_weighted_cosines, fit_dimension_weights
from simstore.sources.gold.dataset import (
    FOLD_COUNT,
    GoldSet,
    add_reversed_pairs,
    assign_folds,
    build_held_out_table,
    check_fit_size,
    unzip_pairs,
)
from simstore.types import FloatArray, IntArray

METRIC = Parameter(
    "metric", None, "A gold set of rated pairs, to fit a weight for each dimension of `dim`.", str
)
_FOLD_SEED = 0


class FittedMetric(NamedTuple):
    factors: FloatArray  # Shape (dimension_count,): the multiplier of each column, fitted to all pairs.
    held_out_rows: pa.Table  # The cross-validated scores, as rows of `_held_out`.


def fit_metric(
    build_context: BuildContext, gold_name: str, words: pa.Array, vectors: FloatArray
) -> FittedMetric:
    """Fit `vectors`, shape (len(words), dimension_count), to the ratings of the source `gold_name`."""

    def lookup_ids(query_words: Sequence[str]) -> IntArray:
        ids = pc.index_in(pa.array(query_words, pa.string()), value_set=words).fill_null(-1).to_numpy()
        return np.where(vectors[ids].any(axis=1), ids, -1)

    gold = GoldSet.from_rated_source(
        build_context.fetch_table, build_context.require_source(gold_name, "gold")
    )
    resolved_pairs = gold.resolve_pairs(lookup_ids)
    query_ids, target_ids = map(lookup_ids, unzip_pairs(resolved_pairs))
    covered_indices = np.flatnonzero((query_ids >= 0) & (target_ids >= 0))
    pairs, ratings = [resolved_pairs[index] for index in covered_indices], gold.ratings[covered_indices]
    check_fit_size(gold, pairs, ratings, _FOLD_SEED)
    x, y = vectors[query_ids[covered_indices]], vectors[target_ids[covered_indices]]

    training_masks = assign_folds(pairs, _FOLD_SEED) != np.arange(FOLD_COUNT)[:, None]
    fold_weights = [fit_dimension_weights(x[mask], y[mask], ratings[mask]) for mask in training_masks]
    fold_scores = np.array([compute_weighted_cosines(x, y, weights) for weights in fold_weights])
    held_out_rows = build_held_out_table(add_reversed_pairs(pairs), np.tile(fold_scores, 2), _FOLD_SEED)
    return FittedMetric(np.sqrt(fit_dimension_weights(x, y, ratings)), held_out_rows)
