"""Spread work over a Dask cluster, where the user names one, with the results of a local run."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import partial
from itertools import islice
from typing import Any, TypeVar

from mbtag.base.errors import MbtagError, UsageError
from mbtag.base.extras import require_extra
from mbtag.base.parallel import n_threads, parallel_map
from mbtag.base.progress import notify
from mbtag.base.version import __version__

T = TypeVar("T")
R = TypeVar("R")

_SCHEDULER_LOST = "the Dask scheduler went away; start it again, and rerun"

_client: ContextVar[Any] = ContextVar("client", default=None)


class ClusterError(MbtagError):
    """A cluster that cannot be reached, or cannot finish the work (exit status 1)."""


@contextmanager
def on_cluster(address: str | None) -> Iterator[None]:
    """Within the block, `spread` uses the Dask scheduler at `address`, if that is not None."""
    if address is None:
        yield
        return
    require_extra("dask", "--scheduler")
    import logging

    from distributed import Client

    # Given no address, Dask would start a cluster of its own.
    if not address:
        raise UsageError("--scheduler is empty; expected an address such as tcp://127.0.0.1:8786")
    try:
        client = Client(address, set_as_default=False)
    except (OSError, ValueError, RuntimeError) as error:
        raise ClusterError(
            f"cannot reach a Dask scheduler at {address} ({error}); "
            "give the address that `dask scheduler` prints"
        ) from None
    # Dask logs a lost scheduler with a traceback; `spread` says it in a line.
    log = logging.getLogger("distributed.client")
    log.addFilter(_has_no_traceback)
    token = _client.set(client)
    try:
        with client:
            if not client.nthreads():
                notify(f"waiting for a worker; start one with `dask worker {address}`")
            yield
    finally:
        _client.reset(token)
        log.removeFilter(_has_no_traceback)


def _has_no_traceback(record: Any) -> bool:
    return not record.exc_info


def spread(function: Callable[[T], R], jobs: Iterable[T], per_thread: int = 2) -> Iterator[R]:
    """`map(function, jobs)`, on the cluster or else on threads, holding few jobs at a time.

    A job runs again if its worker dies. A cluster has `per_thread` jobs in hand for each thread.
    """
    client, remaining = _client.get(), iter(jobs)
    if client is None:
        while some := list(islice(remaining, n_threads())):
            yield from parallel_map(function, some)
        return
    pending: deque[Any] = deque()
    with _cluster_faults():
        try:
            client.wait_for_workers(1)
            _check_workers(client)
            room = per_thread * max(sum(client.nthreads().values()), 2)
        except OSError:  # no job has run yet, so this is the connection, whatever its cause
            raise ClusterError(_SCHEDULER_LOST) from None
        for job in remaining:
            # Inside a partial, a job is opaque to Dask, which would take its tuples apart.
            task = partial(_run, __version__, function, job)
            pending.append(client.submit(task, key=f"mbtag-{os.urandom(16).hex()}"))
            if len(pending) >= room:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()


def _check_workers(client: Any) -> None:
    """A worker that cannot import mbtag dies of its first task, which then waits for ever.

    So they are asked with a function of the standard library.
    """
    from pkgutil import resolve_name

    versions = client.run(resolve_name, "mbtag.base.version:__version__", on_error="return")
    for worker, version in versions.items():
        if isinstance(version, ImportError):
            raise ClusterError(
                f"the worker at {worker} cannot import mbtag ({version}); "
                f"install mbtag {__version__} there, as here"
            )


def _run(version: str, function: Callable[[T], R], job: T) -> R:
    if version != __version__:
        raise ClusterError(f"a worker has mbtag {__version__}; install {version} there, as here")
    return function(job)


@contextmanager
def _cluster_faults() -> Iterator[None]:
    from concurrent.futures import CancelledError

    from distributed import KilledWorker
    from distributed.client import ClosedClientError
    from distributed.comm import CommClosedError

    try:
        yield
    except KilledWorker:
        raise ClusterError(
            "one task killed several workers in a row; give them more memory, "
            "and see that they can import mbtag"
        ) from None
    except (CancelledError, ClosedClientError, OSError) as error:
        # Dask wraps a refused connection in a plain OSError, which a job may raise too.
        is_lost = isinstance(error, CommClosedError) or isinstance(error.__cause__, CommClosedError)
        if isinstance(error, OSError) and not is_lost:
            raise
        raise ClusterError(_SCHEDULER_LOST) from None
    except (RuntimeError, ImportError) as error:
        cause = str(error).strip().partition("\n")[0]
        raise ClusterError(
            f"the cluster cannot run the task ({cause}); "
            "the scheduler and each worker need the same Python and mbtag as this machine"
        ) from None
