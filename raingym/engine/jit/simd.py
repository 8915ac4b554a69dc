"""Teaches Numba the types and operations of `lanes` and `sets`, as LLVM vector instructions."""

import functools
import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from llvmlite.ir import IRBuilder, Value
from numba.core import cgutils, types
from numba.core.imputils import RefType, iternext_impl
from numba.core.typing.templates import AttributeTemplate, infer_getattr
from numba.extending import lower_builtin, lower_getattr, models, register_model

from raingym.engine.jit.intrinsics import BIT, I32, I64, Operand, Operation, bits_of, call, register, shuffle, splat
from raingym.engine.records import LANES

_FLOAT_VECTOR = ir.VectorType(ir.FloatType(), LANES)


class _Value(types.Type):
    def __init__(self, name: str, llvm_type: ir.Type) -> None:
        super().__init__(name)
        self.llvm_type = llvm_type


class _Iterator(types.SimpleIteratorType):
    pass


FLOATS = _Value("FloatLanes", _FLOAT_VECTOR)
TRUTHS = _Value("TruthLanes", ir.VectorType(BIT, LANES))
BLOCK = _Value("Block", I64)
_BLOCKS = _Iterator("Blocks", BLOCK)
_SPAN = _Iterator("Span", types.uint64)
_MEMBERS = _Iterator("Members", types.int64)


@register_model(_Value)
class _ValueModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: _Value) -> None:
        super().__init__(manager, kind, kind.llvm_type)


@register_model(_Iterator)
class _IteratorModel(models.StructModel):
    def __init__(self, manager: Any, kind: _Iterator) -> None:
        super().__init__(manager, kind, [("next", types.EphemeralPointer(types.int64)), ("stop", types.int64)])


@infer_getattr
class _Attributes(AttributeTemplate):
    key = _Value

    def resolve_start(self, kind: _Value) -> Any:
        return types.int64 if kind is BLOCK else None


lower_getattr(_Value, "start")(lambda context, builder, kind, value: value)


def _returns(kind: types.Type) -> Callable[[Callable[..., Value]], Operation]:
    return functools.partial(Operation, lambda *_: kind)


def _iterator(builder: IRBuilder, first: Value, stop: Value) -> Value:
    return cgutils.make_anonymous_struct(builder, [cgutils.alloca_once_value(builder, first), stop])


@_returns(_BLOCKS)
def blocks(builder: IRBuilder, count: Operand) -> Value:
    return _iterator(builder, I64(0), count.integer())


@_returns(_SPAN)
def span(builder: IRBuilder, start: Operand, stop: Operand) -> Value:
    return _iterator(builder, start.integer(), stop.integer())


@_returns(_MEMBERS)
def each_member(builder: IRBuilder, bits: Operand) -> Value:
    return _iterator(builder, bits.integer(), I64(0))


@lower_builtin("iternext", _Iterator)
@iternext_impl(RefType.UNTRACKED)
def _next(context: Any, builder: IRBuilder, signature: Any, values: list[Value], result: Any) -> None:
    (kind,), (place, stop) = signature.args, cgutils.unpack_tuple(builder, values[0])
    now = builder.load(place)
    result.set_valid(builder.icmp_signed("!=" if kind is _MEMBERS else "<", now, stop))
    result.yield_(builder.cttz(now, BIT(0)) if kind is _MEMBERS else now)
    if kind is _MEMBERS:
        following = builder.and_(now, builder.sub(now, I64(1)))  # clears the lowest bit
    elif kind is _SPAN:
        following = builder.add(now, I64(1), flags=["nsw"])
    else:  # through an empty instruction that LLVM cannot see into, or it would unroll loops that run once or twice
        following = builder.asm(ir.FunctionType(I64, [I64]), "", "=r,0", [builder.add(now, I64(LANES))], False)
        following.attributes.add("readnone")
    builder.store(following, place)


def _floats(operand: Operand) -> Value:
    """A plain number counts as float32 in every lane."""
    return operand.value if operand.kind is FLOATS else splat(operand.builder, operand.cast(types.float32), LANES)


def _as_wide_as(*kinds: types.Type) -> types.Type:
    return FLOATS if FLOATS in kinds else types.float32


def _pick(builder: IRBuilder, comparison: str, x: Value, y: Value) -> Value:
    return builder.select(builder.fcmp_ordered(comparison, x, y), x, y)


def _extreme(comparison: str, builder: IRBuilder, x: Operand, y: Operand) -> Value:
    if FLOATS in (x.kind, y.kind):
        return _pick(builder, comparison, _floats(x), _floats(y))
    return _pick(builder, comparison, x.cast(types.float32), y.cast(types.float32))


def _sqrt(builder: IRBuilder, x: Operand) -> Value:
    if x.kind is FLOATS:
        return call(builder, f"llvm.sqrt.v{LANES}f32", _FLOAT_VECTOR, x.value)
    return call(builder, "llvm.sqrt.f32", ir.FloatType(), x.cast(types.float32))


lesser = Operation(_as_wide_as, functools.partial(_extreme, "<"))
greater = Operation(_as_wide_as, functools.partial(_extreme, ">"))
sqrt = Operation(_as_wide_as, _sqrt)


@_returns(BLOCK)
def block_at(builder: IRBuilder, start: Operand) -> Value:
    return start.integer()


@_returns(FLOATS)
def indices(builder: IRBuilder, block: Operand) -> Value:
    start = builder.sitofp(block.value, ir.FloatType())
    return builder.fadd(splat(builder, start, LANES), _FLOAT_VECTOR([*range(LANES)]))


@_returns(FLOATS)
def spread(builder: IRBuilder, value: Operand) -> Value:
    return _floats(value)


@_returns(FLOATS)
def where(builder: IRBuilder, condition: Operand, then: Operand, otherwise: Operand) -> Value:
    return builder.select(condition.value, _floats(then), _floats(otherwise))


def _fold(builder: IRBuilder, values: Value, join: Callable[[Value, Value], Value]) -> Value:
    for half in (4, 2, 1):
        values = join(values, shuffle(builder, (lane ^ half for lane in range(LANES)), values))
    return builder.extract_element(values, I32(0))


@_returns(types.float32)
def lowest(builder: IRBuilder, values: Operand) -> Value:
    return _fold(builder, values.value, functools.partial(_pick, builder, "<"))


@_returns(types.float32)
def total(builder: IRBuilder, values: Operand) -> Value:
    return _fold(builder, values.value, builder.fadd)


@_returns(types.int64)
def members(builder: IRBuilder, condition: Operand, block: Operand) -> Value:
    return builder.shl(builder.zext(bits_of(builder, condition.value), I64), block.value)


@_returns(TRUTHS)
def among(builder: IRBuilder, bits: Operand, block: Operand) -> Value:
    # Each lane tests its own bit. Without AVX-512, a cast of the byte to truths may go one bit at a time.
    words = splat(builder, builder.trunc(builder.lshr(bits.integer(), block.value), I32), LANES)
    own_bits = words.type([1 << lane for lane in range(LANES)])
    return builder.icmp_unsigned("==", builder.and_(words, own_bits), own_bits)


@_returns(types.int64)
def first_member(builder: IRBuilder, bits: Operand) -> Value:
    return builder.cttz(bits.integer(), BIT(0))


@_returns(types.int64)
def count_members(builder: IRBuilder, bits: Operand) -> Value:
    return builder.ctpop(bits.integer())


def _on_lanes(function: Callable[..., Any], result: types.Type, emit: Callable[..., Value], *patterns: Any) -> None:
    """Give one of Python's own operations its meaning where an argument is of one of our types."""

    def result_for(*kinds: types.Type) -> types.Type | None:
        return result if any(isinstance(kind, _Value) for kind in kinds) else None

    register(function, Operation(result_for, emit), *patterns)


def _arithmetic(instruction: str, builder: IRBuilder, x: Operand, y: Operand) -> Value:
    return getattr(builder, instruction)(_floats(x), _floats(y))


def _comparison(sign: str, builder: IRBuilder, x: Operand, y: Operand) -> Value:
    return builder.fcmp_ordered(sign, _floats(x), _floats(y))


def _logic(instruction: str, builder: IRBuilder, x: Operand, y: Operand) -> Value:
    return getattr(builder, instruction)(x.value, y.value)


def _is_block_of_floats(array: types.Type, block: types.Type) -> bool:
    is_array = block is BLOCK and isinstance(array, types.Array)
    return is_array and (array.dtype, array.ndim, array.layout) == (types.float32, 1, "C")


def _load(builder: IRBuilder, array: Operand, block: Operand) -> Value:
    return builder.load(array.run_at(block.value, _FLOAT_VECTOR), align=1)


def _store(builder: IRBuilder, array: Operand, block: Operand, value: Operand) -> None:
    builder.store(_floats(value), array.run_at(block.value, _FLOAT_VECTOR), align=1)


_BINARY = [
    (FLOATS, _arithmetic, {"add": "fadd", "sub": "fsub", "mul": "fmul", "truediv": "fdiv"}),
    (FLOATS, _arithmetic, {"iadd": "fadd", "isub": "fsub", "imul": "fmul"}),
    (TRUTHS, _comparison, {"lt": "<", "le": "<=", "gt": ">", "ge": ">="}),
    (TRUTHS, _logic, {"and_": "and_", "or_": "or_"}),
]
_ONE, _PAIRS = (_Value,), [(_Value, _Value), (_Value, types.Number), (types.Number, _Value)]
for _result, _emit, _instructions in _BINARY:
    for _name, _instruction in _instructions.items():
        _on_lanes(getattr(operator, _name), _result, functools.partial(_emit, _instruction), *_PAIRS)
_on_lanes(operator.neg, FLOATS, lambda builder, x: builder.fneg(x.value), _ONE)
_on_lanes(abs, FLOATS, lambda builder, x: call(builder, f"llvm.fabs.v{LANES}f32", _FLOAT_VECTOR, x.value), _ONE)
_on_lanes(any, types.boolean, lambda builder, x: cgutils.is_true(builder, bits_of(builder, x.value)), _ONE)
_LOAD = Operation(lambda array, block: FLOATS if _is_block_of_floats(array, block) else None, _load)
_STORE = Operation(lambda array, block, _: types.none if _is_block_of_floats(array, block) else None, _store)
register(operator.getitem, _LOAD, (types.Array, _Value))
register(operator.setitem, _STORE, (types.Array, _Value, types.Any))
