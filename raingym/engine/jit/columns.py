"""What lets LLVM play eight slots at once from a game's scalar rules.

A group of records is turned into columns, one for each 32-bit word. A loop over the columns copies a game into
registers, calls the rules and copies it back, so each `if` becomes a choice between values, and the loop vectorises.
"""

from collections.abc import Iterator
from typing import Any

from llvmlite import ir

from raingym.engine.jit.lazy_numba import cgutils, intrinsic, types
from raingym.engine.records import LANES

GROUP = 64  # slots, so that a set of them fits in one word
RUN = 2 * LANES  # slots in one round of a loop. The second block fills the time that the first spends waiting
_I32, _I64 = ir.IntType(32), ir.IntType(64)
_FOUR, _EIGHT = ir.VectorType(_I32, 4), ir.VectorType(_I32, LANES)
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


def _at(builder: ir.IRBuilder, start: Any, offset: int, kind: ir.Type) -> Any:
    return builder.bitcast(builder.gep(builder.bitcast(start, cgutils.voidptr_t), [_I64(offset)]), kind.as_pointer())


def _item(context: Any, builder: ir.IRBuilder, kind: Any, array: Any, index: Any) -> Any:
    return builder.gep(context.make_array(kind)(context, builder, array).data, [index], inbounds=True)


def _pick(builder: ir.IRBuilder, a: Any, b: Any, order: Any) -> Any:
    return builder.shuffle_vector(a, b, ir.VectorType(_I32, len(order))(list(order)))


def _transposed(builder: ir.IRBuilder, rows: list[Any]) -> list[Any]:
    """Two squares of four words by four, side by side."""
    low, high = (0, 8, 1, 9, 4, 12, 5, 13), (2, 10, 3, 11, 6, 14, 7, 15)
    a, b, c, d = (_pick(builder, rows[n], rows[n + 1], order) for order in (low, high) for n in (0, 2))
    low, high = (0, 1, 8, 9, 4, 5, 12, 13), (2, 3, 10, 11, 6, 7, 14, 15)
    return [_pick(builder, x, y, order) for x, y in ((a, b), (c, d)) for order in (low, high)]


def _squares(context: Any, builder: ir.IRBuilder, call: Any, values: Any) -> Iterator[tuple[list[Any], list[Any]]]:
    """For each four words of eight games, where they lie in each record, and where in each column."""
    games, _, columns = call.args[:3]
    records, words = _item(context, builder, games, *values[:2]), _item(context, builder, columns, *values[2:4])
    for word in _words(games.dtype)[::4]:
        rows = [_at(builder, records, n * games.dtype.size + 4 * word, _FOUR) for n in range(LANES)]
        yield rows, [_at(builder, words, 4 * GROUP * (word + n), _EIGHT) for n in range(4)]


@intrinsic
def to_columns(typing_context: Any, games: Any, first: Any, columns: Any, place: Any) -> Any:
    """Copy the eight games from `first` on to this `place` in the columns."""

    def emit(context: Any, builder: ir.IRBuilder, call: Any, values: Any) -> Any:
        for rows, runs in _squares(context, builder, call, values):
            halves = [builder.load(row, align=4) for row in rows]
            pairs = [_pick(builder, halves[n], halves[n + 4], range(LANES)) for n in range(4)]
            for run, column in zip(runs, _transposed(builder, pairs), strict=True):
                builder.store(column, run, align=4)
        return context.get_dummy_value()

    return types.none(games, types.int64, columns, types.int64), emit


@intrinsic
def to_records(typing_context: Any, games: Any, first: Any, columns: Any, place: Any, changed: Any) -> Any:
    """The reverse of `to_columns`, for the set of squares that `put_game` returned."""

    def emit(context: Any, builder: ir.IRBuilder, call: Any, values: Any) -> Any:
        for square, (rows, runs) in enumerate(_squares(context, builder, call, values)):
            with builder.if_then(cgutils.is_true(builder, builder.and_(values[4], _I64(1 << square)))):
                for n, pair in enumerate(_transposed(builder, [builder.load(run, align=4) for run in runs])):
                    builder.store(_pick(builder, pair, pair, range(4)), rows[n], align=4)
                    builder.store(_pick(builder, pair, pair, range(4, LANES)), rows[n + 4], align=4)
        return context.get_dummy_value()

    return types.none(games, types.int64, columns, types.int64, types.int64), emit


@intrinsic
def stack_room(typing_context: Any, size: Any) -> Any:
    """The address of so many bytes, a constant, which last until the function that asks for them returns."""

    def emit(context: Any, builder: ir.IRBuilder, call: Any, values: Any) -> Any:
        with builder.goto_entry_block():
            room = builder.alloca(ir.ArrayType(ir.IntType(8), size.literal_value))
        room.align = 64
        return builder.ptrtoint(room, _I64)

    return (types.int64(size), emit) if isinstance(size, types.IntegerLiteral) else None


@intrinsic
def game_at(typing_context: Any, like: Any, columns: Any, place: Any) -> Any:
    """A copy of the game at this place in the columns, which LLVM keeps in registers."""

    def emit(context: Any, builder: ir.IRBuilder, call: Any, values: Any) -> Any:
        copy = cgutils.alloca_once(builder, context.get_data_type(like.dtype))
        words = _item(context, builder, columns, *values[1:])
        for word in _words(like.dtype):
            builder.store(builder.load(_at(builder, words, 4 * GROUP * word, _I32)), _at(builder, copy, 4 * word, _I32))
        return copy

    return like.dtype(like, columns, types.int64), emit


@intrinsic
def put_game(typing_context: Any, game: Any, columns: Any, place: Any) -> Any:
    """The reverse of `game_at`. Return the set of squares of four words that LLVM cannot prove to be unchanged."""

    def emit(context: Any, builder: ir.IRBuilder, call: Any, values: Any) -> Any:
        words, changed = _item(context, builder, columns, *values[1:]), _I64(0)
        is_constant = builder.module.declare_intrinsic(
            "llvm.is.constant", [_I32], ir.FunctionType(ir.IntType(1), [_I32])
        )
        for word in _words(game):
            new, home = (
                builder.load(_at(builder, values[0], 4 * word, _I32)),
                _at(builder, words, 4 * GROUP * word, _I32),
            )
            difference = builder.xor(new, builder.load(home))
            is_same = builder.select(
                builder.call(is_constant, [difference]), cgutils.is_false(builder, difference), cgutils.false_bit
            )
            changed = builder.or_(changed, builder.select(is_same, _I64(0), _I64(1 << word // 4)))
            builder.store(new, home)
        return changed

    return types.int64(game, columns, types.int64), emit


@intrinsic
def places_of(typing_context: Any, value: Any, numbers: Any, first: Any) -> Any:
    """The set of places in a group of int64 `numbers` that hold this value."""

    def emit(context: Any, builder: ir.IRBuilder, call: Any, values: Any) -> Any:
        kind = ir.VectorType(_I64, GROUP)
        group = builder.load(_at(builder, _item(context, builder, numbers, *values[1:]), 0, kind), align=8)
        one = builder.insert_element(kind(None), values[0], _I32(0))
        return builder.bitcast(builder.icmp_signed("==", group, _pick(builder, one, one, [0] * GROUP)), _I64)

    return types.int64(types.int64, numbers, types.int64), emit


@intrinsic
def opaque(typing_context: Any, value: Any) -> Any:
    """The same value. Or LLVM turns a choice between two loads into a load from a chosen address, which is slow."""

    def emit(context: Any, builder: ir.IRBuilder, call: Any, values: Any) -> Any:
        frozen = ir.Instruction(builder.block, values[0].type, "freeze", values)
        builder._insert(frozen)
        return frozen

    return value(value), emit


@intrinsic
def raises(typing_context: Any, rule: Any, arguments: Any) -> Any:
    """Call a rule with a tuple of arguments, and say whether it raised an exception. A loop that it left could not be
    vectorised, so the call is made from a function of its own, and the exception stops there.
    """
    signature = typing_context.resolve_function_type(rule, tuple(arguments), {})

    def emit(context: Any, builder: ir.IRBuilder, call: Any, values: Any) -> Any:
        convention, kinds = context.call_conv, signature.args
        name = builder.module.get_unique_name(f"{builder.function.name}.raises")
        caller = ir.Function(builder.module, convention.get_function_type(types.none, kinds), name)
        caller.linkage = "internal"
        caller.attributes.add("alwaysinline")
        inner = ir.IRBuilder(caller.append_basic_block())
        convention.init_call_helper(inner)
        context.get_function(rule, signature)(inner, convention.decode_arguments(inner, kinds, caller))
        convention.return_native_none(inner)
        given = cgutils.unpack_tuple(builder, values[1])
        return convention.call_function(builder, caller, types.none, kinds, given)[0].is_error

    return types.boolean(rule, arguments), emit


@intrinsic
def vectorise_this_loop(typing_context: Any) -> Any:
    """The last statement of a loop whose rounds are independent. `hint_loops` marks the jump, once that exists."""

    def emit(context: Any, builder: ir.IRBuilder, call: Any, values: Any) -> Any:
        vars(builder.module).setdefault(_LOOPS, []).append(builder.block)
        return context.get_dummy_value()

    return types.none(), emit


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
            module.add_metadata(["llvm.loop.vectorize.width", _I32(LANES)]),
            module.add_metadata(["llvm.loop.interleave.count", _I32(RUN // LANES)]),
        ]
        loop = _Distinct(module, hints, name=str(len(module.metadata)))
        loop.operands = (loop, *hints)
        block.terminator.set_metadata("llvm.loop", loop)
    return True
