"""Download an open resource into the cache directory, and ingest it."""

import logging
import os
import shutil
import sys
from pathlib import Path
from typing import TYPE_CHECKING

from simstore.errors import (
    InputError,
    SimstoreError,
    format_command,
    format_option,
    make_unknown_name_error,
)
from simstore.progress import log
from simstore.sources.registry import SOURCE_KINDS
from simstore.sources.resources import RESOURCES, Resource
from simstore.storage.database import Database
from simstore.storage.records import Source
from simstore.storage.sources import check_new_source
from simstore.types import Rows

if TYPE_CHECKING:
    from rich.progress import Progress

_CHUNK_BYTES = 1 << 16


def list_resources(database: Database | None = None) -> Rows:
    """Return one row for each downloadable resource, with its licence and the publisher's URL."""
    columns = ["name", "kind", "language", "licence", "title", "home"]
    rows = [tuple(getattr(resource, column) for column in columns) for resource in RESOURCES.values()]
    return Rows(dict.fromkeys(columns, "string"), rows)


def fetch_resource(
    database: Database,
    resource: str,
    *,
    name: str | None = None,
    mirror: str | None = None,
    update: bool = False,
    replace: bool = False,
) -> list[Source]:
    """Download the resource named `resource`, ingest it as the source `name`, and return the new sources.

    Files are cached in $SIMSTORE_CACHE, or else in the user's cache directory; `update` downloads them again.
    `mirror` is the URL of a directory that serves the same file names as the publisher.
    """
    if not (entry := RESOURCES.get(resource.lower())):
        raise make_unknown_name_error("resource", resource, RESOURCES)
    if mirror is not None and not mirror.startswith(("http://", "https://")):
        raise SimstoreError(
            f"Invalid {format_option('mirror', mirror)}: expected an http:// or https:// URL. "
            f"Read local files with {_format_ingest_command(entry)}."
        )
    name = entry.name if name is None else name
    check_new_source(database, name, replace)
    _log_licence(entry)
    paths = _download_resource(entry, mirror or entry.base_url, update)
    ingest_source = SOURCE_KINDS[entry.kind].import_ingest_function()
    try:
        sources = ingest_source(database, paths, name=name, replace=replace, **entry.ingest_options)
    except InputError as error:
        for path in paths:  # Otherwise every later run would read the same invalid file from the cache.
            path.unlink(missing_ok=True)
        raise SimstoreError(
            f"The download is not a valid copy of {entry.title}, and has been deleted. Retry, or see "
            f"{entry.home}\nCause: {error}"
        ) from error
    return sources if isinstance(sources, list) else [sources]


def _format_ingest_command(resource: Resource) -> str:
    return format_command(f"ingest_{resource.kind}", "PATH")


def _log_licence(resource: Resource) -> None:
    notice = f"{resource.title}, by {resource.credit}\nLicence: {resource.licence}. See {resource.home}"
    if resource.is_non_commercial:
        log.warning("%s\nNON-COMMERCIAL use only, of the data and of anything derived from it.", notice)
    else:
        log.info("%s", notice)


def _download_resource(resource: Resource, base_url: str, update: bool) -> list[Path]:
    """Return the cached path of each file, downloading it if `update` or if no valid copy is cached."""
    import pooch

    cache_directory = Path(os.environ.get("SIMSTORE_CACHE") or pooch.os_cache("simstore")).expanduser()
    paths = []
    for file_name in resource.file_names:
        url = f"{base_url.rstrip('/')}/{file_name}"
        paths.append(path := cache_directory / pooch.utils.unique_file_name(url))
        checksum = resource.checksums.get(file_name)
        if path.exists() and not update and checksum in (None, pooch.file_hash(str(path))):
            log.info("Using %s", path)
            continue
        log.info("Downloading %s", url)
        try:
            _download_file(url, path, checksum)
        except _ChecksumError as error:
            raise SimstoreError(
                f"The download from {url} has the SHA-256 {error}: expected {checksum}. It has been deleted, "
                f"and the store is unchanged. Retry, or download a copy that you trust from {resource.home} "
                f"and use {_format_ingest_command(resource)}."
            ) from None
        except OSError as error:  # The exceptions of requests are subclasses of OSError.
            raise SimstoreError(
                f"Could not download {url}: {error}\nThe store is unchanged. Check the connection and retry, "
                f"or download the file another way and use {_format_ingest_command(resource)}."
            ) from error
    return paths


class _ChecksumError(Exception):
    """A download differs from its pinned checksum. The argument is the actual SHA-256."""


def _download_file(url: str, path: Path, checksum: str | None) -> None:
    """Replace `path` atomically with the content of `url`, which must have the SHA-256 `checksum`, if any.

    pooch downloads into a staging directory, not into the cache itself: it cannot refresh a file that has no
    known hash, and a killed process would leave its randomly named temporary file there.
    """
    import pooch
    from rich.console import Console
    from rich.progress import BarColumn, DownloadColumn, Progress, TransferSpeedColumn

    pooch.get_logger().setLevel(logging.WARNING)
    staging_directory = path.with_name(f"{path.name}.part")
    shutil.rmtree(staging_directory, ignore_errors=True)  # A killed process may have left one.
    columns = BarColumn(), DownloadColumn(), TransferSpeedColumn()
    try:
        with Progress(
            *columns, console=Console(stderr=True), transient=True, disable=not sys.stderr.isatty()
        ) as progress:
            downloader = pooch.HTTPDownloader(_ProgressAdapter(progress), chunk_size=_CHUNK_BYTES)
            staged_path = pooch.retrieve(url, None, path.name, staging_directory, downloader=downloader)
        if checksum and (actual_checksum := pooch.file_hash(staged_path)) != checksum:
            raise _ChecksumError(actual_checksum)
        Path(staged_path).replace(path)
    finally:
        shutil.rmtree(staging_directory, ignore_errors=True)


class _ProgressAdapter:
    """Adapts a rich progress bar to the tqdm interface that pooch calls."""

    total = 0  # In bytes. pooch sets it from Content-Length, and 0 means unknown.

    def __init__(self, progress: Progress) -> None:
        self._progress = progress
        self._task_id = progress.add_task("", total=None)

    def update(self, byte_count: int) -> None:
        self._progress.update(self._task_id, total=self.total or None, advance=byte_count)

    def reset(self) -> None:
        self._progress.reset(self._task_id)

    def close(self) -> None:
        self._progress.stop_task(self._task_id)
