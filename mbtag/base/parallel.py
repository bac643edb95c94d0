"""Spread kernel calls over the cores. Results never depend on the number of threads."""

import os
from collections.abc import Callable, Iterable
from itertools import pairwise
from typing import TypeVar

from mbtag.base.errors import UsageError

T = TypeVar("T")
R = TypeVar("R")

# Each thread holds a batch in memory, and beyond this the Python between kernels is the limit.
_MAX_BY_DEFAULT = 4


def n_threads() -> int:
    """The number of threads to use: `MBTAG_THREADS`, or else one for each core at hand."""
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
