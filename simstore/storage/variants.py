"""The tables of spelling variants: `_word_variants` for each model, and the users' `_user_variants`."""

from collections.abc import Collection, Mapping
from typing import TYPE_CHECKING

from simstore.storage.database import Database

if TYPE_CHECKING:
    import pyarrow as pa


def find_variants(database: Database, model_id: int, spellings: Collection[str]) -> dict[str, str]:
    """Map each of the folded `spellings` that is a variant of one of the model's words to that word."""
    return dict(
        database.fetch_rows(
            """select spelling, arg_min(word, (priority, word)) from _variant_spellings
            where model_id = ? and spelling in (select unnest(?::varchar[])) group by spelling""",
            [model_id, list(spellings)],
        )
    )


def load_variant_spellings(database: Database, model_id: int) -> dict[str, str]:
    """Like `find_variants`, for every variant of the model."""
    table = database.fetch_table(
        """select spelling, arg_min(word, (priority, word)) as word from _variant_spellings
        where model_id = ? group by spelling""",
        [model_id],
    )
    return dict(zip(table["spelling"].to_pylist(), table["word"].to_pylist(), strict=True))


def load_user_variants(database: Database, source_id: int) -> dict[str, str]:
    """Return the source's word for each variant."""
    return dict(
        database.fetch_rows("select variant, word from _user_variants where source_id = ?", [source_id])
    )


def build_user_variant_table(variants: Mapping[str, str]) -> pa.Table:
    """Return a source's rows of `_user_variants`."""
    import pyarrow as pa

    return pa.table(
        {"variant": pa.array(variants, pa.string()), "word": pa.array(variants.values(), pa.string())}
    )
