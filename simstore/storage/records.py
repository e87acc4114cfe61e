"""The catalogue records of sources and models, and their readers. Every lookup imports this module."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from simstore.storage import SourceKind
from simstore.storage.connection import Connection

# The columns that `_models` and `_retained_models` share, in the order of the fields of `Model`.
SCORING_COLUMNS = "model_id, name, source, measure, family, parameters, details, top, floor, is_symmetric"


@dataclass(frozen=True)
class Source:
    """An ingested dictionary, corpus, thesaurus, vector set or gold set."""

    id: int  # `source_id` in the tables. Replacing the source assigns a new id.
    name: str
    kind: SourceKind
    checksum: str  # Of the input files.
    settings: Mapping[str, Any]  # The reader and tokenizer options.
    summary: Mapping[str, Any]  # What the ingest read, detected and skipped.


@dataclass(frozen=True)
class Model:
    """A published model."""

    id: int  # `model_id` in the tables. Rebuilding the model assigns a new id.
    name: str
    source: str | None  # The source's name, or None for a blend.
    measure: str
    family: str
    parameters: Mapping[str, Any]  # The value of each of the measure's parameters.
    details: Mapping[str, Any]  # What the family needs at query time.
    top: int  # The maximum number of stored neighbours for each word.
    floor: float  # The score of two words with nothing in common.
    symmetric: bool
    stale: bool  # Whether a source or model that it depends on changed after it was built.
    is_default: bool
    is_retained: bool = False  # Whether it was replaced or dropped, and exists only as a part of a blend.


def read_sources(connection: Connection) -> list[Source]:
    """Return every source, oldest first."""
    rows = connection.execute(
        "select source_id, name, kind, checksum, settings, summary from _sources order by source_id"
    ).fetchall()
    return [
        Source(source_id, name, kind, checksum, json.loads(settings), json.loads(summary))
        for source_id, name, kind, checksum, settings, summary in rows
    ]


def read_models(connection: Connection) -> list[Model]:
    """Return every published model, oldest first."""
    return _query_models(connection, f"select {SCORING_COLUMNS}, is_stale, is_default from _models")


def read_model_versions(connection: Connection) -> list[Model]:
    """Return every published model, then every retained one."""
    retained_sql = f"select {SCORING_COLUMNS}, true, false, true from _retained_models"
    return [*read_models(connection), *_query_models(connection, retained_sql)]


def read_part_ids(connection: Connection) -> dict[int, dict[str, int]]:
    """Map the id of each published or retained blend to the ids of its parts, by name."""
    part_ids: dict[int, dict[str, int]] = {}
    rows = connection.execute("select model_id, name, part_id from _model_parts").fetchall()
    for model_id, name, part_id in rows:
        part_ids.setdefault(model_id, {})[name] = part_id
    return part_ids


def _query_models(connection: Connection, sql: str) -> list[Model]:
    rows = connection.execute(f"{sql} order by model_id").fetchall()
    return [
        Model(model_id, name, source, measure, family, json.loads(parameters), json.loads(details), *scalars)
        for model_id, name, source, measure, family, parameters, details, *scalars in rows
    ]
