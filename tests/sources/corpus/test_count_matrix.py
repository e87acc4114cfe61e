"""Loading stored counts as a sparse matrix."""

from collections import Counter

import pytest

from simstore.errors import SimstoreError
from simstore.parallel import WorkerPool
from simstore.sources.corpus import count_matrix
from tests.support.corpora import count_naively, generate_paragraphs, write_paragraphs, write_text_file
from tests.support.database import get_database


def load_matrix(store, source, relation, min_count):
    workers = WorkerPool.from_options(1)
    return count_matrix.load_count_matrix(get_database(store), source, relation, min_count, workers)


@pytest.mark.parametrize("relation", ["window:3", "ngram:3"])
def test_matrix_matches_the_oracle_above_min_count(store, tmp_path, monkeypatch, relation):
    monkeypatch.setattr(count_matrix, "_ROWS_PER_QUERY", 50)
    paragraphs, min_count = generate_paragraphs(0), 15
    path = write_paragraphs(tmp_path / "a.txt", paragraphs)
    source = store.ingest_corpus(path, relation="window:3,ngram:3", min_count=min_count)
    all_counts = count_naively(paragraphs)[relation]
    frequencies = Counter(word for sentences in paragraphs for words in sentences for word in words)
    context_totals = Counter(context for _, context in all_counts.elements())
    context_frequencies = frequencies if relation == "window:3" else context_totals
    expected = {
        (word, context): count
        for (word, context), count in all_counts.items()
        if min(frequencies[word], context_frequencies[context]) >= min_count
    }
    assert 0 < len(expected) < len(all_counts)

    counts = load_matrix(store, source, relation, None)
    words, contexts = counts.words.to_pylist(), counts.contexts.to_pylist()
    entries = counts.matrix.todok().items()
    assert {(words[row], contexts[column]): count for (row, column), count in entries} == expected
    assert counts.matrix.has_sorted_indices
    assert counts.frequencies.tolist() == [frequencies[word] for word in words]
    context_words = [context.rpartition(":")[2] for context in contexts]
    assert counts.context_words.tolist() == [
        words.index(word) if word in words else -1 for word in context_words
    ]


@pytest.mark.parametrize(
    ("relation", "min_count", "message"),
    [
        ("sentence", 1, "no counts for relation=sentence. Choose from: window:5; .* relation='sentence'"),
        (None, 2, "no window:5 counts among words with a frequency of 2 or more"),
    ],
)
def test_missing_counts_raise_an_error(store, tmp_path, relation, min_count, message):
    source = store.ingest_corpus(write_text_file(tmp_path / "a.txt", "dogs bark"))
    with pytest.raises(SimstoreError, match=message):
        load_matrix(store, source, relation, min_count)
