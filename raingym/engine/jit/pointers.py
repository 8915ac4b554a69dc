"""Typed views of raw bytes, and control over how compiled functions are called. Nothing here checks a type or size."""

import ctypes
import pickle
from typing import Any

from llvmlite import ir
from llvmlite.ir import IRBuilder, Value

from raingym.engine.jit.intrinsics import I64, Operand, intrinsic
from raingym.engine.jit.lazy_numba import LazyModule, cgutils, types

_arrays = LazyModule("numba.np.arrayobj")
_UNKNOWN = -1  # what `try_kernel_at` returns for an exception that is no constant
_UNEXPLAINED = "A rule raised an exception. To see it, play the game through gym.make"


def _viewed(base: Any, offset: Any, shape: Any, dtype: Any) -> Any:
    return types.Array(dtype.dtype, len(shape) if isinstance(shape, types.BaseTuple) else 1, "C")


@intrinsic(_viewed)
def view(builder: IRBuilder, base: Operand, offset: Operand, shape: Operand, dtype: Operand) -> Value:
    """The array of this shape and dtype that lies `offset` bytes after the start of an array, or after an address."""
    result = _viewed(base.kind, offset.kind, shape.kind, dtype.kind)
    sizes = types.UniTuple(types.int64, result.ndim) if isinstance(shape.kind, types.BaseTuple) else types.int64
    parts = [base.at(offset.integer()), shape.cast(sizes)]
    return _arrays.np_cfarray(base.context, builder, result(types.voidptr, sizes), parts)


def _call(builder: IRBuilder, address: Operand, arguments: Operand) -> tuple[Any, Value]:
    convention, kinds = address.context.call_conv, tuple(arguments.kind)
    function = builder.inttoptr(address.value, convention.get_function_type(types.int64, kinds).as_pointer())
    values = cgutils.unpack_tuple(builder, arguments.value)
    return convention.call_function(builder, function, types.int64, kinds, values)


@intrinsic("int64")
def call_kernel_at(builder: IRBuilder, address: Operand, arguments: Operand) -> Value:
    """Call a kernel that returns an int, with a tuple of exactly the arguments that it declared."""
    status, result = _call(builder, address, arguments)
    with cgutils.if_unlikely(builder, status.is_error):
        address.context.call_conv.return_status_propagate(builder, status)
    return result


@intrinsic("int64")
def try_kernel_at(builder: IRBuilder, address: Operand, arguments: Operand) -> Value:
    """As `call_kernel_at`, but for an exception it returns a negative code, which `message_of` takes."""
    status, result = _call(builder, address, arguments)
    code = builder.neg(builder.ptrtoint(status.excinfoptr, I64))
    return builder.select(status.is_error, builder.select(status.is_user_exc, code, I64(_UNKNOWN)), result)


@intrinsic("int64")
def call_c_at(builder: IRBuilder, address: Operand, *arguments: Operand) -> Value:
    """Call the C function at this address, which takes and returns whole numbers or pointers."""
    function = builder.inttoptr(address.value, ir.FunctionType(I64, [I64] * len(arguments)).as_pointer())
    return builder.call(function, [each.integer() for each in arguments])


@intrinsic()
def never_inline(builder: IRBuilder) -> None:
    """Keep the `rare_rule` that calls this a function of its own, so that its loop has all the registers to itself."""
    builder.function.attributes.add("noinline")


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
