"""Gold sets in the format `qrels`: queries and graded relevance judgments, as in BEIR and TREC."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

import pyarrow as pa

from simstore.errors import InputError, SimstoreError, format_command, format_option
from simstore.io.accounting import summarize_input
from simstore.io.files import InputFile, compute_checksum
from simstore.io.skipped import SkipCounter
from simstore.io.tables.reader import Column, is_binary_table, open_table
from simstore.sources.documents.reader import read_queries
from simstore.storage.database import Database
from simstore.storage.records import Source
from simstore.storage.sources import write_source

QRELS_FORMAT = "qrels"
_MAX_GRADE = 1_000_000
_COLUMNS = (
    Column("query_id", ("qid", "query", "topic", "クエリid")),
    Column("id", ("corpus-id", "doc_id", "document_id", "docno", "document", "pid", "文書id")),
    Column("grade", ("score", "relevance", "rel", "label", "関連度"), numeric=True, optional=True),
)
_TREC_LINE = re.compile(r"\s*(\S+)\s+(?:Q0|[\d.]+)\s+(\S+)\s+(-?\d+)\s*")

type _Judgment = tuple[int, str, str, float]  # The line number, query id, document id and grade.


@dataclass(frozen=True)
class JudgedQueries:
    """The queries of a stored gold set that have a relevant document, in input order."""

    source: Source
    ids: list[str]
    texts: list[str]
    grades: list[dict[str, int]]  # For each query, the positive grades by document id.

    @classmethod
    def from_source(cls, database: Database, source: Source) -> Self:
        if not has_judgments(source):
            command = format_command("ingest_gold", "QUERIES", "QRELS", format=QRELS_FORMAT)
            raise SimstoreError(
                f"Invalid gold set {source.name!r}: it has no relevance judgments. Add some with {command}."
            )
        with database.open_connection():
            queries = database.fetch_rows(
                "select query_id, text from _gold_queries where source_id = ?", [source.id]
            )
            judgments = database.fetch_rows(
                "select query_id, id, grade from _gold_judgments where source_id = ? and grade > 0",
                [source.id],
            )
        grades: dict[str, dict[str, int]] = {}
        for query_id, document_id, grade in judgments:
            grades.setdefault(query_id, {})[document_id] = grade
        texts = {query_id: text for query_id, text in queries if query_id in grades}
        return cls(source, [*texts], [*texts.values()], [grades[query_id] for query_id in texts])


def has_judgments(source: Source) -> bool:
    return source.kind == "gold" and source.settings["format"] == QRELS_FORMAT


def ingest_judgments(database: Database, files: list[InputFile], name: str, replace: bool) -> Source:
    """Store the queries in the first of `files` and the judgments in the others."""
    if len(files) < 2:
        raise SimstoreError(
            f"{format_option('format', QRELS_FORMAT)} reads a file of queries and then a file of judgments, "
            f"but got only {files[0]}. Pass both."
        )
    skipped = SkipCounter()
    queries = read_queries(files[0], skipped)
    query_ids = set(queries["id"].to_pylist())
    grades: dict[tuple[str, str], int] = {}
    for file in files[1:]:
        for line, query_id, document_id, grade in _iter_judgments(file, skipped):
            if not (abs(grade) <= _MAX_GRADE and grade == int(grade)):
                problem = f"invalid grade {grade:g}: expected an integer of at most {_MAX_GRADE:,}."
                raise InputError(file, problem, line)
            if query_id not in query_ids:
                skipped.add("judgment of an unknown query", query_id)
            elif (query_id, document_id) not in grades:
                grades[query_id, document_id] = int(grade)
                skipped.count_stored()
            elif grades[query_id, document_id] == grade:
                skipped.add("repeated judgment", f"{file.name}:{line}")
            else:
                problem = f"query {query_id!r} already has another grade for the document {document_id!r}."
                raise InputError(file, f"{problem} Keep one of them.", line)
    judged_ids = {query_id for (query_id, _), grade in grades.items() if grade > 0}
    if not judged_ids:
        raise InputError(
            files[1],
            f"has no positive grade for any query id of {files[0]}. Check the ids and the file order.",
        )
    judgments = {
        "query_id": [query_id for query_id, _ in grades],
        "id": [document_id for _, document_id in grades],
        "grade": [*grades.values()],
    }
    summary = {
        "format": QRELS_FORMAT,
        "queries": len(queries),
        "queries without a relevant document": len(queries) - len(judged_ids),
        "judgments": len(grades),
        "grades": f"{min(grades.values())} to {max(grades.values())}",
    }
    return write_source(
        database,
        name=name,
        kind="gold",
        checksum=compute_checksum(files),
        settings={"format": QRELS_FORMAT, "group": name},
        summary=summary | summarize_input(files, skipped),
        tables={
            "_gold_queries": queries.rename_columns({"id": "query_id"}),
            "_gold_judgments": pa.table(judgments),
        },
        replace=replace,
    )


def _iter_judgments(file: InputFile, skipped: SkipCounter) -> Iterator[_Judgment]:
    """Read TREC's `query iteration document grade`, or a table. Without a grade column, each grade is 1."""
    if not (is_binary_table(file) or file.options.columns) and _TREC_LINE.fullmatch(
        file.head.lstrip().partition("\n")[0]
    ):
        file.record_guess("layout", "TREC")
        for line_number, line in file.iter_rows(skipped):
            if not (match := _TREC_LINE.fullmatch(line)):
                raise InputError(file, "invalid judgment: expected a line like `301 0 DOC-7 1`.", line_number)
            yield line_number, match[1], match[2], float(match[3])
        return
    table = open_table(file, _COLUMNS)
    for batch in table.iter_batches(skipped):
        for line_number, query_id, document_id, grade in zip(*batch.values(), strict=True):
            if grade is None and "grade" in table.column_indices:
                skipped.add("no grade", f"{file.name}:{line_number}")
            else:
                yield line_number, query_id, document_id, 1 if grade is None else grade
