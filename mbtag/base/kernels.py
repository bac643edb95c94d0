"""Run plain Python functions as machine code, without importing numba.

Importing numba and loading its cache takes half a second, too long for a pipe. So a kernel is
compiled once (`compiler.py`), its object code is cached, and later runs link that code with
llvmlite and call it through ctypes, which also releases the GIL.

A kernel is a module-level function under `@kernel`:

- Its parameters are annotated as `int`, `float`, `bool`, an array type from `arrays.py`, or a
  named tuple of these. It returns an `int`, a `float` or nothing.
- It may call other kernels and undecorated module-level functions, from any module, by their bare
  names. They are inlined. Global numbers and tuples of numbers are compiled in as constants.
- It cannot allocate: the caller passes the outputs and the scratch space. Slices are fine, but
  assigning one array to a slice of another is not; write the loop.
- Bounds are checked only when `NUMBA_BOUNDSCHECK=1`, as in the tests.
"""

import ctypes
import os
import struct
import sys
import threading
import zlib
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cache, partial, update_wrapper
from pathlib import Path
from types import CodeType, FunctionType
from typing import Any, Generic, ParamSpec, TypeVar

import numpy as np

from mbtag.base.arrays import array_form
from mbtag.base.files import replacing
from mbtag.base.progress import notify

P = ParamSpec("P")
R = TypeVar("R")

# Numba's calling convention: status = function(&result, &exception, argument).
_Entry = ctypes.CFUNCTYPE(ctypes.c_int32, ctypes.c_char_p, ctypes.c_char_p, ctypes.c_char_p)
_Word = ctypes.c_char * 8
_lock = threading.RLock()


class Kernel(Generic[P, R]):
    """A function that is compiled, or fetched from the cache, when it is first called."""

    def __init__(self, function: Callable[P, R]) -> None:
        update_wrapper(self, function)
        self.function: Any = function
        self._entry: Any = None

    def __call__(self, *args: P.args, **kwargs: P.kwargs) -> R:
        return self._run(self._packed(args), args)

    def bound(self, *args: P.args, **kwargs: P.kwargs) -> Callable[[], R]:
        """The call, with its arguments checked once, to make again as the arrays' items change."""
        return partial(self._run, self._packed(args), args)

    def _packed(self, args: Any) -> bytes:
        if self._entry is None:
            self._load()
        words: list[Any] = []
        _flatten(self._plan, args, words)
        return self._arguments.pack(*words)

    def _run(self, block: bytes, _kept_alive: Any) -> R:
        outcome = _Word()
        if self._entry(outcome, _Word(), block):
            raise IndexError(f"kernel {self.function.__name__} went out of bounds")
        return self._result.unpack(outcome)[0]

    def _load(self) -> None:
        with _lock:
            if self._entry is not None:
                return
            parameters = dict(self.function.__annotations__)
            returns_float = parameters.pop("return") is float
            self._plan = [_plan(name, annotation) for name, annotation in parameters.items()]
            self._arguments = struct.Struct("".join(map(_codes, self._plan)))
            self._result = struct.Struct("d" if returns_float else "q")
            symbol = f"{self.function.__name__}_{_fingerprint(self.function, self._plan)}"
            self._entry = _link(symbol, _object_code(self.function, symbol))


def kernel(function: Callable[P, R]) -> Kernel[P, R]:
    """Mark a function as a kernel. Call it with positional arguments."""
    return Kernel(function)


# A plan is (name, dtype, ndim) for an array, (name, None, plans of the fields) for a named tuple
# and (name, None, struct code) for a number.
def _plan(name: str, annotation: Any) -> tuple[str, Any, Any]:
    if form := array_form(annotation):
        return name, *form
    if hasattr(annotation, "_fields"):
        return name, None, [_plan(*field) for field in annotation.__annotations__.items()]
    return name, None, {int: "q", bool: "q", float: "d"}[annotation]


def _codes(plan: tuple[str, Any, Any]) -> str:
    _, dtype, detail = plan
    if dtype is not None:
        return "P" + "q" * detail
    return detail if isinstance(detail, str) else "".join(map(_codes, detail))


def _flatten(plans: list[Any], values: Any, words: list[Any]) -> None:
    """Append each number, and each array's address and shape, to `words`."""
    for (name, dtype, detail), value in zip(plans, values, strict=True):
        if dtype is not None:
            if value.dtype != dtype or value.ndim != detail or not value.flags.c_contiguous:
                raise TypeError(f"{name} must be a contiguous {detail}-d array of {dtype}")
            words.append(_data_pointer(id(value) + _DATA_FIELD).value or 0)
            words += value.shape
        elif detail.__class__ is str:
            words.append(value)
        else:
            _flatten(detail, value, words)


# In numpy's C API the data pointer follows the object header. Reading it there is ten times as
# fast as `array.ctypes.data`, which matters when tagging a sentence at a time.
_DATA_FIELD = object.__basicsize__
_data_pointer = ctypes.c_void_p.from_address


def globals_used(function: Any) -> Iterator[tuple[str, Any]]:
    """The module-level names in a function and their values, with kernels unwrapped."""
    for name in function.__code__.co_names:
        if name in function.__globals__:
            value = function.__globals__[name]
            yield name, value.function if isinstance(value, Kernel) else value


def _fingerprint(function: Any, plan: list[Any]) -> str:
    """A digest of all that decides the object code, callees and constants included."""
    facts: list[Any] = [_toolchain(), str(plan), str(function.__annotations__["return"])]
    functions = [function]
    for current in functions:
        code = current.__code__
        constants = [item for item in code.co_consts if not isinstance(item, CodeType)]
        facts += [code.co_code, code.co_names, constants, current.__defaults__]
        for _, value in globals_used(current):
            if isinstance(value, FunctionType):
                if value not in functions:
                    functions.append(value)
            elif isinstance(value, int | float | tuple | np.generic):
                facts.append(value)
            else:
                facts.append(getattr(value, "_fields", None))
    text = repr(facts).encode()
    return f"{zlib.crc32(text):08x}{zlib.crc32(text[::-1]):08x}"


@cache
def _toolchain() -> tuple[Any, ...]:
    from importlib.util import find_spec

    import llvmlite.binding as llvm

    # Numba's version file stands for its version: asking numba itself would import it.
    numba: Any = find_spec("numba")
    sources = [Path(numba.origin).with_name("_version.py"), Path(__file__).with_name("compiler.py")]
    return (
        [zlib.crc32(path.read_bytes()) for path in sources],
        sys.version_info[:2],
        llvm.llvm_version_info,
        llvm.get_process_triple(),
        llvm.get_host_cpu_name(),
        llvm.get_host_cpu_features().flatten(),
        os.environ.get("NUMBA_BOUNDSCHECK", "0"),
    )


def _cache_folders() -> Iterator[Path]:
    """Where object code may be kept, best first. The second serves a read-only home."""
    home = os.environ.get("XDG_CACHE_HOME") or os.environ.get("LOCALAPPDATA") or "~/.cache"
    with suppress(RuntimeError):  # there is no home
        yield Path(os.environ.get("MBTAG_CACHE") or Path(home, "mbtag")).expanduser()
    if hasattr(os, "getuid"):
        import tempfile

        with suppress(OSError):
            spare = Path(tempfile.gettempdir(), f"mbtag-{os.getuid()}")
            spare.mkdir(mode=0o700, exist_ok=True)
            # Code from a folder that someone else can write to must never run.
            status = spare.lstat()
            if status.st_uid == os.getuid() and not status.st_mode & 0o077:
                yield spare


def _object_code(function: Any, symbol: str) -> bytes:
    for folder in _cache_folders():
        with suppress(OSError):
            stored = (folder / symbol).read_bytes()
            if stored[4:] and stored[:4] == _checksum(stored[4:]):
                return stored[4:]
    _announce_compiling()
    from mbtag.base.compiler import compile_kernel

    code = compile_kernel(function, symbol, globals_used)
    for folder in _cache_folders():
        with suppress(OSError):
            folder.mkdir(parents=True, exist_ok=True)
            with replacing(folder / symbol) as file:
                file.write(_checksum(code) + code)
            break
    return code


def _checksum(code: bytes) -> bytes:
    return zlib.crc32(code).to_bytes(4, "little")


@cache
def _announce_compiling() -> None:
    notify("compiling for this machine; later runs skip this step")


@cache
def _engine() -> Any:
    import llvmlite.binding as llvm

    llvm.initialize_native_target()
    llvm.initialize_native_asmprinter()
    machine = llvm.Target.from_triple(llvm.get_process_triple()).create_target_machine(jit=True)
    return llvm.create_mcjit_compiler(llvm.parse_assembly(""), machine)


def _link(symbol: str, code: bytes) -> Any:
    import llvmlite.binding as llvm

    engine = _engine()
    engine.add_object_file(llvm.ObjectFileRef.from_data(code))
    engine.finalize_object()
    return _Entry(engine.get_function_address(symbol))
