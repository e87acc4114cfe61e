"""The pipeline that `solve`, `refresh` and `blend` share: build, search neighbours, stage, publish."""

import hashlib
import json
import shutil
import time
from collections import OrderedDict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import duckdb
import numpy as np
import pyarrow as pa
from rich.filesize import decimal

from simstore import __version__
from simstore.errors import SimstoreError, format_command, format_option
from simstore.measures.base import BuildResult, Measure, Neighbors, Scorer, Settings
from simstore.measures.context import BuildCache, StoreBuildContext
from simstore.measures.resolution import uses_variants
from simstore.parallel import WorkerPool
from simstore.progress import log
from simstore.sources.embeddings.tables import load_words_by_frequency
from simstore.storage import models, parquet
from simstore.storage.catalog import load_build_summary
from simstore.storage.database import Database
from simstore.storage.model_variants import build_variant_table
from simstore.storage.records import Source
from simstore.types import IntArray

DEFAULT_TOP = 100
MAX_TOP = 100_000
# The measured cost of one stored neighbour, with a margin.
_MEMORY_BYTES_PER_NEIGHBOR = 50
_DISK_BYTES_PER_NEIGHBOR = 30


@dataclass(frozen=True)
class BuildJob:
    """The specification of one model."""

    name: str
    source: Source | None  # None for a blend.
    measure: Measure
    settings: Settings
    top: int = DEFAULT_TOP  # The maximum number of neighbours to store for each word.
    # The words that get stored neighbours: the N most frequent, these normalised words, or all if None.
    words: int | Sequence[str] | None = None


def run_jobs(database: Database, jobs: Sequence[BuildJob], workers: WorkerPool, replace: bool) -> pa.Table:
    """Validate all of `jobs`, then build and publish each one in its own transaction.

    Returns `model, source, measure, words, top, seconds`, with one row for each job.
    """
    _validate_jobs(database, jobs, replace)
    shared_cache: BuildCache = OrderedDict()
    seconds_by_model = {}
    for index, job in enumerate(jobs):
        seconds_by_model[job.name] = run_job(database, job, jobs[index + 1 :], workers, shared_cache, replace)
    return summarize_builds(database, seconds_by_model)


def run_job(
    database: Database,
    job: BuildJob,
    later_jobs: Sequence[BuildJob],
    workers: WorkerPool,
    cache: BuildCache,
    replace: bool,
) -> float:
    """Build and publish `job`, and return the elapsed seconds. `later_jobs` may reuse what is in `cache`."""
    start_time = time.perf_counter()
    pending_builds = [
        (later_job.measure, later_job.settings)
        for later_job in later_jobs
        if (later_job.source, later_job.top, later_job.words) == (job.source, job.top, job.words)
    ]
    context = StoreBuildContext(database, job.source, workers, cache, pending_builds)
    if not models.publish_pending_result(database, _hash_job(job), job.measure, replace):
        with database.open_scratch_directory() as stage:
            staged_model = _stage_model(job, context, stage)
            models.publish_model(database, stage, staged_model, job.measure, replace, workers.memory_bytes)
    return round(time.perf_counter() - start_time, 2)


def summarize_builds(database: Database, seconds_by_model: Mapping[str, float]) -> pa.Table:
    """Warn of the models that are now stale, and return the rows of `run_jobs` for `seconds_by_model`."""
    with database.open_connection():
        if stale_names := [model.name for model in database.list_models() if model.stale]:
            log.warning("Stale: %s. Rebuild with %s.", ", ".join(stale_names), format_command("refresh"))
        return load_build_summary(database, seconds_by_model)


def _validate_jobs(database: Database, jobs: Sequence[BuildJob], replace: bool) -> None:
    existing_models = database.list_models()
    for job in jobs:
        models.check_new_model(existing_models, job.name, replace)
        if not 0 <= job.top <= MAX_TOP:
            raise SimstoreError(
                f"Invalid {format_option('top', job.top)}: expected an integer from 0 to {MAX_TOP:,}."
            )
        if isinstance(job.words, int) and job.words < 1:
            raise SimstoreError(
                f"Invalid {format_option('words', job.words)}: expected a file, or an integer of 1 or more."
            )


def _hash_job(job: BuildJob) -> str:
    """Return a hash that is equal only for jobs that produce the same model from the same dependencies."""
    source_id = job.source and job.source.id
    inputs = [__version__, job.name, source_id, job.measure.name, job.settings, job.top, job.words]
    return hashlib.sha256(json.dumps(inputs, sort_keys=True).encode()).hexdigest()


def _stage_model(job: BuildJob, context: StoreBuildContext, stage: Path) -> models.StagedModel:
    """Build the model of `job`, and write its Parquet files into the directory `stage`."""
    result = job.measure.build_model(context, job.settings)
    scorer, workers = result.scorer, context.workers
    for note in result.notes:
        log.info("%s: %s", job.name, note)
    indexed_ids = _select_indexed_ids(job, scorer, context)
    neighbors = _compute_neighbor_rows(job, scorer, indexed_ids, workers, stage)
    checksums = _write_parquet_files(job.name, scorer, neighbors, workers, stage)
    word_ids = np.arange(len(scorer.words), dtype=np.int32)
    model_words = pa.table(
        {
            "word_id": word_ids,
            "word": scorer.words,
            "known": scorer.in_vocabulary,
            "listed": np.isin(word_ids, indexed_ids),
        }
    )
    tables = {"_model_words": model_words, "_neighbors": neighbors, **result.build_tables()}
    if uses_variants(result.family or job.measure.family, job.source):
        tables["_word_variants"] = build_variant_table(model_words)
    if isinstance(job.words, Sequence):
        tables["_requested_words"] = pa.table({"word": pa.array(job.words, pa.string())})
    dependencies = [
        models.Dependency(object_type, name, object_id)
        for (object_type, name), object_id in context.dependency_ids.items()
    ]
    record = _build_model_record(job, result, len(indexed_ids), checksums)
    return models.StagedModel(_hash_job(job), record, dependencies, tables)


def _select_indexed_ids(job: BuildJob, scorer: Scorer, context: StoreBuildContext) -> IntArray:
    """Return the ascending ids of the in-vocabulary words that `job.words` selects."""
    if job.words is None:
        return np.flatnonzero(scorer.in_vocabulary)
    if isinstance(job.words, int):
        ids = scorer.lookup_ids(load_words_by_frequency(context.database, context.source))
        return np.sort(ids[ids >= 0][: job.words])
    ids = scorer.lookup_ids(job.words)
    oov_words = [word for word, word_id in zip(job.words, ids, strict=True) if word_id < 0]
    if len(oov_words) == len(ids):
        raise SimstoreError(
            f"None of the words of {format_option('words')} is in the vocabulary of {job.name!r}. "
            "Check the word list."
        )
    if oov_words:
        log.warning(
            "%d of the requested words are not in the vocabulary of %s, such as %s.",
            len(oov_words),
            job.name,
            oov_words[0],
        )
    return np.unique(ids[ids >= 0])


def _compute_neighbor_rows(
    job: BuildJob, scorer: Scorer, query_ids: IntArray, workers: WorkerPool, stage: Path
) -> pa.Table:
    """Return `word_id, rank, neighbor_id, score` for `query_ids`, sorted. Rank 0 is the word itself.

    If `job.top` is 0 there are no rows, not even for rank 0.
    """
    k = min(job.top, int(scorer.in_vocabulary.sum()))
    neighbor_count = k * len(query_ids)
    _check_capacity(neighbor_count, workers, stage)
    if neighbor_count:
        neighbors = scorer.find_top_k(query_ids, k, workers)
    else:
        query_ids = query_ids[:0]
        neighbors = Neighbors(np.empty((0, 0), np.int32), np.empty((0, 0)), np.empty(0))
    # Shape (query_count, 1 + k). Each array is released once it is copied, since this is the peak of memory.
    ids = np.column_stack([query_ids.astype(np.int32), neighbors.ids])
    scores = np.column_stack([neighbors.self_scores, neighbors.scores])
    del neighbors
    mask = ids >= 0  # False for the padding of short lists.
    scores, neighbor_ids = (array.ravel() if mask.all() else array[mask] for array in (scores, ids))
    return pa.table(
        {
            "word_id": np.repeat(ids[:, 0], mask.sum(axis=1)),
            "rank": np.broadcast_to(np.arange(ids.shape[1], dtype=np.int32), ids.shape)[mask],
            "neighbor_id": neighbor_ids,
            "score": scores,
        }
    )


def _check_capacity(neighbor_count: int, workers: WorkerPool, stage: Path) -> None:
    """Raise `SimstoreError` if `neighbor_count` neighbours would not fit in memory or on the store's disk."""
    task = f"Storing {neighbor_count:,} neighbours"
    hint = f"Use a smaller {format_option('top')}, or {format_option('words')}"
    workers.require_memory(neighbor_count * _MEMORY_BYTES_PER_NEIGHBOR, task, hint)
    required_bytes, free_bytes = neighbor_count * _DISK_BYTES_PER_NEIGHBOR, shutil.disk_usage(stage).free
    if required_bytes > free_bytes:
        raise SimstoreError(
            f"{task} needs about {decimal(required_bytes)} of disk, and {decimal(free_bytes)} is free. "
            f"{hint}, or free some space, for example with {format_command('check', compact=True)}."
        )


def _write_parquet_files(
    model_name: str, scorer: Scorer, neighbors: pa.Table, workers: WorkerPool, stage: Path
) -> dict[str, str]:
    """Write S.parquet and the scorer's other matrices into `stage`. Return the checksums by file name."""
    files = [parquet.ModelFile("S.parquet", parquet.build_neighbor_rows(neighbors, scorer.words, model_name))]
    for stem, labeled_matrix in scorer.build_matrices(workers).items():
        rows = parquet.build_matrix_rows(labeled_matrix.matrix, scorer.words, labeled_matrix.contexts)
        files.append(parquet.ModelFile(f"{stem}.parquet", rows))
    checksums = workers.without_cluster().map(parquet.write_model_file, stage, files, "Writing")
    return {file.name: checksum for file, checksum in zip(files, checksums, strict=True)}


def _build_model_record(
    job: BuildJob, result: BuildResult, indexed_word_count: int, checksums: dict[str, str]
) -> dict[str, Any]:
    """Return `StagedModel.record`."""
    return {
        "name": job.name,
        "source": job.source and job.source.name,
        "measure": job.measure.name,
        "family": (result.family or job.measure.family).name,
        "parameters": job.settings,
        "details": result.details,
        "top": job.top,
        "floor": job.measure.floor if result.floor is None else result.floor,
        "is_symmetric": result.symmetric,
        "words": int(result.scorer.in_vocabulary.sum()),
        "listed_words": indexed_word_count,
        "most_frequent": job.words if isinstance(job.words, int) else None,
        "source_checksum": job.source and job.source.checksum,
        "versions": {
            "simstore": __version__,
            "duckdb": duckdb.__version__,
            "tokenizer": job.source and job.source.settings.get("tokenizer"),
        },
        "files": checksums,
    }
