"""Typed views of raw bytes, and control over how compiled functions are called. Nothing here checks a type or size."""

import ctypes
import pickle
from typing import Any

from llvmlite import ir

from raingym.engine.jit.lazy_numba import LazyModule, cgutils, intrinsic, types

_arrays = LazyModule("numba.np.arrayobj")
_UNKNOWN = -1  # what `try_kernel_at` returns for an exception that is no constant
_UNEXPLAINED = "A rule raised an exception. To see it, play the game through gym.make"


@intrinsic
def view(typing_context: Any, base: Any, offset: Any, shape: Any, dtype: Any) -> Any:
    """The array of this shape and dtype that lies `offset` bytes after the start of an array, or after an address."""
    is_array, has_axes = isinstance(base, types.Array), isinstance(shape, types.BaseTuple)
    result = types.Array(dtype.dtype, len(shape) if has_axes else 1, "C")
    shape = types.UniTuple(types.int64, result.ndim) if has_axes else types.int64

    def emit(context: Any, builder: ir.IRBuilder, call: Any, values: Any) -> Any:
        if is_array:
            start = builder.bitcast(context.make_array(base)(context, builder, values[0]).data, cgutils.voidptr_t)
        else:
            start = builder.inttoptr(values[0], cgutils.voidptr_t)
        parts = [builder.gep(start, [values[1]]), values[2]]
        return _arrays.np_cfarray(context, builder, result(types.voidptr, shape), parts)

    return result(base if is_array else types.int64, types.int64, shape, dtype), emit


def _call(context: Any, builder: ir.IRBuilder, call: Any, values: Any) -> tuple[Any, Any]:
    convention, kinds = context.call_conv, tuple(call.args[1])
    function = builder.inttoptr(values[0], convention.get_function_type(types.int64, kinds).as_pointer())
    return convention.call_function(builder, function, types.int64, kinds, cgutils.unpack_tuple(builder, values[1]))


@intrinsic
def call_kernel_at(typing_context: Any, address: Any, arguments: Any) -> Any:
    """Call a kernel that returns an int, with a tuple of exactly the arguments that it declared."""

    def emit(context: Any, builder: ir.IRBuilder, call: Any, values: Any) -> Any:
        status, result = _call(context, builder, call, values)
        with cgutils.if_unlikely(builder, status.is_error):
            context.call_conv.return_status_propagate(builder, status)
        return result

    return types.int64(types.int64, arguments), emit


@intrinsic
def try_kernel_at(typing_context: Any, address: Any, arguments: Any) -> Any:
    """As `call_kernel_at`, but for an exception it returns a negative code, which `message_of` takes."""

    def emit(context: Any, builder: ir.IRBuilder, call: Any, values: Any) -> Any:
        status, result = _call(context, builder, call, values)
        code = builder.neg(builder.ptrtoint(status.excinfoptr, result.type))
        return builder.select(status.is_error, builder.select(status.is_user_exc, code, code.type(_UNKNOWN)), result)

    return types.int64(types.int64, arguments), emit


class _Exception(ctypes.Structure):
    """How compiled code holds an exception. The last field counts the values that are known only as it is raised."""

    _fields_ = (
        ("pickle", ctypes.c_void_p),
        ("size", ctypes.c_int32),
        ("unused", ctypes.c_void_p * 2),
        ("variables", ctypes.c_int32),
    )


def message_of(code: int) -> str:
    """That of the exception for which `try_kernel_at` returned this code."""
    held = None if code == _UNKNOWN else _Exception.from_address(-code)
    return message_in(ctypes.string_at(held.pickle, held.size)) if held and not held.variables else _UNEXPLAINED


def message_in(constant: bytes) -> str:
    """The message of an exception, given the constant that Numba made of it while compiling."""
    match pickle.loads(constant):
        case (type() as kind, tuple() | None as arguments, _):
            return str(arguments[0]) if arguments else kind.__name__
    return _UNEXPLAINED


@intrinsic
def call_c_at(typing_context: Any, address: Any, argument: Any) -> Any:
    """Call the C function at this address, which takes one pointer and returns another."""

    def emit(context: Any, builder: ir.IRBuilder, call: Any, values: Any) -> Any:
        word = values[0].type
        return builder.call(builder.inttoptr(values[0], ir.FunctionType(word, [word]).as_pointer()), values[1:])

    return types.int64(types.int64, types.int64), emit


@intrinsic
def never_inline(typing_context: Any) -> Any:
    """Keep the `rare_rule` that calls this a function of its own, so that its loop has all the registers to itself."""

    def emit(context: Any, builder: ir.IRBuilder, call: Any, values: Any) -> Any:
        builder.function.attributes.add("noinline")
        return context.get_dummy_value()

    return types.none(), emit
