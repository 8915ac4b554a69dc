"""What compiled code does to whole runs of bytes: wiping them, copying them and fetching them ahead of need."""

from collections.abc import Iterable
from typing import Any

from llvmlite import ir
from numba.core import cgutils, types
from numba.extending import intrinsic

from raingym.engine.records import CACHE_LINE

SMALL_RECORD = 512  # bytes
PIECE = 8 * CACHE_LINE  # about as many bytes as a CPU can be fetching at once without waiting


@intrinsic
def wipe(typing_context: Any, game: Any) -> Any:
    """Zero a record, so that nothing of one episode stays in the next."""

    def emit(context: Any, builder: ir.IRBuilder, call: Any, values: Any) -> Any:
        cgutils.memset(builder, values[0], cgutils.intp_t(game.size), 0)
        return context.get_dummy_value()

    return types.none(game), emit


@intrinsic
def copy(typing_context: Any, target: Any, source: Any) -> Any:
    """Fill a contiguous array from another of its type and size. Unlike a loop, this need not read the target first."""

    def emit(context: Any, builder: ir.IRBuilder, call: Any, values: Any) -> Any:
        new, old = (context.make_array(target)(context, builder, value) for value in values)
        cgutils.raw_memcpy(builder, new.data, old.data, new.nitems, new.itemsize)
        return context.get_dummy_value()

    return (types.none(target, source), emit) if target == source and target.layout == "C" else None


@intrinsic
def prefetch(typing_context: Any, game: Any) -> Any:
    """Ask the CPU to fetch the start of each field. It foresees a batch of small records, but not of large ones."""
    spans = [range(field.offset, field.offset + _bytes_in_use(field.type)) for field in game.fields.values()]
    lines = sorted({byte // CACHE_LINE for span in spans for byte in span}) if game.size > SMALL_RECORD else []

    def emit(context: Any, builder: ir.IRBuilder, call: Any, values: Any) -> Any:
        _fetch(builder, builder.bitcast(values[0], cgutils.voidptr_t), lines)
        return context.get_dummy_value()

    return types.none(game), emit


@intrinsic
def prefetch_piece(typing_context: Any, array: Any, start: Any) -> Any:
    """Ask the CPU to fetch `PIECE` bytes, from item `start` on. It is only a hint, so it may reach past the end."""

    def emit(context: Any, builder: ir.IRBuilder, call: Any, values: Any) -> Any:
        first = builder.gep(context.make_array(array)(context, builder, values[0]).data, [values[1]])
        _fetch(builder, builder.bitcast(first, cgutils.voidptr_t), range(PIECE // CACHE_LINE))
        return context.get_dummy_value()

    return types.none(array, types.int64), emit


def _fetch(builder: ir.IRBuilder, start: ir.Value, lines: Iterable[int]) -> None:
    int32 = ir.IntType(32)
    kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, int32, int32, int32])
    fetch = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
    for line in lines:  # for reading, into the second-level cache, as data
        builder.call(fetch, [builder.gep(start, [int32(line * CACHE_LINE)]), int32(0), int32(2), int32(1)])


def _bytes_in_use(field_type: Any) -> int:
    """A guess: arrays have room for the worst settings, and the usual ones fill half of it."""
    return field_type.nitems * field_type.size // 2 if isinstance(field_type, types.NestedArray) else 1
