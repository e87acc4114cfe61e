"""The `setup` command. It builds only what is missing or out of date, so it can be interrupted and rerun."""

import logging
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace as replace_fields
from typing import get_args

import pyarrow as pa

from simstore.apps.setup import SetupLanguage, sources
from simstore.apps.setup.recipes import (
    ALL_PART_NAMES,
    BLEND_NAMES,
    BLEND_TOP,
    ENCODER_SOURCE,
    NON_COMMERCIAL_SOURCE,
    PartSpec,
    Recipe,
    list_parts,
)
from simstore.errors import SimstoreError, format_option, make_unknown_name_error
from simstore.measures import registry
from simstore.measures.blend.measure import BLEND
from simstore.measures.build import BuildJob, run_jobs
from simstore.measures.parameters import parse_settings
from simstore.parallel import WorkerPool
from simstore.progress import log
from simstore.sources.encoder import DEFAULT_ENCODER
from simstore.sources.encoder.encoder import load_encoder
from simstore.storage.catalog import (
    get_model_dependencies,
    list_models_with_missing_files,
    load_build_summary,
)
from simstore.storage.database import Database
from simstore.storage.inventory import drop_object, select_default_model
from simstore.storage.models import check_new_model
from simstore.types import AnyPath


def set_up_models(
    database: Database,
    language: SetupLanguage,
    *,
    corpus: str | None = None,
    non_commercial: bool = False,
    encoder: AnyPath | None = DEFAULT_ENCODER,
    replace: bool = False,
    workers: int | None = None,
    memory: str | None = None,
    scheduler: str | None = None,
) -> pa.Table:
    """Return the rows of `run_jobs` for the two blends. `Store.setup` documents the parameters."""
    if language not in get_args(SetupLanguage):
        raise make_unknown_name_error("language", language, get_args(SetupLanguage))
    if non_commercial and language != "japanese":
        log.warning("%s adds no source for %s.", format_option("non_commercial", True), language)
    encoder_name = None if encoder is None or str(encoder).lower() == "none" else str(encoder)
    recipe = Recipe(language, encoder_name, non_commercial and language == "japanese", corpus)
    pool = WorkerPool.from_options(workers, memory, scheduler)
    _check_blend_names(database, language, replace)
    with _suppress_stale_warnings():
        parts = list_parts(prepare_sources(database, recipe, pool))
        build_parts(database, parts, pool)
    jobs = [_make_blend_job(recipe, name, parts) for name in BLEND_NAMES]
    seconds_by_model = dict.fromkeys(BLEND_NAMES, 0.0)
    if outdated_jobs := [job for job in jobs if not _is_up_to_date(database, job)]:
        log.info("Building %s.", " and ".join(job.name for job in outdated_jobs))
        summary = run_jobs(database, outdated_jobs, pool, replace=True)
        seconds_by_model |= zip(summary["model"].to_pylist(), summary["seconds"].to_pylist(), strict=True)
    else:
        log.info("%s are up to date.", " and ".join(BLEND_NAMES))
    select_default_model(database, BLEND_NAMES[0])
    _drop_unused_objects(database, recipe, {part.name for part in parts})
    if recipe.non_commercial:
        log.warning(
            "Both models derive from %s, so they are for NON-COMMERCIAL use only.", NON_COMMERCIAL_SOURCE
        )
    with database.open_connection():
        return load_build_summary(database, seconds_by_model)


def prepare_sources(database: Database, recipe: Recipe, workers: WorkerPool) -> Recipe:
    """Bring the recipe's sources up to date. Return it with its `corpus_min_count`."""
    # An invalid corpus or encoder is reported before the first write.
    if recipe.corpus is not None:
        recipe = replace_fields(
            recipe, corpus_min_count=sources.select_corpus_min_count(database, recipe.corpus)
        )
    encoder = None if recipe.encoder is None else load_encoder(recipe.encoder)
    sources.fetch_missing_sources(database, recipe)
    sources.prepare_graph(database, recipe)
    if encoder:
        sources.prepare_encoder(database, encoder, workers)
    return recipe


def build_parts(database: Database, parts: Iterable[PartSpec], workers: WorkerPool) -> None:
    """Build those of `parts` that are missing or out of date."""
    for part in parts:
        source, measure = database.get_source(part.source), registry.get_measure(part.measure)
        settings = parse_settings(measure.name, measure.list_parameters(source.kind), part.parameters)
        job = BuildJob(part.name, source, measure, settings, part.top)
        if not _is_up_to_date(database, job):
            log.info("Building %s.", part.name)
            run_jobs(database, [job], workers, replace=True)  # One at a time, to free each build's cache.


def select_blend_parts(parts: Sequence[PartSpec], blend_name: str) -> list[PartSpec]:
    return [part for part in parts if part.only_in in (None, blend_name)]


def _make_blend_job(recipe: Recipe, name: str, all_parts: Sequence[PartSpec]) -> BuildJob:
    parts = select_blend_parts(all_parts, name)
    raw_settings = {
        "parts": [part.name for part in parts],
        "preset": f"{recipe.language}/{recipe.get_variant_name(name)}",
        "recalibrate": [part.name for part in parts if part.is_recalibrated],
    }
    return BuildJob(
        name, None, BLEND, parse_settings(BLEND.name, BLEND.list_parameters("model"), raw_settings), BLEND_TOP
    )


def _check_blend_names(database: Database, language: SetupLanguage, replace: bool) -> None:
    """Unless `replace`, raise if a blend would overwrite a model from outside this language's setup."""
    models = database.list_models() if database.exists() else []
    for name in BLEND_NAMES:
        existing = check_new_model(models, name, replace=True)
        if (
            existing
            and not replace
            and not (existing.parameters.get("preset") or "").startswith(f"{language}/")
        ):
            raise SimstoreError(
                f"{database.path} already has a model {name!r}, which is not from the {language} setup. "
                f"Choose another directory with {format_option('path')}, or overwrite the model with "
                f"{format_option('replace', True)}."
            )


def _is_up_to_date(database: Database, job: BuildJob) -> bool:
    expected = (job.name, job.source and job.source.name, job.measure.name, job.settings, job.top, False)
    return job.name not in list_models_with_missing_files(database) and any(
        (model.name, model.source, model.measure, model.parameters, model.top, model.stale) == expected
        for model in database.list_models()
    )


def _drop_unused_objects(database: Database, recipe: Recipe, part_names: Collection[str]) -> None:
    """Drop the parts and the encoder source of earlier options, unless another model depends on them."""
    dependencies = get_model_dependencies(database)
    used_names = {name for names in dependencies.values() for name in names}
    for name in sorted(ALL_PART_NAMES.intersection(dependencies).difference(part_names, used_names)):
        drop_object(database, name, type="model")
        log.info("Dropped %s, which these options do not use.", name)
    if recipe.encoder is None and sources.find_source(database, ENCODER_SOURCE):
        with suppress(SimstoreError):  # A model depends on it.
            drop_object(database, ENCODER_SOURCE, type="source")
            log.info("Dropped %s, which these options do not use.", ENCODER_SOURCE)


@contextmanager
def _suppress_stale_warnings() -> Iterator[None]:
    """Drop warnings about stale models, which later steps rebuild. The blends' build reports the rest."""

    def is_relevant(record: logging.LogRecord) -> bool:
        return "stale" not in str(record.msg).lower()

    log.addFilter(is_relevant)
    try:
        yield
    finally:
        log.removeFilter(is_relevant)
