"""Validates source names and writes sources."""

import unicodedata
from collections.abc import Iterable, Mapping
from datetime import datetime
from typing import Any

from simstore.errors import SimstoreError, format_command, format_option
from simstore.progress import log
from simstore.storage import SourceKind, versions
from simstore.storage.database import Database
from simstore.storage.records import Source, read_sources
from simstore.storage.transaction import TableRows, open_transaction


def check_new_source(database: Database, name: str, replace: bool) -> None:
    """Raise `SimstoreError` if `write_source` would reject `name`. Call it before reading the input."""
    if not name.strip() or any(unicodedata.category(character) in ("Cc", "Cs") for character in name):
        raise SimstoreError(
            f"Invalid source name {name!r}: expected printable text. Use another {format_option('name')}."
        )
    if database.path.exists() and not database.path.is_dir():
        raise SimstoreError(
            f"Invalid store path {database.path}: it is a file, expected a directory. "
            f"Use another {format_option('path')}."
        )
    if database.exists():
        _find_replaced_source(database.list_sources(), name, replace)


def _find_replaced_source(sources: Iterable[Source], name: str, replace: bool) -> Source | None:
    replaced_source = next((source for source in sources if source.name == name), None)
    if replaced_source and not replace:
        raise SimstoreError(
            f"There is already a source {name!r}. "
            f"Use {format_option('replace', True)}, or another {format_option('name')}."
        )
    return replaced_source


def write_source(
    database: Database,
    *,
    name: str,
    kind: SourceKind,
    checksum: str,
    settings: Mapping[str, Any],
    summary: Mapping[str, Any],
    tables: Mapping[str, TableRows],
    replace: bool = False,
    appends_to: Source | None = None,
) -> Source:
    """Store a source in one transaction, creating the store if necessary, and mark its dependents stale.

    `tables` holds the source's rows by table name, without `source_id`. An append passes the source that it
    read as `appends_to`. The write fails if that source has since changed, so that concurrent appends cannot
    lose each other's text.
    """
    replace = replace or appends_to is not None
    check_new_source(database, name, replace)
    with open_transaction(database, create=True) as transaction:
        replaced_source = _find_replaced_source(read_sources(transaction.connection), name, replace)
        if appends_to and (replaced_source is None or replaced_source.id != appends_to.id):
            raise SimstoreError(
                f"Another command changed the source {name!r} during this append. Run the append again."
            )
        stale_models = transaction.mark_dependents_stale("source", name)
        if replaced_source and replaced_source.kind != kind and stale_models:
            raise SimstoreError(
                f"Cannot replace the {replaced_source.kind} source {name!r} with a {kind} source: its models "
                f"({', '.join(stale_models)}) could not be rebuilt. Use another {format_option('name')}, or "
                "drop the source first."
            )
        outdated = versions.replace_source(transaction, replaced_source.id) if replaced_source else None
        source_id = transaction.allocate_id("source")
        transaction.insert_record(
            "_sources",
            {
                "source_id": source_id,
                "name": name,
                "kind": kind,
                "checksum": checksum,
                "settings": settings,
                "summary": summary,
                "created": datetime.now(),
            },
        )
        for table, rows in tables.items():
            transaction.insert_rows(table, rows, source_id=source_id)
    if outdated:
        outdated.warn_outdated()
    if stale_models:
        log.warning("Now stale: %s. Rebuild with %s.", ", ".join(stale_models), format_command("refresh"))
    return Source(source_id, name, kind, checksum, settings, summary)
