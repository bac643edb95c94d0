"""A lazy, ordered map on threads, for a stream that may be endless or may stall."""

import ctypes
import sys
import threading
from collections.abc import Callable, Iterator
from itertools import count
from queue import SimpleQueue
from typing import Any, TypeVar

from mbtag.base.parallel import n_threads

T = TypeVar("T")
R = TypeVar("R")

_JOBS_BETWEEN_TRIMS = 64


def in_order(function: Callable[[T], R], jobs: Iterator[T]) -> Iterator[R]:
    """`map(function, jobs)`. A result is never held back by the wait for a later job.

    An executor would need a further thread to feed it, and takes too long to import.
    """
    n_workers = n_threads()
    # The first job runs here: it sets up what is loaded lazily, and is often the only one.
    for job in jobs:
        yield function(job)
        if n_workers > 1:
            yield from _on_threads(function, jobs, n_workers)
            return


def _on_threads(function: Callable[[T], R], jobs: Iterator[T], n_workers: int) -> Iterator[R]:
    promises: SimpleQueue[SimpleQueue[Any]] = SimpleQueue()
    taking, room, stopped = threading.Lock(), threading.Semaphore(n_workers + 2), threading.Event()

    def work() -> None:
        while room.acquire() and not stopped.is_set():
            promise: SimpleQueue[Any] = SimpleQueue()
            try:
                with taking:
                    promises.put(promise)
                    job = next(jobs)
                promise.put((function(job), None))
            except BaseException as error:
                promise.put((None, error))
                return

    for _ in range(n_workers):
        threading.Thread(target=work, daemon=True).start()
    try:
        for n_done in count(1):
            result, error = promises.get().get()
            if isinstance(error, StopIteration):
                return
            if error:
                raise error
            yield result
            room.release()
            if n_done % _JOBS_BETWEEN_TRIMS == 0:
                _return_free_memory()
    finally:
        stopped.set()
        room.release(n_workers)


def _return_free_memory() -> None:
    """Glibc's heap for each thread fragments, and would keep growing over a long stream."""
    if sys.platform == "linux" and (trim := getattr(ctypes.CDLL(None), "malloc_trim", None)):
        trim(0)
