"""The stored text of a corpus or of documents, and the tokenizer to mine it with."""

import dataclasses
import re
from collections.abc import Iterator
from itertools import chain

from simstore.errors import SimstoreError, format_command
from simstore.sources.corpus.stored_text import decompress_text, load_compressed_text
from simstore.sources.documents.tables import has_documents, load_documents
from simstore.sources.documents.text import iter_document_text
from simstore.sources.tokenizers import load_tokenizer
from simstore.storage.database import Database
from simstore.storage.records import Source
from simstore.text.normalization import fold_text
from simstore.text.tokenizer import Tokenizer, detect_tokenizer

_SEGMENTING_SPACE = re.compile("(?<![A-Za-z0-9]) | (?![A-Za-z0-9])")


def load_source_text(database: Database, source: Source) -> tuple[Iterator[str], Tokenizer]:
    """Return the text in parts, and the source's tokenizer with case folding. It then needs no connection.

    The rules need parts of speech and punctuation, so text that was split at white space is tokenized anew.
    """
    if not source.settings.get("tokenizer"):
        raise SimstoreError(
            f"Invalid source {source.name!r}: it has precomputed counts, and mining needs text. Ingest the "
            f"text with {format_command('ingest_corpus', 'FILE')}."
        )
    if has_documents(source):
        parts = iter_document_text(load_documents(database, source))
    elif contents := load_compressed_text(database, source):
        parts = map(decompress_text, contents)
    else:
        raise SimstoreError(
            f"The corpus {source.name!r} was ingested by an earlier simstore, which kept only its counts. "
            f"Ingest it again with {format_command('ingest_corpus', 'FILE', name=source.name, replace=True)}."
        )
    tokenizer = load_tokenizer(database, source)
    tokenizer = dataclasses.replace(
        tokenizer, keep_case=False, lexicon=frozenset(map(fold_text, tokenizer.lexicon))
    )
    if tokenizer.name != "whitespace":
        return parts, tokenizer
    first_part = next(parts)
    parts = chain([first_part], parts)
    if detect_tokenizer(first_part.replace(" ", "").split("\n")) != "japanese":
        return parts, dataclasses.replace(tokenizer, name="english")
    return (_SEGMENTING_SPACE.sub("", part) for part in parts), dataclasses.replace(
        tokenizer, name="japanese"
    )
