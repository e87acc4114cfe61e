"""A loaded model: loading it, stored neighbours beside one NumPy product, and single pairs."""

import random
from itertools import compress

import numpy as np

from tests.benchmarks.bench_dense import ingest_random_vectors

_CALL_COUNT = 500


def measure_calls(bench, *functions_and_arguments):
    """Return the median time of one call, for each (function, list of argument tuples)."""
    loops = [
        lambda function=function, calls=calls: [function(*arguments) for arguments in calls]
        for function, calls in functions_and_arguments
    ]
    return [seconds / _CALL_COUNT for seconds in bench.measure_medians(*loops)]


def report_model(bench, store, name, max_pair_seconds):
    seconds = bench.measure_median(lambda: store.model(name), runs=3)
    model, generator = store.model(name), random.Random(0)
    bench.report_result(f"`store.model`: {name}, {len(model):,} words", seconds, under=1)
    candidates = [generator.sample(model.words, 2) for _ in range(4 * _CALL_COUNT)]
    is_scored = store.similarities(candidates, model=name)["score"].is_valid().to_pylist()
    pairs = list(compress(candidates, is_scored))[:_CALL_COUNT]  # A blend lacks some pairs.
    [seconds] = measure_calls(bench, (model.similarity, pairs))
    bench.report_result(f"`model.similarity`: {name}", seconds, under=max_pair_seconds)


def run_benchmarks(bench):
    store = bench.open_store("dense")
    source, rows = ingest_random_vectors(bench, store, 50_000, 300)
    name = bench.ensure_model(store, source, "cosine", name=source)
    report_model(bench, store, name, 1e-4)
    indices = random.Random(0).sample(range(len(rows)), _CALL_COUNT)
    seconds, peer_seconds = measure_calls(
        bench,
        (store.model(name).most_similar, [(f"w{index}",) for index in indices]),
        (np.dot, [(rows, rows[index]) for index in indices]),
    )
    bench.report_result(
        "`model.most_similar`, stored", seconds, peer="one NumPy product", peer_seconds=peer_seconds, times=20
    )

    store = bench.open_store("loaded_model")
    dictionary = bench.ensure_source(store, "dictionary", "glosses", bench.wordnet_directory)
    thesaurus = bench.ensure_source(store, "thesaurus", "wordnet", bench.wordnet_directory)
    parts = {
        bench.ensure_model(store, dictionary, "cosine", "--top", "20"): 1e-4,
        bench.ensure_model(store, thesaurus, "wu_palmer", "--top", "20"): 1e-4,
        bench.ensure_model(store, dictionary, "recall", "--top", "20"): 2e-3,
    }
    store.blend(*parts, name="blend", top=0, replace=True)
    for name, max_pair_seconds in (parts | {"blend": 2e-3}).items():
        report_model(bench, store, name, max_pair_seconds)
