"""Exact top-100 of every word under the vector measures, beside peers on the same matrix and all cores."""

import os
import time

import numpy as np
import pyarrow as pa
import similaripy
from scipy.sparse import csr_matrix
from scipy.spatial.distance import cdist
from scipy.special import rel_entr
from sklearn.metrics import pairwise_distances
from sklearn.preprocessing import normalize
from sparse_dot_topn import sp_matmul_topn

from simstore.measures import registry
from simstore.measures.context import StoreBuildContext
from simstore.measures.parameters import parse_settings
from simstore.measures.vector.measure import build_cosine_model
from simstore.measures.vector.search import inverted_index, pair_kernel, prefilter
from simstore.parallel import WorkerPool
from tests.support.database import fetch_rows, get_database

TOP, CORES = 100, os.process_cpu_count()


def time_call(call):
    started = time.perf_counter()
    result = call()
    return time.perf_counter() - started, result


class TimedSearch:
    """simstore's search, timed like the peers: from the weighted matrix to the top-k lists."""

    def __init__(self, context, name, **settings):
        measure = registry.get_measure(name)
        settings = parse_settings(name, measure.list_parameters(context.source.kind), settings)
        self.scorer = scorer = measure.build_model(context, settings).scorer
        self.name, self.ids = name, np.flatnonzero(scorer.in_vocabulary)
        self.matrix = csr_matrix(scorer.vectors.drop_empty_rows())
        self.seconds, self.neighbors = time_call(lambda: scorer.find_top_k(self.ids, TOP, context.workers))

    def time_peer(self, search, row_stride):
        """Check the peer's scores on a sample of rows, and return its extrapolated seconds."""
        rows = np.arange(0, len(self.ids), row_stride, dtype=np.int32)
        setup_seconds = time_call(lambda: search(rows[:1]))[0]  # Counted once.
        seconds, peer_scores = time_call(lambda: search(rows))
        seconds = setup_seconds + (seconds - setup_seconds) * len(self.ids) / len(rows)
        scores = np.column_stack([self.neighbors.self_scores, self.neighbors.scores])[rows]
        for actual, reference in zip(
            scores, np.split(peer_scores.data, peer_scores.indptr[1:-1]), strict=True
        ):
            np.testing.assert_allclose(np.sort(reference[reference > 0])[::-1], actual[actual > 0], rtol=5e-4)
        return seconds

    def time_similaripy(self, row_stride):
        matrix, search = self.matrix.astype(np.float32), getattr(similaripy, self.name)
        options = {"k": TOP + 1, "verbose": False, "format_output": "csr"}  # It also lists the query.
        return self.time_peer(lambda rows: search(matrix, target_rows=rows, **options)[rows], row_stride)

    def time_sparse_dot_topn(self, row_stride):
        matrix = normalize(self.matrix).astype(np.float32)
        transposed = matrix.T.tocsr()
        return self.time_peer(
            lambda rows: sp_matmul_topn(matrix[rows], transposed, TOP + 1, n_threads=CORES), row_stride
        )

    def time_reference(self):
        """Check a sample against scikit-learn or SciPy, and return their extrapolated seconds."""
        rng, words = np.random.default_rng(0), len(self.ids)
        sizes = (100, words) if self.name == "l1" else (20, 100)
        rows, columns = (rng.choice(words, size, replace=False) for size in sizes)
        x, y = self.matrix[rows], self.matrix[columns]
        if self.name == "l1":  # scikit-learn uses all cores.
            seconds, distances = time_call(lambda: pairwise_distances(x, y, metric="manhattan"))
        else:
            x, y = x.toarray(), y.toarray()
            seconds, distances = time_call(
                lambda: (
                    cdist(x, y, "jensenshannon") ** 2
                    if self.name == "jensen_shannon"
                    else np.array([rel_entr(y, 0.99 * p + 0.01 * y).sum(axis=1) for p in x])
                )
            )
            seconds /= CORES
        sampled_pairs = np.repeat(self.ids[rows], len(columns)), np.tile(self.ids[columns], len(rows))
        np.testing.assert_allclose(
            -self.scorer.score_ids(*sampled_pairs, WorkerPool.from_options()), distances.ravel(), atol=1e-9
        )
        return seconds * words**2 / distances.size


def make_build_context(store, source):
    return StoreBuildContext(get_database(store), store.source(source), WorkerPool.from_options())


def compare_with_similaripy(bench, search_run, label, row_stride, **target):
    work = f"`{search_run.name}` top-{TOP}, {label}, {len(search_run.ids):,} words"
    sample = f", timed on 1 row in {row_stride}" * (row_stride > 1)
    seconds = search_run.time_similaripy(row_stride)
    bench.report_result(work, search_run.seconds, peer=f"similaripy{sample}", peer_seconds=seconds, **target)
    return seconds


def report_solve_command(bench, store, source, measure, *options, **peer):
    result = bench.run_command(store, "solve", source, "--measure", measure, "--replace", *options)
    work = f"`{' '.join(['solve', source, '--measure', measure, *options])}`, the whole command"
    bench.report_result(work, result.seconds, gigabytes=result.gigabytes, memory=2, **peer)


def report_cosine(bench, store, source):
    """Report the medians of three alternating runs, and return simstore's seconds."""
    context, timings = make_build_context(store, source), []
    for _ in range(3):
        search_run = TimedSearch(context, "cosine")
        timings.append(
            [search_run.seconds, search_run.time_similaripy(5), search_run.time_sparse_dot_topn(5)]
        )
    median_seconds, *peer_medians = np.median(timings, axis=0)
    work = f"`cosine` top-{TOP}, {source}, {len(search_run.ids):,} words"
    for peer, seconds in zip(("similaripy", "sparse_dot_topn"), peer_medians, strict=True):
        bench.report_result(
            work, median_seconds, peer=f"{peer}, timed on 1 row in 5", peer_seconds=seconds, times=3
        )
    report_solve_command(
        bench, store, source, "cosine", peer="the faster one's search alone", peer_seconds=min(peer_medians)
    )
    return median_seconds


def report_corpus(bench, store, source):
    context, cosine_seconds = make_build_context(store, source), report_cosine(bench, store, source)
    for name in ("jaccard", "dice"):
        peer_seconds = compare_with_similaripy(bench, TimedSearch(context, name), source, 10, times=3)
        report_solve_command(
            bench, store, source, name, peer="similaripy's search alone", peer_seconds=peer_seconds
        )
    for name in ("l1", "jensen_shannon", "skew"):
        search_run = TimedSearch(context, name)
        peer = (
            "scikit-learn, timed on a sample" if name == "l1" else "SciPy, timed on a sample, over all cores"
        )
        work = f"`{name}` top-{TOP}, {source}"
        bench.report_result(
            work, search_run.seconds, peer=peer, peer_seconds=search_run.time_reference(), times=50
        )
        bench.report_result(
            "the same", search_run.seconds, peer="our cosine", peer_seconds=cosine_seconds, times=1 / 4
        )


def report_sql_lookups(bench, store, source, measure, count=10_000):
    model, rng = f"{source}_{measure}", np.random.default_rng(0)
    vocabulary_sql = (
        "select word from _model_words join _models using (model_id) where name = ? and known order by 1"
    )
    words = [word for (word,) in fetch_rows(store, vocabulary_sql, [model])]
    query_words, target_words = (
        [words[word_id] for word_id in side] for side in rng.integers(len(words), size=(2, count))
    )
    sampled_pairs = zip(query_words, target_words, strict=True)
    with store.reading():
        query = f"select similarity(?, ?, model := '{model}')"
        bench.report_result(
            f"SQL: a pair, {model}",
            bench.measure_median(lambda: fetch_rows(store, query, next(sampled_pairs)), 21),
            under=0.05,
        )
        query = f"""select count(similarity(a, b, model := '{model}'))
            from (select unnest(?) as a, unnest(?) as b)"""
        elapsed_seconds, rows = time_call(lambda: fetch_rows(store, query, [query_words, target_words]))
    assert rows == [(count,)]
    sample = f", timed on {count}" * (count < 10_000)
    bench.report_result(
        f"SQL: 10,000 random pairs, {model}{sample}", elapsed_seconds * 10_000 / count, under=5
    )


def compile_kernels():
    """Compile or load every kernel before timing, because the peers are compiled ahead of time."""
    words, workers = np.arange(100), WorkerPool.from_options()
    rows = np.random.default_rng(0).random((100, 5))
    index = build_cosine_model(pa.array(words.astype(str)), None, rows).scorer.search.index
    prefilter.find_top_k([index], words, 5, np.inf, workers)
    inverted_index.find_top_k(index, words, 5, workers)
    pair_kernel.score_pairs(index, words, words, workers)


def report_other_sources(bench, store):
    corpora = bench.data_directory / "corpora"
    source = bench.ensure_source(
        store, "corpus", "units", corpora / "kyoto-ja.txt.gz", "--relation", "sentence,case"
    )
    for relation, row_stride in (("sentence", 25), ("case", 1)):
        search_run = TimedSearch(make_build_context(store, source), "cosine", relation=relation)
        compare_with_similaripy(bench, search_run, f"kyoto-ja, `{relation}`", row_stride)
    source = bench.ensure_source(store, "dictionary", "leads", corpora / "kyoto-leads.tsv.gz")
    compare_with_similaripy(bench, TimedSearch(make_build_context(store, source), "cosine"), "kyoto-leads", 1)
    report_solve_command(bench, store, source, "cosine", "--set", "expand=true")
    report_solve_command(bench, store, source, "kasahara")


def run_benchmarks(bench):
    store = bench.open_store("vector")
    compile_kernels()
    for source in ("kyoto-ja", "kyoto-en"):
        bench.ensure_source(store, "corpus", source, bench.data_directory / f"corpora/{source}.txt.gz")
        report_corpus(bench, store, source)
    report_solve_command(bench, store, "kyoto-ja", "skew")
    for measure in ("cosine", "jaccard", "skew"):
        report_sql_lookups(bench, store, "kyoto-ja", measure)
    report_solve_command(bench, store, "kyoto-ja", "kendall", "--top", "0")
    report_sql_lookups(bench, store, "kyoto-ja", "kendall", 500)
    report_other_sources(bench, store)
