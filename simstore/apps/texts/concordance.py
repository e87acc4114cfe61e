"""The `concordance` command: the occurrences of a word, or of a pair of words, in their context."""

from collections.abc import Iterator, Sequence
from itertools import batched, islice, pairwise
from typing import NamedTuple

from simstore.apps.texts.spans import locate_tokens
from simstore.errors import SimstoreError
from simstore.query.validation import check_positive
from simstore.sources.documents.index import iter_indexed_words
from simstore.sources.documents.lookup import find_document_ids
from simstore.sources.documents.tables import get_document_source, load_documents
from simstore.sources.tokenizers import load_tokenizer
from simstore.storage.database import Database
from simstore.storage.records import Source
from simstore.text.normalization import normalize_word, preserve_case, replace_surrogates
from simstore.text.tokenizer import Tokenizer
from simstore.types import Rows

_WORD_COLUMNS = ("id", "before", "word", "after")
_PAIR_COLUMNS = ("id", "before", "first", "between", "second", "after")
_DOCUMENTS_PER_BATCH = 200


class _Pattern(NamedTuple):
    words: list[str]  # The words of consecutive tokens.
    indexed_words: list[str]  # Those that the inverted index has. Empty for a stop word.


class _Occurrence(NamedTuple):
    start: int  # Character offsets in the document.
    stop: int
    pattern_index: int


def find_concordance(
    database: Database, word: str, other: str | None = None, *, documents: str, k: int = 20, width: int = 30
) -> Rows:
    """Return the first `k` rows in document order, with at most `width` characters of context on each side.

    Without `other`, a row is an occurrence of `word`: `id, before, word, after`. With `other`, a row is a
    document's closest pair of occurrences, in text order: `id, before, first, between, second, after`.
    """
    check_positive("k", k)
    check_positive("width", width)
    with database.open_connection():
        source = get_document_source(database, documents)
        tokenizer = load_tokenizer(database, source)
        patterns = [
            _parse_pattern(database, source, tokenizer, text) for text in (word, other) if text is not None
        ]
        rows = (
            (document_id, *_split_context(text, occurrences, width))
            for document_id, text in _iter_candidates(database, source, patterns)
            for occurrences in _group_occurrences(_find_occurrences(tokenizer, text, patterns), len(patterns))
        )
        columns = _WORD_COLUMNS if other is None else _PAIR_COLUMNS
        return Rows(dict.fromkeys(columns, "string"), list(islice(rows, k)))


def _parse_pattern(database: Database, source: Source, tokenizer: Tokenizer, text: str) -> _Pattern:
    """An indexed word is not tokenized, since a word out of context may split differently."""
    text = replace_surrogates(text)
    with preserve_case(tokenizer.keep_case):
        word = normalize_word(text)
    if find_document_ids(database, source, [word]):
        return _Pattern([word], [word])
    if not (words := [token.word for token in tokenizer.tokenize_text(text) if token.word]):
        raise SimstoreError(f"Invalid word {text!r}: it has no tokens. Pass a word or a phrase.")
    [indexed_words] = iter_indexed_words(tokenizer, [text])
    while tokenizer.name == "japanese" and indexed_words and words[-1] != indexed_words[-1]:
        words.pop()  # An inflectional ending: 食べました finds every form of 食べる.
    return _Pattern(words, indexed_words)


def _iter_candidates(
    database: Database, source: Source, patterns: Sequence[_Pattern]
) -> Iterator[tuple[str, str]]:
    """Yield the id, and the title and text, of each document that has the indexed words of `patterns`."""
    words = [word for pattern in patterns for word in pattern.indexed_words]
    document_ids = find_document_ids(database, source, words) if words else range(source.summary["documents"])
    for batch in batched(document_ids, _DOCUMENTS_PER_BATCH, strict=False):
        for row in load_documents(database, source, batch).to_pylist():
            yield row["id"], "\n".join(filter(None, (row["title"], row["text"])))


def _find_occurrences(tokenizer: Tokenizer, text: str, patterns: Sequence[_Pattern]) -> list[_Occurrence]:
    """Return the sorted occurrences of `patterns`. Each line is tokenized alone, as it was for the index."""
    occurrences: list[_Occurrence] = []
    line_start = 0
    for line in text.split("\n"):
        tokens = [token for token in tokenizer.tokenize_text(line) if token.word]
        words = [token.word for token in tokens]
        matches = [
            (start, start + len(pattern.words) - 1, pattern_index)
            for pattern_index, pattern in enumerate(patterns)
            for start in range(len(words))
            if words[start : start + len(pattern.words)] == pattern.words
        ]
        if matches:
            spans = locate_tokens(line, [token.surface for token in tokens])
            occurrences += (
                _Occurrence(line_start + spans[first][0], line_start + spans[last][1], pattern_index)
                for first, last, pattern_index in matches
            )
        line_start += len(line) + 1
    return sorted(occurrences)


def _group_occurrences(occurrences: list[_Occurrence], pattern_count: int) -> list[Sequence[_Occurrence]]:
    """Return each occurrence alone or, for two patterns, only the closest pair that does not overlap."""
    if pattern_count == 1:
        return [[occurrence] for occurrence in occurrences]
    pairs = [
        (first, second)
        for first, second in pairwise(occurrences)
        if first.pattern_index != second.pattern_index and first.stop <= second.start
    ]
    return [min(pairs, key=lambda pair: pair[1].start - pair[0].stop)] if pairs else []


def _split_context(text: str, occurrences: Sequence[_Occurrence], width: int) -> list[str]:
    """Return the context before, each occurrence with the text between them, and the context after."""
    bounds = [offset for start, stop, _ in occurrences for offset in (start, stop)]
    bounds = [max(bounds[0] - width, 0), *bounds, bounds[-1] + width]
    cells = [text[start:stop] for start, stop in pairwise(bounds)]
    if len(occurrences) == 2 and len(cells[2]) > 2 * width:
        cells[2] = f"{cells[2][:width]}…{cells[2][-width:]}"
    return [cell.replace("\r", "").replace("\n", " ").replace("\t", " ") for cell in cells]
