"""Times `ingest dictionary` as a subprocess and as a `Store` method call."""

from functools import partial
from importlib.resources import files


def run_benchmarks(bench):
    store, directory = bench.open_store("ingest_dictionary"), bench.data_directory / "dictionaries"
    results = []

    def run_ingest(path):
        results.append(bench.run_command(store, "ingest", "dictionary", path, "--name", "timed", "--replace"))
        return results[-1]

    for dataset, path, under in [
        ("demo", files("simstore") / "data" / "dictionary.tsv", 1),
        ("wnja-nouns", directory / "wnja-nouns.tsv.gz", 5),
        ("wnja-all", directory / "wnja-all.tsv.gz", None),
        ("WordNet", bench.wordnet_directory, None),
    ]:
        seconds = bench.measure_median(partial(run_ingest, path), runs=3)
        row_label = (
            f"`ingest dictionary`, {dataset}, {store.source('timed').summary['headwords']:,} headwords"
        )
        bench.report_result(row_label, seconds, gigabytes=results[-1].gigabytes, under=under)
        if under:
            seconds = bench.measure_median(
                partial(store.ingest_dictionary, path, name="timed", replace=True), runs=3
            )
            bench.report_result(f"`Store.ingest_dictionary`, {dataset}", seconds, under=under)
