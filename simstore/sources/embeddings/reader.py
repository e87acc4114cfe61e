"""Detect the format of a vector file, and read it in batches.

word2vec's text and binary formats start with the header `vector_count dimension_count`. GloVe's format is
word2vec's text format without the header.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import batched, islice
from typing import Self, get_args

from simstore.errors import InputError, format_option, make_unknown_name_error
from simstore.io.files import InputFile
from simstore.parallel import WorkerPool
from simstore.sources.embeddings import VectorFormat
from simstore.sources.embeddings.batch import VectorBatch
from simstore.sources.embeddings.binary_format import decode_records, iter_records
from simstore.sources.embeddings.text_format import TextParser, count_trailing_numbers, iter_nonblank_lines
from simstore.sources.embeddings.truncated_words import TextVectorFile

_MAX_DIMENSION_COUNT = 100_000
_COMPONENTS_PER_BATCH = 2**18
_HEADER = re.compile(r"\s*([0-9]{1,18})[ \t]+([0-9]{1,18})[ \t\r]*\n")
# A header, followed anywhere by a control character that text does not contain.
_BINARY_SIGNATURE = re.compile(_HEADER.pattern.encode() + rb"(?=(?s:.)*[\x00-\x08\x0e-\x1f])")


@dataclass(frozen=True)
class VectorFile:
    file: InputFile
    format: str  # A `VectorFormat`.
    dimension_count: int
    declared_count: int  # The vector count in the header, or 0 if there is no header.

    @classmethod
    def from_file(cls, file: InputFile) -> Self:
        """Read the format and the dimension count from the start of `file`."""
        format = file.options.format
        if format is not None and format not in get_args(VectorFormat):
            raise make_unknown_name_error("vector format", format, get_args(VectorFormat))
        if format == "word2vec-binary" or (format is None and _BINARY_SIGNATURE.match(file.magic)):
            format, line_number, text = "word2vec-binary", 1, file.magic.decode("latin-1")
            file.record_guess("encoding", file.options.encoding or "utf-8")
        else:
            file = TextVectorFile.from_file(file)
            line_number, text = next(iter_nonblank_lines(file), (1, ""))
        header = _HEADER.match(f"{text}\n")
        format = format or ("word2vec" if header else "glove")

        if format == "glove":
            declared_count, dimension_count = 0, count_trailing_numbers(text)
        elif header:
            declared_count, dimension_count = map(int, header.groups())
        else:
            problem = f"has no word2vec header, such as `50000 300`. Try {format_option('format', 'glove')}."
            raise InputError(file, problem, line_number)
        if not dimension_count:
            problem = "contains no vectors: expected a word and its space-separated components on each line."
            raise InputError(file, problem, line_number)
        if dimension_count > _MAX_DIMENSION_COUNT:
            problem = f"has {dimension_count:,} dimensions, above the limit of {_MAX_DIMENSION_COUNT:,}."
            raise InputError(file, problem, line_number)
        return cls(file, format, dimension_count, declared_count)

    def iter_batches(self, limit: int | None, workers: WorkerPool) -> Iterator[VectorBatch]:
        """Yield the first `limit` vectors, or all if it is None, without reading the rest of the file.

        Raises `InputError` if the file ends before both `limit` and `declared_count`.
        """
        vector_count = 0
        for batch in self._parse_batches(limit, workers):
            vector_count += len(batch.words)
            yield batch
        if vector_count < min(self.declared_count, limit or self.declared_count):
            raise InputError(
                self.file,
                f"ends after {vector_count:,} of the {self.declared_count:,} vectors that its header "
                f"declares. Get the full file, or keep these with {format_option('limit', vector_count)}.",
            )

    def _parse_batches(self, limit: int | None, workers: WorkerPool) -> Iterator[VectorBatch]:
        batch_size = _COMPONENTS_PER_BATCH // self.dimension_count
        if self.format == "word2vec-binary":
            records = islice(iter_records(self.file, self.dimension_count), limit)
            return (decode_records(self.file, batch) for batch in batched(records, batch_size, strict=False))
        header_line_count = 1 if self.format == "word2vec" else 0
        lines = islice(islice(iter_nonblank_lines(self.file), header_line_count, None), limit)
        parser = TextParser(self.file, self.dimension_count)
        return workers.map(
            TextParser.parse_lines, parser, batched(lines, batch_size, strict=False), "Reading"
        )
