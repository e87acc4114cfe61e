"""The `classify` command, and the classification of words by their nearest labelled words."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

from simstore.apps.classification.labels import has_labelled_texts, read_labels
from simstore.apps.classification.votes import Vote, group_labels, predict_label
from simstore.errors import SimstoreError, format_option
from simstore.io.files import open_input_file
from simstore.io.options import ReadOptions
from simstore.query.batch_neighbors import find_neighbor_table
from simstore.query.resolver import spell_words
from simstore.query.validation import check_positive
from simstore.query.weights import compute_weights
from simstore.query.word_lists import filter_scorable_words, load_word_list
from simstore.storage.database import Database
from simstore.storage.neighbor_selection import NeighborRequest
from simstore.storage.vocabulary import list_vocabulary
from simstore.types import Rows, TableInput, WordList


def classify_items(
    database: Database,
    /,
    labels: TableInput,
    words: WordList | None = None,
    *,
    texts: TableInput | Sequence[str] | None = None,
    documents: str | None = None,
    id: str | int | None = None,
    column: str | int | None = None,
    model: str | None = None,
    k: int = 5,
    format: str | None = None,
    encoding: str | None = None,
    sheet: str | int | None = None,
    columns: str | Iterable[str | int] | None = None,
) -> Rows:
    """Classify `words`, `texts` or `documents`. `Store.classify` documents the parameters."""
    check_positive("k", k)
    inputs = {"words": words, "texts": texts, "documents": documents}
    if len(keywords := [format_option(name) for name, value in inputs.items() if value is not None]) > 1:
        raise SimstoreError(f"Expected only one of {' and '.join(keywords)}. Omit the others.")
    if texts is None and (id, column) != (None, None):
        raise SimstoreError(
            f"{format_option('id')} and {format_option('column')} select columns of "
            f"{format_option('texts')}. Add it, or omit them."
        )
    file = open_input_file(labels, ReadOptions.from_arguments(format, encoding, sheet, columns))
    if words is not None and has_labelled_texts(file):
        texts = list(words) if isinstance(words, Iterator) else words
    if texts is None and documents is None:
        return _classify_words(database, read_labels(file), words, model, k)
    from simstore.apps.classification.texts import classify_texts  # Loads numba.

    return classify_texts(
        database, file, texts, documents, id=id, column=column, encoding=encoding, model=model, k=k
    )


def _classify_words(
    database: Database,
    labelled_words: list[tuple[str, str]],
    words: WordList | None,
    model: str | None,
    k: int,
) -> Rows:
    """Return `word, label, confidence, neighbors` from the vote of each word's `k` nearest labelled words.

    `words` defaults to the model's unlabelled words. A word never votes for itself, so classifying the
    labelled words is a leave-one-out test. A word with no votes has nulls.
    """
    with database.open_connection():
        model_record = database.get_model(model)
        spellings = spell_words(database, model_record, [word for word, _ in labelled_words], exact=False)
        labels_by_word = group_labels(zip(spellings, (label for _, label in labelled_words), strict=True))
        if not (
            candidates := filter_scorable_words(database, model_record, list(labels_by_word), exact=False)
        ):
            raise SimstoreError(
                f"No labelled word is in the vocabulary of {model_record.name}. "
                f"Check {format_option('labels')} and {format_option('model')}."
            )
        if words is None:
            vocabulary = list_vocabulary(database, model_record.id)
            query_words = scorable_words = [word for word in vocabulary if word not in labels_by_word]
        else:
            query_words = list(
                dict.fromkeys(spell_words(database, model_record, load_word_list(words), exact=False))
            )
            scorable_words = filter_scorable_words(database, model_record, query_words, exact=False)
        request = NeighborRequest(model_record, scorable_words, k, candidates)
        pairs = find_neighbor_table(database, request).to_pydict()
        weights = compute_weights(database, model_record, pairs["word"], pairs["score"])
    votes_by_word: dict[str, list[Vote]] = defaultdict(list)
    for word, neighbor, weight in zip(pairs["word"], pairs["neighbor"], weights, strict=True):
        votes_by_word[word].append(Vote(neighbor, weight))
    return Rows(
        {"word": "string", "label": "string", "confidence": "double", "neighbors": "string"},
        [(word, *predict_label(votes_by_word[word], labels_by_word)) for word in query_words],
    )
