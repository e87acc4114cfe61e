"""Times large inputs under `--memory 8GB`, and lookups in a store of over 100 million neighbours."""

import gzip

import numpy as np

from tests.benchmarks.large_corpus import write_large_corpus
from tests.support.database import fetch_rows

MEMORY_FLAGS = ("--memory", "8GB")
MEASURES_BY_SOURCE = {
    "tree": "wu_palmer leaf path leacock_chodorow resnik lin_ic jiang_conrath edit lcs",
    "nouns": "recall kasahara cosine jaccard dice weighted_jaccard lin hindle l1 jensen_shannon skew",
}


def write_large_dictionary(data_directory, path, headword_count):
    """Write the real entries, then synthetic ones that concatenate two headwords and their definitions."""
    with gzip.open(data_directory / "dictionaries/wnja-all.tsv.gz", "rt", encoding="utf-8") as lines:
        entries = [line.rstrip("\n").split("\t") for line in lines][1:]
    seen_headwords, rng = {headword for headword, _ in entries}, np.random.default_rng(0)
    with path.open("w", encoding="utf-8") as file:
        file.write("headword\tdefinition\n")
        file.writelines(f"{headword}\t{text}\n" for headword, text in entries)
        while len(seen_headwords) < headword_count:
            (first, first_definition), (second, second_definition) = (
                entries[index] for index in rng.integers(len(entries), size=2)
            )
            if first + second not in seen_headwords:
                seen_headwords.add(first + second)
                file.write(f"{first}{second}\t{first_definition}。{second_definition}\n")


def benchmark_command(bench, store, label, *command):
    result = bench.run_command(store, *command, *MEMORY_FLAGS, "--replace")
    bench.report_result(label, result.seconds, gigabytes=result.gigabytes, memory=8)


def benchmark_dictionary(bench):
    store, file = bench.open_store("large"), bench.work_directory / "large.tsv"
    for headword_count in (125_000, 250_000, 500_000):
        write_large_dictionary(bench.data_directory, file, headword_count)
        label = f"`ingest dictionary`, {headword_count:,} headwords, {file.stat().st_size / 1e6:.0f} MB"
        benchmark_command(bench, store, label, "ingest", "dictionary", file, "--name", "dictionary")
    benchmark_command(
        bench, store, "`solve`, recall, `--words 10000`", "solve", "dictionary", "--words", 10_000
    )
    benchmark_command(bench, store, "`solve`, recall, all words", "solve", "dictionary")


def benchmark_corpus(bench):
    store, file = bench.open_store("large"), bench.work_directory / "large.txt"
    for megabytes in (50, 500):
        write_large_corpus(bench.data_directory, file, megabytes)
        benchmark_command(
            bench, store, f"`ingest corpus`, {megabytes} MB", "ingest", "corpus", file, "--name", "corpus"
        )
    file.unlink()
    result = bench.run_command(store, "solve", "corpus", *MEMORY_FLAGS, "--replace")
    [(word_count,)] = fetch_rows(store, "select words from models where source = 'corpus'")
    bench.report_result(
        f"`solve`, cosine, all {word_count:,} words", result.seconds, gigabytes=result.gigabytes, memory=8
    )


def benchmark_lookups(bench):
    store = bench.open_store("lookups")
    tables = [
        bench.data_directory / f"thesauri/{name}.tsv.gz"
        for name in ("wnja-word-synset", "wordnet30-hypernyms")
    ]
    bench.ensure_source(store, "thesaurus", "tree", *tables)
    bench.ensure_source(store, "dictionary", "nouns", bench.data_directory / "dictionaries/wnja-nouns.tsv.gz")
    for source, measures in MEASURES_BY_SOURCE.items():
        for measure in measures.split():
            bench.ensure_model(store, source, measure)
    [(model_count, neighbor_count)] = fetch_rows(
        store, "select count(distinct model), count(*) from neighbors"
    )
    sampled_rows = iter(
        fetch_rows(
            store, "from (select word, neighbor, model from neighbors where rank = 1) using sample 120"
        )
    )
    with store.reading():
        for label, query in {
            "`nearest`": "from nearest(?, model := ?)",
            "a stored pair, from `neighbors`": "from neighbors where word = ? and neighbor = ? and model = ?",
            "a stored pair, by `similarity`": "select similarity(?, ?, model := ?)",
        }.items():
            seconds = bench.measure_median(
                lambda query=query: fetch_rows(store, query, next(sampled_rows)[-query.count("?") :]), runs=39
            )
            bench.report_result(
                f"SQL: {label}, {model_count} models, {neighbor_count / 1e6:.0f} million neighbours",
                seconds,
                under=0.02,
            )


def run_benchmarks(bench):
    benchmark_dictionary(bench)
    benchmark_corpus(bench)
    benchmark_lookups(bench)
