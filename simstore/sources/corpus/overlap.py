"""Decide, from their records' fingerprints, whether two files are versions of one file.

Unrelated files share greetings, stock answers and boilerplate. The evidence is therefore limited to *unique*
records, which occur exactly once in each file, and is weighted by their length.
"""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from simstore.sources.corpus.fingerprints import Fingerprints, get_lengths
from simstore.types import BoolArray, IntArray

_MIN_EVIDENCE_BYTES = 20  # Less shared text is always a coincidence, unless it is an entire file.
_LONG_RECORD_BYTES = 40  # Longer than a greeting: 14 Japanese characters.
_MIN_SAME_NAME_FRACTION = 0.4
_MAX_FILES_PER_RECORD = 8  # Bounds the candidates of a record that many files contain.


class _Threshold(NamedTuple):
    """Files are versions if they share this many unique records, which make up a fraction of the smaller."""

    min_record_count: int
    min_record_bytes: int
    min_fraction: float


_THRESHOLDS = (
    _Threshold(5, 0, 0.75),
    _Threshold(10, 0, 0.6),
    _Threshold(2, _LONG_RECORD_BYTES, 0.5),
    _Threshold(20, _LONG_RECORD_BYTES, 0.15),
)


@dataclass(frozen=True)
class Overlap:
    """The multiset intersection of the records of a new file and of a counted file. Neither is empty."""

    new_records: Fingerprints
    counted_records: Fingerprints
    is_shared: BoolArray  # For each of `new_records`.
    unique_lengths: Fingerprints  # The length of each shared unique record.

    @classmethod
    def from_records(cls, new_records: Fingerprints, counted_records: Fingerprints) -> Self:
        order = np.argsort(new_records, kind="stable")
        values, starts, new_counts = np.unique(new_records[order], return_index=True, return_counts=True)
        sorted_records = np.sort(counted_records)
        counts = sorted_records.searchsorted(values, "right") - sorted_records.searchsorted(values)
        # A value that was counted n times matches its first n occurrences.
        is_shared = np.empty(len(order), bool)
        is_shared[order] = np.arange(len(order)) < np.repeat(starts + counts, new_counts)
        is_unique = (new_counts == 1) & (counts == 1)
        return cls(new_records, counted_records, is_shared, get_lengths(values[is_unique]))

    @property
    def shared_count(self) -> int:
        return int(self.is_shared.sum())

    def is_superset(self, has_same_name: bool) -> bool:
        """Whether the new file is the counted file with zero or more records added."""
        if self.shared_count < len(self.counted_records):
            return False
        if self.shared_count == len(self.new_records) or self.unique_lengths.sum() >= _MIN_EVIDENCE_BYTES:
            return True
        is_contiguous = self.counted_records.tobytes() in self.new_records.tobytes()
        return is_contiguous and (has_same_name or self.shared_count > 1)

    def is_significant(self, has_same_name: bool) -> bool:
        """Whether the files share too much text to be unrelated."""
        lengths = self.unique_lengths
        if lengths.sum() < _MIN_EVIDENCE_BYTES:
            return False
        file_bytes = min(get_lengths(self.new_records).sum(), get_lengths(self.counted_records).sum())
        if has_same_name and lengths.sum() >= _MIN_SAME_NAME_FRACTION * file_bytes:
            return True
        for threshold in _THRESHOLDS:
            evidence = lengths[lengths >= threshold.min_record_bytes]
            fraction = evidence.sum() / file_bytes
            if len(evidence) >= threshold.min_record_count and fraction >= threshold.min_fraction:
                return True
        return self._is_sliding_window()

    def _is_sliding_window(self) -> bool:
        """Whether one file ends with the records that start the other, as consecutive exports do."""
        if (self.unique_lengths >= _LONG_RECORD_BYTES).sum() < 1 and len(self.unique_lengths) < 5:
            return False
        for first, second in (
            (self.counted_records, self.new_records),
            (self.new_records, self.counted_records),
        ):
            starts = np.flatnonzero(first == second[0])[-_MAX_FILES_PER_RECORD:]
            for suffix in (first[start:] for start in starts):
                if 2 * len(suffix) > len(self.unique_lengths) and np.array_equal(
                    suffix, second[: len(suffix)]
                ):
                    return True
        return False


class RecordIndex:
    """An inverted index from a fingerprint to the files that contain it."""

    def __init__(self, fingerprints: Fingerprints, file_ids: IntArray) -> None:
        order = np.argsort(fingerprints, kind="stable")
        fingerprints, file_ids = fingerprints[order], file_ids[order]
        is_first = np.ones(len(order), bool)
        is_first[1:] = (fingerprints[1:] != fingerprints[:-1]) | (file_ids[1:] != file_ids[:-1])
        self._fingerprints, self._file_ids = fingerprints[is_first], file_ids[is_first]

    def find_files(self, fingerprints: Fingerprints) -> list[int]:
        """Return the ids of the files that contain any of `fingerprints`, those with the most first."""
        values = np.unique(fingerprints)
        starts, stops = (self._fingerprints.searchsorted(values, side) for side in ("left", "right"))
        indices = [starts[starts + offset < stops] + offset for offset in range(_MAX_FILES_PER_RECORD)]
        file_ids, counts = np.unique(self._file_ids[np.concatenate(indices)], return_counts=True)
        return list(map(int, file_ids[np.argsort(-counts, kind="stable")]))
