"""The directed word pairs that the one-way marks of a model's thesaurus sources rule out."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from simstore.storage.database import Database

if TYPE_CHECKING:
    import pyarrow as pa


def load_forbidden_pairs(database: Database, model_id: int, words: Sequence[str] | None = None) -> pa.Table:
    """Return `word, neighbor` where `word` must not expand to `neighbor`, for `words` or for every word."""
    sql = "select _from as word, _to as neighbor from _one_way where _id = ?"
    if words is None:
        return database.fetch_table(sql, [model_id])
    return database.fetch_table(f"{sql} and list_contains(?, _from)", [model_id, words])
