"""Describes and drops sources and models, and selects the default model.

The read-only paths start without pyarrow, so `transaction` is imported only by the functions that write.
"""

import json

from simstore.errors import SimstoreError, format_command, format_option, make_unknown_name_error
from simstore.progress import log
from simstore.storage import ObjectType
from simstore.storage.database import Database
from simstore.types import Rows

_OBJECTS_SQL = """
with word_counts as (
    select source_id, count(*) as words from _words group by source_id
),
objects as (
    select 'source' as type, name, kind, null as source, words, '' as state, source_id as id
    from _sources
    left join word_counts using (source_id)
    union all
    select
        'model', name, measure, source, words,
        concat_ws(', ', case when is_default then 'default' end, case when is_stale then 'stale' end),
        model_id
    from _models
)
select type, name, kind, source, words, state from objects order by type desc, id
"""
_METADATA_SQL = """
with source_metadata as (
    select * exclude (source, name) from sources where name = $1
),
model_metadata as (
    select models.* exclude (model, name), json_keys(files) as files
    from models
    join _models using (name)
    where name = $1
)
select 'source', to_json(source_metadata) from source_metadata
union all
select 'model', to_json(model_metadata) from model_metadata
"""


def describe_store(database: Database, name: str | None = None) -> Rows:
    """Return `type, name, kind, source, words, state` for each source and model.

    If `name` is not None, return `type, key, value` for each metadata item of that source or model instead.
    """
    if name is not None:
        return _describe_object(database, name)
    columns = dict.fromkeys(["type", "name", "kind", "source"], "string")
    return Rows(columns | {"words": "int64", "state": "string"}, database.fetch_rows(_OBJECTS_SQL))


def _describe_object(database: Database, name: str) -> Rows:
    """The items of a JSON object, such as `parameters`, are flattened to `parameters.KEY`."""
    with database.open_connection():
        _get_object_types(database, name)  # Raises for an unknown name.
        records = database.fetch_rows(_METADATA_SQL, [name])
    rows = []
    for object_type, record in records:
        for column, content in json.loads(record).items():
            for key, value in content.items() if isinstance(content, dict) else [("", content)]:
                text = value if isinstance(value, str | None) else json.dumps(value, ensure_ascii=False)
                rows.append((object_type, f"{column}.{key}".rstrip("."), text))
    return Rows(dict.fromkeys(["type", "key", "value"], "string"), rows)


def _get_object_types(database: Database, name: str) -> list[ObjectType]:
    """Return the types of the objects called `name`. A source and a model may share a name."""
    rows = database.fetch_rows(
        "select name, 'source' from _sources union all select name, 'model' from _models"
    )
    if object_types := [object_type for object_name, object_type in rows if object_name == name]:
        return object_types
    raise make_unknown_name_error("source or model", name, [object_name for object_name, _ in rows])


def select_default_model(database: Database, model: str | None = None) -> str:
    """Make `model` the default model, unless it is None. Return the default model's name."""
    name = database.get_model(model).name
    if model is not None:
        from simstore.storage.transaction import open_transaction

        with open_transaction(database) as transaction:
            if name not in transaction.get_ids("model"):
                raise SimstoreError(f"Another command has dropped the model {name!r}. Choose another model.")
            transaction.execute("update _models set is_default = (name = ?)", [name])
            transaction.macros_outdated = True
    return name


def drop_object(
    database: Database, name: str, *, cascade: bool = False, type: ObjectType | None = None
) -> list[str]:
    """Drop the source or model `name`, and with `cascade` its dependent models. Return the dropped names.

    `type` is required if `name` is both a source and a model. If the default model is dropped, the oldest
    remaining model becomes the default. Warnings name it, and the deleted clusterings and evaluations.
    """
    from simstore.storage.transaction import open_transaction
    from simstore.storage.versions import drop_objects

    object_types = [candidate for candidate in _get_object_types(database, name) if type in (None, candidate)]
    if not object_types:
        raise SimstoreError(
            f"There is no {type} {name!r}. List the sources and models with {format_command('info')}."
        )
    if len(object_types) > 1:
        raise SimstoreError(
            f"{name!r} is both a source and a model. "
            f"Add {format_option('type', 'source')} or {format_option('type', 'model')}."
        )
    with open_transaction(database) as transaction:
        dependents = transaction.list_dependents(object_types[0], name)
        if dependents and not cascade:
            raise SimstoreError(
                f"Cannot drop {name!r}: these models depend on it: {', '.join(dependents)}. "
                f"Add {format_option('cascade', True)} to drop them too."
            )
        targets: list[tuple[ObjectType, str]] = [(object_types[0], name)]
        targets += [("model", dependent) for dependent in dependents]
        had_models = bool(transaction.get_ids("model"))
        deleted = drop_objects(transaction, targets)
        new_defaults = transaction.execute(
            """update _models set is_default = true
            where model_id = (select min(model_id) from _models having not bool_or(is_default))
            returning name"""
        ).fetchall()
        has_models = bool(transaction.get_ids("model"))
    deleted.warn_deleted()
    for (default_name,) in new_defaults:
        log.warning(
            "The default model is now %s. Select another with %s.",
            default_name,
            format_command("default", "MODEL"),
        )
    if had_models and not has_models:
        log.warning("No model remains, so there is no default model.")
    return [name, *dependents]
