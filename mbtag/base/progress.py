"""Notes and progress bars. Both go to standard error, and bars only to a terminal."""

import sys
from collections.abc import Iterable
from contextlib import suppress
from typing import TypeVar

T = TypeVar("T")


def notify(message: str) -> None:
    with suppress(OSError):  # a full log is no reason to give up the work
        print(f"mbtag: {message}", file=sys.stderr, flush=True)


def progress(steps: Iterable[T], what: str, total: int | None = None) -> Iterable[T]:
    """`steps`, with a bar if they take more than a second."""
    if not (sys.stderr and sys.stderr.isatty()):
        return steps
    from tqdm import tqdm

    return tqdm(steps, desc=what, total=total, delay=1, leave=False)
