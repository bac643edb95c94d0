"""Run plain Python functions as machine code, through the back end that `MBTAG_BACKEND` names.

The default, `linker.py`, starts fast because it does not import numba, but it relies on numba's
private interfaces. `njit.py` uses only public ones.

A kernel is a module-level function under `@kernel`:

- Its parameters are annotated as `int`, `float`, `bool`, an array type from `arrays.py`, or a
  named tuple of these. It returns an `int`, a `float` or nothing.
- It may call other kernels and undecorated module-level functions, from any module, by their bare
  names. They are inlined. Global numbers and tuples of numbers are compiled in as constants.
- It cannot allocate: the caller passes the outputs and the scratch space. Slices are fine, but
  assigning one array to a slice of another is not; write the loop.
- Of the C library, it may use only the `C_FUNCTIONS` of `linker.py`.
- Bounds are checked only when `NUMBA_BOUNDSCHECK=1`, as in the tests.
"""

import os
import threading
from collections.abc import Callable
from functools import partial, update_wrapper
from typing import Any, Generic, ParamSpec, TypeVar

from mbtag.base.errors import UsageError

P = ParamSpec("P")
R = TypeVar("R")

_lock = threading.RLock()


class Kernel(Generic[P, R]):
    """A function that is compiled, or fetched from the cache, when it is first called."""

    def __init__(self, function: Callable[P, R]) -> None:
        update_wrapper(self, function)
        self.kernel_function = function
        self._compiled: Any = None

    def __call__(self, *args: P.args, **kwargs: P.kwargs) -> R:
        compiled = self._compiled or self._load()
        return compiled.run(compiled.prepare(args), args)

    def bound(self, *args: P.args, **kwargs: P.kwargs) -> Callable[[], R]:
        """The call, with its arguments checked once, to make again as the arrays' items change."""
        compiled = self._compiled or self._load()
        return partial(compiled.run, compiled.prepare(args), args)

    def _load(self) -> Any:
        with _lock:
            if self._compiled is None:
                self._compiled = _back_end()(self.kernel_function)
            return self._compiled


def kernel(function: Callable[P, R]) -> Kernel[P, R]:
    """Mark a function as a kernel. Call it with positional arguments."""
    return Kernel(function)


def _back_end() -> Any:
    name = os.environ.get("MBTAG_BACKEND") or "linker"
    if name == "linker":
        from mbtag.base.jit.linker import LinkedKernel

        return LinkedKernel
    if name == "njit":
        from mbtag.base.jit.njit import JittedKernel

        return JittedKernel
    raise UsageError(f"MBTAG_BACKEND must be linker or njit, found {name!r}")
