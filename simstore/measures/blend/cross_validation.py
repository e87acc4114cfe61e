"""Cross-validation of a blend, including parts that were themselves fitted to ratings.

A fitted model stores its score of each rated pair under each fold's fit. The blend's fit for a fold uses the
parts' scores for the same fold, so the fold's ratings reach it neither directly nor through a part.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from simstore.errors import SimstoreError, format_option
from simstore.measures.blend.fitting import NearMisses, fit_terms
from simstore.measures.blend.parts import Part
from simstore.measures.blend.terms import Term, combine_scores
from simstore.numeric.statistics import compute_spearman
from simstore.parallel import WorkerPool
from simstore.sources.gold.dataset import (
    FOLD_COUNT,
    GoldSet,
    assign_folds,
    check_fit_size,
    index_scores_by_pair,
    table_to_pairs,
    unzip_pairs,
)
from simstore.storage.database import Database
from simstore.storage.evaluations import load_fold_scores
from simstore.types import BoolArray, FloatArray, WordPair


class CrossValidatedFit(NamedTuple):
    """The result of `fit_with_cross_validation`."""

    terms: list[Term]  # Fitted to all the ratings.
    fold_scores: FloatArray  # Shape (FOLD_COUNT, pair_count): the blend's scores under each fold's fit.
    spearman: float  # Of the held-out scores with the ratings; NaN if undefined.
    covered_count: int  # The number of rated pairs that the blend covers.


def load_part_folds(database: Database, part: Part, seed: int) -> pa.Table:
    """Return the part's rows of `load_fold_scores`. Raises unless its folds are those of `seed`."""
    fold_table = load_fold_scores(database, part.model.id)
    held_out = fold_table.filter(pc.field("is_held_out"))
    if (assign_folds(table_to_pairs(held_out), seed) != held_out["fold"].to_numpy()).any():
        part_seed = part.model.parameters.get("seed", 0)
        raise SimstoreError(
            f"The model {part.model.name!r} was fitted with other folds than those of seed {seed}. "
            f"Blend it with {format_option('seed', part_seed)}."
        )
    return fold_table


def score_parts_by_fold(
    parts: Sequence[Part], fold_tables: Sequence[pa.Table], pairs: Sequence[WordPair], workers: WorkerPool
) -> FloatArray:
    """Return the parts' scores of `pairs`, in shape (FOLD_COUNT + 1, part_count, pair_count).

    Index `fold` has the scores without that fold's ratings, from `fold_tables` where the part stores them.
    The last index has the scores of the published parts.
    """
    scores = np.empty((FOLD_COUNT + 1, len(parts), len(pairs)))
    for index, (part, fold_table) in enumerate(zip(parts, fold_tables, strict=True)):
        scores[:, index] = published_scores = score_distinct_pairs(part, pairs, workers)
        if not len(fold_table):
            continue
        for fold in range(FOLD_COUNT):
            stored_scores = index_scores_by_pair(fold_table.filter(pc.field("fold") == fold))
            scores[fold, index] = [
                stored_scores.get(pair, score) for pair, score in zip(pairs, published_scores, strict=True)
            ]
    return scores


def score_distinct_pairs(part: Part, pairs: Sequence[WordPair], workers: WorkerPool) -> FloatArray:
    """Score `pairs`, computing repeats, and both directions under a symmetric part, only once."""
    keys = [min(pair, pair[::-1]) for pair in pairs] if part.model.symmetric else pairs
    indices = {pair: index for index, pair in enumerate(dict.fromkeys(keys))}
    return part.scorer.score_words(*unzip_pairs([*indices]), workers)[[indices[pair] for pair in keys]]


def fit_with_cross_validation(
    gold: GoldSet,
    rated_pairs: list[WordPair],
    in_vocabulary: BoolArray,
    part_scores: FloatArray,
    seed: int,
    near_misses: NearMisses | None,
    is_open: Sequence[bool],
) -> CrossValidatedFit:
    """Fit terms once without each fold of `gold`, and once to all of it.

    `rated_pairs` are the resolved pairs of `gold`, and `in_vocabulary` marks those whose words the blend has.
    `part_scores` is from `score_parts_by_fold`, for pairs that start with `add_reversed_pairs(rated_pairs)`.
    A pair's score is the mean of its two directions. `fit_terms` documents `near_misses` and `is_open`.
    """
    rated_count = len(rated_pairs)
    mean_scores = (part_scores[:, :, :rated_count] + part_scores[:, :, rated_count : 2 * rated_count]) / 2
    is_covered = in_vocabulary & ~np.isnan(mean_scores[FOLD_COUNT]).all(axis=0)
    covered_pairs = [rated_pairs[index] for index in np.flatnonzero(is_covered)]
    check_fit_size(gold, covered_pairs, gold.ratings[is_covered], seed)

    folds = assign_folds(rated_pairs, seed)
    terms_by_fold = []
    for fold, scores in enumerate(mean_scores):
        is_training = is_covered & (folds != fold)  # No pair is in the fold FOLD_COUNT.
        misses = near_misses and near_misses.select_pairs(is_training)
        terms_by_fold.append(fit_terms(scores[:, is_training], gold.ratings[is_training], misses, is_open))
    if not all(any(term.weight for term in terms) for terms in terms_by_fold):
        raise SimstoreError(
            f"Cannot fit to {gold.source.name!r}: each model gives nearly all its pairs the same score. "
            "Add other models."
        )

    fold_scores = np.array(
        [combine_scores(terms_by_fold[fold], part_scores[fold]) for fold in range(FOLD_COUNT)]
    )
    columns = np.arange(rated_count)
    held_out_scores = (fold_scores[folds, columns] + fold_scores[folds, columns + rated_count]) / 2
    spearman = compute_spearman(np.where(is_covered, held_out_scores, np.nan), gold.ratings)
    return CrossValidatedFit(terms_by_fold[FOLD_COUNT], fold_scores, spearman, len(covered_pairs))
