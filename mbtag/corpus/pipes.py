"""What differs between systems when the input is a pipe or a terminal."""

import os
import select
import sys
import time
from contextlib import suppress
from importlib import import_module

_POLLING_SECONDS = 0.001


def is_readable(descriptor: int, patience: float) -> bool:
    """Whether input, or its end, arrives within `patience` seconds."""
    if sys.platform == "win32":
        return _poll(descriptor, patience)
    return bool(select.select([descriptor], [], [], patience)[0])


def _poll(descriptor: int, patience: float) -> bool:
    """On Windows, `select` takes only sockets."""
    if os.isatty(descriptor):
        return False  # a console gives a line at a time
    deadline = time.monotonic() + patience
    while not _windows_pipe_is_readable(descriptor):
        if time.monotonic() >= deadline:
            return False
        time.sleep(_POLLING_SECONDS)
    return True


def _windows_pipe_is_readable(descriptor: int) -> bool:
    handle = import_module("msvcrt").get_osfhandle(descriptor)
    try:
        return import_module("_winapi").PeekNamedPipe(handle)[0] > 0
    except OSError:  # the writer has closed it, so a read returns at once
        return True


def widen_pipe(descriptor: int, size: int) -> None:
    """A pipe of the usual 64 KiB would feed the threads batches too small to be fast."""
    if sys.platform == "linux":
        import fcntl

        with suppress(OSError):
            fcntl.fcntl(descriptor, fcntl.F_SETPIPE_SZ, size)
