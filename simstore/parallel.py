"""Run independent tasks in threads, in processes or on a Dask cluster, within a memory limit."""

import atexit
import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sized
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain, islice
from typing import Any, NamedTuple, Self

from simstore.errors import Interface, SimstoreError, format_option, get_interface, use_interface
from simstore.memory import resolve_memory_limit
from simstore.progress import track_progress

_DASK_CONNECT_TIMEOUT_SECONDS = 10
# By default glibc returns each task's arrays to the kernel, and the next task page-faults every 4 kB.
_MALLOC_ENVIRONMENT = {"MALLOC_TOP_PAD_": str(1 << 27), "MALLOC_MMAP_THRESHOLD_": str(1 << 25)}
_process_operand: Any = None  # Set once in each worker process, by `_initialize_process`.


class _Backend[T, R](NamedTuple):
    submit: Callable[[T], Future[R]]  # Schedules the task for one item.
    concurrency: int  # The number of tasks that run at the same time.


@dataclass(frozen=True)
class WorkerPool:
    """The resources that a job may use. It holds no threads or processes: each `map` starts its own."""

    worker_count: int
    memory_bytes: int  # The limit for the whole job, not for each worker.
    scheduler: str | None = None  # The address of a Dask scheduler.

    @classmethod
    def from_options(
        cls, worker_count: int | None = None, memory: str | None = None, scheduler: str | None = None
    ) -> Self:
        """Validate the user's options. The defaults are every core and 80% of the available memory."""
        if worker_count is not None and worker_count < 1:
            raise SimstoreError(f"Invalid {format_option('workers')} {worker_count}: expected 1 or more.")
        return cls(worker_count or os.process_cpu_count() or 1, resolve_memory_limit(memory), scheduler)

    def without_cluster(self) -> Self:
        """Return a pool that runs on this machine, for tasks that share memory."""
        return replace(self, scheduler=None)

    def require_memory(self, size_bytes: float, job: str, hint: str) -> None:
        """Raise `SimstoreError` if `size_bytes` exceeds `memory_bytes`. Call it before allocating.

        `job` is the subject of the message. `hint` is an imperative clause with no final period.
        """
        if size_bytes > self.memory_bytes:
            raise SimstoreError(
                f"{job} needs about {size_bytes / 1e9:.2g} GB of memory, but the limit is "
                f"{self.memory_bytes / 1e9:.2g} GB. {hint}, or raise {format_option('memory')}."
            )

    def map[O, T, R](
        self,
        task: Callable[[O, T], R],
        operand: O,
        items: Iterable[T],
        label: str,
        *,
        holds_gil: bool = False,
    ) -> Iterator[R]:
        """Yield `task(operand, item)` for each item, in order, with a progress bar titled `label`.

        `task`, `operand` and the items must be picklable. `operand` is sent to each worker once. At most
        about two items per worker are pending, so `items` may be a stream. With `holds_gil`, local tasks run
        in processes instead of threads. Messages that a task creates are worded for the caller's interface.
        """
        item_count = len(items) if isinstance(items, Sized) else None
        bound_task: Callable[[O, T], R] = partial(_run_with_interface, get_interface(), task)
        results = self._iter_results(bound_task, operand, iter(items), holds_gil)
        return track_progress(results, label, item_count)

    def _iter_results[O, T, R](
        self, task: Callable[[O, T], R], operand: O, items: Iterator[T], holds_gil: bool
    ) -> Iterator[R]:
        first_items = list(islice(items, 2))
        items = chain(first_items, items)
        if self.scheduler is None and (self.worker_count == 1 or len(first_items) < 2):
            yield from map(partial(task, operand), items)
            return
        with self._start_backend(task, operand, holds_gil) as backend:
            pending: deque[Future[R]] = deque()
            try:
                for item in items:
                    pending.append(backend.submit(item))
                    if len(pending) > 2 * backend.concurrency:
                        yield pending.popleft().result()
                while pending:
                    yield pending.popleft().result()
            finally:
                for future in pending:
                    future.cancel()

    @contextmanager
    def _start_backend[O, T, R](
        self, task: Callable[[O, T], R], operand: O, holds_gil: bool
    ) -> Iterator[_Backend[T, R]]:
        if self.scheduler is not None:
            with _connect_to_dask(self.scheduler) as client:
                [remote_operand] = client.scatter([operand], broadcast=True, hash=False)
                submit = partial(client.get_executor(pure=False).submit, task, remote_operand)
                yield _Backend(submit, sum(client.nthreads().values()))
        elif holds_gil:
            # The standard process pool re-runs a user's script that has no __main__ guard; loky's does not.
            from loky import ProcessPoolExecutor

            with ProcessPoolExecutor(
                self.worker_count,
                initializer=_initialize_process,
                initargs=(operand,),
                env=_MALLOC_ENVIRONMENT,
            ) as processes:
                yield _Backend(partial(processes.submit, _run_in_process, task), self.worker_count)
        else:
            from threadpoolctl import threadpool_limits

            with threadpool_limits(1), ThreadPoolExecutor(self.worker_count) as threads:
                yield _Backend(lambda item: threads.submit(task, operand, item), self.worker_count)


def _run_with_interface[O, T, R](interface: Interface, task: Callable[[O, T], R], operand: O, item: T) -> R:
    """Run a task under `interface`. Workers do not inherit the caller's context variables."""
    with use_interface(interface):
        return task(operand, item)


def _initialize_process(operand: object) -> None:
    global _process_operand
    _process_operand = operand
    # Skip interpreter teardown: the results are already sent, and freeing them would delay the parent.
    atexit.register(os._exit, 0)


def _run_in_process[T, R](task: Callable[[Any, T], R], item: T) -> R:
    return task(_process_operand, item)


def _connect_to_dask(address: str) -> Any:
    """Return a `distributed.Client`. Dask is an optional dependency."""
    try:
        from distributed import Client
    except ImportError:
        raise SimstoreError(
            f"{format_option('scheduler')} requires Dask. Install simstore with its `dask` extra."
        ) from None
    try:
        return Client(address, timeout=_DASK_CONNECT_TIMEOUT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise SimstoreError(
            f"Cannot connect to a Dask scheduler at {address!r}. Check {format_option('scheduler')}, or "
            "start one with `dask scheduler`."
        ) from error
