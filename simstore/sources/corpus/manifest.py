"""The tables `_corpus_files` and `_corpus_records`: what a corpus has counted, so that it counts once."""

import hashlib
from collections import defaultdict
from collections.abc import Iterator
from typing import IO, NamedTuple

import numpy as np
import pyarrow as pa

from simstore.errors import InputError, format_option
from simstore.io.files import InputFile
from simstore.io.skipped import SkipCounter
from simstore.parallel import WorkerPool
from simstore.progress import log
from simstore.sources.corpus.fingerprints import Fingerprints, fingerprint_file
from simstore.sources.corpus.overlap import Overlap, RecordIndex
from simstore.storage.database import Database
from simstore.storage.records import Source
from simstore.storage.transaction import TableRows
from simstore.types import BoolArray

_FILE_SCHEMA = pa.schema(
    {
        "name": pa.string(),
        "part": pa.string(),
        "size": pa.int64(),
        "checksum": pa.string(),
        "file_id": pa.int32(),
    }
)
_RECORD_SCHEMA = pa.schema({"file_id": pa.int32(), "fingerprint": pa.uint64()})
_SPOOL_RECORD = np.dtype([("file_id", np.int32), ("fingerprint", np.uint64)])
_RECORDS_PER_BATCH = 1 << 17
_BYTES_PER_STORED_RECORD = 50  # Peak memory while the index is built.
_UNNAMED_PREFIXES = ("standard input", "<")  # A table in memory has a name such as <dataframe>.


class FileRecord(NamedTuple):
    """A row of `_corpus_files`."""

    name: str
    part: str  # The selected sheet and columns, tab-separated.
    size: int  # Bytes, after decompression.
    checksum: str  # SHA-256 of the decompressed content.
    file_id: int | None  # None if the store's format had no fingerprints when the file was counted.

    def has_same_name(self, other: FileRecord) -> bool:
        return (self.name, self.part) == (other.name, other.part) and not self.name.startswith(
            _UNNAMED_PREFIXES
        )


class FileManifest:
    """The counted files. A file's identity is its `part` and `checksum`, regardless of its name.

    The fingerprints of new files are written to `spool`, a scratch file that is open for reading too.
    """

    def __init__(self, spool: IO[bytes]) -> None:
        self._spool = spool
        self._files: dict[tuple[str, str], FileRecord] = {}
        self._files_by_id: dict[int, FileRecord] = {}
        self._stored_by_name: defaultdict[str, list[FileRecord]] = defaultdict(list)
        self._unindexed_files: list[FileRecord] = []  # Those without fingerprints.
        # The fingerprints of stored files and, once a stored file has grown, of its successor instead.
        self._fingerprints_by_id: dict[int, Fingerprints] = {}
        self._successor_by_id: dict[int, int] = {}
        self._index: RecordIndex | None = None
        self._ids_by_new_file: dict[InputFile, int] = {}
        self._counted_masks: dict[InputFile, BoolArray] = {}

    def __len__(self) -> int:
        return len(self._files)

    def load_source(self, database: Database, source: Source, workers: WorkerPool) -> None:
        """Load the files of the corpus `source`. Every file that is added later is compared with them."""
        rows = database.fetch_rows(
            "select name, part, size, checksum, file_id from _corpus_files where source_id = ?",
            [source.id],
        )
        for record in map(FileRecord._make, rows):
            self._register_file(record)
            self._stored_by_name[record.name].append(record)
        [record_count] = database.fetch_column(
            "select count(*) from _corpus_records where source_id = ?", [source.id]
        )
        workers.require_memory(
            record_count * _BYTES_PER_STORED_RECORD, f"Appending to {source.name!r}", "Close other programs"
        )
        # Each file's rows are stored together and in file order, which a scan preserves.
        table = database.fetch_table(
            "select file_id, fingerprint from _corpus_records where source_id = ?", [source.id]
        )
        file_ids, fingerprints = (column.to_numpy() for column in table.columns)
        starts = np.flatnonzero(np.diff(file_ids, prepend=-1))
        self._fingerprints_by_id = dict(
            zip(file_ids[starts].tolist(), np.split(fingerprints, starts)[1:], strict=True)
        )
        self._index = RecordIndex(fingerprints, file_ids)
        if self._unindexed_files:
            log.warning(
                "%r has no record fingerprints for its older files, so a renamed and modified copy of one "
                "would count twice. To add them, ingest all files again with %s.",
                source.name,
                format_option("replace", True),
            )

    def add_file(self, file: InputFile, format: str, skipped: SkipCounter) -> bool:
        """Record `file` and return True or, if it has nothing new, count it in `skipped` and return False.

        Raises `InputError` if `file` is a version of a stored file whose counts would have to be subtracted.
        """
        record = FileRecord(file.name, _get_part(file), file.size, file.checksum, len(self._files))
        is_new = (record.part, record.checksum) not in self._files
        if is_new and self._index:
            self._check_unindexed_files(file, record)
            is_new = self._match_records(file, record, fingerprint_file(file, format), self._index)
        if is_new:
            self._ids_by_new_file[file] = len(self._files)
            self._register_file(record)
        else:
            skipped.add_part("file already counted" if record.size else "empty file", file)
        return is_new

    def iter_counted_flags(self, file: InputFile) -> Iterator[bool] | None:
        """Return whether each record of the added `file` is already counted.

        Returns None if no record is. The caller must then pass all the fingerprints to `add_fingerprints`.
        """
        return map(bool, self._counted_masks[file]) if file in self._counted_masks else None

    def add_fingerprints(self, file: InputFile, fingerprints: Fingerprints) -> None:
        """Record the next `fingerprints` of the added `file`."""
        self._write_fingerprints(self._ids_by_new_file[file], fingerprints)

    def compute_checksum(self) -> str:
        """Return a checksum of all the files that does not depend on their order."""
        return hashlib.sha256(repr(sorted(self._files)).encode()).hexdigest()

    def to_tables(self) -> dict[str, TableRows]:
        """Return the rows to store. Call it once, after the last `add_fingerprints`."""
        for file_id, fingerprints in self._fingerprints_by_id.items():
            self._write_fingerprints(file_id, fingerprints)
        return {
            "_corpus_files": pa.table(list(zip(*self._files.values(), strict=True)), schema=_FILE_SCHEMA),
            "_corpus_records": pa.RecordBatchReader.from_batches(_RECORD_SCHEMA, self._iter_spool_batches()),
        }

    def _register_file(self, record: FileRecord) -> None:
        self._files[record.part, record.checksum] = record
        if record.file_id is None:
            self._unindexed_files.append(record)
        else:
            self._files_by_id[record.file_id] = record

    def _match_records(
        self, file: InputFile, record: FileRecord, fingerprints: Fingerprints, index: RecordIndex
    ) -> bool:
        """Find the stored files that `file` contains, and return whether it has any other record."""
        is_counted = np.zeros(len(fingerprints), bool)
        contained_ids: list[int] = []
        for file_id in dict.fromkeys(map(self._find_latest_version, index.find_files(fingerprints))):
            counted_file, new_indices = self._files_by_id[file_id], np.flatnonzero(~is_counted)
            overlap = Overlap.from_records(fingerprints[new_indices], self._fingerprints_by_id[file_id])
            has_same_name = record.has_same_name(counted_file)
            if overlap.is_superset(has_same_name):
                contained_ids.append(file_id)
            elif not overlap.is_significant(has_same_name):
                continue
            elif not overlap.is_shared.all():
                raise _make_version_error(
                    file,
                    f"shares {overlap.shared_count:,} of its {len(fingerprints):,} records with "
                    f"{counted_file.name}, which is already counted, and lacks or changes the others",
                )
            is_counted[new_indices[overlap.is_shared]] = True
            if is_counted.all():
                return False
        if contained_ids:
            new_id = len(self._files)
            self._counted_masks[file], self._fingerprints_by_id[new_id] = is_counted, fingerprints
            for file_id in contained_ids:
                self._successor_by_id[file_id] = new_id
                del self._fingerprints_by_id[file_id]
        else:  # Fingerprints do not match a last line that has grown.
            _check_prefixes(file, list(filter(record.has_same_name, self._stored_by_name[record.name])))
        return True

    def _find_latest_version(self, file_id: int) -> int:
        while file_id in self._successor_by_id:
            file_id = self._successor_by_id[file_id]
        return file_id

    def _check_unindexed_files(self, file: InputFile, record: FileRecord) -> None:
        """Compare `file` with the files that have no fingerprints, by name and by leading bytes."""
        _check_prefixes(file, [other for other in self._unindexed_files if other.part == record.part])
        if any(map(record.has_same_name, self._unindexed_files)):
            raise InputError(
                file,
                "has the name of a counted file, whose records this store cannot compare with it. Rename it "
                f"if all its text is new, or ingest all files again with {format_option('replace', True)}.",
            )

    def _write_fingerprints(self, file_id: int, fingerprints: Fingerprints) -> None:
        records = np.empty(len(fingerprints), _SPOOL_RECORD)
        records["file_id"], records["fingerprint"] = file_id, fingerprints
        self._spool.write(records.tobytes())

    def _iter_spool_batches(self) -> Iterator[pa.RecordBatch]:
        self._spool.seek(0)
        while content := self._spool.read(_RECORDS_PER_BATCH * _SPOOL_RECORD.itemsize):
            records = np.frombuffer(content, _SPOOL_RECORD)
            yield pa.record_batch([records[name].copy() for name in _RECORD_SCHEMA.names], _RECORD_SCHEMA)


def _get_part(file: InputFile) -> str:
    return "\t".join([file.options.sheet or "", *file.options.columns])


def _make_version_error(file: InputFile, problem: str) -> InputError:
    hint = f"Append only the new text, or ingest all files again with {format_option('replace', True)}."
    return InputError(file, f"{problem}. {hint}")


def _check_prefixes(file: InputFile, records: list[FileRecord]) -> None:
    """Raise `InputError` if the content of one of `records` is a proper prefix of that of `file`."""
    checksums = {record.checksum for record in records}
    sizes = sorted({record.size for record in records if 0 < record.size < file.size}, reverse=True)
    digest, offset = hashlib.sha256(), 0
    for chunk in file.iter_chunks() if sizes else ():
        remainder = memoryview(chunk)
        while sizes and (length := sizes[-1] - offset) <= len(remainder):
            digest.update(remainder[:length])
            remainder, offset = remainder[length:], sizes.pop()
            if digest.hexdigest() in checksums:
                raise _make_version_error(file, f"has grown: its first {offset:,} bytes are already counted")
        if not sizes:
            break
        digest.update(remainder)
        offset += len(remainder)
