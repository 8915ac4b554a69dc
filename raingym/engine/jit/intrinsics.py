"""Functions whose LLVM instructions we emit ourselves.

Each is written as a function of llvmlite's builder and an `Operand` for each argument, and returns the result's value.
Compiled code calls it with the arguments alone.
"""

import functools
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any, NamedTuple

from llvmlite import ir
from llvmlite.ir import IRBuilder, Value

from raingym.engine.jit.lazy_numba import Function, LazyModule, cgutils, extending, tell_numba, templates, types

IS_BUILT_IN = "_raingym_is_built_in"  # the attribute that marks one
BIT, BYTE, I32, I64 = map(ir.IntType, (1, 8, 32, 64))

_simd = LazyModule("raingym.engine.jit.simd")


@dataclass
class Operand:
    """An argument's value, and Numba's type for it."""

    context: Any
    builder: IRBuilder
    value: Value
    kind: Any

    def cast(self, kind: Any) -> Value:
        return self.context.cast(self.builder, self.value, self.kind, kind)

    def integer(self) -> Value:
        return self.value if self.value.type == I64 else self.cast(types.int64)

    def part(self, name: str) -> Value:
        """An array's `data`, `nitems` or `itemsize`."""
        return self.context.data_model_manager[self.kind].get(self.builder, self.value, name)

    def at(self, offset: Value | int, item: ir.Type = BYTE) -> Value:
        """A pointer to the item that lies so many bytes into an array or a record, or after an address."""
        if isinstance(self.kind, types.Integer):
            return pointer(self.builder, self.builder.inttoptr(self.value, BYTE.as_pointer()), offset, item)
        start = self.part("data") if isinstance(self.kind, types.Array) else self.value
        return pointer(self.builder, start, offset, item)

    def run_at(self, start: Value, vector: ir.VectorType) -> Value:
        """A pointer to `vector.count` items of a one-dimensional array, from this index on."""
        if self.context.enable_boundscheck:
            for index in (start, self.builder.add(start, I64(vector.count - 1))):
                cgutils.do_boundscheck(self.context, self.builder, index, self.part("nitems"))
        return self.builder.bitcast(self.builder.gep(self.part("data"), [start]), vector.as_pointer())


class Operation(NamedTuple):
    result: Callable[..., Any]  # from the arguments' types to the result's, or to None if they do not fit
    emit: Callable[..., Value | None]


def intrinsic(result: str | Callable[..., Any] = "none") -> Callable[[Callable[..., Any]], Any]:
    """`result` is the name of a type of Numba's, or a function as in `Operation`."""
    typing = result if callable(result) else lambda *_: getattr(types, result)
    return lambda emit: _built_in(emit, lambda: Operation(typing, emit))


def in_vector_instructions(function: Function) -> Function:
    """Where it calls this function, compiled code runs the operation of the same name in `simd`."""
    return _built_in(function, lambda: getattr(_simd, function.__name__))


def _built_in(function: Function, operation: Callable[[], Operation]) -> Function:
    setattr(function, IS_BUILT_IN, True)
    tell_numba(lambda: register(function, operation(), (types.VarArg(types.Any),)))
    return function


def register(function: Callable[..., Any], operation: Operation, *patterns: tuple[Any, ...]) -> None:
    """Have compiled code run the operation where it calls the function, on arguments like one of the `patterns`."""

    class Template(templates.AbstractTemplate):  # type: ignore[name-defined]
        key = function

        def generic(self, kinds: tuple[Any, ...], keywords: object) -> Any:
            result = operation.result(*kinds)
            return None if result is None else result(*kinds)

    def lower(context: Any, builder: IRBuilder, call: Any, values: list[Value]) -> Value:
        result = operation.emit(builder, *map(functools.partial(Operand, context, builder), values, call.args))
        return context.get_dummy_value() if result is None else result

    templates.infer_global(function, types.Function(Template))
    for pattern in patterns:
        extending.lower_builtin(function, *pattern)(lower)


def pointer(builder: IRBuilder, start: Value, offset: Value | int, item: ir.Type) -> Value:
    """To the item that lies so many bytes after `start`."""
    offset = I64(offset) if isinstance(offset, int) else offset
    return builder.bitcast(builder.gep(builder.bitcast(start, BYTE.as_pointer()), [offset]), item.as_pointer())


def call(builder: IRBuilder, name: str, result: ir.Type, *arguments: Value) -> Value:
    """Call one of LLVM's own functions."""
    kind = ir.FunctionType(result, [each.type for each in arguments])
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), arguments)


def shuffle(builder: IRBuilder, order: Iterable[int], first: Value, second: Value | None = None) -> Value:
    """A vector of these lanes. Those of the `second` are numbered after the first's."""
    lanes = list(order)
    return builder.shuffle_vector(first, second or first, ir.VectorType(I32, len(lanes))(lanes))


def splat(builder: IRBuilder, value: Value, count: int) -> Value:
    """A vector with this value in every lane."""
    return shuffle(builder, [0] * count, builder.insert_element(ir.VectorType(value.type, count)(None), value, I32(0)))


def bits_of(builder: IRBuilder, truths: Value) -> Value:
    """A whole number with a bit for each lane."""
    return builder.bitcast(truths, ir.IntType(truths.type.count))
