"""Rebuilds models from their recorded parameters."""

from collections import OrderedDict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from graphlib import TopologicalSorter

import pyarrow as pa

from simstore.errors import LockedError, SimstoreError, format_command
from simstore.measures import registry
from simstore.measures.build import BuildJob, run_job, summarize_builds
from simstore.measures.context import BuildCache
from simstore.measures.parameters import parse_settings
from simstore.parallel import WorkerPool
from simstore.progress import log
from simstore.storage.catalog import (
    get_model_dependencies,
    get_word_selection,
    list_models_with_missing_files,
)
from simstore.storage.database import Database
from simstore.storage.schema import repair_schema
from simstore.storage.transaction import open_transaction


def refresh_models(
    database: Database,
    *names: str,
    workers: int | None = None,
    memory: str | None = None,
    scheduler: str | None = None,
) -> pa.Table:
    """Rebuild the models `names`, and return the rows of `run_jobs`.

    If `names` is empty, every model that is stale, is outdated or lacks a Parquet file is rebuilt. Blends of
    a rebuilt model would become stale, so they are rebuilt after it. If a model fails, the others are still
    rebuilt, except for its blends, and then a `SimstoreError` names it.
    """
    pool = WorkerPool.from_options(workers, memory, scheduler)
    repair_schema(database)
    with database.open_connection():
        selected_names = {database.get_model(name).name for name in names} or {
            *(
                model.name
                for model in database.list_models()
                if model.stale or registry.get_family(model.family).is_outdated(model)
            ),
            *list_models_with_missing_files(database),
        }
        dependencies = get_model_dependencies(database)
    ordered_names = _order_with_dependents(selected_names, dependencies)
    if not ordered_names:
        log.info("No model is stale.")
        with open_transaction(database):  # Any write rewrites models.parquet and evaluations.parquet.
            pass

    jobs: list[BuildJob] = []
    errors: dict[str, Exception] = {}
    for name in ordered_names:
        with _record_error(errors, name):
            jobs.append(_restore_job(database, name))
    cache: BuildCache = OrderedDict()
    seconds_by_model = {}
    for index, job in enumerate(jobs):
        with _record_error(errors, job.name):
            if failed_parts := [name for name in dependencies[job.name] if name in errors]:
                raise SimstoreError(f"It depends on {', '.join(failed_parts)}.")
            seconds_by_model[job.name] = run_job(database, job, jobs[index + 1 :], pool, cache, replace=True)
    if errors:
        raise _make_refresh_error(errors, list(seconds_by_model)) from next(iter(errors.values()))
    return summarize_builds(database, seconds_by_model)


def _order_with_dependents(names: set[str], dependencies: Mapping[str, Sequence[str]]) -> list[str]:
    """Return `names` and the models that transitively depend on them, each after its dependencies."""
    # Adding every node before any edge makes independent models run oldest first.
    sorter = TopologicalSorter(dict.fromkeys(dependencies, ()))
    for name, part_names in dependencies.items():
        sorter.add(name, *part_names)
    ordered_names: list[str] = []
    for name in sorter.static_order():
        if name in names or any(part_name in ordered_names for part_name in dependencies[name]):
            ordered_names.append(name)
    return ordered_names


@contextmanager
def _record_error(errors: dict[str, Exception], name: str) -> Iterator[None]:
    """Store an exception of the block as `errors[name]`. A lock timeout would recur, so it propagates."""
    try:
        yield
    except LockedError:
        raise
    except Exception as error:  # A plug-in may raise anything.
        errors[name] = error


def _make_refresh_error(errors: Mapping[str, Exception], rebuilt_names: Sequence[str]) -> SimstoreError:
    lines = [
        f"Cannot rebuild {name}: {error if isinstance(error, SimstoreError) else repr(error)}"
        for name, error in errors.items()
    ]
    lines.append(
        f"Rebuilt: {', '.join(rebuilt_names) or 'none'}. The others are unchanged. Fix the cause and run "
        f"{format_command('refresh', *errors)}, or remove a model with {format_command('drop', 'MODEL')}."
    )
    return SimstoreError("\n".join(lines))


def _restore_job(database: Database, name: str) -> BuildJob:
    """Return the job that built the model `name`, on the current version of its source."""
    model = database.get_model(name)
    source = None if model.source is None else database.get_source(model.source)
    measure = registry.get_measure(model.measure)
    settings = parse_settings(
        measure.name, measure.list_parameters(source.kind if source else "model"), model.parameters
    )
    return BuildJob(name, source, measure, settings, model.top, get_word_selection(database, model.id))
