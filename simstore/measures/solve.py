"""Turns the arguments of `solve` into build jobs, one for each measure."""

from collections.abc import Mapping, Sequence
from typing import Any

import pyarrow as pa

from simstore.errors import SimstoreError, format_command, format_option
from simstore.io.word_lists import read_words
from simstore.measures import registry
from simstore.measures.base import Measure
from simstore.measures.build import DEFAULT_TOP, BuildJob, run_jobs
from simstore.measures.parameters import parse_settings
from simstore.parallel import WorkerPool
from simstore.storage.database import Database
from simstore.storage.models import make_default_name
from simstore.storage.records import Source
from simstore.text.normalization import preserve_case
from simstore.types import WordList


def solve_source(
    database: Database,
    source: str,
    measure: str | Sequence[str] | None = None,
    *,
    name: str | None = None,
    top: int = DEFAULT_TOP,
    parameters: Mapping[str, Any] | None = None,
    words: int | WordList | None = None,
    replace: bool = False,
    workers: int | None = None,
    memory: str | None = None,
    scheduler: str | None = None,
) -> pa.Table:
    """Build and publish one model of `source` for each measure, and return the rows of `run_jobs`.

    `words` selects the words that get stored neighbours: the N most frequent, those in a file, or those in an
    iterable. The score of any other pair is still exact. `Store.solve` documents the other parameters.
    """
    source_record = database.get_source(source)
    measures = select_measures(source_record, [measure] if isinstance(measure, str) else measure or ())
    if name is not None and len(measures) > 1:
        raise SimstoreError(
            f"{format_option('name', name)} names one model, but {len(measures)} measures are selected. "
            "Omit it, or solve one measure at a time."
        )
    with preserve_case(source_record.settings.get("keep_case", False)):
        selection = words if words is None or isinstance(words, int) else sorted(read_words(words))
    all_settings = distribute_settings(measures, source_record.kind, parameters or {})
    jobs = []
    for job_measure, settings in zip(measures, all_settings, strict=True):
        model_name = make_default_name(source, job_measure.name) if name is None else name
        jobs.append(BuildJob(model_name, source_record, job_measure, settings, top, selection))
    return run_jobs(database, jobs, WorkerPool.from_options(workers, memory, scheduler), replace)


def select_measures(source: Source, names: Sequence[str]) -> list[Measure]:
    """Return the distinct measures `names`, which must all accept `source`.

    An empty `names` selects the default measure for the source's kind. "all" selects every compatible
    measure, with the default first.
    """
    if source.kind not in registry.DEFAULT_MEASURES:
        raise SimstoreError(
            f"Cannot solve {source.name!r}: it is a {source.kind} set. "
            f"Use it with {format_command('evaluate', source.name)}."
        )
    default_name = registry.DEFAULT_MEASURES[source.kind]
    compatible_names = [
        name for name, measure in registry.get_measures().items() if source.kind in measure.kinds
    ]
    if "all" in names:
        names = [
            default_name,
            *(
                name
                for name in compatible_names
                if name in names or not registry.get_measure(name).has_required_parameters
            ),
        ]
    measures = {measure.name: measure for measure in map(registry.get_measure, names or [default_name])}
    for name in measures:
        if name not in compatible_names:
            raise SimstoreError(
                f"Measure {name!r} does not run on a {source.kind} source. "
                f"Choose from: {', '.join(compatible_names)}."
            )
    return list(measures.values())


def distribute_settings(
    measures: Sequence[Measure], kind: str, raw_settings: Mapping[str, Any]
) -> list[dict[str, Any]]:
    """Return the validated settings of each of `measures` on a source of the kind `kind`.

    A key of `raw_settings` applies to the measures that accept it. A key that none accepts is an error.
    """
    accepted_prefixes = [
        {_get_prefix(parameter.name) for parameter in measure.list_parameters(kind)} for measure in measures
    ]
    # These are passed to every measure, so that `parse_settings` reports them.
    unknown_prefixes = set(map(_get_prefix, raw_settings)).difference(*accepted_prefixes)
    return [
        parse_settings(
            measure.name,
            measure.list_parameters(kind),
            {
                key: value
                for key, value in raw_settings.items()
                if _get_prefix(key) in prefixes | unknown_prefixes
            },
        )
        for measure, prefixes in zip(measures, accepted_prefixes, strict=True)
    ]


def _get_prefix(parameter_name: str) -> str:
    """Return "length" for "length", "length.*" or "length.antonym"."""
    return parameter_name.partition(".")[0]
