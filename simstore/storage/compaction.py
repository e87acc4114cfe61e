"""Shrinks the database file. DuckDB reuses free blocks, but does not return them to the file system."""

import shutil

from simstore.storage import staging
from simstore.storage.connection import CATALOG_NAME, STORAGE_VERSION, quote_path, translate_write_errors
from simstore.storage.database import Database, translate_sql_errors
from simstore.storage.write_access import acquire_write_access, get_file_version, replace_database


def compact_database(database: Database) -> None:
    """Replace the database file with a copy of its contents, a user's objects included.

    Pending results (see `models.publish_model`) are discarded.
    """
    with (
        database.open_scratch_directory() as stage,
        translate_sql_errors(),
        translate_write_errors(database.path),
        acquire_write_access(database, stage) as access,
    ):
        connection, new_file = access.connection, access.replacement_file
        for abandoned_stage in staging.iter_abandoned_stages(database.path):
            staging.finalize_stage(connection, abandoned_stage)
            (abandoned_stage / staging.PENDING_RESULT_FILE_NAME).unlink(missing_ok=True)
        if access.is_exclusive:
            connection.execute("checkpoint")
        connection.execute(
            f"attach {quote_path(new_file)} as compacted (read_write, storage_version '{STORAGE_VERSION}')"
        )
        try:
            connection.execute(f"copy from database {CATALOG_NAME} to compacted")
            connection.execute("checkpoint compacted")
        finally:
            connection.execute("detach compacted")
        shutil.copymode(database.file, new_file)
        connection.close()  # Windows cannot replace an open file.
        replace_database(database.file, new_file, get_file_version(database.file))
