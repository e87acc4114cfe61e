"""The `export` command: validation of its options, and dispatch to a format."""

from collections.abc import Mapping

import pyarrow as pa

from simstore.apps.export.pairs import apply_review, filter_searchable_pairs, select_pairs, write_pairs
from simstore.apps.export.review import resolve_review_paths
from simstore.apps.export.rules import RULE_FORMATS
from simstore.apps.selection import Selection
from simstore.errors import SimstoreError, format_option, make_unknown_name_error
from simstore.io.atomic import OutputPath, resolve_output_path
from simstore.storage.database import Database
from simstore.types import WordList

_PAIR_KEYWORDS = ("among", "k", "min_score", "mutual")
_REVIEW_KEYWORDS = ("review", "accepted_only", "encoding")
# The keywords that each `ExportFormat` accepts, besides `words`, `min_count` and `counts`.
_KEYWORDS_BY_FORMAT = {
    **dict.fromkeys((*RULE_FORMATS, "csv"), (*_PAIR_KEYWORDS, *_REVIEW_KEYWORDS)),
    "matrix": _PAIR_KEYWORDS,
    "mtx": _PAIR_KEYWORDS,
    "word2vec": ("dim",),
}


def export_model(
    database: Database,
    model: str | None = None,
    *,
    format: str,
    to: OutputPath = None,
    words: WordList | None = None,
    among: WordList | None = None,
    k: int | None = None,
    min_score: float | None = None,
    mutual: bool = False,
    min_count: float | None = None,
    counts: str | None = None,
    review: OutputPath = None,
    accepted_only: bool = False,
    encoding: str | None = None,
    dim: int | None = None,
) -> pa.Table:
    """Write `model` in the `ExportFormat` `format` to the file `to`, or to standard output.

    Return the written pairs (`word, rank, neighbor, score`) or, for a matrix or vectors, the written words.
    `review` is a CSV file of verdicts: accepted pairs are always written, and rejected pairs never.
    """
    format = format.lower()
    format_options = {
        "among": among,
        "k": k,
        "min_score": min_score,
        "mutual": mutual or None,
        "review": review,
        "accepted_only": accepted_only or None,
        "encoding": encoding,
        "dim": dim,
    }
    _check_format_options(format, format_options)
    review_path = resolve_review_paths(review, to, accepted_only, encoding, [words, among, database.file])
    output_path = resolve_output_path(to)
    suffix = output_path.suffix.lower() if output_path else ""
    # One connection holds the read lock throughout, so that no other command can replace the model.
    with database.open_connection():
        selection = Selection.from_filters(
            database, database.get_model(model), words, among, min_count, counts
        )
        if format == "word2vec":
            from simstore.apps.export.vectors import export_vectors  # Imports SciPy.

            return export_vectors(selection, to, dimension_count=dim, binary=suffix == ".bin")
        if format in ("matrix", "mtx"):
            from simstore.apps.export.matrix import export_matrix  # Imports SciPy.

            return export_matrix(
                selection,
                to,
                has_words=words is not None,
                has_among=among is not None,
                k=k,
                min_score=min_score,
                mutual=mutual,
                is_matrix_market=format == "mtx" or suffix == ".mtx",
            )
        pairs = select_pairs(selection, k, min_score, mutual)
    if format in RULE_FORMATS:
        pairs = filter_searchable_pairs(pairs)
    if review_path:
        pairs = apply_review(selection, pairs, review_path, accepted_only, encoding)
    write_pairs(pairs, to, format)
    return pairs


def _check_format_options(format: str, options: Mapping[str, object]) -> None:
    """Raise if `format` is unknown, or does not accept one of the `options` that are not None."""
    if format not in _KEYWORDS_BY_FORMAT:
        raise make_unknown_name_error("export format", format, _KEYWORDS_BY_FORMAT)
    for keyword, value in options.items():
        if value is not None and keyword not in _KEYWORDS_BY_FORMAT[format]:
            formats = [name for name, keywords in _KEYWORDS_BY_FORMAT.items() if keyword in keywords]
            raise SimstoreError(
                f"{format_option(keyword)} does not apply to {format_option('format', format)}. "
                f"Remove it, or use one of these formats: {', '.join(formats)}."
            )
