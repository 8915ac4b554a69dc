"""Teaches Numba the types and operations of `lanes` and `sets`, as LLVM vector instructions.

Each operation is a function of its arguments' types. It returns None if they do not fit, or else the type of the
result and a function that emits the instructions.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba.core import cgutils, types
from numba.core.imputils import RefType, iternext_impl
from numba.core.typing.templates import AbstractTemplate, AttributeTemplate, infer_getattr, infer_global, signature
from numba.extending import lower_builtin, lower_getattr, models, register_model

from raingym.engine.records import LANES

_I32, _I64 = ir.IntType(32), ir.IntType(64)
_FLOAT_VECTOR = ir.VectorType(ir.FloatType(), LANES)

Typed = tuple[Any, Callable[..., Any]] | None
Operation = Callable[..., Typed]


class _Value(types.Type):
    def __init__(self, name: str, llvm_type: ir.Type) -> None:
        super().__init__(name)
        self.llvm_type = llvm_type


class _Blocks(types.SimpleIteratorType):
    pass


class _Span(types.SimpleIteratorType):
    pass


class _Members(types.SimpleIteratorType):
    pass


FLOATS = _Value("FloatLanes", _FLOAT_VECTOR)
TRUTHS = _Value("TruthLanes", ir.VectorType(ir.IntType(1), LANES))
BLOCK = _Value("Block", _I64)
_BLOCKS = _Blocks("Blocks", BLOCK)
_SPAN = _Span("Span", types.uint64)
_MEMBERS = _Members("Members", types.int64)


@register_model(_Value)
class _ValueModel(models.PrimitiveModel):
    def __init__(self, manager: Any, numba_type: _Value) -> None:
        super().__init__(manager, numba_type, numba_type.llvm_type)


@register_model(_Span)
@register_model(_Blocks)
class _BlocksModel(models.StructModel):
    def __init__(self, manager: Any, numba_type: _Blocks | _Span) -> None:
        super().__init__(manager, numba_type, [("next", types.EphemeralPointer(types.int64)), ("stop", types.int64)])


@register_model(_Members)
class _MembersModel(models.StructModel):
    def __init__(self, manager: Any, numba_type: _Members) -> None:
        super().__init__(manager, numba_type, [("left", types.EphemeralPointer(types.int64))])


class Emitter:
    """Numba's IR builder, with the conversions that the operations share."""

    def __init__(self, context: Any, builder: ir.IRBuilder) -> None:
        self.context, self.builder = context, builder

    def index(self, value: Any, kind: Any) -> Any:
        return value if kind is BLOCK else self.context.cast(self.builder, value, kind, types.int64)

    def floats(self, value: Any, kind: Any, as_lanes: bool = True) -> Any:
        if kind is FLOATS:
            return value
        value = self.context.cast(self.builder, value, kind, types.float32)
        return self.splat(value) if as_lanes else value

    def splat(self, value: Any) -> Any:
        empty = ir.VectorType(value.type, LANES)(None)
        return self.shuffle(self.builder.insert_element(empty, value, _I32(0)), [0] * LANES)

    def shuffle(self, vector: Any, order: list[int]) -> Any:
        return self.builder.shuffle_vector(vector, vector, ir.VectorType(_I32, len(order))(order))

    def call(self, name: str, result: ir.Type, *values: Any) -> Any:
        kind = ir.FunctionType(result, [value.type for value in values])
        return self.builder.call(cgutils.get_or_insert_function(self.builder.module, kind, name), values)

    def address(self, array: Any, kind: Any, start: Any, vector: ir.VectorType) -> Any:
        """A pointer to `vector.count` items of a one-dimensional array."""
        model = self.context.data_model_manager[kind]
        if self.context.enable_boundscheck:
            for index in (start, self.builder.add(start, _I64(vector.count - 1))):
                cgutils.do_boundscheck(self.context, self.builder, index, model.get(self.builder, array, "nitems"))
        return self.builder.bitcast(
            self.builder.gep(model.get(self.builder, array, "data"), [start]), vector.as_pointer()
        )


def register(function: Callable[..., Any], operation: Operation, *patterns: tuple[Any, ...]) -> None:
    """Have compiled code run `operation` where it calls the function, on arguments like `patterns`."""

    class Template(AbstractTemplate):
        key = function

        def generic(self, kinds: tuple[Any, ...], keywords: Any) -> Any:
            typed = operation(*kinds) if not patterns or any(isinstance(k, _Value) for k in kinds) else None
            return typed and signature(typed[0], *kinds)

    def lower(context: Any, builder: ir.IRBuilder, call: Any, values: Any) -> Any:
        typed = operation(*call.args)
        assert typed is not None
        return typed[1](Emitter(context, builder), *values)

    infer_global(function, types.Function(Template))
    for pattern in patterns or [(types.VarArg(types.Any),)]:
        lower_builtin(function, *pattern)(lower)


def blocks(count: Any) -> Typed:
    def emit(out: Emitter, value: Any) -> Any:
        state = out.context.make_helper(out.builder, _BLOCKS)
        state.next, state.stop = cgutils.alloca_once_value(out.builder, _I64(0)), out.index(value, count)
        return state._getvalue()

    return _BLOCKS, emit


@lower_builtin("iternext", _Blocks)
@iternext_impl(RefType.UNTRACKED)
def _next_block(context: Any, builder: ir.IRBuilder, call: Any, values: Any, result: Any) -> None:
    state = context.make_helper(builder, _BLOCKS, values[0])
    start = builder.load(state.next)
    result.set_valid(builder.icmp_signed("<", start, state.stop))
    result.yield_(start)
    # Through an empty instruction that LLVM cannot see into, or it would unroll loops that run once or twice.
    following = builder.asm(ir.FunctionType(_I64, [_I64]), "", "=r,0", [builder.add(start, _I64(LANES))], False)
    following.attributes.add("readnone")
    builder.store(following, state.next)


def span(start: Any, stop: Any) -> Typed:
    def emit(out: Emitter, first: Any, end: Any) -> Any:
        state = out.context.make_helper(out.builder, _SPAN)
        state.next, state.stop = cgutils.alloca_once_value(out.builder, out.index(first, start)), out.index(end, stop)
        return state._getvalue()

    return _SPAN, emit


@lower_builtin("iternext", _Span)
@iternext_impl(RefType.UNTRACKED)
def _next_index(context: Any, builder: ir.IRBuilder, call: Any, values: Any, result: Any) -> None:
    state = context.make_helper(builder, _SPAN, values[0])
    index = builder.load(state.next)
    result.set_valid(builder.icmp_signed("<", index, state.stop))
    result.yield_(index)
    builder.store(builder.add(index, _I64(1), flags=["nsw"]), state.next)


@infer_getattr
class _Attributes(AttributeTemplate):
    key = _Value

    def resolve_start(self, kind: _Value) -> Any:
        return types.int64 if kind is BLOCK else None


lower_getattr(_Value, "start")(lambda context, builder, kind, value: value)


def block_at(start: Any) -> Typed:
    return BLOCK, lambda out, value: out.index(value, start)


def indices(block: Any) -> Typed:
    return FLOATS, lambda out, start: out.builder.fadd(out.floats(start, types.int64), _FLOAT_VECTOR([*range(LANES)]))


def spread(kind: Any) -> Typed:
    return FLOATS, lambda out, value: out.floats(value, kind)


def where(condition: Any, a: Any, b: Any) -> Typed:
    return FLOATS, lambda out, truths, x, y: out.builder.select(truths, out.floats(x, a), out.floats(y, b))


def _pick(builder: ir.IRBuilder, comparison: str, x: Any, y: Any) -> Any:
    return builder.select(builder.fcmp_ordered(comparison, x, y), x, y)


def _extreme(comparison: str) -> Operation:
    def operation(a: Any, b: Any) -> Typed:
        wide = FLOATS in (a, b)
        return FLOATS if wide else types.float32, lambda out, x, y: _pick(
            out.builder, comparison, out.floats(x, a, wide), out.floats(y, b, wide)
        )

    return operation


lesser, greater = _extreme("<"), _extreme(">")


def sqrt(kind: Any) -> Typed:
    if kind is FLOATS:
        return FLOATS, lambda out, x: out.call(f"llvm.sqrt.v{LANES}f32", x.type, x)
    return types.float32, lambda out, x: out.call("llvm.sqrt.f32", ir.FloatType(), out.floats(x, kind, False))


def lowest(kind: Any) -> Typed:
    def emit(out: Emitter, values: Any) -> Any:
        for half in (4, 2, 1):
            values = _pick(out.builder, "<", values, out.shuffle(values, [lane ^ half for lane in range(LANES)]))
        return out.builder.extract_element(values, _I32(0))

    return types.float32, emit


def total(kind: Any) -> Typed:
    def emit(out: Emitter, values: Any) -> Any:
        for half in (4, 2, 1):
            values = out.builder.fadd(values, out.shuffle(values, [lane ^ half for lane in range(LANES)]))
        return out.builder.extract_element(values, _I32(0))

    return types.float32, emit


def members(condition: Any, block: Any) -> Typed:
    return types.int64, lambda out, truths, start: out.builder.shl(
        out.builder.zext(out.builder.bitcast(truths, ir.IntType(LANES)), _I64), start
    )


def among(bits: Any, block: Any) -> Typed:
    def emit(out: Emitter, value: Any, start: Any) -> Any:
        # Each lane tests its own bit. Without AVX-512, a cast of the byte to truths may go one bit at a time.
        words = out.splat(out.builder.trunc(out.builder.lshr(out.index(value, bits), start), _I32))
        own_bits = words.type([1 << lane for lane in range(LANES)])
        return out.builder.icmp_unsigned("==", out.builder.and_(words, own_bits), own_bits)

    return TRUTHS, emit


def each_member(bits: Any) -> Typed:
    def emit(out: Emitter, value: Any) -> Any:
        state = out.context.make_helper(out.builder, _MEMBERS)
        state.left = cgutils.alloca_once_value(out.builder, out.index(value, bits))
        return state._getvalue()

    return _MEMBERS, emit


@lower_builtin("iternext", _Members)
@iternext_impl(RefType.UNTRACKED)
def _next_member(context: Any, builder: ir.IRBuilder, call: Any, values: Any, result: Any) -> None:
    state = context.make_helper(builder, _MEMBERS, values[0])
    left = builder.load(state.left)
    result.set_valid(cgutils.is_true(builder, left))
    result.yield_(builder.cttz(left, cgutils.false_bit))
    builder.store(builder.and_(left, builder.sub(left, _I64(1))), state.left)  # clears the lowest bit


def first_member(bits: Any) -> Typed:
    return types.int64, lambda out, value: out.builder.cttz(out.index(value, bits), cgutils.false_bit)


def count_members(bits: Any) -> Typed:
    return types.int64, lambda out, value: out.builder.ctpop(out.index(value, bits))


def _holds_floats(kind: Any) -> bool:
    return isinstance(kind, types.Array) and (kind.dtype, kind.ndim, kind.layout) == (types.float32, 1, "C")


def _load(kind: Any, block: Any) -> Typed:
    if not _holds_floats(kind):
        return None
    return FLOATS, lambda out, array, start: out.builder.load(out.address(array, kind, start, _FLOAT_VECTOR), align=1)


def _store(kind: Any, block: Any, stored: Any) -> Typed:
    def emit(out: Emitter, array: Any, start: Any, value: Any) -> Any:
        out.builder.store(out.floats(value, stored), out.address(array, kind, start, _FLOAT_VECTOR), align=1)
        return out.context.get_dummy_value()

    return (types.none, emit) if _holds_floats(kind) and block is BLOCK else None


def _arithmetic(instruction: str) -> Operation:
    return lambda a, b: (
        FLOATS,
        lambda out, x, y: getattr(out.builder, instruction)(out.floats(x, a), out.floats(y, b)),
    )


def _comparison(sign: str) -> Operation:
    return lambda a, b: (TRUTHS, lambda out, x, y: out.builder.fcmp_ordered(sign, out.floats(x, a), out.floats(y, b)))


def _logic(instruction: str) -> Operation:
    return lambda a, b: (TRUTHS, lambda out, x, y: getattr(out.builder, instruction)(x, y))


def _negative(kind: Any) -> Typed:
    return FLOATS, lambda out, x: out.builder.fneg(x)


def _absolute(kind: Any) -> Typed:
    return FLOATS, lambda out, x: out.call(f"llvm.fabs.v{LANES}f32", x.type, x)


def _any(kind: Any) -> Typed:
    return types.boolean, lambda out, truths: cgutils.is_true(
        out.builder, out.builder.bitcast(truths, ir.IntType(LANES))
    )


_BINARY = {
    (operator.add, operator.iadd): _arithmetic("fadd"),
    (operator.sub, operator.isub): _arithmetic("fsub"),
    (operator.mul, operator.imul): _arithmetic("fmul"),
    (operator.truediv,): _arithmetic("fdiv"),
    (operator.lt,): _comparison("<"),
    (operator.le,): _comparison("<="),
    (operator.gt,): _comparison(">"),
    (operator.ge,): _comparison(">="),
    (operator.and_,): _logic("and_"),
    (operator.or_,): _logic("or_"),
}
for _functions, _operation in _BINARY.items():
    for _function in _functions:
        register(_function, _operation, (_Value, _Value), (_Value, types.Number), (types.Number, _Value))
register(operator.neg, _negative, (_Value,))
register(abs, _absolute, (_Value,))
register(any, _any, (_Value,))
register(operator.getitem, _load, (types.Array, _Value))
register(operator.setitem, _store, (types.Array, _Value, types.Any))
