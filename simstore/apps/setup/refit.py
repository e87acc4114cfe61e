"""Fit the weights that `setup` ships, for every combination of a language's optional inputs.

Run it on a scratch store that has a corpus and two gold sets. It rebuilds the parts of `setup` there, prints
each variant's cross-validated Spearman, and rewrites the language's file in simstore/data/blends/.
"""

import argparse
from collections.abc import Mapping
from dataclasses import replace
from itertools import product
from pathlib import Path
from typing import get_args

from simstore.apps.setup import SetupLanguage
from simstore.apps.setup.command import build_parts, prepare_sources, select_blend_parts
from simstore.apps.setup.recipes import BLEND_NAMES, Recipe, list_parts
from simstore.measures.blend.measure import fit_parts
from simstore.measures.blend.parts import Part
from simstore.measures.blend.presets import PRESET_DIRECTORY, PresetTerm, format_presets
from simstore.measures.blend.scales import estimate_rarity_scale
from simstore.measures.context import load_scorer
from simstore.measures.registry import get_builtin_measures
from simstore.parallel import WorkerPool
from simstore.sources.encoder import DEFAULT_ENCODER
from simstore.sources.gold.dataset import GoldSet
from simstore.storage.database import Database


def fit_presets(
    database: Database, full_recipe: Recipe, gold_names: Mapping[str, str]
) -> dict[str, list[PresetTerm]]:
    """Return the terms of each blend, with and without the encoder and the corpus of `full_recipe`.

    Those two only add words to the graph, so one build of the parts serves all four variants.
    """
    workers, variants = WorkerPool.from_options(), {}
    golds = {
        name: GoldSet.from_rated_source(database.fetch_table, database.get_source(gold_name, "gold"))
        for name, gold_name in gold_names.items()
    }
    full_recipe = prepare_sources(database, full_recipe, workers)
    recipes = [
        replace(full_recipe, encoder=encoder, corpus=corpus)
        for encoder, corpus in product((full_recipe.encoder, None), (None, full_recipe.corpus))
    ]
    specs = {spec.role: replace(spec, top=0) for recipe in recipes for spec in list_parts(recipe)}
    build_parts(database, specs.values(), workers)
    parts = {role: Part(*load_scorer(database, spec.name)) for role, spec in specs.items()}
    rarities = {role: estimate_rarity_scale(part.scorer, 0, workers) for role, part in parts.items()}
    for recipe, name in product(recipes, BLEND_NAMES):
        roles = [spec.role for spec in select_blend_parts(list_parts(recipe), name)]
        fit, _ = fit_parts(database, [parts[role] for role in roles], golds[name], 0, workers)
        terms = dict(zip(roles, fit.terms, strict=True))
        variants[recipe.get_variant_name(name)] = [
            PresetTerm(role, term, rarities[role](term.scale.knots)) for role, term in terms.items()
        ]
        weights = ", ".join(f"{role} {term.weight:.2f}" for role, term in terms.items())
        print(f"{recipe.get_variant_name(name)}: {fit.spearman:.3f} ({weights})", flush=True)
    return variants


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("language", choices=get_args(SetupLanguage))
    parser.add_argument("store", type=Path)
    parser.add_argument("corpus", help="a corpus source")
    for name in BLEND_NAMES:
        parser.add_argument(name, help=f"the gold set to fit `{name}` to")
    arguments = parser.parse_args()
    gold_names = {name: getattr(arguments, name) for name in BLEND_NAMES}
    database = Database(arguments.store, lambda: list(get_builtin_measures().values()))
    variants: dict[str, list[PresetTerm]] = {}
    for non_commercial in (False, True) if arguments.language == "japanese" else (False,):
        recipe = Recipe(arguments.language, DEFAULT_ENCODER, non_commercial, arguments.corpus)
        variants |= fit_presets(database, recipe, gold_names)
    Path(str(PRESET_DIRECTORY), f"{arguments.language}.json").write_text(format_presets(variants), "utf-8")


if __name__ == "__main__":
    main()
