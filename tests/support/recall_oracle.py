"""A dictionary small enough to solve densely, and the formulas of Suzuki's paper as written."""

import numpy as np

# It has two cycles (a and b; f and g, with no exit), a self-reference (c), an undefined word (x), a word with
# two senses (d) and two words with the same definition (h and i).
TOY_ENTRIES = [
    ("a", "b c"),
    ("b", "a"),
    ("c", "c d x"),
    ("d", "a b b"),
    ("d", "e"),
    ("e", "x"),
    ("f", "g"),
    ("g", "f"),
    ("h", "a f"),
    ("i", "a f"),
    ("j", "y"),
]


def ingest_entries(store, entries=TOY_ENTRIES, name="toy", **options):
    """Ingest (headword, space-separated definition) `entries` as a dictionary."""
    file = store.path.parent / "entries.tsv"
    rows = [("headword", "definition"), *entries]
    file.write_text("".join(f"{headword}\t{definition}\n" for headword, definition in rows), "utf-8")
    return store.ingest_dictionary(file, name=name, tokenizer="whitespace", **options)


def count_definition_words(entries):
    """Return the sorted words, and their dense count matrix with a column for each headword."""
    words = sorted({word for headword, definition in entries for word in [headword, *definition.split()]})
    index_by_word = {word: index for index, word in enumerate(words)}
    counts = np.zeros((len(words), len(words)))
    for headword, definition in entries:
        for word in definition.split():
            counts[index_by_word[word], index_by_word[headword]] += 1
    return words, counts


def generate_zipfian_counts(seed, word_count, max_length):
    """Return random counts with a column for each headword. One word in ten has no definition."""
    random = np.random.default_rng(seed)
    weights = random.permutation(1 / np.arange(1, word_count + 1))
    counts = random.multinomial(random.integers(1, max_length + 1, word_count), weights / weights.sum()).T
    counts[:, 1:][:, random.random(word_count - 1) < 0.1] = 0
    return counts.astype(float)


def compute_dense_recall(counts, a=0.9, depths=None, prior=None):
    """Return the paper's A, C and S, each with a column for each headword."""

    def normalize_columns(matrix):
        return matrix / np.where(matrix.sum(0) > 0, matrix.sum(0), 1)

    A = normalize_columns(counts)
    if depths:
        C = sum(weight * np.linalg.matrix_power(A, n) for n, weight in enumerate(depths, 1))
    else:
        C = (1 - a) * A @ np.linalg.inv(np.eye(len(A)) - a * A)
    C = normalize_columns(np.where(C > 1e-15, C, 0))
    prior = np.ones(len(A)) if prior is None else prior
    d = C @ prior
    return A, C, prior[:, None] * (C.T @ (C / np.where(d > 0, d, 1)[:, None]))


def assert_within_precision(actual, expected):
    """Assert both the absolute and the relative precision of recall's scores."""
    np.testing.assert_allclose(actual, expected, rtol=0, atol=1e-6)
    np.testing.assert_allclose(actual, expected, rtol=1e-4, atol=1e-10)
