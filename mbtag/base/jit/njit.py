"""The plain back end of kernels: `numba.njit` with its own cache, through public interfaces."""

import ctypes
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from types import FunctionType, SimpleNamespace
from typing import Any

import numba
import numpy as np
from numba.extending import register_jitable

from mbtag.base.jit.cache import globals_used, key_of
from mbtag.base.jit.signatures import Parameter, signature_of, wrong_array

_OPTIONS = {"error_model": "numpy"}  # a division by zero raises nothing
_jitables: dict[Any, Any] = {}
_settings_lock = threading.RLock()


class JittedKernel:
    """A kernel as a numba function."""

    def __init__(self, function: Any) -> None:
        self._parameters, self._returns = signature_of(function)
        copy = with_jitable_callees(function, _jitables, _OPTIONS)
        # Numba names its cache files after the function, and overlooks changes in other modules.
        copy.__qualname__ = key_of(function, self._parameters, Path(__file__).read_bytes())
        with numba_settings(DISABLE_JIT=False):
            self._jitted = numba.njit(nogil=True, **_OPTIONS)(copy)
            with suppress(RuntimeError):  # numba has no folder for a cache
                self._jitted = numba.njit(nogil=True, cache=True, **_OPTIONS)(copy)

    def prepare(self, args: Any) -> list[Any]:
        values = _converted(self._parameters, args)
        if not self._jitted.signatures:
            with numba_settings(DISABLE_JIT=False):
                self._jitted.compile(tuple(map(numba.typeof, values)))
        return values

    def run(self, values: list[Any], _kept_alive: Any) -> Any:
        result = self._jitted(*values)
        if self._returns is float:
            return float(result)
        return ctypes.c_int64(result or 0).value


def _converted(parameters: tuple[Parameter, ...], values: Any) -> list[Any]:
    """`values` in exactly the annotated types, so that one compilation serves every call."""
    converted = []
    for (name, annotation, dtype, ndim, fields), value in zip(parameters, values, strict=True):
        if ndim:
            if value.dtype != dtype or value.ndim != ndim or not value.flags.c_contiguous:
                raise wrong_array(name, dtype, ndim)
            converted.append(value if value.flags.writeable else _writeable_view(value))
        elif fields:
            converted.append(annotation._make(_converted(fields, value)))
        else:
            converted.append(annotation(value))
    return converted


def _writeable_view(array: Any) -> Any:
    """To numba, a read-only array is of another type. Kernels write only to their outputs."""
    interface = {**array.__array_interface__, "data": (array.ctypes.data, False)}
    return np.asarray(SimpleNamespace(__array_interface__=interface, owner=array))


def with_jitable_callees(function: Any, jitables: dict[Any, Any], options: dict[str, Any]) -> Any:
    """A copy of `function` that calls copies, kept in `jitables`, which numba can compile."""
    namespace = dict(function.__globals__)
    for name, value in globals_used(function):
        if isinstance(value, FunctionType):
            namespace[name] = jitable(value, jitables, options)
    return FunctionType(function.__code__, namespace, argdefs=function.__defaults__)


def jitable(function: Any, jitables: dict[Any, Any], options: dict[str, Any]) -> Any:
    """A copy of `function` that compiled code can call."""
    if function not in jitables:
        # Under `njit`, a function would be compiled again for each constant that it is called with.
        copy = with_jitable_callees(function, jitables, options)
        jitables[function] = register_jitable(**options)(copy)
    return jitables[function]


@contextmanager
def numba_settings(**settings: Any) -> Iterator[None]:
    """Override numba's settings for a while, and leave them as they were for the user's own code.

    Kernels are compiled even under `NUMBA_DISABLE_JIT`. As Python they would give wrong results,
    since numpy does not widen small integers in arithmetic as numba does.
    """
    with _settings_lock:
        before = {name: getattr(numba.config, name) for name in settings}
        vars(numba.config).update(settings)
        try:
            yield
        finally:
            vars(numba.config).update(before)
