"""`ingest encoder`: stores an encoder's source, and builds its cosine model under the same name."""

from simstore.measures.solve import solve_source
from simstore.parallel import WorkerPool
from simstore.sources.encoder.ingest import derive_encoder_name, ingest_encoder
from simstore.storage.database import Database
from simstore.storage.models import check_new_model
from simstore.storage.records import Source
from simstore.types import AnyPath, Paths


def ingest_and_solve_encoder(
    database: Database,
    model: AnyPath,
    vocabulary: Paths,
    *,
    name: str | None,
    replace: bool,
    workers: int | None,
    memory: str | None,
    scheduler: str | None,
) -> Source:
    """`Store.ingest_encoder` documents the parameters."""
    name = derive_encoder_name(model) if name is None else name
    check_new_model(database.list_models() if database.exists() else [], name, replace)
    pool = WorkerPool.from_options(workers, memory, scheduler)
    source = ingest_encoder(database, model, vocabulary, name=name, workers=pool, replace=replace)
    solve_source(
        database,
        name,
        "cosine",
        name=name,
        replace=replace,
        workers=workers,
        memory=memory,
        scheduler=scheduler,
    )
    return source
