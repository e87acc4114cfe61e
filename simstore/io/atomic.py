"""Validate output paths, and write output files atomically."""

import os
import secrets
import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO

from simstore.errors import SimstoreError

type OutputPath = str | os.PathLike[str] | None  # None and "-" mean standard output.


def resolve_output_path(target: OutputPath) -> Path | None:
    """Return `target` as a `Path`, or None for standard output.

    Raises `SimstoreError` if it is not writable, so call it before a long computation.
    """
    if target is None or target == "-":
        return None
    path = Path(target).expanduser()
    if path.is_dir() or not path.parent.is_dir():
        raise SimstoreError(f"Cannot write {target}: expected a file path in an existing directory.")
    if not os.access(path if path.exists() else path.parent, os.W_OK):
        raise SimstoreError(f"Cannot write {target}: it is read-only. Choose another path.")
    return path


def check_distinct_paths(outputs: list[OutputPath], inputs: list[object]) -> None:
    """Raise `SimstoreError` if an output file is also an input or another output.

    Items of `inputs` that are not paths are ignored, as are outputs that are pipes or devices.
    """
    used_paths = {Path(path).expanduser().resolve() for path in inputs if isinstance(path, str | os.PathLike)}
    for path in filter(None, map(resolve_output_path, outputs)):
        if path.is_file() or not path.exists():
            if path.resolve() in used_paths:
                raise SimstoreError(f"{path} is named twice, and would be overwritten. Choose another path.")
            used_paths.add(path.resolve())


@contextmanager
def open_atomic(target: OutputPath) -> Iterator[TextIO]:
    """Yield a UTF-8 stream to a temporary file, which replaces `target` if the block raises no exception.

    Standard output, pipes and devices are written directly.
    """
    if (path := resolve_output_path(target)) is None:
        yield sys.stdout
        sys.stdout.flush()
    elif path.exists() and not path.is_file():
        with path.open("w", encoding="utf-8", newline="") as stream:
            yield stream
    else:
        path = path.resolve()
        temporary_path = path.with_name(f".simstore-{secrets.token_hex(8)}.tmp")
        try:
            with temporary_path.open("x", encoding="utf-8", newline="") as stream:
                if path.exists():
                    shutil.copymode(path, temporary_path)
                yield stream
                stream.flush()
                os.fsync(stream.fileno())
            temporary_path.replace(path)
        finally:
            temporary_path.unlink(missing_ok=True)
