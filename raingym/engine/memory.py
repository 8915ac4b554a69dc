"""What the compiled loop does to a whole record's bytes."""

from typing import Any

from llvmlite import ir
from numba.core import cgutils, types
from numba.extending import intrinsic

from raingym.engine.records import CACHE_LINE

SMALL_RECORD = 512  # bytes


@intrinsic
def wipe(typing_context: Any, game: Any) -> Any:
    """Zero a record, so that nothing of one episode stays in the next."""

    def emit(context: Any, builder: ir.IRBuilder, call: Any, values: Any) -> Any:
        cgutils.memset(builder, values[0], cgutils.intp_t(game.size), 0)
        return context.get_dummy_value()

    return types.none(game), emit


@intrinsic
def prefetch(typing_context: Any, game: Any) -> Any:
    """Ask the CPU to fetch the start of each field. It foresees a batch of small records, but not of large ones."""
    spans = [range(field.offset, field.offset + _bytes_in_use(field.type)) for field in game.fields.values()]
    lines = sorted({byte // CACHE_LINE for span in spans for byte in span}) if game.size > SMALL_RECORD else []

    def emit(context: Any, builder: ir.IRBuilder, call: Any, values: Any) -> Any:
        int32, start = ir.IntType(32), builder.bitcast(values[0], cgutils.voidptr_t)
        kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, int32, int32, int32])
        fetch = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        for line in lines:  # for reading, into the second-level cache, as data
            builder.call(fetch, [builder.gep(start, [int32(line * CACHE_LINE)]), int32(0), int32(2), int32(1)])
        return context.get_dummy_value()

    return types.none(game), emit


def _bytes_in_use(field_type: Any) -> int:
    """A guess: arrays have room for the worst settings, and the usual ones fill half of it."""
    return field_type.size // 2 if isinstance(field_type, types.NestedArray) else 1
