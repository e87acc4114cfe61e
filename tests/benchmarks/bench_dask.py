"""Compares a Dask cluster of two worker processes with a local run, and checks that the results match."""

import tempfile
import threading
from pathlib import Path

from tests.support.dask_cluster import start_local_cluster
from tests.support.database import fetch_rows


def run_benchmarks(bench):
    store, corpus_path = bench.open_store("dask"), bench.data_directory / "corpora/kyoto-ja.txt.gz"
    bench.ensure_source(store, "dictionary", "wnja", bench.data_directory / "dictionaries/wnja-nouns.tsv.gz")

    def benchmark_against_local(label, name, command, address, fault_injector=None):
        local_seconds = bench.run_command(store, *command, "--name", f"{name}_local", "--replace").seconds
        if fault_injector:
            threading.Timer(local_seconds * 0.7, fault_injector).start()
        remote_result = bench.run_command(
            store, *command, "--name", f"{name}_remote", "--replace", "--scheduler", address
        )
        if command[0] == "solve":
            local_matrix, remote_matrix = (
                store.matrix(f"{name}_{suffix}").matrix for suffix in ("local", "remote")
            )
            assert (local_matrix != remote_matrix).nnz == 0
        else:
            checksum_query = (
                "select count(*), bit_xor(hash(word, context, count)) from cooccurrences where source = ?"
            )
            assert fetch_rows(store, checksum_query, [f"{name}_local"]) == fetch_rows(
                store, checksum_query, [f"{name}_remote"]
            )
        bench.report_result(f"Dask: {label}", remote_result.seconds, peer="local", peer_seconds=local_seconds)

    with (
        tempfile.TemporaryDirectory() as directory,
        start_local_cluster(Path(directory)) as (address, workers),
    ):
        benchmark_against_local(
            "`ingest corpus`, kyoto-ja", "kyoto", ["ingest", "corpus", corpus_path], address
        )
        benchmark_against_local("`solve`, recall, wnja-nouns", "recall", ["solve", "wnja"], address)
        benchmark_against_local("`solve`, cosine, kyoto-ja", "cosine", ["solve", "kyoto_local"], address)
        label = "`solve`, cosine, kyoto-ja, with one worker killed midway"
        benchmark_against_local(label, "cosine", ["solve", "kyoto_local"], address, workers[0].kill)
        assert workers[0].poll() == -9
