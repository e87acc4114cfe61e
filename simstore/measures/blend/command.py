"""The `blend` command: validates its arguments and runs the build."""

from collections.abc import Sequence

import pyarrow as pa

from simstore.errors import SimstoreError, format_option
from simstore.measures.blend.measure import BLEND
from simstore.measures.build import BuildJob, run_jobs
from simstore.measures.parameters import parse_settings
from simstore.parallel import WorkerPool
from simstore.storage.database import Database

_MAX_DEFAULT_TOP = 100


def blend_models(
    database: Database,
    *models: str,
    name: str,
    weights: str | Sequence[float] | None = None,
    fit: str | None = None,
    top: int | None = None,
    seed: int = 0,
    replace: bool = False,
    workers: int | None = None,
    memory: str | None = None,
    scheduler: str | None = None,
) -> pa.Table:
    """Build and publish the blend `name` of `models`, and return its summary row.

    The weights are `weights`, or are fitted to the gold set `fit`, or else are equal. `top` defaults to
    the parts' largest, up to 100.
    """
    parts = [database.get_model(model) for model in models]
    if len(set(models)) < max(2, len(models)):
        raise SimstoreError(f"Invalid models {list(models)}: expected two or more distinct models to blend.")
    if name in models:
        raise SimstoreError(
            f"The blend {name!r} cannot be built from itself. Choose another {format_option('name')}."
        )
    if weights is not None and fit is not None:
        raise SimstoreError(
            f"{format_option('fit')} learns the weights, so it conflicts with {format_option('weights')}. "
            "Omit one of them."
        )
    raw_settings = {
        "parts": models,
        "weights": weights,
        "fit": fit and database.get_source(fit, "gold").name,
        "seed": seed,
    }
    settings = parse_settings(BLEND.name, BLEND.list_parameters("model"), raw_settings)
    if settings["weights"] and len(settings["weights"]) != len(parts):
        raise SimstoreError(
            f"Invalid {format_option('weights')} {weights!r}: expected {len(parts)} numbers, "
            "one for each model in order."
        )
    if top is None:
        top = min(_MAX_DEFAULT_TOP, max(part.top for part in parts))
    job = BuildJob(name, None, BLEND, settings, top)
    return run_jobs(database, [job], WorkerPool.from_options(workers, memory, scheduler), replace)
