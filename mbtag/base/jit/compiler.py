"""Compile a kernel to self-contained object code. Only a first run imports this, and numba."""

import re
import sys
from collections.abc import Collection
from typing import Any

import llvmlite.binding as llvm
import numba
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic
from numba.np.arrayobj import populate_array

from mbtag.base.jit import intrinsics as machine
from mbtag.base.jit.njit import jitable, numba_settings
from mbtag.base.jit.signatures import Parameter, signature_of

# Without numba's runtime, an allocation is a compile error and arrays are not reference counted.
_OPTIONS = {
    "_nrt": False,
    "error_model": "numpy",
    "no_cpython_wrapper": True,
    "no_cfunc_wrapper": True,
}
_END_OF_DEFINITION = re.compile(r"^(define .*?)((?: !dbg !\d+)? \{)$", re.MULTILINE)
_WORD = ir.IntType(64)
_BYTE_POINTER = ir.IntType(8).as_pointer()


class AssumptionError(Exception):
    """Numba made code that the linker could not load or call."""


def compile_kernel(function: Any, symbol: str, c_functions: Collection[str]) -> bytes:
    """Object code whose one export, `symbol`, calls `function` on a block of 64-bit words.

    It calls nothing outside itself but `c_functions`.
    """
    numba.njit(lambda: None)  # numba sets itself up once, and must do so with the user's settings
    # Kernels are optimised once, whole. Numba would also optimise each part, at twice the cost.
    with numba_settings(DISABLE_JIT=False, OPT=type(numba.config.OPT)(0)):
        module = _lowered(function, symbol)
    _check_convention(module.get_function(symbol))
    target_machine = _target_machine()
    builder = llvm.create_pass_builder(target_machine, llvm.PipelineTuningOptions(speed_level=3))
    builder.getModulePassManager().run(module, builder)
    _check_calls(module, symbol, c_functions)
    return target_machine.emit_object(module)


def _lowered(function: Any, symbol: str) -> Any:
    """The kernel and its callees as an LLVM module."""
    parameters, returns = signature_of(function)
    body = jitable(function, _jitables, _OPTIONS)
    unpack = _unpacker(types.Tuple([_numba_type(parameter) for parameter in parameters]))

    def call(block: Any) -> Any:
        return body(*unpack(block))

    def call_and_return_zero(block: Any) -> int:
        body(*unpack(block))
        return 0

    signature = (types.float64 if returns is float else types.int64)(types.CPointer(types.int64))
    entry = call_and_return_zero if returns is None else call
    (result,) = numba.njit(signature, **_OPTIONS)(entry).overloads.values()
    # In the text, because `add_function_attribute` marks the return value before llvmlite 0.48.
    source = _END_OF_DEFINITION.sub(r"\1 alwaysinline\2", result.library.get_llvm_str())
    module = llvm.parse_assembly(source)
    for value in [*module.functions, *module.global_variables]:
        if value.name == result.fndesc.mangled_name:
            value.name, value.linkage = symbol, "external"
        elif not value.is_declaration:
            value.linkage = "internal"
    return module


def _numba_type(parameter: Parameter) -> Any:
    if parameter.ndim:
        return types.Array(numba.from_dtype(parameter.dtype), parameter.ndim, "C")
    if parameter.fields:
        fields = [_numba_type(field) for field in parameter.fields]
        return types.BaseTuple.from_types(fields, parameter.annotation)
    return {int: types.int64, bool: types.boolean, float: types.float64}[parameter.annotation]


def _unpacker(arguments: Any) -> Any:
    """The inverse of `linker._flatten`, as an intrinsic."""

    def generate(context: Any, builder: Any, _signature: Any, operands: Any) -> Any:
        addresses = (builder.gep(operands[0], [_WORD(i)]) for i in range(sys.maxsize))

        def take(kind: Any) -> Any:
            if isinstance(kind, types.BaseTuple):
                return context.make_tuple(builder, kind, [take(field) for field in kind])
            word = builder.load(next(addresses))
            if kind == types.float64:
                return builder.bitcast(word, ir.DoubleType())
            if not isinstance(kind, types.Array):
                return context.cast(builder, word, types.int64, kind)
            array = context.make_array(kind)(context, builder)
            shape = [take(types.int64) for _ in range(kind.ndim)]
            strides = [_WORD(context.get_abi_sizeof(context.get_data_type(kind.dtype)))]
            for length in shape[:0:-1]:
                strides.insert(0, builder.mul(strides[0], length))
            data = builder.inttoptr(word, array.data.type)
            populate_array(array, data, shape, strides, strides[-1], meminfo=None)
            return array._getvalue()

        return take(arguments)

    return intrinsic(lambda _, block: (arguments(block), generate))


def _target_machine() -> Any:
    target = llvm.Target.from_triple(llvm.get_process_triple())
    relocations = {"x86": "static", "ppc": "pic"}  # as numba chooses them
    return target.create_target_machine(
        cpu=llvm.get_host_cpu_name(),
        features=llvm.get_host_cpu_features().flatten(),
        opt=3,
        reloc=relocations.get(target.name[:3], "default"),
        jit=True,
    )


def _check_convention(entry: Any) -> None:
    """The linker calls `status = entry(&result, &exception, block)`."""
    found = str(entry.global_value_type)
    names = [argument.name for argument in entry.arguments]
    if found != "i32 (ptr, ptr, ptr)" or names[:2] != ["retptr", "excinfo"]:
        raise AssumptionError(f"numba has another calling convention, {found}")


def _check_calls(module: Any, symbol: str, c_functions: Collection[str]) -> None:
    """Any other name might link now, but crash a later run that does not import numba."""
    for value in [*module.functions, *module.global_variables]:
        # LLVM's intrinsics become instructions or C functions, but `powi` needs a helper.
        built_in = value.name.startswith("llvm.") and not value.name.startswith("llvm.powi")
        if value.is_declaration and not built_in and value.name not in c_functions:
            raise AssumptionError(f"kernel {symbol} needs {value.name}")


def _address(context: Any, builder: Any, kind: Any, value: Any, index: Any) -> Any:
    array = context.make_array(kind)(context, builder, value)
    offset = builder.mul(index, builder.extract_value(array.strides, 0))
    return builder.gep(builder.bitcast(array.data, _BYTE_POINTER), [offset])


@intrinsic
def _prefetch(_: Any, array: Any, index: Any) -> Any:
    def generate(context: Any, builder: Any, _signature: Any, operands: Any) -> Any:
        flag = ir.IntType(32)
        kind = ir.FunctionType(ir.VoidType(), [_BYTE_POINTER, flag, flag, flag])
        instruction = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        address = _address(context, builder, array, *operands)
        builder.call(instruction, [address, flag(0), flag(3), flag(1)])  # read, keep, data
        return context.get_dummy_value()

    return types.none(array, types.int64), generate


@intrinsic
def _eight_bytes(_: Any, data: Any, start: Any) -> Any:
    def generate(context: Any, builder: Any, _signature: Any, operands: Any) -> Any:
        if numba.config.BOUNDSCHECK:
            length = context.make_array(data)(context, builder, operands[0]).nitems
            for index in (operands[1], builder.add(operands[1], _WORD(7))):
                cgutils.do_boundscheck(context, builder, index, length)
        address = _address(context, builder, data, *operands)
        return builder.load(builder.bitcast(address, _WORD.as_pointer()), align=1)

    return types.int64(data, types.int64), generate


@intrinsic
def _count_ones(_: Any, bits: Any) -> Any:
    return types.int64(types.int64), lambda _c, builder, _s, operands: builder.ctpop(*operands)


@intrinsic
def _loose_sum(_: Any, total: Any, term: Any) -> Any:
    def generate(_context: Any, builder: Any, _signature: Any, operands: Any) -> Any:
        return builder.fadd(*operands, flags=["reassoc", "nsz"])

    return types.float32(types.float32, types.float32), generate


_jitables: dict[Any, Any] = {
    machine.prefetch: _prefetch,
    machine.eight_bytes: _eight_bytes,
    machine.count_ones: _count_ones,
    machine.loose_sum: _loose_sum,
}
