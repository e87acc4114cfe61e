"""A real Dask cluster on this machine: a scheduler and worker processes on 127.0.0.1."""

import json
import subprocess
import sys
import time
from contextlib import ExitStack, contextmanager
from pathlib import Path

from distributed import Client

DASK_EXECUTABLE = str(Path(sys.executable).with_name("dask"))


@contextmanager
def start_local_cluster(directory, worker_count=2):
    """Yield the scheduler's address and the workers' `Popen` objects. Kill every process on exit."""
    scheduler_file = directory / "scheduler.json"
    with ExitStack() as stack:

        def start_process(*arguments):
            options = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
            command = [DASK_EXECUTABLE, *arguments, *options, "--scheduler-file", scheduler_file]
            process = stack.enter_context(subprocess.Popen(command, cwd=directory, stderr=subprocess.DEVNULL))
            stack.callback(process.kill)
            return process

        scheduler_process = start_process("scheduler", "--port", "0")
        worker_processes = [
            start_process("worker", "--nthreads", "1", "--no-nanny", "--memory-limit", "0")
            for _ in range(worker_count)
        ]
        while not (scheduler_file.exists() and scheduler_file.read_text().rstrip().endswith("}")):
            assert scheduler_process.poll() is None
            time.sleep(0.05)
        address = json.loads(scheduler_file.read_text())["address"]
        with Client(address, set_as_default=False) as client:
            client.wait_for_workers(worker_count, timeout=120)
        yield address, worker_processes
