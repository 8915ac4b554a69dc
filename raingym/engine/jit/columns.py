"""What lets LLVM play eight slots at once from a game's scalar rules.

A group of records is turned into columns, one for each 32-bit word. A loop over the columns copies a game into
registers, calls the rules and copies it back, so each `if` becomes a choice between values, and the loop vectorises.
"""

from collections.abc import Iterator
from typing import Any

from llvmlite import ir
from llvmlite.ir import IRBuilder, Value

from raingym.engine.jit.intrinsics import (
    BIT,
    BYTE,
    I32,
    I64,
    Operand,
    bits_of,
    call,
    intrinsic,
    pointer,
    shuffle,
    splat,
)
from raingym.engine.jit.lazy_numba import cgutils, types
from raingym.engine.records import LANES

GROUP = 64  # slots, so that a set of them fits in one word
RUN = 2 * LANES  # slots in one round of a loop. The second block fills the time that the first spends waiting
_FOUR, _EIGHT = ir.VectorType(I32, 4), ir.VectorType(I32, LANES)
_LOOPS = "_raingym_loops"  # the attribute of a module that lists the last blocks of the loops to vectorise


def _ends(record: Any, start: int = 0) -> Iterator[int]:
    for field in record.fields.values():
        if isinstance(field.type, types.Record):
            yield from _ends(field.type, start + field.offset)
        else:
            yield start + field.offset + getattr(field.type, "bitwidth", 8) // 8


def _words(record: Any) -> range:
    """Those that hold its fields. The rest is padding."""
    return range((max(_ends(record)) + 3) // 4)


def _items(builder: IRBuilder, array: Operand, first: Operand) -> Value:
    return builder.gep(array.part("data"), [first.integer()], inbounds=True)


def _transposed(builder: IRBuilder, rows: list[Value]) -> list[Value]:
    """Two squares of four words by four, side by side."""
    low, high = (0, 8, 1, 9, 4, 12, 5, 13), (2, 10, 3, 11, 6, 14, 7, 15)
    a, b, c, d = (shuffle(builder, order, rows[n], rows[n + 1]) for order in (low, high) for n in (0, 2))
    low, high = (0, 1, 8, 9, 4, 5, 12, 13), (2, 3, 10, 11, 6, 7, 14, 15)
    return [shuffle(builder, order, x, y) for x, y in ((a, b), (c, d)) for order in (low, high)]


def _squares(
    builder: IRBuilder, games: Operand, first: Operand, columns: Operand, place: Operand
) -> Iterator[tuple[list[Value], list[Value]]]:
    """For each four words of eight games, where they lie in each record, and where in each column."""
    record, records, words = games.kind.dtype, _items(builder, games, first), _items(builder, columns, place)
    for word in _words(record)[::4]:
        rows = [pointer(builder, records, n * record.size + 4 * word, _FOUR) for n in range(LANES)]
        yield rows, [pointer(builder, words, 4 * GROUP * (word + n), _EIGHT) for n in range(4)]


@intrinsic()
def to_columns(builder: IRBuilder, games: Operand, first: Operand, columns: Operand, place: Operand) -> None:
    """Copy the eight games from `first` on to this `place` in the columns."""
    for rows, runs in _squares(builder, games, first, columns, place):
        halves = [builder.load(row, align=4) for row in rows]
        pairs = [shuffle(builder, range(LANES), halves[n], halves[n + 4]) for n in range(4)]
        for run, column in zip(runs, _transposed(builder, pairs), strict=True):
            builder.store(column, run, align=4)


@intrinsic()
def to_records(
    builder: IRBuilder, games: Operand, first: Operand, columns: Operand, place: Operand, changed: Operand
) -> None:
    """The reverse of `to_columns`, for the set of squares that `put_game` returned."""
    for square, (rows, runs) in enumerate(_squares(builder, games, first, columns, place)):
        with builder.if_then(cgutils.is_true(builder, builder.and_(changed.integer(), I64(1 << square)))):
            for n, pair in enumerate(_transposed(builder, [builder.load(run, align=4) for run in runs])):
                builder.store(shuffle(builder, range(4), pair), rows[n], align=4)
                builder.store(shuffle(builder, range(4, LANES), pair), rows[n + 4], align=4)


@intrinsic(lambda size: types.int64 if isinstance(size, types.IntegerLiteral) else None)
def stack_room(builder: IRBuilder, size: Operand) -> Value:
    """The address of so many bytes, a constant, which last until the function that asks for them returns."""
    with builder.goto_entry_block():
        room = builder.alloca(ir.ArrayType(BYTE, size.kind.literal_value))
    room.align = 64
    return builder.ptrtoint(room, I64)


def _homes(builder: IRBuilder, record: Any, copy: Value, words: Value) -> Iterator[tuple[Value, Value]]:
    """Where each word of one game lies in a copy of its record, and where in the columns."""
    for word in _words(record):
        yield pointer(builder, copy, 4 * word, I32), pointer(builder, words, 4 * GROUP * word, I32)


@intrinsic(lambda like, *_: like.dtype)
def game_at(builder: IRBuilder, like: Operand, columns: Operand, place: Operand) -> Value:
    """A copy of the game at this place in the columns, which LLVM keeps in registers."""
    copy = cgutils.alloca_once(builder, like.context.get_data_type(like.kind.dtype))
    for in_copy, in_column in _homes(builder, like.kind.dtype, copy, _items(builder, columns, place)):
        builder.store(builder.load(in_column), in_copy)
    return copy


@intrinsic("int64")
def put_game(builder: IRBuilder, game: Operand, columns: Operand, place: Operand) -> Value:
    """The reverse of `game_at`. Return the set of squares of four words that LLVM cannot prove to be unchanged."""
    changed, words = I64(0), _items(builder, columns, place)
    for word, (in_copy, in_column) in enumerate(_homes(builder, game.kind, game.value, words)):
        new = builder.load(in_copy)
        difference = builder.xor(new, builder.load(in_column))
        is_constant = call(builder, "llvm.is.constant.i32", BIT, difference)
        is_same = builder.select(is_constant, cgutils.is_false(builder, difference), BIT(0))
        changed = builder.or_(changed, builder.select(is_same, I64(0), I64(1 << word // 4)))
        builder.store(new, in_column)
    return changed


@intrinsic("int64")
def places_of(builder: IRBuilder, value: Operand, numbers: Operand, first: Operand) -> Value:
    """The set of places in a group of int64 `numbers` that hold this value."""
    group = builder.load(numbers.run_at(first.integer(), ir.VectorType(I64, GROUP)), align=8)
    return bits_of(builder, builder.icmp_signed("==", group, splat(builder, value.integer(), GROUP)))


@intrinsic(lambda kind: kind)
def opaque(builder: IRBuilder, given: Operand) -> Value:
    """The same value. Or LLVM turns a choice between two loads into a load from a chosen address, which is slow."""
    frozen = ir.Instruction(builder.block, given.value.type, "freeze", [given.value])
    builder._insert(frozen)
    return frozen


@intrinsic("boolean")
def raises(builder: IRBuilder, rule: Operand, arguments: Operand) -> Value:
    """Call a rule with a tuple of arguments, and say whether it raised an exception. A loop that it left could not be
    vectorised, so the call is made from a function of its own, and the exception stops there.
    """
    signature = rule.context.typing_context.resolve_function_type(rule.kind, tuple(arguments.kind), {})
    convention, kinds = rule.context.call_conv, signature.args
    name = builder.module.get_unique_name(f"{builder.function.name}.raises")
    caller = ir.Function(builder.module, convention.get_function_type(types.none, kinds), name)
    caller.linkage = "internal"
    caller.attributes.add("alwaysinline")
    inner = IRBuilder(caller.append_basic_block())
    convention.init_call_helper(inner)
    rule.context.get_function(rule.kind, signature)(inner, convention.decode_arguments(inner, kinds, caller))
    convention.return_native_none(inner)
    given = cgutils.unpack_tuple(builder, arguments.value)
    return convention.call_function(builder, caller, types.none, kinds, given)[0].is_error


@intrinsic()
def vectorise_this_loop(builder: IRBuilder) -> None:
    """The last statement of a loop whose rounds are independent. `hint_loops` marks the jump, once that exists."""
    vars(builder.module).setdefault(_LOOPS, []).append(builder.block)


class _Distinct(ir.MDValue):
    def descr(self, buffer: list[str]) -> None:
        buffer.append("distinct ")
        super().descr(buffer)


def hint_loops(module: ir.Module) -> bool:
    """Say whether there are any. They are not forced, since LLVM would print a warning for each that it cannot do."""
    if not (blocks := vars(module).get(_LOOPS)):
        return False
    accesses = _Distinct(module, [], name=str(len(module.metadata)))
    for instruction in (each for block in blocks[0].parent.blocks for each in block.instructions):
        if instruction.opname in ("load", "store", "call"):
            instruction.set_metadata("llvm.access.group", accesses)
    for block in blocks:
        hints = [
            module.add_metadata(["llvm.loop.parallel_accesses", accesses]),
            module.add_metadata(["llvm.loop.vectorize.width", I32(LANES)]),
            module.add_metadata(["llvm.loop.interleave.count", I32(RUN // LANES)]),
        ]
        loop = _Distinct(module, hints, name=str(len(module.metadata)))
        loop.operands = (loop, *hints)
        block.terminator.set_metadata("llvm.loop", loop)
    return True
