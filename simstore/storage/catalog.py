"""Queries on how models were built and what they depend on (`_models`, `_needs`, `_model_parts`)."""

from collections.abc import Mapping
from typing import TYPE_CHECKING

from simstore.storage.database import Database
from simstore.storage.records import Model, Source, read_model_versions, read_part_ids
from simstore.storage.staging import find_model_file

if TYPE_CHECKING:
    import pyarrow as pa


def list_model_sources(database: Database, model_id: int) -> list[Source]:
    """Return the sources that the model depends on, directly or through other models, oldest first."""
    with database.open_connection():
        source_ids = database.fetch_column(
            "select source_id from _sources_of_models where model_id = ?", [model_id]
        )
        return [source for source in database.list_sources() if source.id in source_ids]


def get_model_dependencies(database: Database) -> dict[str, list[str]]:
    """Map each model's name, oldest first, to the sorted names of the models that it directly depends on."""
    with database.open_connection():
        dependencies: dict[str, list[str]] = {model.name: [] for model in database.list_models()}
        for name, dependency in database.fetch_rows(
            """select _models.name, _needs.name from _needs join _models using (model_id)
            where kind = 'model' order by _needs.name"""
        ):
            dependencies[name].append(dependency)
    return dependencies


def get_part(database: Database, blend: Model, name: str) -> Model:
    """Return the version of the model `name` that `blend` is bound to. It may be a retained one."""
    with database.open_connection() as connection:
        part_id = read_part_ids(connection)[blend.id][name]
        return next(model for model in read_model_versions(connection) if model.id == part_id)


def has_original_parts(database: Database, model_id: int) -> bool:
    """Return whether the store has the versions that a blend was built from, at every level of nesting."""
    return not database.fetch_rows(
        """with recursive parts(model_id, is_original) as (
            select ?::integer, true
            union
            select part_id, _model_parts.is_original from parts join _model_parts using (model_id)
        )
        from parts where not is_original""",
        [model_id],
    )


def get_word_selection(database: Database, model_id: int) -> int | list[str] | None:
    """Return the `words` that the model was solved with: a word count, a sorted list, or None for all."""
    with database.open_connection():
        [most_frequent] = database.fetch_column(
            "select most_frequent from _models where model_id = ?", [model_id]
        )
        requested_words = database.fetch_column(
            "select word from _requested_words where model_id = ? order by word", [model_id]
        )
    return most_frequent or requested_words or None


def list_models_with_missing_files(database: Database) -> list[str]:
    """Return the names of the models that lack one of their Parquet files."""
    with database.open_connection() as connection:
        return [
            name
            for name, file_names in database.fetch_rows("select name, json_keys(files) from _models")
            if not all(
                find_model_file(connection, database.path, name, file).is_file() for file in file_names
            )
        ]


def load_build_summary(database: Database, seconds_by_model: Mapping[str, float]) -> pa.Table:
    """Return `model, source, measure, words, top, seconds` for the named models, oldest first."""
    return database.fetch_table(
        """select name as model, source, measure, words, top, seconds
        from (select unnest(?::varchar[]) as name, unnest(?::double[]) as seconds)
        join _models using (name) order by model_id""",
        [list(seconds_by_model), list(seconds_by_model.values())],
    )
