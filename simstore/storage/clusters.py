"""Stores a model's named clusterings (`_clusters`)."""

import pyarrow as pa

from simstore.errors import SimstoreError, format_option
from simstore.storage.database import Database
from simstore.storage.records import Model
from simstore.storage.transaction import open_transaction

_DEFAULT_NAME = "latest"  # The clustering with this name is always replaced, even without `replace`.
_CLUSTERING_ROWS_SQL = "from _clusters where model_id = ? and name = ?"


def check_new_clustering(database: Database, model: Model, name: str, replace: bool) -> None:
    """Raise `SimstoreError` if `name` is invalid or in use. Call it before computing the clustering."""
    if not name.strip() or not name.isprintable():
        raise SimstoreError(
            f"Invalid clustering name {name!r}: expected printable text. Use another {format_option('name')}."
        )
    if name == _DEFAULT_NAME or replace:
        return
    if database.fetch_rows(f"{_CLUSTERING_ROWS_SQL} limit 1", [model.id, name]):
        raise _make_name_conflict_error(model, name)


def write_clustering(database: Database, model: Model, name: str, rows: pa.Table, replace: bool) -> None:
    """Store `rows`, with the columns `word, cluster, label`, as the clustering `name` of `model`."""
    with open_transaction(database) as transaction:
        if model.id not in transaction.get_ids("model").values():
            raise SimstoreError(
                f"Another command changed the model {model.name!r} during clustering. Cluster it again."
            )
        [(deleted_count,)] = transaction.execute(
            f"delete {_CLUSTERING_ROWS_SQL}", [model.id, name]
        ).fetchall()
        if deleted_count and name != _DEFAULT_NAME and not replace:
            raise _make_name_conflict_error(model, name)
        transaction.execute(
            "delete from _outdated_clusterings where model_id = ? and name = ?", [model.id, name]
        )
        transaction.insert_rows("_clusters", rows, model_id=model.id, name=name)


def _make_name_conflict_error(model: Model, name: str) -> SimstoreError:
    return SimstoreError(
        f"Model {model.name!r} already has a clustering {name!r}. "
        f"Use {format_option('replace', True)}, or another {format_option('name')}."
    )
