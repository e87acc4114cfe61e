"""Helpers that write test corpora, query the stored counts and compute the expected ones."""

import random
from collections import Counter
from itertools import permutations

from tests.support.database import fetch_rows
from tests.support.paths import TEST_DATA

SAMPLE_DIRECTORY = TEST_DATA / "corpora"
# The relations that `count_naively` implements.
ORACLE_RELATIONS = ["window:3", "ngram:3", "sentence", "paragraph"]


def write_text_file(path, text):
    """Write `text` to `path` as UTF-8, and return `path`."""
    path.parent.mkdir(exist_ok=True)
    path.write_text(text, "utf-8")
    return path


def fetch_counts(store, relation, source_pattern="%"):
    """Return the stored counts by (word, context), asserting that no pair is stored twice."""
    query = "select word, context, count from cooccurrences where relation = ? and source like ?"
    rows = fetch_rows(store, query, [relation, source_pattern])
    counts = {(word, context): count for word, context, count in rows}
    assert len(counts) == len(rows)
    return counts


def fetch_frequencies(store, source_pattern="%"):
    return dict(fetch_rows(store, "select word, count from words where source like ?", [source_pattern]))


def make_symmetric_counts(pairs_text):
    """Count each pair of a string such as "a b, a c" once in each direction."""
    pairs = [tuple(pair.split()) for pair in pairs_text.split(",")]
    return Counter(pairs + [pair[::-1] for pair in pairs])


def generate_paragraphs(seed, paragraph_count=120):
    """Return random paragraphs. A paragraph is a list of sentences, and a sentence is a list of words."""
    rng = random.Random(seed)
    words = [f"w{number}" for number in range(seed, seed + 30)]
    return [
        [rng.choices(words, range(30, 0, -1), k=rng.randint(0, 9)) for _ in range(rng.randint(0, 3))]
        for _ in range(paragraph_count)
    ]


def write_paragraphs(path, paragraphs):
    lines = (" ".join(" ".join(words) + " !" for words in sentences) for sentences in paragraphs)
    return write_text_file(path, "\n".join(lines))


def count_naively(paragraphs):
    """Count each of `ORACLE_RELATIONS` with nested loops."""
    counts = {relation: Counter() for relation in ORACLE_RELATIONS}
    for sentences in paragraphs:
        counts["paragraph"].update(permutations({word for words in sentences for word in words}, 2))
        for words in sentences:
            counts["sentence"].update(permutations(set(words), 2))
            for (index, word), (context_index, context) in permutations(enumerate(words), 2):
                offset = context_index - index
                counts["window:3"].update([(word, context)] * (abs(offset) <= 3))
                counts["ngram:3"].update([(word, f"{offset:+}:{context}")] * (abs(offset) < 3))
    return counts
