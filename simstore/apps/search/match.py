"""Ranking of example sentences by their word alignment with a text."""

from collections.abc import Iterable

from simstore.apps.search.alignment import MAX_ALIGNED_WORDS, align_texts
from simstore.apps.search.examples import read_examples
from simstore.errors import SimstoreError
from simstore.io.files import open_input_file
from simstore.io.options import ReadOptions
from simstore.parallel import WorkerPool
from simstore.query.resolver import spell_words
from simstore.query.tokenization import load_query_tokenizer
from simstore.query.validation import check_positive
from simstore.query.weights import compute_weight_matrix
from simstore.storage.database import Database
from simstore.storage.records import Model
from simstore.text.negation import PolarWord, extract_polar_word_lists
from simstore.text.normalization import replace_surrogates
from simstore.types import FloatArray, Rows, WordList

_RESULT_COLUMNS = {
    "rank": "int32",
    "score": "double",
    "line": "int64",
    "example": "string",
    "translation": "string",
    "alignment": "string",
}


def match_examples(
    database: Database,
    /,
    text: str,
    examples: WordList,
    *,
    model: str | None = None,
    k: int = 10,
    workers: int | None = None,
    format: str | None = None,
    encoding: str | None = None,
    sheet: str | int | None = None,
    columns: str | Iterable[str | int] | None = None,
) -> Rows:
    """Return `rank, score, line, example, translation, alignment` for the top `k` examples.

    Content words are aligned one to one for the maximum total weight, so the same words in any order score 1.
    A negated word and an affirmed word have a tenth of their usual weight.
    `examples` is a list of sentences or of (sentence, translation), or a table that is read with `format`,
    `encoding`, `sheet` and `columns`.
    """
    check_positive("k", k)
    model_record = database.get_model(model)
    read_options = ReadOptions.from_arguments(format, encoding, sheet, columns)
    parsed_examples = read_examples(open_input_file(examples, read_options))
    texts = list(map(replace_surrogates, [text, *(example.text for example in parsed_examples)]))
    tokenizer = load_query_tokenizer(database, model_record, texts)
    query_words, *sentences = extract_polar_word_lists(tokenizer, texts)
    if not 0 < len(query_words) <= MAX_ALIGNED_WORDS:
        raise SimstoreError(
            f"Invalid text: it has {len(query_words):,} content words, expected 1 to {MAX_ALIGNED_WORDS:,}."
        )
    word_indices: dict[PolarWord, int] = {}
    encoded_sentences = [
        [word_indices.setdefault(word, len(word_indices)) for word in words] for words in sentences
    ]
    target_words = list(word_indices)
    weights = _compute_word_weights(
        database, model_record, query_words, target_words, WorkerPool.from_options(workers)
    )
    rows = []
    for rank, match in enumerate(align_texts(query_words, target_words, weights, encoded_sentences, k), 1):
        line, example_text, translation = parsed_examples[match.text_index]
        rows.append((rank, match.score, line, example_text, translation or None, match.alignment))
    return Rows(_RESULT_COLUMNS, rows)


def _compute_word_weights(
    database: Database,
    model: Model,
    query_words: list[PolarWord],
    target_words: list[PolarWord],
    workers: WorkerPool,
) -> FloatArray:
    """Return weights of shape (query_count, target_count)."""
    spellings = spell_words(database, model, [word for word, _ in query_words + target_words], exact=False)
    queries, targets = spellings[: len(query_words)], spellings[len(query_words) :]
    column_by_word = {word: column for column, word in enumerate(dict.fromkeys(targets))}
    weights = compute_weight_matrix(database, model, queries, list(column_by_word), workers)
    return weights[:, [column_by_word[word] for word in targets]]
