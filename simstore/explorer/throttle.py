"""Periodically releasing the database file, so that overlapping requests cannot starve a writer."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

MAX_HOLD_SECONDS = 2.0
RELEASE_SECONDS = 0.12  # A waiting writer retries the lock twice in this interval.


class ReadThrottle:
    """Admits concurrent readers, but pauses them for `RELEASE_SECONDS` after `MAX_HOLD_SECONDS` of use."""

    def __init__(self) -> None:
        self._admission_lock, self._idle = threading.Lock(), threading.Condition()
        self._reader_count = 0
        self._acquired_at = self._released_at = -float("inf")

    @contextmanager
    def admit_reader(self) -> Iterator[None]:
        with self._admission_lock, self._idle:
            if time.monotonic() > self._acquired_at + MAX_HOLD_SECONDS:
                self._idle.wait_for(lambda: not self._reader_count)
                time.sleep(max(0, self._released_at + RELEASE_SECONDS - time.monotonic()))
            if not self._reader_count and time.monotonic() >= self._released_at + RELEASE_SECONDS:
                self._acquired_at = time.monotonic()
            self._reader_count += 1
        try:
            yield
        finally:
            with self._idle:
                self._reader_count -= 1
                self._released_at = time.monotonic()
                self._idle.notify()
