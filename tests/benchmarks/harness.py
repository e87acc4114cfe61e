"""The benchmark harness. Each topic is a module `bench_TOPIC.py` that defines `run_benchmarks(bench)`."""

import os
import statistics
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path

from simstore import Store
from tests.support.database import get_database

SIMSTORE = str(Path(sys.executable).with_name("simstore"))
TABLE_HEADER = "| task | simstore | peer or baseline | ratio |\n|---|---|---|---|"

# A child process inherits its parent's peak RSS, so commands are started from this small launcher.
_LAUNCHER_SCRIPT = """
import resource, subprocess, sys, time
start_time = time.perf_counter()
exit_code = subprocess.call(sys.argv[1:])
usage = resource.getrusage(resource.RUSAGE_CHILDREN)
print("\\n", time.perf_counter() - start_time, usage.ru_maxrss, file=sys.stderr)
sys.exit(exit_code)
"""


@dataclass
class ProcessResult:
    seconds: float
    gigabytes: float  # Peak RSS of the largest process in the process tree.
    stdout: str


@dataclass
class Bench:
    data_directory: Path  # Contains dictionaries/, corpora/, thesauri/ and gold/.
    wordnet_directory: Path
    work_directory: Path  # Shared by all topics of one run.

    def open_store(self, name):
        """Open a store in the work directory. Topics that use the same `name` share its sources."""
        return Store(self.work_directory / name)

    def ensure_source(self, store, kind, name, *arguments):
        """Ingest the source `name` if the store lacks it, and return `name`."""
        if not get_database(store).exists() or name not in [source.name for source in store.sources()]:
            self.run_command(store, "ingest", kind, *arguments, "--name", name)
        return name

    def ensure_model(self, store, source, measure, *arguments, name=None):
        """Solve a model if the store lacks it, and return its name."""
        name = name or f"{source}_{measure}"
        if name not in [model.name for model in store.models()]:
            self.run_command(store, "solve", source, "--measure", measure, "--name", name, *arguments)
        return name

    def run_command(self, store, *arguments):
        """Run `simstore ARGUMENTS` on `store` in a subprocess."""
        return self.run_process([SIMSTORE, *arguments], SIMSTORE=str(store.path))

    def run_process(self, arguments, **environment):
        process = subprocess.run(
            [sys.executable, "-S", "-c", _LAUNCHER_SCRIPT, *map(str, arguments)],
            env=os.environ | environment,
            capture_output=True,
            text=True,
            errors="replace",
        )
        assert process.returncode == 0, f"{arguments} failed:\n{process.stderr}"
        seconds, kilobytes = process.stderr.split()[-2:]
        return ProcessResult(float(seconds), int(kilobytes) * 1024 / 1e9, process.stdout)

    def measure_medians(self, *functions, runs=3, warm_up=True):
        """Return each function's median time in seconds, calling the functions in alternation.

        If `warm_up` is true, one extra round runs first and is discarded. A function that returns a
        `ProcessResult` is timed by that result, which excludes the launcher's start-up.
        """
        timings = [[] for _ in functions]
        for _ in range(runs + warm_up):
            for function, samples in zip(functions, timings, strict=True):
                result, seconds = time_call(function)
                samples.append(result.seconds if isinstance(result, ProcessResult) else seconds)
        return [statistics.median(samples[warm_up:]) for samples in timings]

    def measure_median(self, function, runs=5, warm_up=True):
        return self.measure_medians(function, runs=runs, warm_up=warm_up)[0]

    def report_result(
        self,
        label,
        seconds,
        *,
        peer=None,
        peer_seconds=None,
        gigabytes=None,
        under=None,
        times=None,
        memory=None,
    ):
        """Print one table row, and a warning on stderr for each threshold that it violates.

        The thresholds are `under` (maximum seconds), `times` (minimum speedup over the peer) and `memory`
        (maximum gigabytes).
        """
        cells = [
            label,
            format_duration(seconds) + (f", {gigabytes:.2f} GB" if gigabytes else ""),
            f"{peer}: {format_duration(peer_seconds)}" if peer else "",
            f"{float(f'{peer_seconds / seconds:.3g}'):,g}x" if peer else "",
        ]
        print("| " + " | ".join(cells) + " |", flush=True)
        if under is not None and seconds >= under:
            print(f"warning: {label}: expected under {format_duration(under)}", file=sys.stderr)
        if times is not None and peer_seconds / seconds < times:
            print(f"warning: {label}: expected a ratio of at least {times:.3g}x", file=sys.stderr)
        if memory is not None and gigabytes >= memory:
            print(f"warning: {label}: expected under {memory:g} GB", file=sys.stderr)


def time_call(function):
    """Call `function` and return `(result, seconds)`."""
    start_time = time.perf_counter()
    return function(), time.perf_counter() - start_time


def format_duration(seconds):
    if seconds < 0.1:
        return f"{seconds * 1000:.3g} ms"
    return f"{seconds:.3g} s" if seconds < 100 else f"{seconds:,.0f} s"
