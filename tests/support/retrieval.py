"""Seeded collections for the retrieval tests, and a dense oracle for soft BM25."""

import itertools
import json

import numpy as np

WORDS = ["".join(letters) for letters in itertools.product("abcdef", "ghijk")]


def make_texts(count, max_length, seed):
    rng = np.random.default_rng(seed)
    probabilities = 1 / np.arange(1, len(WORDS) + 1)
    return [
        " ".join(rng.choice(WORDS, rng.integers(1, max_length + 1), p=probabilities / probabilities.sum()))
        for _ in range(count)
    ]


def write_texts(path, texts, prefix):
    rows = ({"_id": f"{prefix}{index}", "text": text} for index, text in enumerate(texts))
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return path


def ingest_texts(store, directory, texts, name="docs", prefix="d", **options):
    path = write_texts(directory / f"{name}.jsonl", texts, prefix)
    return store.ingest_documents(path, tokenizer="whitespace", workers=1, **options)


def ingest_judgments(store, directory, queries, grades):
    """`grades` maps each query's id, `q0` and so on, to its grades by document id."""
    lines = (f"{query} 0 {name} {grade}\n" for query, row in grades.items() for name, grade in row.items())
    (directory / "qrels.txt").write_text("".join(lines))
    paths = [write_texts(directory / "judged.jsonl", queries, "q"), directory / "qrels.txt"]
    return store.ingest_gold(paths, format="qrels", replace=True)[0]


def compute_soft_bm25(texts, query_words, get_weight):
    """Return each text's score. `get_weight(query_word, word)` is the weight of a match."""
    counts = np.array([[text.split().count(word) for word in WORDS] for text in texts])
    norms = 1.2 * (0.25 + 0.75 * counts.sum(axis=1) / counts.sum(axis=1).mean())
    scores = np.zeros(len(texts))
    for query_word in query_words:
        weights = np.array([get_weight(query_word, word) for word in WORDS])
        frequencies, best_weights = counts @ weights, ((counts > 0) * weights).max(axis=1)
        idf = np.log(1 + (len(texts) - best_weights.sum() + 0.5) / (best_weights.sum() + 0.5))
        scores += idf * frequencies / (frequencies + norms) * np.sqrt(best_weights)
    return scores
