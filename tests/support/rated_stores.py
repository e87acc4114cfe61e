"""Builders of small stores whose scores a test can recompute from a dense matrix."""

import numpy as np


def write_tsv(store, filename, rows):
    """Write `rows` to a file beside the store's directory, and return its path."""
    path = store.path.parent / filename
    path.write_text("".join("\t".join(map(str, row)) + "\n" for row in rows), "utf-8")
    return path


def make_words(word_count):
    return [f"w{index:03}" for index in range(word_count)]


def add_counts(store, name, matrix, words=None, **options):
    """Ingest `matrix`, of shape (word_count, context_count), as the corpus `name`."""
    words = words or make_words(len(matrix))
    rows = [(words[i], f"c{j:03}", matrix[i][j]) for i, j in np.argwhere(matrix)]
    path = write_tsv(store, f"{name}.tsv", [("word", "context", "count"), *rows])
    return store.ingest_corpus(path, min_count=0, workers=1, **options)


def add_cosine_model(store, name, matrix, words=None, top=0):
    """Add the corpus `name`, and a model of the same name that scores the cosine of the rows of `matrix`."""
    add_counts(store, name, matrix, words)
    store.solve(name, "cosine", name=name, top=top, parameters={"weight": "count"}, workers=1)


def add_gold(store, name, rows, **options):
    return store.ingest_gold(write_tsv(store, f"{name}.tsv", rows), **options)


def compute_cosines(matrix):
    unit_rows = matrix / np.linalg.norm(matrix, axis=1, keepdims=True)
    return unit_rows @ unit_rows.T


def sample_id_pairs(word_count, pair_count, seed=0):
    """Return two arrays of word ids, which form distinct pairs with the lower id first."""
    first_ids, second_ids = np.triu_indices(word_count, 1)
    indices = np.random.default_rng(seed).permutation(len(first_ids))[:pair_count]
    return first_ids[indices], second_ids[indices]


def make_rated_rows(first_ids, second_ids, ratings):
    """Return the (word1, word2, rating) rows of a gold set, for the words of `make_words`."""
    return [
        (f"w{i:03}", f"w{j:03}", float(rating))
        for i, j, rating in zip(first_ids, second_ids, ratings, strict=True)
    ]


def get_result(results, model, metric, **column_values):
    """Return the only row of the table `results` that has `model`, `metric` and `column_values`."""
    expected = {"model": model, "metric": metric, **column_values}
    [row] = [row for row in results.to_pylist() if expected.items() <= row.items()]
    return row
