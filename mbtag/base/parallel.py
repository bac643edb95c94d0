"""Maps on threads. Results never depend on the number of threads."""

import ctypes
import os
import sys
import threading
from collections.abc import Callable, Iterable, Iterator
from itertools import count, pairwise
from queue import SimpleQueue
from typing import Any, TypeVar

from mbtag.base.errors import UsageError

T = TypeVar("T")
R = TypeVar("R")

# Each thread holds a batch in memory, and beyond this the Python between kernels is the limit.
_MAX_BY_DEFAULT = 4
_JOBS_BETWEEN_TRIMS = 64

_chosen_threads: int | None = None


def set_threads(number: int | None) -> None:
    """Overrule `MBTAG_THREADS` in this process, or with None obey it again."""
    global _chosen_threads
    _chosen_threads = number


def n_threads() -> int:
    """The number of threads to use: by `set_threads`, by `MBTAG_THREADS`, or one for each core."""
    if _chosen_threads:
        return _chosen_threads
    if setting := os.environ.get("MBTAG_THREADS"):
        if not setting.isdecimal() or int(setting) < 1:
            raise UsageError(f"MBTAG_THREADS must be a positive number, found {setting!r}")
        return int(setting)
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return min(cores or 1, _MAX_BY_DEFAULT)


def parallel_map(function: Callable[[T], R], jobs: Iterable[T]) -> list[R]:
    """`list(map(function, jobs))` on threads."""
    jobs = list(jobs)
    if len(jobs) < 2 or n_threads() < 2:
        return [function(job) for job in jobs]
    from concurrent.futures import ThreadPoolExecutor

    with ThreadPoolExecutor(n_threads()) as pool:
        return list(pool.map(function, jobs))


def slices(n_items: int, size: int) -> list[slice]:
    """`range(n_items)` in pieces of at most `size`: jobs that ignore the number of threads."""
    return [slice(*ends) for ends in pairwise([*range(0, n_items, size), n_items])]


def in_order(function: Callable[[T], R], jobs: Iterator[T]) -> Iterator[R]:
    """`map(function, jobs)` on threads, for a stream that may be endless or may stall.

    A result is never held back by the wait for a later job.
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
