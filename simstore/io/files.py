"""Expand the user's paths and in-memory tables to `InputFile`s, which stream bytes and decoded text."""

import atexit
import hashlib
import io
import json
import os
import re
import shutil
import sys
import tempfile
import zipfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import chain
from pathlib import Path, PurePath
from typing import IO, Any, NamedTuple, Self

from simstore.errors import InputError, SimstoreError, format_option
from simstore.io import limits
from simstore.io.decoding import decode_chunks
from simstore.io.frames import MemoryTable, convert_table, get_label, is_frame
from simstore.io.options import ReadOptions
from simstore.io.skipped import SkipCounter
from simstore.io.tar import extract_tar, is_tar
from simstore.progress import log
from simstore.types import AnyPath, Paths, TableInput, Texts, WordList

WORKBOOK_SUFFIXES = (".xlsx", ".xlsm", ".xls", ".xlsb", ".ods")
ZIP_MAGIC = b"PK\x03\x04"

_CHUNK_BYTES = 1 << 18
_HEAD_LENGTH = 1 << 16
_COMPRESSION_SUFFIX = re.compile(r"\.(gz|bz2|xz|zst)$", re.IGNORECASE)
_HIDDEN_NAME = re.compile(r"\.|~\$|__MACOSX$|Thumbs\.db$|desktop\.ini$")
# A conventional name, then any language codes or license names, and a suffix that is not a data format's.
_DOCUMENTATION_NAME = re.compile(
    r"(readme|licen[cs]e|copying)"
    r"([-_.](en|ja|jp|zh|cn|ko|de|fr|es|utf-?8|sjis|euc|mit|bsd|apache|[al]?gpl|lesser|cc|by|sa|nc|v?\d+))*"
    r"(\.(txt|md|markdown|rst|html?|pdf|rtf))?",
    re.IGNORECASE,
)
_NON_TEXT_MAGIC = (b"%PDF-", b"{\\rtf", b"\x89PNG", b"\xff\xd8\xff", b"GIF87a", b"GIF89a")
_OFFICE_DOCUMENT_MEMBERS = {"word/document.xml", "ppt/presentation.xml"}
_NON_TEXT_PROBLEM = "is a document or an image, not plain text. Save its text as a .txt file, or exclude it."


class _ContentDigest(NamedTuple):
    checksum: str
    size_bytes: int


@dataclass(frozen=True)
class InputFile:
    """A file, or a member of a zip archive. It holds no handle, so it can be pickled and read repeatedly."""

    label: str  # The path to show in messages.
    path: Path  # The file on disk: the archive of a member, or the temporary copy of a pipe.
    options: ReadOptions = field(default_factory=ReadOptions)
    member: str | None = None
    # The files that `list_input_files` left out. It sets this on the first file that it returns.
    ignored_paths: tuple[str, ...] = field(default=(), compare=False)
    # What was detected while reading, by summary key. A copy made by `dataclasses.replace` shares it.
    guesses: dict[str, str] = field(default_factory=dict, compare=False)
    # Results that take a full pass over the content, shared in the same way.
    cache: dict[str, Any] = field(default_factory=dict, compare=False, repr=False)

    def __str__(self) -> str:
        return self.label

    @property
    def name(self) -> str:
        """The lower-case base name without a compression suffix: `words.tsv` for `data/Words.TSV.gz`."""
        return _COMPRESSION_SUFFIX.sub("", PurePath(self.label).name).lower()

    @property
    def suffix(self) -> str:
        """The suffix of `name`: `.tsv` for `Words.TSV.gz`."""
        return PurePath(self.name).suffix

    @property
    def checksum(self) -> str:
        """The hexadecimal SHA-256 of the decompressed content."""
        return self._content_digest.checksum

    @property
    def size(self) -> int:
        """The decompressed size in bytes."""
        return self._content_digest.size_bytes

    @cached_property
    def _content_digest(self) -> _ContentDigest:
        digest, size_bytes = hashlib.sha256(), 0
        for chunk in self.iter_chunks():
            digest.update(chunk)
            size_bytes += len(chunk)
        return _ContentDigest(digest.hexdigest(), size_bytes)

    @cached_property
    def magic(self) -> bytes:
        """The first 512 decompressed bytes, for detecting binary formats."""
        return next(self.iter_chunks(), b"")[:512]

    @cached_property
    def head(self) -> str:
        """The first 65,536 characters and the rest of their last line, for detecting text formats."""
        _, text = next(self.iter_blocks(_HEAD_LENGTH), (1, ""))
        return text[: text.find("\n", _HEAD_LENGTH) + 1 or None]

    def record_guess(self, name: str, value: str) -> None:
        """Record a detected property, which `summarize_input` reports under the summary key `name`."""
        self.guesses[name] = value

    def iter_chunks(self) -> Iterator[bytes]:
        """Yield the decompressed bytes, in chunks that end after a line feed unless a line is too long."""
        from xopen import xopen

        try:
            with ExitStack() as stack:
                stream: IO[bytes]
                stream = raw_stream = stack.enter_context(self.path.open("rb"))
                if self.member is not None:
                    archive = stack.enter_context(zipfile.ZipFile(raw_stream))
                    stream = stack.enter_context(archive.open(self.member))
                stream = stack.enter_context(
                    xopen(io.BufferedReader(_UnnamedStream(stream)), "rb", threads=0)
                )
                size_bytes = 0
                while chunk := stream.read(_CHUNK_BYTES):
                    chunk += stream.readline(limits.MAX_LINE_LENGTH)
                    size_bytes += len(chunk)
                    if size_bytes > limits.MAX_UNCHECKED_BYTES and raw_stream.seekable():
                        _check_compression_ratio(self, size_bytes, raw_stream.tell())
                    yield chunk
        except SimstoreError, MemoryError:
            raise
        except Exception as error:  # The decompressors' exceptions have no narrower common base class.
            raise _make_read_error(self, error) from None

    def iter_blocks(self, min_length: int = 1 << 20) -> Iterator[tuple[int, str]]:
        """Yield (first line number, text) for blocks of complete lines, each ending in a line feed.

        A block is yielded once `min_length` characters are buffered.
        """
        if self.magic.startswith(_NON_TEXT_MAGIC):
            raise InputError(self, _NON_TEXT_PROBLEM)
        line_number, buffer = 1, ""
        for text in decode_chunks(self, self.iter_chunks(), self.options.encoding, self.guesses):
            buffer += text
            if len(buffer) > limits.MAX_LINE_LENGTH:
                self._check_line_lengths(buffer, line_number)
            if len(buffer) >= min_length and (end := buffer.rfind("\n") + 1):
                block, buffer = buffer[:end], buffer[end:]
                yield line_number, block
                line_number += block.count("\n")
        if buffer:
            yield line_number, buffer.removesuffix("\n") + "\n"

    def iter_lines(self) -> Iterator[tuple[int, str]]:
        """Yield (1-based line number, text without its line ending) for each line."""
        return chain.from_iterable(
            enumerate(text[:-1].split("\n"), line_number) for line_number, text in self.iter_blocks(1)
        )

    def iter_rows(self, skipped: SkipCounter) -> Iterator[tuple[int, str]]:
        """Like `iter_lines`, but omit blank lines, and count the others as read in `skipped`."""
        return skipped.iter_counted(row for row in self.iter_lines() if row[1].strip())

    def open_seekable(self) -> IO[bytes]:
        """Open the content for random access. A compressed file or a member is decompressed into memory."""
        with self.path.open("rb") as stream:
            is_uncompressed = self.member is None and stream.read(len(self.magic)) == self.magic
        return self.path.open("rb") if is_uncompressed else io.BytesIO(b"".join(self.iter_chunks()))

    def _check_line_lengths(self, text: str, first_line_number: int) -> None:
        for line_number, line in enumerate(text.split("\n"), first_line_number):
            if len(line) > limits.MAX_LINE_LENGTH:
                problem = f"is longer than the limit of {limits.MAX_LINE_LENGTH:,} characters."
                raise InputError(self, f"{problem} Split it into shorter lines.", line_number)


@dataclass(frozen=True, kw_only=True)
class MemoryFile(InputFile):
    """A table in memory, which `open_table` reads directly. As text, it is tab-separated with no header."""

    table: MemoryTable = field(repr=False)

    @classmethod
    def from_table(cls, table: MemoryTable, options: ReadOptions | None = None) -> Self:
        options = replace(options or ReadOptions(), encoding="utf-8", sheet=None)
        return cls(table.label, Path(os.devnull), options, table=table)

    @cached_property
    def _content_digest(self) -> _ContentDigest:
        """The checksum covers the text of the cells, so it is the same for every DataFrame library."""
        digest, size_bytes = hashlib.sha256(json.dumps(self.table.arrow.column_names).encode()), 0
        for rows in filter(None, self.table.iter_row_batches()):
            content = f"{json.dumps(rows, ensure_ascii=False)[1:-1]}, ".encode()
            digest.update(content)
            size_bytes += len(content)
        return _ContentDigest(digest.hexdigest(), size_bytes)

    def iter_chunks(self) -> Iterator[bytes]:
        for rows in self.table.iter_row_batches():
            yield "".join("\t".join(cells) + "\n" for cells in rows).encode()


class _UnnamedStream(io.RawIOBase):
    """Hides a stream's file name, so that xopen detects compression from the content.

    The suffix is unreliable: a browser may decompress a `.gz` download without renaming it.
    """

    def __init__(self, stream: IO[bytes]) -> None:
        self._stream = stream

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: object) -> int:
        return self._stream.readinto(buffer)  # type: ignore[attr-defined, no-any-return]


def list_input_files(paths: Paths | InputFile, options: ReadOptions | None = None) -> list[InputFile]:
    """Return the distinct files at `paths`, expanding directories and zip archives in name order.

    `-` is standard input, and a table in memory becomes a `MemoryFile`. Raises `InputError` for a path that
    is unreadable or contains no data files.
    """
    options = options or ReadOptions()
    distinct_files: dict[object, InputFile] = {}
    ignored_files: list[InputFile] = []
    for item in split_inputs(paths):
        if not isinstance(item, str | os.PathLike):
            distinct_files[id(item)] = open_input_file(item, options)
            continue
        path = os.fspath(item)
        try:
            files = [
                member
                for file in _expand_path(path, options, ignored_files)
                for member in _expand_archive(file, ignored_files)
            ]
        except (OSError, ValueError, zipfile.BadZipFile, NotImplementedError) as error:
            raise _make_read_error(path, error) from None
        if not files:
            raise InputError(path, "contains no data files. Check the path.")
        for file in files:
            distinct_files.setdefault((file.path.resolve(), file.member), file)
    if not distinct_files:
        raise SimstoreError("No input path was specified: expected a file, a directory, or - for stdin.")
    ignored_paths = {
        file.label: None for file in ignored_files if (file.path.resolve(), file.member) not in distinct_files
    }
    first_file, *other_files = distinct_files.values()
    return [replace(first_file, ignored_paths=tuple(ignored_paths)), *other_files]


def open_input_file(path: TableInput | WordList | InputFile, options: ReadOptions | None = None) -> InputFile:
    """Return the only file at `path` or, if it is not a path, its `MemoryFile`.

    A list of strings is a table of one column. An `InputFile` is returned unchanged, with its own options.
    """
    if isinstance(path, InputFile):
        return path
    if not isinstance(path, str | os.PathLike):
        return MemoryFile.from_table(convert_table(path), options)
    files = list_input_files(path, options)
    if len(files) > 1:
        raise InputError(path, f"contains {len(files)} files: expected one. Pass the path of a single file.")
    return files[0]


def select_input(
    paths: Paths | None, texts: Texts | None, keywords: tuple[str, str], options: ReadOptions
) -> Paths | InputFile:
    """Return `paths`, or `texts` as a table of one text a row. `keywords` are the two arguments' names."""
    if paths is not None and texts is None:
        return paths
    if paths is not None or texts is None:
        raise SimstoreError(f"Expected either {' or '.join(map(format_option, keywords))}, but not both.")
    table = replace(convert_table([texts] if isinstance(texts, str) else texts), label="<texts>")
    return MemoryFile.from_table(table, replace(options, format=options.format or "table"))


def split_inputs(paths: Paths | InputFile) -> list[Any]:
    """Return the items of `paths`: each is a path, an `InputFile` or a table in memory.

    A list of paths and DataFrames has several items. Any other list is one table of records.
    """
    if isinstance(paths, str | os.PathLike | InputFile) or is_frame(paths) or not isinstance(paths, Iterable):
        return [paths]
    items = list(paths)
    are_inputs = all(
        isinstance(item, str | os.PathLike) or hasattr(type(item), "__arrow_c_stream__") for item in items
    )
    return items if are_inputs else [items]


def compute_checksum(files: Sequence[InputFile]) -> str:
    """Return one SHA-256 checksum for the content of `files`. It depends on their order."""
    if len(files) == 1:
        return files[0].checksum
    return hashlib.sha256("".join(file.checksum for file in files).encode()).hexdigest()


def derive_source_name(paths: Paths | InputFile) -> str:
    """Return the first path's base name without its suffixes: `news` for `data/news.txt.gz`.

    A table in memory is named `dataframe`, `records` or `texts`.
    """
    if isinstance(paths, Iterator) and not is_frame(paths):  # Reading its first item would consume it.
        raise SimstoreError(f"An iterator has no default name. Set {format_option('name')}, or pass a list.")
    first_path = next(iter(split_inputs(paths)), "-")
    if not isinstance(first_path, str | os.PathLike):
        return (first_path.label if isinstance(first_path, InputFile) else get_label(first_path)).strip("<>")
    if os.fspath(first_path) == "-":
        return "stdin"
    name = Path(os.path.normpath(Path(first_path).absolute())).name
    return re.sub(r"(?<=.)(\.[A-Za-z][A-Za-z0-9]*)+$", "", name)


def check_archive_size(file: InputFile, archive: zipfile.ZipFile) -> None:
    """Raise `InputError` if the sizes that `archive` declares exceed the decompression limits.

    The declared sizes are sufficient, because zipfile never reads a member past its declared size.
    """
    members = archive.infolist()
    compressed_bytes = min(sum(member.compress_size for member in members), file.path.stat().st_size)
    _check_compression_ratio(file, sum(member.file_size for member in members), compressed_bytes)


def _check_compression_ratio(file: InputFile, decompressed_bytes: int, compressed_bytes: int) -> None:
    if decompressed_bytes > max(limits.MAX_UNCHECKED_BYTES, limits.MAX_COMPRESSION_RATIO * compressed_bytes):
        raise InputError(
            file,
            f"decompresses to more than the limit of {limits.MAX_UNCHECKED_BYTES // 10**6} MB and "
            f"{limits.MAX_COMPRESSION_RATIO} times its size. If you trust the file, decompress it first.",
        )


def _expand_path(raw_path: str, options: ReadOptions, ignored_files: list[InputFile]) -> Iterator[InputFile]:
    """Yield the files at `raw_path`. A directory's non-data files are appended to `ignored_files`."""
    path = Path(raw_path).expanduser() if raw_path.startswith("~/") else Path(raw_path)
    if raw_path == "-":
        yield InputFile("standard input", _spool_pipe(sys.stdin.buffer), options)
    elif not raw_path or not path.exists():
        raise InputError(raw_path or "''", "no such file or directory. Check the path.")
    elif path.is_dir():
        for descendant in sorted(path.rglob("*")):
            file = InputFile(_format_path(descendant), descendant, options)
            if descendant.is_file() and _is_data_file(descendant.relative_to(path)):
                yield file
            elif descendant.is_symlink() or not descendant.is_dir():  # `rglob` does not follow links.
                ignored_files.append(file)
    elif path.is_file():
        yield InputFile(_format_path(raw_path), path, options)
    else:
        with path.open("rb") as pipe:
            yield InputFile(_format_path(raw_path), _spool_pipe(pipe), options)


def _expand_archive(file: InputFile, ignored_files: list[InputFile]) -> list[InputFile]:
    """Return the data members of a zip or tar archive, or `[file]` for a workbook or any other file."""
    members: list[InputFile] = []
    if is_tar(file.magic):
        for name, path in extract_tar(file, (file.path.resolve(), file.checksum), file.iter_chunks()).items():
            member = InputFile(f"{file}/{name}", path or file.path, file.options, None if path else name)
            (members if path and _is_data_file(PurePath(name)) else ignored_files).append(member)
        return members
    with file.path.open("rb") as stream:
        if stream.read(len(ZIP_MAGIC)) != ZIP_MAGIC or file.suffix in WORKBOOK_SUFFIXES:
            return [file]
        with zipfile.ZipFile(stream) as archive:
            check_archive_size(file, archive)
            names = sorted(member.filename for member in archive.infolist() if not member.is_dir())
    if _OFFICE_DOCUMENT_MEMBERS.intersection(names):
        raise InputError(file, _NON_TEXT_PROBLEM)
    if "xl/workbook.xml" in names:
        return [file]
    for name in names:
        member = InputFile(f"{file}/{name}", file.path, file.options, name)
        (members if _is_data_file(PurePath(name)) else ignored_files).append(member)
    return members


def _is_data_file(relative_path: PurePath) -> bool:
    """Return False for a hidden file, and for a README or a license, whose exclusion is logged."""
    if any(map(_HIDDEN_NAME.match, relative_path.parts)):
        return False
    if _DOCUMENTATION_NAME.fullmatch(relative_path.name):
        log.info("Ignored %s. To read it, pass its path explicitly.", relative_path)
        return False
    return True


def _spool_pipe(pipe: IO[bytes]) -> Path:
    """Copy `pipe` to a temporary file, which can be read repeatedly and is deleted at exit."""
    with tempfile.NamedTemporaryFile(prefix="simstore-", delete=False) as temporary_file:
        path = Path(temporary_file.name)
        atexit.register(path.unlink, missing_ok=True)
        shutil.copyfileobj(pipe, temporary_file)
    return path


def _format_path(path: AnyPath) -> str:
    """Return `path` with its undecodable bytes replaced, so that it can be printed."""
    return os.fsencode(path).decode(errors="replace")


def _make_read_error(file: object, error: Exception) -> InputError:
    if isinstance(error, OSError) and error.strerror:
        return InputError(file, f"cannot be read: {error.strerror}.")
    hint = "It may be corrupt or truncated: download or copy it again."
    return InputError(file, f"cannot be decompressed ({error}). {hint}")
