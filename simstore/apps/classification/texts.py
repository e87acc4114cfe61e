"""Classification of texts by a weighted vote of their nearest labelled texts."""

from collections.abc import Mapping, Sequence

from simstore.apps.classification.labels import has_labelled_texts, read_labelled_ids, read_labelled_texts
from simstore.apps.classification.votes import Vote, group_labels, predict_label
from simstore.apps.texts.nearest import find_nearest_texts
from simstore.apps.texts.rows import TextRows, get_optional_model
from simstore.errors import SimstoreError, format_option
from simstore.io.files import InputFile
from simstore.io.options import ReadOptions
from simstore.parallel import WorkerPool
from simstore.storage.database import Database
from simstore.types import Rows, TableInput

_RESULT_COLUMNS = {
    "id": "string",
    "label": "string",
    "confidence": "double",
    "neighbors": "string",
    "text": "string",
}
_PREVIEW_LENGTH = 30


def classify_texts(
    database: Database,
    labels: InputFile,
    texts: TableInput | Sequence[str] | None,
    documents: str | None,
    *,
    id: str | int | None,
    column: str | int | None,
    encoding: str | None,
    model: str | None,
    k: int,
) -> Rows:
    """Return `id, label, confidence, neighbors, text` for the rows of `texts`, or of the source `documents`.

    `labels` has pairs of a text and a label. With `documents` it may have ids in place of texts, and then
    only the other documents are classified. If `texts` are the labelled texts, none votes for itself.
    """
    if texts is not None:
        rows = TextRows.from_table(texts, ReadOptions.from_arguments(encoding=encoding), column, id)
    else:
        rows = TextRows.from_source(database, str(documents))
    text_by_id = dict(zip(*rows, strict=True))
    pairs, has_ids = _load_labels(labels, text_by_id if documents is not None else None)
    labels_by_key = group_labels(pairs)
    keys = list(labels_by_key)
    if has_ids:
        if unknown_ids := [key for key in keys if key not in text_by_id]:
            raise SimstoreError(
                f"Invalid {format_option('labels')}: {documents!r} has no document with the id "
                f"{unknown_ids[0]!r}. Correct or remove that row."
            )
        examples = [text_by_id[key] for key in keys]
        text_by_id = {key: text for key, text in text_by_id.items() if key not in labels_by_key}
    else:
        examples = keys
    is_leave_one_out = not has_ids and len(keys) > 1 and set(keys) <= set(rows.texts) and texts is not None
    queries = list(text_by_id.values())
    model_record = get_optional_model(database, model)
    match_lists = find_nearest_texts(
        database, model_record, queries, examples, k + is_leave_one_out, WorkerPool.from_options()
    )
    results = []
    for row_id, query, matches in zip(text_by_id, queries, match_lists, strict=True):
        votes = [
            Vote(keys[index], score)
            for index, score, _ in matches
            if not (is_leave_one_out and keys[index] == query)
        ]
        results.append(
            (row_id, *predict_label(votes[:k], labels_by_key, str if has_ids else _abbreviate_text), query)
        )
    return Rows(_RESULT_COLUMNS, results)


def _load_labels(
    labels: InputFile, text_by_id: Mapping[str, str] | None
) -> tuple[list[tuple[str, str]], bool]:
    """Return the pairs, and whether their keys are ids of the collection `text_by_id` and not texts."""
    if text_by_id is not None and not has_labelled_texts(labels):
        id_pairs = read_labelled_ids(labels)
        if id_pairs and _has_ids(id_pairs, text_by_id):
            return id_pairs, True
    return read_labelled_texts(labels), False


def _has_ids(pairs: Sequence[tuple[str, str]], text_by_id: Mapping[str, str]) -> bool:
    return 2 * sum(key in text_by_id for key, _ in pairs) >= len(pairs)


def _abbreviate_text(text: str) -> str:
    text = " ".join(text.split())
    return text if len(text) <= _PREVIEW_LENGTH else f"{text[: _PREVIEW_LENGTH - 1]}…"
