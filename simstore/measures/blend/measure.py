"""The `blend` measure: builds a blend with equal, explicit, preset or fitted weights."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from simstore.measures.base import BuildContext, BuildResult, Measure, Scorer, Settings
from simstore.measures.blend.cross_validation import (
    CrossValidatedFit,
    fit_with_cross_validation,
    load_part_folds,
    score_parts_by_fold,
)
from simstore.measures.blend.family import BlendFamily, build_term_tables
from simstore.measures.blend.near_misses import sample_near_misses
from simstore.measures.blend.parts import Part
from simstore.measures.blend.presets import load_preset
from simstore.measures.blend.scales import Curve, estimate_rarity_scale
from simstore.measures.blend.scorer import BlendScorer
from simstore.measures.blend.terms import Term, combine_scores
from simstore.measures.parameters import Parameter, make_float_parser, make_integer_parser
from simstore.parallel import WorkerPool
from simstore.sources.gold.dataset import (
    FOLD_COUNT,
    GoldSet,
    add_reversed_pairs,
    build_held_out_table,
    table_to_pairs,
    unzip_pairs,
)
from simstore.storage.database import Database
from simstore.types import BoolArray, WordPair


def _parse_weights(value: str | Iterable[object]) -> list[float]:
    parse_weight = make_float_parser(-1e9, 1e9)
    try:
        weights = [parse_weight(item) for item in (value.split(",") if isinstance(value, str) else value)]
    except TypeError, ValueError:
        weights = []
    if not any(weight > 0 for weight in weights):
        raise ValueError("a number for each part, such as 2,1,-0.5, with at least one above 0")
    return weights


_PARAMETERS = (
    Parameter("parts", None, "The models to blend.", lambda names: [*map(str, names)]),
    Parameter("weights", None, "A weight for each part; by default equal.", _parse_weights),
    Parameter("fit", None, "A gold set of rated pairs to learn the weights from.", str),
    Parameter("preset", None, "The name of fitted weights that ship with simstore; `setup` sets it.", str),
    Parameter(
        "recalibrate",
        [],
        "The parts whose scores are mapped to the preset's by rarity.",
        lambda names: [*map(str, names)],
    ),
    Parameter(
        "seed", 0, "The seed of the sample of each part's pairs, and of the folds.", make_integer_parser(0)
    ),
)


@dataclass(frozen=True, kw_only=True)
class BlendMeasure(Measure):
    """A measure whose inputs are other models rather than a source."""

    family = BlendFamily()

    @property
    def kinds(self) -> Sequence[str]:
        return ("model",)

    def list_parameters(self, kind: str) -> Sequence[Parameter]:
        return _PARAMETERS

    def build_model(self, context: BuildContext, settings: Settings) -> BuildResult:
        """Build the blend, with cross-validation scores for every pair that it or a part was fitted to."""
        parts = _load_parts(context, settings["parts"])
        seed, notes = settings["seed"], []
        if settings["fit"] is None:
            terms = _build_fixed_terms(parts, settings, context.workers)
            fold_tables, pairs = _load_fold_pairs(context.database, parts, seed)
            part_scores = score_parts_by_fold(parts, fold_tables, pairs, context.workers)
            fold_scores = np.array([combine_scores(terms, scores) for scores in part_scores[:FOLD_COUNT]])
        else:
            gold = GoldSet.from_rated_source(
                context.fetch_table, context.require_source(settings["fit"], "gold")
            )
            fit, pairs = fit_parts(context.database, parts, gold, seed, context.workers)
            terms, fold_scores, notes = fit.terms, fit.fold_scores, _describe_fit(fit, gold, parts)

        weighted_parts = [part for part, term in zip(parts, terms, strict=True) if term.weight]
        # Spelling alone says nothing of an unknown word's meaning, so only an encoder opens the vocabulary.
        open_vocabulary = any(
            part.scorer.open_vocabulary and not part.is_open_in_sql for part in weighted_parts
        )
        scorer = BlendScorer(
            _merge_vocabularies(weighted_parts), parts, terms, context.database, open_vocabulary
        )
        indices = np.flatnonzero(_compute_vocabulary_mask(scorer, pairs) | open_vocabulary)
        held_out = build_held_out_table([pairs[index] for index in indices], fold_scores[:, indices], seed)
        return BuildResult(
            scorer=scorer,
            build_tables=lambda: {**build_term_tables(parts, terms), "_held_out": held_out},
            symmetric=all(part.model.symmetric for part in parts),
            details={"open_vocabulary": open_vocabulary},
            notes=notes,
        )


def fit_parts(
    database: Database, parts: Sequence[Part], gold: GoldSet, seed: int, workers: WorkerPool
) -> tuple[CrossValidatedFit, list[WordPair]]:
    """Fit a blend of `parts` to `gold`. Return the fit, and the pairs that its `fold_scores` refer to."""
    fold_tables, pairs = _load_fold_pairs(database, parts, seed)
    # The weights are not known yet, so resolve the pairs in the vocabulary of all the parts.
    vocabulary = BlendScorer(_merge_vocabularies(parts), [], [], database)
    rated_pairs = gold.resolve_pairs(vocabulary.lookup_ids)
    # A fitted part's neighbours depend on the ratings of every fold, so they would leak.
    near_misses = None if pairs else sample_near_misses(parts, rated_pairs, workers)
    pairs = [*add_reversed_pairs(rated_pairs), *pairs]
    part_scores = score_parts_by_fold(parts, fold_tables, pairs, workers)
    is_open = [part.scorer.open_vocabulary for part in parts]
    is_scorable = _compute_vocabulary_mask(vocabulary, rated_pairs) | any(is_open)
    fit = fit_with_cross_validation(gold, rated_pairs, is_scorable, part_scores, seed, near_misses, is_open)
    return fit, pairs


def _load_fold_pairs(
    database: Database, parts: Sequence[Part], seed: int
) -> tuple[list[pa.Table], list[WordPair]]:
    """Return each part's cross-validation scores, and the distinct pairs in them."""
    fold_tables = [load_part_folds(database, part, seed) for part in parts]
    return fold_tables, [*dict.fromkeys(pair for table in fold_tables for pair in table_to_pairs(table))]


def _load_parts(context: BuildContext, names: Sequence[str]) -> list[Part]:
    """Load the models `names`, or reuse them from an earlier blend of the same command."""
    model_ids = tuple(context.database.get_model(name).id for name in names)
    return context.get_or_compute(
        ("parts", model_ids), lambda: [Part(*context.require_model(name)) for name in names]
    )


def _build_fixed_terms(parts: Sequence[Part], settings: Settings, workers: WorkerPool) -> list[Term]:
    """Return the terms of a preset, or of explicit or equal weights."""

    def estimate_scale(part: Part) -> Curve:
        return estimate_rarity_scale(part.scorer, settings["seed"], workers)

    if settings["preset"] is not None:
        return [
            preset.recalibrate(estimate_scale(part))
            if part.model.name in settings["recalibrate"]
            else preset.term
            for part, preset in zip(parts, load_preset(settings["preset"]), strict=True)
        ]
    weights = np.array(settings["weights"] or [1.0] * len(parts))
    return [
        Term.from_weight(estimate_scale(part), weight)
        for part, weight in zip(parts, weights / np.abs(weights).sum(), strict=True)
    ]


def _merge_vocabularies(parts: Sequence[Part]) -> pa.Array:
    """Return the union of the parts' in-vocabulary words, sorted by code point."""
    vocabularies = [part.scorer.words.filter(part.scorer.in_vocabulary) for part in parts]
    return pa.chunked_array(vocabularies).unique().sort()


def _compute_vocabulary_mask(scorer: Scorer, pairs: Sequence[WordPair]) -> BoolArray:
    """Return whether both words of each pair are in the vocabulary of `scorer`."""
    query_ids, target_ids = map(scorer.lookup_ids, unzip_pairs(pairs))
    return (query_ids >= 0) & (target_ids >= 0)


def _describe_fit(fit: CrossValidatedFit, gold: GoldSet, parts: Sequence[Part]) -> list[str]:
    spearman = "undefined" if np.isnan(fit.spearman) else f"{fit.spearman:.3f}"
    by_weight = sorted(zip(parts, fit.terms, strict=True), key=lambda entry: -entry[1].weight)
    return [
        f"Cross-validated Spearman on {gold.source.name}: {spearman}, "
        f"over {fit.covered_count:,} of {len(gold.pairs):,} pairs.",
        "Weights: " + ", ".join(f"{part.model.name} {term.weight:z.2f}" for part, term in by_weight) + ".",
    ]


BLEND = BlendMeasure(
    name="blend",
    formula="Σ w·scaled(score) / Σ |w|, with 0 for a missing score; if fitted, a sum of learnt curves",
    citation="Inago and Kasahara (2002)",
)
