"""The `mbtag` program: set up the process, run a command, and leave quickly."""

import ctypes
import gc
import os
import sys

_M_ARENA_MAX = -8  # from glibc's malloc.h


def main() -> None:
    # Both cost start-up time: BLAS threads are hardly used, and imports leave no garbage.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    gc.set_threshold(200_000)
    # The linker uses none of the machine code that numba makes, so that need not be good.
    if os.environ.get("MBTAG_BACKEND") != "njit":
        os.environ.setdefault("NUMBA_OPT", "0")
    # With one heap, a thread reuses what another freed. Arrays are made under the GIL anyway.
    if sys.platform == "linux" and (mallopt := getattr(ctypes.CDLL(None), "mallopt", None)):
        mallopt(_M_ARENA_MAX, 1)
    from mbtag.cli import run

    # Tearing down the interpreter and LLVM takes longer than tagging a sentence.
    os._exit(run())


if __name__ == "__main__":
    main()
