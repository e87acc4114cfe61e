"""Interrupts several hundred store writes. Any lost data or leftover file fails the run."""

import contextlib
import io
import tempfile
import time
from collections import Counter
from pathlib import Path

from tests.support.kills import FaultInjector, build_scenarios, inject_faults

ROUND_COUNT = 20


def run_benchmarks(bench):
    outcomes, start_time = Counter(), time.perf_counter()
    with (
        tempfile.TemporaryDirectory(dir=bench.work_directory) as directory,
        contextlib.redirect_stdout(io.StringIO()),
    ):
        for seed, change in enumerate(build_scenarios(Path(directory)).values()):
            outcomes += inject_faults(FaultInjector(Path(directory), *change), ROUND_COUNT, seed)
    counts = [
        f"{failure_mode}: {outcomes[failure_mode, 'old']} left the old state"
        f" and {outcomes[failure_mode, 'new']} the new"
        for failure_mode in ("kill -9", "Ctrl-C", "failed write")
    ]
    bench.report_result(
        f"{outcomes.total()} interruptions, no data lost; " + "; ".join(counts),
        time.perf_counter() - start_time,
    )
