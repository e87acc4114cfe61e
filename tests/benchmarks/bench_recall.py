"""Times `recall` on real dictionaries against SciPy's sparse LU, and its lookups in each interface."""

import itertools
import time

import numpy as np
import scipy.sparse as sparse
from scipy.sparse.linalg import splu

from tests.support.database import fetch_rows

SAMPLE_SIZE = 128


def solve_with_sparse_lu(A, sample, a=0.9):
    """Return the columns `sample` of S by LU factorization, and the seconds extrapolated to all words."""
    start_time = time.perf_counter()
    size = A.shape[0]
    factors = splu(sparse.csc_array(sparse.eye_array(size) - a * A), permc_spec="MMD_AT_PLUS_A")

    def invert_nonzero(values):
        return np.divide(1, values, out=np.zeros(size), where=values > 1e-12)

    normalized = A @ sparse.diags_array(invert_nonzero(A.T @ factors.solve(np.ones(size), trans="T")))
    weights = invert_nonzero(factors.solve(normalized.sum(axis=1)))
    setup_end_time = time.perf_counter()
    columns = factors.solve(normalized[:, sample].toarray())
    scores = normalized.T @ factors.solve(weights[:, None] * columns, trans="T")
    return scores, setup_end_time - start_time + (time.perf_counter() - setup_end_time) * size / len(sample)


def run_solve(bench, store, source):
    return bench.run_command(store, "solve", source, "--replace")


def benchmark_against_sparse_lu(bench, store):
    source = bench.ensure_source(
        store,
        "dictionary",
        "wordnet_nouns",
        bench.data_directory / "dictionaries/wordnet-nouns-tokenized.tsv.gz",
        "--tokenizer",
        "whitespace",
    )
    run_solve(bench, store, source)
    model = f"{source}_recall"
    stored_scores, words, _ = store.matrix(model)
    links, _, contexts = store.matrix(model, "A")
    links = links.tocoo()
    A = sparse.csc_array(
        (links.data, (np.searchsorted(words, contexts)[links.col], links.row)), stored_scores.shape
    )
    sample = np.random.default_rng(0).choice(np.unique(links.row), SAMPLE_SIZE, replace=False)

    results = [run_solve(bench, store, source)]
    reference_scores, peer_seconds = solve_with_sparse_lu(A, sample)
    results += [run_solve(bench, store, source) for _ in range(2)]
    for column, word in zip(reference_scores.T, sample, strict=True):
        row = stored_scores[[word]]
        np.testing.assert_allclose(row.data, column[row.indices], rtol=1e-4)
        column[word] = 0
        np.testing.assert_allclose(
            row.data[row.indices != word].min(), np.sort(column)[-row.nnz + 1], rtol=1e-4
        )
    bench.report_result(
        f"`solve`, recall, {len(words):,} English nouns",
        float(np.median([result.seconds for result in results])),
        peer=f"sparse LU, from {SAMPLE_SIZE} words",
        peer_seconds=peer_seconds,
        gigabytes=max(result.gigabytes for result in results),
        times=80,
        memory=1.5,
    )


def benchmark_lookups(bench, store, source, solve_seconds):
    model = f"{source}_recall"
    words = [
        word
        for (word,) in fetch_rows(store, "select word from neighbors where model = ? and rank = 1", [model])
    ]
    pairs = np.random.default_rng(0).choice(sorted(words), (100_000, 2)).tolist()
    pair_cycle = itertools.cycle(pairs)
    with store.reading():
        for label, query, under in [
            ("`nearest`", "from nearest('{0}', model := '{2}')", 0.01),
            ("a pair outside the stored neighbours", "select similarity('{0}', '{1}', model := '{2}')", 0.5),
            ("`shared_contexts`", "from shared_contexts('{0}', '{1}', model := '{2}')", None),
        ]:
            seconds = bench.measure_median(
                lambda query=query: fetch_rows(store, query.format(*next(pair_cycle), model)), runs=15
            )
            bench.report_result(f"SQL: {label}", seconds, under=under)
        lateral = f"select count(*) from unnest(?) as t(w), nearest(w, model := '{model}')"
        bench.report_result(
            "SQL: `nearest` of 10,000 words",
            bench.measure_median(lambda: fetch_rows(store, lateral, [words[:10_000]])),
        )
    bench.report_result(
        "Python: `neighbors`", bench.measure_median(lambda: store.neighbors(next(pair_cycle)[0], model=model))
    )
    for command, count, under in [("neighbors", 1, 0.5), ("similarity", 2, None), ("explain", 2, None)]:
        arguments = [command, *pairs[0][:count], "--model", model]
        bench.report_result(
            f"CLI: `{command}`",
            bench.measure_median(lambda arguments=arguments: bench.run_command(store, *arguments)),
            under=under,
        )
    file = bench.work_directory / "pairs.tsv"
    file.write_text("word1\tword2\n" + "".join(f"{a}\t{b}\n" for a, b in pairs), "utf-8")
    arguments = ["similarity", "--pairs", file, "--model", model, "--output", "csv"]
    seconds = bench.measure_median(lambda: bench.run_command(store, *arguments), runs=3, warm_up=False)
    bench.report_result(
        "CLI: `--pairs`, 100,000 random",
        seconds,
        peer="solving the model",
        peer_seconds=solve_seconds,
        times=1,
    )


def benchmark_solve(bench, source, path):
    """Solve a dictionary in a separate store, and return `(store, source, seconds)`."""
    store = bench.open_store(f"recall_{source}")
    result = run_solve(bench, store, bench.ensure_source(store, "dictionary", source, path))
    [(word_count,)] = fetch_rows(store, "select words from models")
    bench.report_result(
        f"`solve`, recall, {path.name} ({word_count:,} words)", result.seconds, gigabytes=result.gigabytes
    )
    return store, source, result.seconds


def run_benchmarks(bench):
    benchmark_against_sparse_lu(bench, bench.open_store("recall"))
    benchmark_solve(bench, "wnja_all", bench.data_directory / "dictionaries/wnja-all.tsv.gz")
    benchmark_solve(bench, "wordnet", bench.wordnet_directory)
    benchmark_solve(bench, "kyoto_leads", bench.data_directory / "corpora/kyoto-leads.tsv.gz")
    benchmark_lookups(
        bench, *benchmark_solve(bench, "wnja_nouns", bench.data_directory / "dictionaries/wnja-nouns.tsv.gz")
    )
