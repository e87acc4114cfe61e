"""The `sweep` command: ranks a grid of settings on rated pairs, with no neighbour search and no write."""

import shlex
from collections.abc import Mapping, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from simstore.errors import SimstoreError
from simstore.evaluation import Direction
from simstore.evaluation.correlation import check_direction, score_pairs
from simstore.evaluation.grid import GridPoint, expand_grid
from simstore.measures.base import BuildContext
from simstore.measures.context import StoreBuildContext
from simstore.measures.resolution import uses_variants
from simstore.measures.solve import select_measures
from simstore.measures.text_scorer import TextScorer
from simstore.numeric.statistics import compute_spearman, explain_undefined_correlation
from simstore.parallel import WorkerPool
from simstore.progress import track_progress
from simstore.sources.gold.dataset import FOLD_COUNT, GoldSet, assign_folds, index_scores_by_pair
from simstore.storage.database import Database
from simstore.text.resolution import ProbedVocabulary
from simstore.types import FloatArray, IntArray, Rows

_COLUMNS = {
    "rank": "int32",
    "measure": "string",
    "settings": "string",
    "shared_spearman": "double",
    "spearman": "double",
    "coverage": "double",
    "held_out": "double",
    "reason": "string",
    "command": "string",
}


def sweep_parameters(
    database: Database,
    source: str,
    measure: str | Sequence[str] | None = None,
    *,
    gold: str,
    parameters: Mapping[str, object] | None = None,
    direction: Direction = "mean",
    seed: int = 0,
    workers: int | None = None,
    memory: str | None = None,
) -> pa.Table:
    """Rank each measure with each combination of `parameters`, whose values are lists of choices.

    The rows are ordered by Spearman on the pairs of `gold` that all the settings cover. In the first row,
    `held_out` is the cross-validated Spearman of this selection. `command` builds the row's model.
    """
    check_direction(direction)
    source_record = database.get_source(source)
    gold_set = GoldSet.from_rated_source(database.fetch_table, database.get_source(gold, "gold"))
    measures = select_measures(source_record, [measure] if isinstance(measure, str) else measure or ())
    grid = list(expand_grid(measures, source_record.kind, parameters or {}))
    context = StoreBuildContext(database, source_record, WorkerPool.from_options(workers, memory))
    scores = np.full((len(grid), len(gold_set.pairs)), np.nan)
    errors: dict[int, SimstoreError] = {}
    for index, point in enumerate(track_progress(grid, "Sweeping", len(grid))):
        try:
            scores[index] = _score_grid_point(point, context, gold_set, direction)
        except SimstoreError as error:
            errors[index] = error
    if len(errors) == len(grid):
        raise errors[0]

    is_covered, ratings = ~np.isnan(scores), gold_set.ratings
    correlations = _correlate_rows(scores, ratings)
    is_compared = ~np.isnan(correlations)  # A setting without a correlation does not restrict `is_shared`.
    is_shared = is_covered[is_compared].all(axis=0)
    shared_scores = np.where(is_shared & is_compared[:, None], scores, np.nan)
    shared_correlations = _correlate_rows(shared_scores, ratings)
    held_out = _cross_validate_selection(shared_scores, ratings, assign_folds(gold_set.pairs, seed))
    rows = []
    for rank, index in enumerate(np.argsort(-shared_correlations, kind="stable").tolist(), 1):
        point, mask = grid[index], is_shared if is_compared[index] else is_covered[index]
        metric_values = (
            shared_correlations[index],
            correlations[index],
            is_covered[index].mean(),
            held_out if rank == 1 else np.nan,
        )
        rows.append(
            (
                rank,
                point.measure.name,
                " ".join(point.assignments),
                *(None if np.isnan(value) else value for value in metric_values),
                str(errors.get(index, ""))
                or explain_undefined_correlation(scores[index, mask], ratings[mask]),
                _format_solve_command(source, point),
            )
        )
    return Rows(_COLUMNS, rows).to_arrow()


def _score_grid_point(
    point: GridPoint, context: BuildContext, gold: GoldSet, direction: Direction
) -> FloatArray:
    build = point.measure.build_model(context, point.settings)
    held_out_scores = {}
    if point.settings.get("metric"):  # The model was fitted to rated pairs.
        held_out_rows = build.build_tables()["_held_out"].filter(pc.field("is_held_out"))
        held_out_scores = index_scores_by_pair(held_out_rows)
    uses_strings = not uses_variants(build.family or point.measure.family, context.source)
    pairs = gold.pairs if uses_strings else gold.resolve_pairs(build.scorer.lookup_ids)
    vocabulary = ProbedVocabulary(build.scorer.lookup_ids)
    return score_pairs(
        build.scorer if build.scorer.open_vocabulary else TextScorer(build.scorer, vocabulary),
        pairs,
        held_out_scores,
        None if build.symmetric else direction,
        context.workers,
    )


def _correlate_rows(scores: FloatArray, ratings: FloatArray) -> FloatArray:
    """Return Spearman with `ratings` for each row of `scores`, which has shape (grid_size, pair_count)."""
    return np.array([compute_spearman(row, ratings) for row in scores])


def _cross_validate_selection(scores: FloatArray, ratings: FloatArray, folds: IntArray) -> float:
    """Return the mean over folds of the Spearman, within the fold, of the best row on the other folds."""
    fold_correlations = []
    for fold in range(FOLD_COUNT):
        is_test = folds == fold
        training_correlations = _correlate_rows(scores[:, ~is_test], ratings[~is_test])
        best_index = np.nan_to_num(training_correlations, nan=-np.inf).argmax()
        fold_correlations.append(compute_spearman(scores[best_index, is_test], ratings[is_test]))
    defined_correlations = [value for value in fold_correlations if not np.isnan(value)]
    return float(np.mean(defined_correlations)) if defined_correlations else np.nan


def _format_solve_command(source: str, point: GridPoint) -> str:
    """Return the `command` column, which is a shell command for Python callers too."""
    options = [argument for assignment in point.assignments for argument in ("--set", assignment)]
    return shlex.join(["simstore", "solve", source, "--measure", point.measure.name, *options])
