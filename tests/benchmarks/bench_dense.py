"""Dense cosine beside faiss, at two sizes, and pair scores in SQL."""

import faiss
import numpy as np

from tests.benchmarks.harness import time_call
from tests.support.database import fetch_rows

_PAIRS_SQL = """
select count(similarity('w' || hash(n) % 50000, 'w' || hash(-n) % 50000, model := 'random_50000'))
from range({count}) as pairs(n)"""


def ingest_random_vectors(bench, store, word_count, dimension_count):
    """Return the source's name and its unit rows."""
    rows = np.random.default_rng(0).standard_normal((word_count, dimension_count), np.float32)
    faiss.normalize_L2(rows)
    file = bench.work_directory / f"random_{word_count}.bin"
    with file.open("wb") as stream:
        stream.write(f"{word_count} {dimension_count}\n".encode())
        stream.writelines(f"w{index} ".encode() + row.tobytes() + b"\n" for index, row in enumerate(rows))
    return bench.ensure_source(store, "vectors", file.stem, file), rows


def run_benchmarks(bench):
    store = bench.open_store("dense")
    source, rows = ingest_random_vectors(bench, store, 50_000, 300)
    index = faiss.IndexFlatIP(rows.shape[1])
    index.add(rows)
    seconds, peer_seconds = bench.measure_medians(
        lambda: bench.run_command(store, "solve", source, "--name", source, "--replace"),
        lambda: index.search(rows, 101),
        runs=1,
    )
    bench.report_result(
        "`solve`, 50,000 x 300", seconds, peer="faiss IndexFlatIP", peer_seconds=peer_seconds, times=1.6
    )
    with store.reading():
        seconds = bench.measure_median(
            lambda: fetch_rows(store, f"select similarity('w1', 'w2', model := '{source}')")
        )
        bench.report_result("SQL: a pair", seconds, under=0.05)
        bench.report_result(
            "SQL: 10,000 pairs",
            time_call(lambda: fetch_rows(store, _PAIRS_SQL.format(count=10_000)))[1],
            under=5,
        )
    result = bench.run_command(store, "sql", _PAIRS_SQL.format(count=100_000))
    bench.report_result("`sql`: 100,000 pairs", result.seconds, gigabytes=result.gigabytes, memory=1.5)

    source, _ = ingest_random_vectors(bench, store, 150_000, 256)
    result = bench.run_command(store, "solve", source, "--replace")
    bench.report_result(
        "`solve`, 150,000 x 256", result.seconds, gigabytes=result.gigabytes, under=60, memory=1.5
    )
