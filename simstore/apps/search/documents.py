"""The `search` command: the top documents for a query or a file of queries."""

import os
from collections.abc import Iterable, Mapping

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from simstore.errors import SimstoreError, format_option, get_interface
from simstore.io.files import open_input_file
from simstore.io.frames import is_frame
from simstore.io.options import ReadOptions
from simstore.io.skipped import SkipCounter
from simstore.query.validation import check_positive
from simstore.retrieval.loading import load_cached_ranker
from simstore.retrieval.ranker import format_alignment
from simstore.sources.documents.reader import read_queries
from simstore.storage.database import Database
from simstore.types import AnyPath

_PREVIEW_LENGTH = 40


def search_documents(
    database: Database,
    documents: str,
    text: str | None = None,
    *,
    queries: AnyPath | Mapping[str, str] | Iterable[str] | None = None,
    model: str | None = None,
    baseline: bool = False,
    k: int = 10,
    encoding: str | None = None,
) -> pa.Table:
    """Return `query_id, rank, id, score, alignment, title`. `Store.search` documents the parameters."""
    check_positive("k", k)
    if baseline and model is not None:
        raise SimstoreError(
            f"{format_option('baseline', True)} uses no model. Omit it or {format_option('model', model)}."
        )
    if (text is None) == (queries is None):
        raise SimstoreError(f"Expected either a query text or {format_option('queries')}. Pass exactly one.")
    if text is not None and not text.strip():
        raise SimstoreError(f"Invalid query {text!r}: it is blank. Pass the words to search for.")
    text_by_id = _load_queries([text or ""] if queries is None else queries, encoding)
    ranker = load_cached_ranker(database, documents, model, baseline=baseline)
    if get_interface() == "python":  # A command ends after its queries.
        ranker.precompute_vectors()
    query_ids, ranks, document_ids, scores, alignments = [], list[int](), [], [], list[str]()
    for query_id, hits in zip(text_by_id, ranker.rank_documents(text_by_id.values(), k), strict=True):
        query_ids += [query_id] * len(hits.scores)
        ranks += range(1, len(hits.scores) + 1)
        document_ids += hits.document_ids.tolist()
        scores += hits.scores.tolist()
        alignments += map(format_alignment, hits.list_alignments(ranker.collection))
    rows = ranker.collection.documents.take(np.array(document_ids, np.int64))
    previews = pc.utf8_slice_codeunits(rows["text"], 0, _PREVIEW_LENGTH).cast(pa.string())
    return pa.table(
        {
            "query_id": pa.array(query_ids, pa.string()),
            "rank": pa.array(ranks, pa.int32()),
            "id": rows["id"],
            "score": pa.array(scores, pa.float64()),
            "alignment": pa.array(alignments, pa.string()),
            "title": pc.coalesce(rows["title"], previews),
        }
    )


def _load_queries(
    queries: AnyPath | Mapping[str, str] | Iterable[str], encoding: str | None
) -> dict[str, str]:
    """Return each query's text by its id. Queries without ids are numbered from 1."""
    if isinstance(queries, str | os.PathLike) or (is_frame(queries) and not isinstance(queries, Mapping)):
        skipped = SkipCounter()
        table = read_queries(open_input_file(queries, ReadOptions.from_arguments(encoding=encoding)), skipped)
        skipped.log_warning()
        return dict(zip(*table.to_pydict().values(), strict=True))
    items = queries.items() if isinstance(queries, Mapping) else enumerate(queries, 1)
    text_by_id = {str(query_id): text for query_id, text in items}
    for query_id, text in text_by_id.items():
        if not isinstance(text, str):
            raise SimstoreError(
                f"Invalid query {query_id} in {format_option('queries')}: {text!r} is not text."
            )
    return text_by_id
