"""Embeds a vocabulary with a pretrained encoder, and stores it as a source of the kind `vectors`."""

import hashlib
import os
from collections.abc import Iterable
from itertools import compress
from pathlib import Path

import numpy as np
import pyarrow as pa

from simstore.errors import SimstoreError, format_option
from simstore.io.files import split_inputs
from simstore.io.frames import get_label
from simstore.io.skipped import SkipCounter
from simstore.io.word_lists import read_words
from simstore.parallel import WorkerPool
from simstore.sources.embeddings.tables import load_words_by_frequency, stream_embeddings
from simstore.sources.encoder.encoder import load_encoder
from simstore.sources.registry import load_entry_words
from simstore.storage.database import Database
from simstore.storage.records import Source
from simstore.storage.sources import check_new_source, write_source
from simstore.text.normalization import normalize_word
from simstore.types import AnyPath, Paths, TableInput


def derive_encoder_name(model: AnyPath) -> str:
    """Return the default source name: the last component of a repository id or a path."""
    return Path(model).expanduser().resolve().name


def ingest_encoder(
    database: Database,
    model: AnyPath,
    vocabulary: Paths,
    *,
    name: str,
    workers: WorkerPool,
    replace: bool = False,
) -> Source:
    """Store the vectors of the words of `vocabulary`, which holds source names or files. Build no model.

    A word for which the encoder knows no token is counted as skipped in the summary.
    """
    check_new_source(database, name, replace)
    items = split_inputs(vocabulary)
    words = _load_vocabulary(database, items)
    encoder = load_encoder(model if isinstance(model, str) else str(Path(model).absolute()))
    digest, has_vector, skipped = hashlib.sha256(), list[bool](), SkipCounter()
    with database.open_scratch_directory() as directory, (directory / "vectors").open("w+b") as spool:
        for vectors in encoder.iter_batches(words, workers):
            mask = vectors.any(axis=1)
            has_vector += mask.tolist()
            spool.write(content := vectors[mask].tobytes())
            digest.update(content)
        if not any(has_vector):
            raise SimstoreError(
                f"The encoder {encoder.model!r} has no token for any word of {format_option('vocabulary')}. "
                "Use a model of the vocabulary's language."
            )
        for word in compress(words, np.logical_not(has_vector)):
            skipped.add("word with no token in the encoder", word)
        words = list(compress(words, has_vector))
        digest.update("\n".join(words).encode())
        word_array = pa.array(words, pa.string())
        spool.seek(0)
        settings = {"encoder": encoder.model, "revision": encoder.revision}
        return write_source(
            database,
            name=name,
            kind="vectors",
            checksum=digest.hexdigest(),
            settings=settings
            | {
                "vocabulary": [
                    os.fspath(item) if isinstance(item, str | os.PathLike) else get_label(item)
                    for item in items
                ]
            },
            summary=settings
            | {"words": len(words), "dimensions": encoder.dimension_count, **skipped.to_summary()},
            tables={
                "_words": pa.table(
                    {"word_id": np.arange(len(words), dtype=np.int32), "word": word_array.sort()}
                ),
                "_embeddings": stream_embeddings(word_array, encoder.dimension_count, spool),
            },
            replace=replace,
        )


def _load_vocabulary(database: Database, items: Iterable[TableInput]) -> list[str]:
    """Return the distinct normalised words of `items`, in order. A source's are by descending frequency."""
    sources = {source.name: source for source in database.list_sources()} if database.exists() else {}
    words: list[str] = []
    for item in items:
        if isinstance(item, str) and item in sources:
            entry_words = set(map(normalize_word, load_entry_words(database, sources[item])))
            ranked_words = load_words_by_frequency(database, sources[item]).to_pylist()
            words += [word for word in ranked_words if word in entry_words] + sorted(entry_words)
        elif not isinstance(item, str | os.PathLike) or item == "-" or os.path.lexists(item):
            words += read_words(item)
        else:
            raise SimstoreError(
                f"Invalid {format_option('vocabulary', os.fspath(item))}: it is neither a file nor a source. "
                f"The sources are: {', '.join(sources) or 'none'}."
            )
    if not any(words):
        raise SimstoreError(f"{format_option('vocabulary')} has no words. Pass a source or a word list.")
    return list(dict.fromkeys(filter(None, words)))
