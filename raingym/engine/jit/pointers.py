"""Typed views of raw bytes, and control over how compiled functions are called. Nothing here checks a type or size."""

from typing import Any

from llvmlite import ir
from numba.core import cgutils, types
from numba.extending import intrinsic
from numba.np.arrayobj import np_cfarray

RAISED = -1  # what `try_kernel_at` returns for a kernel that raised an exception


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
        return np_cfarray(context, builder, result(types.voidptr, shape), [builder.gep(start, [values[1]]), values[2]])

    return result(base if is_array else types.int64, types.int64, shape, dtype), emit


def _caller(catches: bool) -> Any:
    def call_at(typing_context: Any, address: Any, arguments: Any) -> Any:
        def emit(context: Any, builder: ir.IRBuilder, call: Any, values: Any) -> Any:
            convention, kinds = context.call_conv, tuple(arguments)
            function = builder.inttoptr(values[0], convention.get_function_type(types.int64, kinds).as_pointer())
            unpacked = cgutils.unpack_tuple(builder, values[1])
            status, result = convention.call_function(builder, function, types.int64, kinds, unpacked)
            if catches:
                return builder.select(status.is_error, result.type(RAISED), result)
            with cgutils.if_unlikely(builder, status.is_error):
                convention.return_status_propagate(builder, status)
            return result

        return types.int64(types.int64, arguments), emit

    return intrinsic(call_at)


# Each takes the address of a kernel that returns an int, and a tuple of exactly the arguments that it declared.
call_kernel_at, try_kernel_at = _caller(catches=False), _caller(catches=True)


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
