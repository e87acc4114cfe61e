"""Ingest documents. One pass of the tokenizer gives both the inverted index and the corpus counts."""

import hashlib
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
import pyarrow as pa

from simstore.errors import InputError, SimstoreError, format_option
from simstore.io.accounting import summarize_input
from simstore.io.files import InputFile, derive_source_name, list_input_files
from simstore.io.frames import is_frame
from simstore.io.garbage_collection import disable_gc
from simstore.io.options import ReadOptions
from simstore.io.skipped import SkipCounter
from simstore.parallel import WorkerPool
from simstore.sources.corpus import tables as corpus_tables
from simstore.sources.corpus.counting.accumulator import CountAccumulator
from simstore.sources.corpus.counting.partial_counts import CountingOptions, PartialCounts
from simstore.sources.corpus.counting.relations import Relation, parse_relations
from simstore.sources.corpus.counting.token_arrays import TokenizedText
from simstore.sources.corpus.ingest import check_options
from simstore.sources.corpus.phrases import (
    add_phrases,
    build_token_array,
    resolve_phrases,
    summarize_phrases,
    tokenize_lines,
)
from simstore.sources.corpus.settings import DEFAULT_MIN_COUNT, DEFAULT_RELATION
from simstore.sources.documents.index import InvertedIndex, split_documents, tokenize_documents
from simstore.sources.documents.reader import DOCUMENT_SCHEMA, DocumentColumns, read_documents
from simstore.sources.documents.tables import (
    build_document_tables,
    get_document_source,
    has_documents,
    load_documents,
    load_index,
    load_tuned_weights,
)
from simstore.sources.documents.text import iter_document_text
from simstore.sources.tokenizers import build_lexicon_table, build_tokenizer, load_tokenizer
from simstore.storage.database import Database
from simstore.storage.records import Source
from simstore.storage.sources import check_new_source, write_source
from simstore.storage.transaction import TableRows
from simstore.text.tokenizer import Tokenizer
from simstore.types import ColumnSelection, Paths, WordList

_SAMPLE_SIZE = 500  # Documents from which the language is detected.


def ingest_documents(
    database: Database,
    paths: Paths,
    *,
    name: str | None = None,
    id: str | int | None = None,
    title: str | int | None = None,
    column: ColumnSelection | int | None = None,
    relation: str | Iterable[str] = (),
    min_count: float | None = None,
    append: bool = False,
    format: str | None = None,
    encoding: str | None = None,
    sheet: str | int | None = None,
    tokenizer: str | None = None,
    pos: str | None = None,
    stopwords: WordList | None = None,
    lexicon: Paths = (),
    phrases: bool = False,
    replace: bool = False,
    workers: int | None = None,
    memory: str | None = None,
) -> Source:
    """Store the rows of `paths` as documents. `Store.ingest_documents` documents the keywords."""
    name = derive_source_name(paths) if name is None else name
    check_options(append, replace, min_count)
    existing_source = get_document_source(database, name) if append else None
    check_new_source(database, name, replace or append)
    pool = WorkerPool.from_options(workers, memory)
    files, skipped = (
        list_input_files(paths, ReadOptions.from_arguments(format, encoding, sheet)),
        SkipCounter(),
    )
    stored = load_documents(database, existing_source) if existing_source else DOCUMENT_SCHEMA.empty_table()
    columns = DocumentColumns.from_arguments(id, title, column)
    documents = read_documents(files, columns, skipped, stored["id"].to_pylist())
    stored_settings = existing_source.settings if existing_source else {}
    checksums = _list_checksums(files, columns, stored_settings.get("checksums", []))
    tokenizer_options = {"tokenizer": tokenizer, "pos": pos, "stopwords": stopwords, "lexicon": lexicon}
    options = _resolve_options(database, documents, tokenizer_options, relation, existing_source)
    phrase_table = resolve_phrases(
        database,
        options.tokenizer,
        existing_source,
        phrases,
        lambda tokenizer: build_token_array(tokenizer, tokenize_lines, iter_document_text(documents), pool),
    )
    options = options._replace(tokenizer=add_phrases(options.tokenizer, phrase_table))
    if min_count is None:
        min_count = stored_settings.get("min_count", DEFAULT_MIN_COUNT)

    with database.open_scratch_directory() as spill_directory:
        accumulator = CountAccumulator(spill_directory, pool)
        index = _count_documents(database, documents, options, accumulator, existing_source)
        if not len(accumulator.words):
            keywords = ", ".join(map(format_option, ("column", "tokenizer", "pos")))
            raise InputError(files[0], f"has no words to index. Check {keywords}.")
        lengths = index.compute_lengths()
        summary = {
            "documents": index.document_count,
            **({"documents added": len(documents)} if append else {}),
            "documents without words": int((lengths == 0).sum()),
            "tokenizer": options.tokenizer.name,
            "tokens": int(lengths.sum()),
            "words": len(index.words),
        }
        return write_source(
            database,
            name=name,
            kind="corpus",
            checksum=hashlib.sha256(" ".join(checksums).encode()).hexdigest(),
            settings={
                "has_documents": True,
                "checksums": checksums,
                "formats": ["table"],
                "tokenizer": options.tokenizer.to_settings(),
                "relations": list(map(str, options.relations)),
                "min_count": min_count,
            },
            summary=summary | summarize_phrases(phrase_table, phrases) | summarize_input(files, skipped),
            tables=_build_corpus_tables(accumulator, options)
            | build_document_tables(pa.concat_tables([stored, documents]), index)
            | {"_phrases": phrase_table}
            | _load_retained_tables(database, name),
            replace=replace,
            appends_to=existing_source,
        )


def _load_retained_tables(database: Database, name: str) -> dict[str, TableRows]:
    """Return the tuned weights of the source `name`. They outlive an append or a replacement."""
    for source in database.list_sources() if database.exists() else ():
        if source.name == name and has_documents(source):
            return {"_tuned_weights": load_tuned_weights(database, source)}
    return {}


def _list_checksums(
    files: Sequence[InputFile], columns: DocumentColumns, stored_checksums: list[str]
) -> list[str]:
    """Append a checksum for each file. A repeated file without ids would otherwise be stored twice."""
    checksums = dict.fromkeys(stored_checksums)
    for file in files:
        selection = (file.checksum, file.options.sheet, columns.id, columns.title, columns.texts)
        checksum = hashlib.sha256(repr(selection).encode()).hexdigest()
        if checksum in checksums and file.size:
            raise InputError(file, "has the same content as a file that is already in the source. Omit it.")
        checksums[checksum] = None
    return list(checksums)


def _resolve_options(
    database: Database,
    documents: pa.Table,
    tokenizer_options: Mapping[str, Any],
    relation_names: str | Iterable[str],
    existing_source: Source | None,
) -> CountingOptions:
    relations = parse_relations(relation_names)
    if existing_source is None:
        rows = documents.take(np.arange(0, len(documents), len(documents) // _SAMPLE_SIZE + 1))
        sample = (f"{row['title'] or ''}\n{row['text']}" for row in rows.to_pylist())
        tokenizer = build_tokenizer(database, sample, **tokenizer_options)
        _check_relations(relations, tokenizer)
        return CountingOptions(tokenizer, relations or [DEFAULT_RELATION])
    tokenizer = load_tokenizer(database, existing_source)
    stored_relations = parse_relations(existing_source.settings["relations"])
    requested_tokenizer = build_tokenizer(database, (), **tokenizer_options)
    conflicts = [
        keyword
        for keyword, value in tokenizer_options.items()
        if (is_frame(value) or value)
        and getattr(requested_tokenizer, field := "name" if keyword == "tokenizer" else keyword)
        != getattr(tokenizer, field)
    ]
    if relations and set(relations) != set(stored_relations):
        conflicts.append("relation")
    if conflicts:
        raise SimstoreError(
            f"{existing_source.name!r} was ingested with a different {format_option(conflicts[0])}. Omit it, "
            f"or ingest all files again with {format_option('replace', True)}."
        )
    return CountingOptions(tokenizer, stored_relations)


def _check_relations(relations: Iterable[Relation], tokenizer: Tokenizer) -> None:
    for relation in relations:
        needs_pos = relation.kind in ("compound", "case")
        if relation.kind == "dependency" or (needs_pos and tokenizer.name != "japanese"):
            raise SimstoreError(
                f"Invalid {format_option('relation', str(relation))}: it needs annotations that the "
                f"{tokenizer.name} tokenizer does not give. Ingest a parser's output as a corpus."
            )


def _count_documents(
    database: Database,
    documents: pa.Table,
    options: CountingOptions,
    accumulator: CountAccumulator,
    existing_source: Source | None,
) -> InvertedIndex:
    """Add the counts of `existing_source` and `documents` to `accumulator`, and return the index of both."""
    indexes = []
    if existing_source:
        indexes.append(load_index(database, existing_source))
        for counts in corpus_tables.load_partial_counts(database, existing_source, options.relations):
            accumulator.add_counts(counts)
    tasks = split_documents(documents)
    for counts, index in accumulator.workers.map(_count_batch, options, tasks, "Indexing", holds_gil=True):
        accumulator.add_counts(counts)
        indexes.append(index)
    return InvertedIndex.from_parts(indexes)


@disable_gc()
def _count_batch(options: CountingOptions, documents: pa.Table) -> tuple[PartialCounts, InvertedIndex]:
    stream, index = tokenize_documents(options.tokenizer, documents)
    text = TokenizedText.from_stream("a document", options.tokenizer.name == "japanese", stream)
    pair_counts = {relation: relation.count_pairs(text) for relation in options.relations}
    return PartialCounts(text.words, text.pos_counts, pair_counts), index


def _build_corpus_tables(accumulator: CountAccumulator, options: CountingOptions) -> dict[str, TableRows]:
    word_pos_table = corpus_tables.build_word_pos_table(accumulator.sum_pos_counts())
    pair_counts = {relation: accumulator.sum_pair_counts(relation) for relation in options.relations}
    return {
        "_words": corpus_tables.build_word_table(accumulator.words, word_pos_table),
        "_word_pos": word_pos_table,
        "_lexicon": build_lexicon_table(options.tokenizer),
        "_contexts": corpus_tables.build_context_table(accumulator.words, pair_counts),
        "_cooccurrences": corpus_tables.stream_cooccurrences(pair_counts),
    }
