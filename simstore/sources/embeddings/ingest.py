"""Ingest word vectors. They are spooled to a scratch file, so only the words are held in memory."""

import hashlib
import os
import shutil
from collections.abc import Sequence
from pathlib import Path
from typing import IO, Any

import numpy as np
import pyarrow as pa

from simstore.errors import InputError, SimstoreError, format_option
from simstore.io.accounting import summarize_input
from simstore.io.files import derive_source_name, list_input_files, split_inputs
from simstore.io.options import ReadOptions
from simstore.io.skipped import SkipCounter
from simstore.parallel import WorkerPool
from simstore.sources.embeddings.arrays import VectorArray
from simstore.sources.embeddings.reader import VectorFile
from simstore.sources.embeddings.tables import stream_embeddings
from simstore.sources.embeddings.truncated_words import TRUNCATION_MARKER
from simstore.storage.database import Database
from simstore.storage.records import Source
from simstore.storage.sources import check_new_source, write_source
from simstore.text.normalization import normalize_word, preserve_case
from simstore.types import Paths, WordList

type VectorInput = VectorFile | VectorArray

_MAX_LIMIT = 2**31 - 1
_DISK_BYTES_PER_COMPONENT = 8  # A float32 in the spool file, and another in the database.


def ingest_vectors(
    database: Database,
    paths: Paths,
    *,
    words: WordList | None = None,
    name: str | None = None,
    limit: int | None = None,
    format: str | None = None,
    encoding: str | None = None,
    keep_case: bool = False,
    replace: bool = False,
) -> Source:
    """Store the word2vec or GloVe vectors in `paths`, reading at most `limit` vectors across all files.

    `paths` may instead hold vectors in memory: an array with its `words`, a mapping or a table.

    If two words are equal after normalisation, the first keeps its vector and the second is counted as
    skipped in the summary, as is a word that ends inside a character.
    """
    if limit is not None and not 1 <= limit <= _MAX_LIMIT:
        raise SimstoreError(
            f"Invalid {format_option('limit')} {limit}: expected an integer from 1 to {_MAX_LIMIT:,}."
        )
    inputs: list[Any] = [paths] if isinstance(paths, np.ndarray) else split_inputs(paths)
    is_in_memory = not all(isinstance(item, str | os.PathLike) for item in inputs)
    if words is not None and (not is_in_memory or isinstance(words, str | os.PathLike)):
        raise SimstoreError(f"Invalid {format_option('words')}: expected a list, with an array of vectors.")
    if name is None:
        name = "vectors" if is_in_memory else derive_source_name(inputs)
    check_new_source(database, name, replace)
    vector_files: Sequence[VectorInput]
    if is_in_memory:
        vector_files = [VectorArray.from_data(item, words) for item in inputs]
        files = [vector_file.file for vector_file in vector_files]
    else:
        files = list_input_files(inputs, ReadOptions.from_arguments(format, encoding))
        vector_files = [VectorFile.from_file(file) for file in files]
    dimension_count = _get_common_dimension_count(vector_files)
    formats = ", ".join(dict.fromkeys(vector_file.format for vector_file in vector_files))
    skipped = SkipCounter()
    with database.open_scratch_directory() as directory, (directory / "vectors").open("w+b") as spool:
        declared_count = sum(vector_file.declared_count for vector_file in vector_files)
        _check_disk_space(min(declared_count, limit or declared_count) * dimension_count, directory)
        with preserve_case(keep_case):
            stored_words, checksum = _spool_vectors(vector_files, limit, spool, skipped)
        spool.seek(0)
        return write_source(
            database,
            name=name,
            kind="vectors",
            checksum=checksum,
            settings={"format": formats, "limit": limit, "keep_case": keep_case},
            summary={
                "format": formats,
                "words": len(stored_words),
                "dimensions": dimension_count,
                **summarize_input(files, skipped),
            },
            tables={
                "_words": pa.table(
                    {"word_id": np.arange(len(stored_words), dtype=np.int32), "word": stored_words.sort()}
                ),
                "_embeddings": stream_embeddings(stored_words, dimension_count, spool),
            },
            replace=replace,
        )


def _get_common_dimension_count(vector_files: Sequence[VectorInput]) -> int:
    first = vector_files[0]
    for vector_file in vector_files:
        if vector_file.dimension_count != first.dimension_count:
            raise InputError(
                vector_file.file,
                f"has {vector_file.dimension_count:,} dimensions, and {first.file} has "
                f"{first.dimension_count:,}. Ingest them separately; if they are in an archive, extract it.",
            )
    return first.dimension_count


def _check_disk_space(component_count: int, directory: Path) -> None:
    required_bytes = component_count * _DISK_BYTES_PER_COMPONENT
    if required_bytes > (free_bytes := shutil.disk_usage(directory).free):
        raise SimstoreError(
            f"The vectors that the header declares need about {required_bytes / 1e6:,.0f} MB of disk, and "
            f"{free_bytes / 1e6:,.0f} MB is free. Set a {format_option('limit')}, or free some space."
        )


def _spool_vectors(
    vector_files: Sequence[VectorInput], limit: int | None, spool: IO[bytes], skipped: SkipCounter
) -> tuple[pa.Array, str]:
    """Write the vectors that are not skipped to `spool`, as raw float32 rows.

    Returns their normalised words in file order, and a checksum of only those words and vectors.
    """
    words: dict[str, None] = {}  # An ordered set.
    digest, workers = hashlib.sha256(), WorkerPool.from_options()
    for vector_file in vector_files:
        remaining_count = None if limit is None else limit - len(words) - skipped.skipped_row_count
        if remaining_count == 0:
            break
        if vector_file.format.startswith("word2vec"):
            skipped.count_read()
            skipped.count_header()
        for raw_words, vectors in vector_file.iter_batches(remaining_count, workers):
            skipped.count_read(len(raw_words))
            accepted_indices = []
            for index, word in enumerate(map(normalize_word, raw_words)):
                if TRUNCATION_MARKER in raw_words[index]:
                    skipped.add("word cut inside a character", raw_words[index].strip()[:-1][:20])
                elif not word:
                    skipped.add("word of only white space")
                elif word in words:
                    skipped.add("collides with an earlier word", raw_words[index].strip())
                else:
                    words[word] = None
                    accepted_indices.append(index)
            skipped.count_stored(len(accepted_indices))
            content = vectors[accepted_indices].tobytes()
            spool.write(content)
            digest.update(content)
    if not words:
        raise InputError(vector_files[0].file, "contains no vectors. Check the file.")
    digest.update("\n".join(words).encode())
    return pa.array(words, pa.string()), digest.hexdigest()
