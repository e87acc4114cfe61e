"""Times `ingest corpus` and `tokenize` as subprocesses, against fugashi alone on the same cores."""

import sys

# The baseline: tokenizes each line of the same file in a process pool, and discards the tokens.
FUGASHI_SCRIPT = """
import gzip, sys
from concurrent.futures import ProcessPoolExecutor
from itertools import batched
from multiprocessing import get_context

import fugashi

def count_tokens(lines):
    if sys.argv[2] == "wakati":
        return sum(len(tagger.parse(line).split()) for line in lines)
    return sum(len([word.surface for word in tagger(line)]) for line in lines)

tagger = fugashi.Tagger("-Owakati")
with gzip.open(sys.argv[1], "rt", encoding="utf-8") as file:
    with ProcessPoolExecutor(mp_context=get_context("fork")) as pool:
        print(sum(pool.map(count_tokens, batched(file, 2000))))
"""


def run_benchmarks(bench):
    store, corpora = bench.open_store("ingest_corpus"), bench.data_directory / "corpora"
    kyoto_path, leads_path = corpora / "kyoto-ja.txt.gz", corpora / "kyoto-leads.tsv.gz"
    results = []

    def run_ingest(file, *options):
        results.append(
            bench.run_command(store, "ingest", "corpus", file, "--name", "timed", "--replace", *options)
        )
        return results[-1]

    def run_fugashi(mode):
        return bench.run_process([sys.executable, "-c", FUGASHI_SCRIPT, kyoto_path, mode])

    def benchmark_ingest(label, file, *options, runs=3):
        seconds = bench.measure_median(lambda: run_ingest(file, *options), runs=runs, warm_up=False)
        bench.report_result(f"`ingest corpus` {label}", seconds, gigabytes=results[-1].gigabytes)

    benchmark_ingest("aozora-rashomon, 14 kB", corpora / "aozora-rashomon.sjis.txt")
    benchmark_ingest(
        "ja_gsd-ud-dev, dependency, case", corpora / "ja_gsd-ud-dev.conllu", "--relation", "dependency,case"
    )
    benchmark_ingest("kyoto-leads, window:5", leads_path)
    seconds = bench.measure_median(
        lambda: store.ingest_corpus(leads_path, name="timed", replace=True), runs=3
    )
    bench.report_result("`Store.ingest_corpus` kyoto-leads, window:5", seconds)

    options = "--column", "definition", "--id", "headword", "--like", "timed", "--output", "parquet"
    seconds = bench.measure_median(
        lambda: bench.run_command(store, "tokenize", leads_path, *options), runs=3, warm_up=False
    )
    bench.report_result("`tokenize` kyoto-leads, 14,000 rows", seconds)
    seconds = bench.measure_median(
        lambda: store.tokenize(leads_path, column="definition", like="timed"), runs=3
    )
    bench.report_result("`Store.tokenize` kyoto-leads, 14,000 rows", seconds)

    functions = lambda: run_ingest(kyoto_path), lambda: run_fugashi("nodes"), lambda: run_fugashi("wakati")
    ingest_seconds, *peer_timings = bench.measure_medians(*functions, warm_up=False)
    for peer, seconds in zip(
        ("fugashi, tagger(line)", "fugashi, -Owakati string"), peer_timings, strict=True
    ):
        label = "`ingest corpus` kyoto-ja, 49 MB, window:5"
        bench.report_result(
            label,
            ingest_seconds,
            gigabytes=results[-1].gigabytes,
            peer=peer,
            peer_seconds=seconds,
            times=1 / 1.5,
        )
    for relation in ("sentence", "case"):
        benchmark_ingest(f"kyoto-ja, {relation}", kyoto_path, "--relation", relation, runs=1)
    benchmark_ingest("kyoto-en, 60 MB, window:5", corpora / "kyoto-en.txt.gz", runs=1)
