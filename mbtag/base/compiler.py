"""Compile a kernel to self-contained object code. Only a first run imports this, and numba."""

import sys
from collections.abc import Callable, Iterable
from types import FunctionType
from typing import Any

import llvmlite.binding as llvm
import numba
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, register_jitable
from numba.np.arrayobj import populate_array

from mbtag.base import machine
from mbtag.base.arrays import array_form

# Without numba's runtime, an allocation is a compile error and arrays are not reference counted.
_OPTIONS = {"_nrt": False, "error_model": "numpy", "no_cpython_wrapper": True}
_WORD = ir.IntType(64)
_BYTE_POINTER = ir.IntType(8).as_pointer()

GlobalsUsed = Callable[[Any], Iterable[tuple[str, Any]]]


def compile_kernel(function: Any, symbol: str, globals_used: GlobalsUsed) -> bytes:
    """Object code whose one export, `symbol`, calls `function` on a block of 64-bit words."""
    annotations = dict(function.__annotations__)
    returns = annotations.pop("return")
    body = _jit(function, globals_used)
    unpack = _unpacker(types.Tuple([_numba_type(item) for item in annotations.values()]))

    def call(block: Any) -> Any:
        return body(*unpack(block))

    def call_and_return_zero(block: Any) -> int:
        body(*unpack(block))
        return 0

    signature = (types.float64 if returns is float else types.int64)(types.CPointer(types.int64))
    entry = call_and_return_zero if returns is None else call
    compiled = numba.njit(signature, no_cfunc_wrapper=True, **_OPTIONS)(entry)
    (result,) = compiled.overloads.values()
    return _emit(result.library.get_llvm_str(), result.fndesc.mangled_name, symbol)


def _jit(function: Any, globals_used: GlobalsUsed) -> Any:
    """A jitted copy of `function` that calls jitted copies of the functions it names."""
    if function not in _jitted:
        namespace = dict(function.__globals__)
        for name, value in globals_used(function):
            if isinstance(value, FunctionType):
                namespace[name] = _jit(value, globals_used)
        copy = FunctionType(function.__code__, namespace, argdefs=function.__defaults__)
        # Under `njit`, a function would be compiled again for each constant that it is called with.
        _jitted[function] = register_jitable(no_cfunc_wrapper=True, **_OPTIONS)(copy)
    return _jitted[function]


def _numba_type(annotation: Any) -> Any:
    if form := array_form(annotation):
        return types.Array(numba.from_dtype(form[0]), form[1], "C")
    if hasattr(annotation, "_fields"):
        fields = [_numba_type(field) for field in annotation.__annotations__.values()]
        return types.BaseTuple.from_types(fields, annotation)
    return {int: types.int64, bool: types.boolean, float: types.float64}[annotation]


def _unpacker(arguments: Any) -> Any:
    """The inverse of `kernels._flatten`, as an intrinsic."""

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


def _emit(source: str, entry: str, symbol: str) -> bytes:
    module = llvm.parse_assembly(source)
    for value in [*module.functions, *module.global_variables]:
        if value.name == entry:
            value.name, value.linkage = symbol, "external"
        elif not value.is_declaration:
            value.linkage = "internal"
    target = llvm.Target.from_triple(llvm.get_process_triple())
    target_machine = target.create_target_machine(
        cpu=llvm.get_host_cpu_name(),
        features=llvm.get_host_cpu_features().flatten(),
        opt=3,
        reloc="static" if target.name.startswith("x86") else "default",
        jit=True,
    )
    for function in module.functions:
        if not function.is_declaration and function.name != symbol:
            function.add_function_attribute("alwaysinline")
    builder = llvm.create_pass_builder(target_machine, llvm.PipelineTuningOptions(speed_level=3))
    builder.getModulePassManager().run(module, builder)
    _refuse_runtime_calls(module, symbol)
    return target_machine.emit_object(module)


def _refuse_runtime_calls(module: Any, symbol: str) -> None:
    """Numba's own C helpers link now, but would crash a later run that does not import numba."""
    for function in module.functions:
        if function.is_declaration and function.name.startswith(("numba", "NRT", "Py", "_Py")):
            raise TypeError(f"kernel {symbol} needs {function.name} from numba's runtime")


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


_jitted: dict[Any, Any] = {
    machine.prefetch: _prefetch,
    machine.eight_bytes: _eight_bytes,
    machine.count_ones: _count_ones,
    machine.loose_sum: _loose_sum,
}
