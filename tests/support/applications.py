"""Small stores for the query and application tests, and their reference scores from dense formulas."""

import csv
import io
from functools import cache

import numpy as np

from simstore import Store
from tests.support.corpora import write_text_file
from tests.support.recall_oracle import (
    TOY_ENTRIES,
    compute_dense_recall,
    count_definition_words,
    ingest_entries,
)
from tests.support.vector_oracle import compute_indirect_scores, make_words, write_counts

TOP = 8  # Small enough that some requests exceed the stored lists.
WORDS = make_words(24)
TOPICS = np.arange(24) % 3  # The topic of each word.
_rng = np.random.default_rng(1)
# Shape (24, 15): three topics of five contexts each, plus noise.
COUNTS = 1.0 * _rng.integers(1, 40, (24, 15)) * (TOPICS[:, None] == np.arange(15) % 3)
COUNTS += _rng.integers(1, 12, (24, 15)) * (_rng.random((24, 15)) < 0.3)
# A zero, an infinite and a negative floor. `skew` is also asymmetric.
FLOORS = {"cosine": 0, "l2": -np.inf, "skew": np.log(0.01)}
MEASURES = tuple(FLOORS)
SCORES = {measure: compute_indirect_scores(measure, COUNTS, "count") for measure in MEASURES}

# Words that a parser, a spreadsheet or a terminal could misinterpret.
SPECIAL_WORDS = [
    "null",
    "nan",
    "n/a",
    "1e5",
    "007",
    "=1+1",
    "it's",
    "<b>",
    "[red]",
    "レベル",
    "cpu",
    "悲しい",
]
TOY_WORDS, _toy_counts = count_definition_words(TOY_ENTRIES)
TOY_SCORES = compute_dense_recall(_toy_counts)[2]  # Indexed by [neighbour, query word].


@cache
def get_topic_store(directory):
    """Return a store of `COUNTS` with a model named after each of `MEASURES`. Copy it before modifying it."""
    store = Store(directory / "topics")
    write_counts(store, COUNTS, contexts=make_words(15, "c"))
    for measure in MEASURES:
        store.solve("c", measure, name=measure, top=TOP, parameters={"weight": "count"})
    return store


@cache
def get_lookup_store(directory):
    """Return a shared store of three recall models.

    `toy_recall` stores two neighbours for each word, `subset` stores lists only for "a" and "h", and
    `special_recall` has `SPECIAL_WORDS`.
    """
    store = Store(directory / "lookups")
    ingest_entries(store)
    store.solve("toy", top=2)
    store.solve("toy", name="subset", words=["A", "h"])
    ingest_entries(store, [(word, "p q") for word in SPECIAL_WORDS], name="special")
    store.solve("special", top=20)
    return store


def rank_neighbors(measure, word_id, candidate_ids=None):
    """Return the ids of a word's neighbours in `SCORES`, nearest first."""
    scores = SCORES[measure][word_id]
    neighbor_ids = [
        candidate_id
        for candidate_id in candidate_ids or range(len(WORDS))
        if candidate_id != word_id and scores[candidate_id] > FLOORS[measure]
    ]
    return sorted(neighbor_ids, key=lambda neighbor_id: (-scores[neighbor_id], neighbor_id))


def compute_reference_weights(measure):
    """Return weights of shape (24, 24). Under each of `MEASURES`, a word's maximum is its self-score."""
    scores = SCORES[measure]
    max_scores = scores.diagonal()[:, None]
    if np.isfinite(floor := FLOORS[measure]):
        return (scores - floor) / (max_scores - floor)
    last_scores = [
        [scores[word_id, rank_neighbors(measure, word_id)[TOP - 1]]] for word_id in range(len(WORDS))
    ]
    return np.exp((scores - max_scores) / (max_scores - last_scores))


def solve_complete_graph(store, words):
    """Solve a cosine model in which all of `words` are neighbours of each other."""
    counts = 1.0 + np.random.default_rng(0).integers(50, size=(len(words), 3))
    write_counts(store, counts, sorted(words), make_words(3, "c"), "c")
    store.solve("c", "cosine", parameters={"weight": "count"})


def solve_sudachi(store):
    """Solve a thesaurus in which 概要 and 概略 expand to 粗筋 one way, and 概要 is also grouped with 骨子."""
    rows = [(1, 0, "概要"), (1, 0, "概略"), (1, 1, "粗筋"), (2, 0, "概要"), (2, 0, "骨子")]
    text = "".join(f"{group:06},1,{mark},1,0,0,0,(),{word},,\n" for group, mark, word in rows)
    store.ingest_thesaurus(write_text_file(store.path.parent / "sudachi.txt", text))
    store.solve("sudachi")


def read_csv_rows(path):
    return list(csv.reader(io.StringIO(path.read_bytes().decode("utf-8-sig"), newline="")))


def to_tuples(table):
    return [tuple(row.values()) for row in table.to_pylist()]
