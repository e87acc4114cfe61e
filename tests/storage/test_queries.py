"""The typed queries on the shared tables, on a corpus that is small enough to count by hand."""

import numpy as np
import pytest

from simstore import Store
from simstore.storage import catalog, neighbors, vocabulary
from tests.support.database import get_database


@pytest.fixture(scope="module")
def database(tmp_path_factory):
    """Word ids: cat 0, dog 1, eats 2, runs 3. Cosine is 1 for cat and dog, and for eats and runs."""
    directory = tmp_path_factory.mktemp("queries")
    (directory / "corpus.txt").write_text("cat runs\ndog runs\ncat eats\ndog eats\n" * 2 + "dog\n")
    store = Store(directory / "store")
    store.ingest_corpus(directory / "corpus.txt", tokenizer="whitespace", min_count=1)
    store.solve("corpus", name="full", parameters={"weight": "count"})
    store.solve("corpus", name="partial", parameters={"weight": "count"}, words=1)
    store.blend("full", "partial", name="blend")
    return get_database(store)


def test_source_words_and_counts(database):
    source_id = database.get_source("corpus").id
    assert vocabulary.list_source_words(database, source_id) == ["cat", "dog", "eats", "runs"]
    assert vocabulary.load_source_word_counts(database, source_id)["count"].to_pylist() == [4, 5, 4, 4]
    assert vocabulary.has_source_word(database, "corpus", "cat")
    assert not vocabulary.has_source_word(database, "corpus", "bird")


def test_model_vocabulary(database):
    source_id, model_id = database.get_source("corpus").id, database.get_model("partial").id
    assert vocabulary.list_indexed_words(database, model_id) == ["dog"]
    assert vocabulary.filter_in_vocabulary(database, model_id, ["cat", "bird"]) == {"cat"}
    assert vocabulary.find_close_spellings(database, model_id, "rnus") == ["runs"]
    ranked_words = vocabulary.list_vocabulary_by_frequency(database, model_id, source_id)
    assert ranked_words == [("dog", True), ("cat", False), ("eats", False), ("runs", False)]
    assert vocabulary.list_vocabulary_by_frequency(database, model_id, source_id, 5) == [("dog", True)]


def test_load_neighbors_filters_by_word_and_rank(database):
    def load_rows(word_ids, max_rank=None):
        table = neighbors.load_neighbors(
            database, database.get_model("full").id, np.array(word_ids, np.int32), max_rank
        )
        return sorted((row["word_id"], row["rank"], row["neighbor_id"]) for row in table.to_pylist())

    assert load_rows([3, 0]) == [(0, 0, 0), (0, 1, 1), (3, 0, 3), (3, 1, 2)]
    assert load_rows([3, 0], max_rank=0) == [(0, 0, 0), (3, 0, 3)]
    assert load_rows([]) == []


def test_catalog_follows_dependencies_through_blends(database):
    assert catalog.list_model_sources(database, database.get_model("blend").id) == database.list_sources()
    assert catalog.get_model_dependencies(database) == {
        "full": [],
        "partial": [],
        "blend": ["full", "partial"],
    }
    assert catalog.get_word_selection(database, database.get_model("partial").id) == 1
