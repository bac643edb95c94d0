"""The default back end of kernels: link cached object code, without importing numba.

Importing numba and loading its cache takes half a second, too long for a pipe. So a kernel is
compiled once (`compiler.py`), its object code is cached, and later runs link that code with
llvmlite and call it through ctypes, which also releases the GIL.

This rests on things that neither numba nor numpy promises. Each is checked, since a wrong
assumption would end in a crash or in wrong numbers.
"""

import ctypes
import hashlib
import struct
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any, NamedTuple

import llvmlite.binding as llvm
import numpy as np

from mbtag.base.arrays import I32x2
from mbtag.base.errors import MbtagError
from mbtag.base.jit import cache as kernel_cache
from mbtag.base.jit.signatures import Parameter, signature_of, wrong_array
from mbtag.base.progress import notify

# All that object code may call. A run that does not import numba lacks numba's own helpers.
C_FUNCTIONS = (
    *("memcpy", "memmove", "memset"),
    *("ceil", "exp", "exp2", "floor", "log", "log1p", "log2", "pow", "rint", "sqrt"),
    *("ceilf", "expf", "exp2f", "floorf", "logf", "log1pf", "log2f", "powf", "rintf", "sqrtf"),
)

# Numba's calling convention: status = function(&result, &exception, argument).
_Entry = ctypes.CFUNCTYPE(ctypes.c_int32, ctypes.c_char_p, ctypes.c_char_p, ctypes.c_char_p)
_Word = ctypes.c_char * 8

# In numpy's C API the data pointer follows the object header. Reading it there is ten times as
# fast as `array.ctypes.data`, which matters when tagging a sentence at a time.
_DATA_FIELD = object.__basicsize__
_data_pointer = ctypes.c_void_p.from_address


class LinkerError(MbtagError):
    """An assumption of this back end does not hold."""

    def __init__(self, finding: str) -> None:
        super().__init__(
            f"the usual way to load compiled code does not work here ({finding}); "
            "set the environment variable MBTAG_BACKEND=njit, which is slower but needs less"
        )


class LinkedKernel:
    """A kernel's machine code, which takes its arguments as one block of 64-bit words."""

    def __init__(self, function: Any) -> None:
        self._name = function.__name__
        self._parameters, returns = signature_of(function)
        self._block = struct.Struct("".join(map(_struct_codes, self._parameters)))
        self._result = struct.Struct("d" if returns is float else "q")
        key = kernel_cache.key_of(function, self._parameters, returns, _toolchain())
        self._entry = _link(key, kernel_cache.fetch(key) or _compile(function, key))

    def prepare(self, args: Any) -> bytes:
        words: list[Any] = []
        _flatten(self._parameters, args, words)
        return self._block.pack(*words)

    def run(self, block: bytes, _kept_alive: Any) -> Any:
        outcome = _Word()
        if self._entry(outcome, _Word(), block):
            raise IndexError(f"kernel {self._name} went out of bounds")
        return self._result.unpack(outcome)[0]


def _struct_codes(parameter: Parameter) -> str:
    if parameter.ndim:
        return "P" + "q" * parameter.ndim
    if parameter.fields:
        return "".join(map(_struct_codes, parameter.fields))
    return "d" if parameter.annotation is float else "q"


def _flatten(parameters: tuple[Parameter, ...], values: Any, words: list[Any]) -> None:
    """Append each number, and each array's address and shape, to `words`."""
    for (name, _, dtype, ndim, fields), value in zip(parameters, values, strict=True):
        if ndim:
            if value.dtype != dtype or value.ndim != ndim or not value.flags.c_contiguous:
                raise wrong_array(name, dtype, ndim)
            words.append(_data_pointer(id(value) + _DATA_FIELD).value or 0)
            words += value.shape
        elif fields:
            _flatten(fields, value, words)
        else:
            words.append(value)


@cache
def _toolchain() -> tuple[Any, ...]:
    # Numba's version file stands for its version: asking numba itself would import it.
    numba: Any = find_spec("numba")
    sources = [Path(numba.origin).with_name("_version.py")]
    sources += [Path(__file__).with_name(name) for name in ("compiler.py", "njit.py")]
    try:
        digests = [hashlib.sha256(path.read_bytes()).digest() for path in sources]
    except OSError as error:
        raise LinkerError(f"{error.filename} cannot be read") from error
    return (
        digests,
        llvm.llvm_version_info,
        llvm.get_process_triple(),
        llvm.get_host_cpu_name(),
        llvm.get_host_cpu_features().flatten(),
    )


def _compile(function: Any, key: str) -> bytes:
    if function is not _probe:
        _check_compiler()
    from mbtag.base.jit.compiler import AssumptionError, compile_kernel

    try:
        code = compile_kernel(function, key, C_FUNCTIONS)
    except AssumptionError as error:
        raise LinkerError(str(error)) from error
    kernel_cache.store(key, code)
    return code


class _Probed(NamedTuple):
    matrix: I32x2
    factor: float


def _probe(row: int, probed: _Probed, negate: bool) -> float:
    """A kernel that reads every kind of argument, writes to an array and returns a result."""
    probed.matrix[row, 0] = probed.matrix.shape[1]
    product = probed.matrix[row, 2] * probed.factor
    return -product if negate else product


@cache
def _check_compiler() -> None:
    """Before the first kernel is compiled, try the whole way with one whose answer is known."""
    notify("compiling for this machine; later runs skip this step")
    matrix = np.array([[1, 2, 3], [4, 5, 6]], np.int32)
    args = (1, _Probed(matrix, factor=0.25), True)
    try:
        probe = LinkedKernel(_probe)
        result = probe.run(probe.prepare(args), args)
    except (MbtagError, MemoryError):
        raise
    except Exception as error:  # a private interface may fail in any way
        first_line = str(error).partition("\n")[0]
        raise LinkerError(f"{type(error).__name__}: {first_line}") from error
    if result != -1.5 or matrix.tolist() != [[1, 2, 3], [3, 5, 6]]:
        raise LinkerError("a trial function gave a wrong result")


@cache
def _engine() -> Any:
    array = np.zeros(2)[1:]
    if _data_pointer(id(array) + _DATA_FIELD).value != array.ctypes.data:
        raise LinkerError("numpy keeps an array's address in another place")
    llvm.initialize_native_target()
    llvm.initialize_native_asmprinter()
    machine = llvm.Target.from_triple(llvm.get_process_triple()).create_target_machine(jit=True)
    engine = llvm.create_mcjit_compiler(llvm.parse_assembly(""), machine)
    for name in C_FUNCTIONS:
        if not llvm.address_of_symbol(name):
            raise LinkerError(f"the C function {name} was not found")
    return engine


def _link(symbol: str, code: bytes) -> Any:
    engine = _engine()
    engine.add_object_file(llvm.ObjectFileRef.from_data(code))
    engine.finalize_object()
    if not (address := engine.get_function_address(symbol)):
        raise LinkerError(f"{symbol} has no address")
    return _Entry(address)
