"""The counts of each relation, against worked examples and a naive implementation."""

from collections import Counter
from itertools import chain, permutations

import pytest

from simstore.sources.corpus import ingest
from simstore.sources.corpus.counting import accumulator
from tests.support.corpora import (
    ORACLE_RELATIONS,
    count_naively,
    fetch_counts,
    fetch_frequencies,
    generate_paragraphs,
    make_symmetric_counts,
    write_paragraphs,
    write_text_file,
)
from tests.support.database import fetch_rows


def write_random_corpus(directory, file_count):
    """Return the paths of `file_count` new files, and the expected counts by relation."""
    documents = [generate_paragraphs(seed) for seed in range(file_count)]
    paths = [
        write_paragraphs(directory / f"{index}.txt", document) for index, document in enumerate(documents)
    ]
    return paths, count_naively(chain.from_iterable(documents))


def test_relations_match_a_worked_example(store, tmp_path):
    path = write_text_file(tmp_path / "a.txt", "The cat saw a cat and dogs. Birds sing!\nDogs sing\n")
    source = store.ingest_corpus(path, relation=["window:2", "ngram:3", "sentence", "paragraph"], min_count=2)
    assert fetch_frequencies(store) == {"cat": 2, "see": 1, "dog": 2, "bird": 1, "sing": 2}
    assert fetch_counts(store, "window:2") == make_symmetric_counts(
        "cat see, cat cat, see cat, see dog, cat dog, bird sing, dog sing"
    )
    assert fetch_counts(store, "sentence") == make_symmetric_counts(
        "cat see, cat dog, see dog, bird sing, dog sing"
    )
    first_paragraph_counts = Counter(permutations(["cat", "see", "dog", "bird", "sing"], 2))
    assert fetch_counts(store, "paragraph") == first_paragraph_counts + make_symmetric_counts("dog sing")
    ngram_counts = fetch_counts(store, "ngram:3")
    cat_counts = {context: count for (word, context), count in ngram_counts.items() if word == "cat"}
    assert cat_counts == dict.fromkeys(["+1:see", "+2:cat", "-1:see", "-2:cat", "+1:dog"], 1)
    assert (source.summary["tokens"], source.summary["words hidden by min count 2"]) == (8, 2)


@pytest.mark.parametrize(("worker_count", "fits_in_memory"), [(1, True), (2, False)])
def test_counts_match_the_oracle_in_memory_and_on_disk(
    store, tmp_path, monkeypatch, worker_count, fits_in_memory
):
    monkeypatch.setattr(accumulator, "BYTES_PER_ENTRY", 1 if fits_in_memory else 10**15)
    monkeypatch.setattr(ingest, "_BLOCK_SIZE", 2000)
    paths, expected = write_random_corpus(tmp_path, 4)
    store.ingest_corpus(paths, relation=ORACLE_RELATIONS, workers=worker_count)
    assert {relation: fetch_counts(store, relation) for relation in ORACLE_RELATIONS} == expected


@pytest.mark.dask
def test_counts_match_the_oracle_on_dask(store, tmp_path, monkeypatch):
    from distributed import LocalCluster

    monkeypatch.setattr(ingest, "_BLOCK_SIZE", 2000)
    paths, expected = write_random_corpus(tmp_path, 3)
    with LocalCluster(n_workers=1, threads_per_worker=2, host="127.0.0.1", dashboard_address=None) as cluster:
        store.ingest_corpus(paths, relation="window:3", scheduler=cluster.scheduler_address)
    assert fetch_counts(store, "window:3") == expected["window:3"]


def test_labeled_context_stores_the_id_of_its_word(store, tmp_path):
    path = write_text_file(tmp_path / "a.txt", "猫が魚を調理する。犬が走る。")
    store.ingest_corpus(path, relation="case,ngram:2", pos="noun")
    query = "select context, word from _contexts left join _words using (source_id, word_id)"
    words = dict(fetch_rows(store, query))
    assert (words["を:調理する"], words["が:走る"], words["-1:猫"]) == ("調理", None, "猫")
