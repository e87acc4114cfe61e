"""Times synonym mining, and checks its pairs against Sudachi's groups and by retrieval.

A sample of 100 pairs in each language is written to the work directory, to be labelled.
"""

import csv
import gzip
import random
import sys
import unicodedata
from collections import Counter, defaultdict

from tests.benchmarks.large_corpus import write_large_corpus
from tests.support.database import fetch_rows

COLLECTIONS = ("amagasaki", "jsquad", "jsts", "cranfield", "nfcorpus")
SUDACHI_PATH = "thesauri/sudachi-synonyms.txt.gz"


def report_metric(label, value, expectation=None):
    """Print a table row. `expectation` describes a threshold that the figure misses."""
    print(f"| {label} | {value} | | |", flush=True)
    if expectation:
        print(f"warning: {label}: expected {expectation}", file=sys.stderr)


def list_pairs(store, source):
    """Return the distinct `(word, synonym, kind)` of the latest mining, without direction."""
    query = (
        "select distinct least(word, synonym), greatest(word, synonym), kind from synonyms where source = ?"
    )
    return sorted(fetch_rows(store, query, [source]))


def report_sudachi_agreement(path, pairs):
    """Sudachi's file is only the judge: it is never in the store that is mined."""
    groups = defaultdict(set)
    with gzip.open(path, "rt", encoding="utf-8") as file:
        for row in filter(None, csv.reader(file)):
            groups[unicodedata.normalize("NFKC", row[8]).casefold()].add(row[0])
    judged_pairs = [pair for pair in pairs if pair[0] in groups and pair[1] in groups]
    kind_counts = Counter(kind for word, synonym, kind in judged_pairs if groups[word] & groups[synonym])
    count, share = kind_counts.total(), kind_counts.total() / len(judged_pairs)
    other_count = count - kind_counts["variant"]
    is_met = share >= 0.9 and count >= 900 and other_count >= 100
    report_metric(
        "pairs in one group of Sudachi's, of those whose words it lists",
        f"{count:,} of {len(judged_pairs):,} ({share:.1%}); {other_count} are not variants",
        None if is_met else "90% and 900, with 100 of other kinds",
    )


def draw_sample(pairs):
    return random.Random(0).sample(sorted(pairs), 100)


def benchmark_mining(bench, store, label, name, path, **thresholds):
    bench.ensure_source(store, "corpus", name, path, "--phrases")
    result = bench.run_command(store, "synonyms", name, "--to", bench.work_directory / f"{name}-synonyms.txt")
    pairs = list_pairs(store, name)
    label = f"`synonyms`, {label} ({len(pairs):,} pairs)"
    bench.report_result(label, result.seconds, gigabytes=result.gigabytes, **thresholds)
    return pairs, result


def benchmark_retrieval(bench, store, name, *options):
    directory, rules = bench.data_directory / "retrieval" / name, bench.work_directory / f"{name}-rules.txt"
    bench.ensure_source(store, "documents", name, directory / "corpus.jsonl.gz")
    gold_files = (directory / "queries.jsonl", directory / "qrels.tsv")
    gold = bench.ensure_source(store, "gold", f"{name}_gold", *gold_files, "--format", "qrels")
    bench.run_command(store, "synonyms", name, "--to", rules, *options)
    rows = store.evaluate(gold, documents=name, rules=rules).to_pylist()
    scores = {row["model"]: row["value"] for row in rows if row["metric"] == "ndcg"}
    baseline = scores.pop("bm25")
    [score] = scores.values()
    is_met = score > baseline if options else score >= baseline
    label = " ".join(("nDCG@10 with mined rules,", name, *options))
    report_metric(label, f"{score:.4f} (BM25 {baseline:.4f})", None if is_met else "a higher score")


def run_benchmarks(bench):
    store, corpora = bench.open_store("synonyms"), bench.data_directory / "corpora"
    results = {}
    for language in ("ja", "en"):
        name = f"kyoto-{language}"
        pairs, results[language] = benchmark_mining(
            bench, store, name, name, corpora / f"{name}.txt.gz", under=60, memory=2
        )
        with (bench.work_directory / f"{name}-sample.csv").open("w", encoding="utf-8", newline="") as file:
            csv.writer(file).writerows(draw_sample(pairs))
        if language == "ja":
            report_sudachi_agreement(bench.data_directory / SUDACHI_PATH, pairs)

    retrieval_store = bench.open_store("synonym_retrieval")
    for name in COLLECTIONS:
        benchmark_retrieval(bench, retrieval_store, name)
    bench.ensure_source(retrieval_store, "thesaurus", "sudachi", bench.data_directory / SUDACHI_PATH)
    benchmark_retrieval(bench, retrieval_store, "amagasaki", "--with", "sudachi")

    path = write_large_corpus(bench.data_directory, bench.work_directory / "tenfold.txt", 493)
    thresholds = {"under": 12 * results["ja"].seconds, "memory": 12 * results["ja"].gigabytes}
    benchmark_mining(bench, store, "ten times kyoto-ja", "tenfold", path, **thresholds)
