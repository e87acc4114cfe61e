"""Extract a tar archive to temporary files. Unlike a zip archive, a compressed one has no random access."""

import atexit
import io
import shutil
import tarfile
import tempfile
from collections.abc import Buffer, Hashable, Iterable
from pathlib import Path, PurePosixPath

from simstore.errors import InputError

_MAGIC_OFFSET = 257
_MAGIC = (b"ustar\0", b"ustar  \0")  # POSIX and GNU.

# By archive id. An archive that is listed twice has the same copies, so that its members are deduplicated.
_extracted_archives: dict[Hashable, dict[str, Path | None]] = {}


def is_tar(header: bytes) -> bool:
    """Return whether `header`, the first 512 decompressed bytes of a file, starts a tar archive."""
    return header.startswith(_MAGIC, _MAGIC_OFFSET)


def extract_tar(file: object, archive_id: Hashable, chunks: Iterable[bytes]) -> dict[str, Path | None]:
    """Map each member name, in sorted order, to a copy that is deleted at exit. `file` is used in errors.

    `archive_id` identifies the archive and its content, and `chunks` is the decompressed content. Directories
    are omitted, and a link, a device or a sparse file maps to None. Copies are numbered, so a member's name
    never becomes part of a path.
    """
    if archive_id in _extracted_archives:
        return _extracted_archives[archive_id]
    directory = Path(tempfile.mkdtemp(prefix="simstore-"))
    atexit.register(shutil.rmtree, directory, ignore_errors=True)
    paths: dict[str, Path | None] = {}
    stream = io.BufferedReader(_ChunkStream(chunks))
    try:
        with tarfile.open(fileobj=stream, mode="r|", errors="replace", tarinfo=_StrictTarInfo) as archive:
            for index, member in enumerate(archive):
                name = str(PurePosixPath(member.name))
                if member.isreg() and not member.issparse() and (content := archive.extractfile(member)):
                    paths[name] = path = directory / str(index)
                    with path.open("wb") as output:
                        shutil.copyfileobj(content, output)
                elif not member.isdir():
                    paths[name] = None
    except tarfile.TarError as error:
        raise InputError(file, f"is not a valid tar archive ({error}). Download or copy it again.") from None
    return _extracted_archives.setdefault(archive_id, dict(sorted(paths.items())))


class _StrictTarInfo(tarfile.TarInfo):
    """Rejects a missing or corrupt header, which tarfile treats as the end of the archive."""

    @classmethod
    def fromtarfile(cls, archive: tarfile.TarFile) -> _StrictTarInfo:
        try:
            return super().fromtarfile(archive)
        except tarfile.EOFHeaderError:  # type: ignore[attr-defined]
            raise
        except tarfile.HeaderError as error:
            raise tarfile.ReadError(error) from None


class _ChunkStream(io.RawIOBase):
    """Adapts an iterable of non-empty chunks to a readable stream."""

    def __init__(self, chunks: Iterable[bytes]) -> None:
        self._chunks = iter(chunks)
        self._current_chunk = io.BytesIO()

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Buffer) -> int:
        if byte_count := self._current_chunk.readinto(buffer):
            return byte_count
        self._current_chunk = io.BytesIO(next(self._chunks, b""))
        return self._current_chunk.readinto(buffer)
