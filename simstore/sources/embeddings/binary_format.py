"""Parse word2vec's binary format.

After a text header, each record is a word, a space, little-endian float32 components and, from most writers,
a line feed. That line feed is parsed as leading white space of the next word.
"""

import codecs
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from simstore.errors import InputError, format_option
from simstore.io.files import InputFile
from simstore.sources.embeddings.batch import VectorBatch
from simstore.sources.embeddings.truncated_words import TRUNCATION_MARKER

_MAX_WORD_BYTES = 10_000
_INVALID_FILE_PROBLEM = (
    "is truncated, or is not in word2vec's binary format. Download it again, or pass the text version."
)


class BinaryRecord(NamedTuple):
    word: bytes
    vector: bytes


def iter_records(file: InputFile, dimension_count: int) -> Iterator[BinaryRecord]:
    vector_bytes = 4 * dimension_count
    buffer, offset = b"", file.magic.index(b"\n") + 1
    for chunk in file.iter_chunks():
        buffer += chunk
        while (
            0
            <= (word_end := buffer.find(b" ", offset, offset + _MAX_WORD_BYTES))
            < len(buffer) - vector_bytes
        ):
            record_end = word_end + 1 + vector_bytes
            yield BinaryRecord(buffer[offset:word_end], buffer[word_end + 1 : record_end])
            offset = record_end
        buffer, offset = buffer[offset:], 0
        if len(buffer) > _MAX_WORD_BYTES + vector_bytes:
            break
    if buffer.strip():
        raise InputError(file, _INVALID_FILE_PROBLEM)


def decode_records(file: InputFile, records: Sequence[BinaryRecord]) -> VectorBatch:
    encoding = file.options.encoding or "utf-8"
    try:
        words = [_decode_word(record.word, encoding) for record in records]
    except UnicodeError:
        hint = f"If its words are not in {encoding}, set {format_option('encoding')}."
        raise InputError(file, f"{_INVALID_FILE_PROBLEM} {hint}") from None
    vectors = np.frombuffer(b"".join(record.vector for record in records), "<f4").reshape(len(records), -1)
    batch = VectorBatch(words, vectors)
    batch.check_finite(file)
    return batch


def _decode_word(word: bytes, encoding: str) -> str:
    """Decode `word`. An incomplete character at its end becomes `TRUNCATION_MARKER`."""
    try:
        return word.decode(encoding)
    except UnicodeDecodeError:
        # An incremental decoder buffers an incomplete last character, and raises on any other invalid byte.
        return codecs.getincrementaldecoder(encoding)().decode(word) + TRUNCATION_MARKER
