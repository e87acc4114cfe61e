"""Times the explorer's views over HTTP on a store of real sources. Each request uses a different word."""

import http.client
import statistics
import subprocess
import time
from urllib.parse import urlencode, urlsplit

from tests.benchmarks.harness import SIMSTORE
from tests.support.database import fetch_rows

WORD_COUNT = 40


def build_store(bench):
    store = bench.open_store("applications")
    wnja = bench.ensure_source(
        store, "dictionary", "wnja", bench.data_directory / "dictionaries/wnja-nouns.tsv.gz"
    )
    kyoto = bench.ensure_source(store, "corpus", "kyoto", bench.data_directory / "corpora/kyoto-ja.txt.gz")
    wlsp = bench.ensure_source(
        store, "thesaurus", "wlsp", bench.data_directory / "thesauri/wlsp-unidic.tsv.gz"
    )
    model_specs = [(wnja, "recall"), (kyoto, "cosine"), (wlsp, "wu_palmer"), (wlsp, "leaf")]
    return store, [bench.ensure_model(store, *spec) for spec in model_specs]


def time_request(address, path, arguments):
    time.sleep(0.15)  # The explorer throttles back-to-back requests so that writers can acquire the lock.
    start_time = time.perf_counter()
    connection = http.client.HTTPConnection(urlsplit(address).netloc)
    connection.request("GET", f"{path}?{urlencode(arguments, doseq=True)}")
    with connection.getresponse() as response:
        assert response.status == 200 and response.read(), (path, arguments)
    return time.perf_counter() - start_time


def benchmark_views(bench, store, models):
    rows = fetch_rows(
        store,
        """select word from neighbors where rank = 1 and list_contains($1, model)
        group by word having count(*) = len($1) order by hash(word) limit $2""",
        [models, WORD_COUNT],
    )
    words = [word for (word,) in rows]
    command = [SIMSTORE, "explore", "--port", "0", "--store", store.path]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as server:
        try:
            address = server.stdout.readline().strip()

            def benchmark_view(label, path, requests, **thresholds):
                timings = [time_request(address, path, arguments) for arguments in requests]
                bench.report_result(
                    f"{label}, median of {len(timings)}", statistics.median(timings), **thresholds
                )
                return timings

            word_requests = [{"w": word, "model": models} for word in words]
            timings = benchmark_view(f"a word under {len(models)} models", "/word", word_requests, under=0.2)
            bench.report_result("a word, first request to a new server", timings[0], under=0.2)
            bench.report_result("a word, slowest later request", max(timings[1:]), under=0.2)
            benchmark_view(
                "a word, 100 neighbours per model",
                "/word",
                [request | {"k": 100} for request in word_requests[:15]],
            )
            benchmark_view(
                "suggestions for a letter", "/suggest", [{"q": word[0]} for word in words[:15]], under=0.2
            )
            benchmark_view(
                "a graph", "/graph", [{"w": word, "model": models[0]} for word in words[:15]], under=0.2
            )
            for model in models[:3]:
                pairs = [(word, store.neighbors(word, model=model)["neighbor"][0]) for word in words[:7]]
                benchmark_view(
                    f"explanation under {model}",
                    "/part/why",
                    [{"a": a, "b": b, "model": model} for a, b in pairs],
                )
        finally:
            server.terminate()


def run_benchmarks(bench):
    benchmark_views(bench, *build_store(bench))
