"""What compiled code does to whole runs of bytes: wiping them, copying them and fetching them ahead of need."""

from typing import Any

import numpy as np
from llvmlite import ir

from raingym.engine.jit.lazy_numba import cgutils, intrinsic, types
from raingym.engine.records import CACHE_LINE, as_bytes

SMALL_RECORD, SMALL_BATCH = 512, 2**19  # bytes
AHEAD, SAMPLED = 12, 16  # records


@intrinsic
def wipe(typing_context: Any, target: Any) -> Any:
    """Zero a record, or a contiguous array."""

    def emit(context: Any, builder: ir.IRBuilder, call: Any, values: Any) -> Any:
        if isinstance(target, types.Record):
            cgutils.memset(builder, values[0], cgutils.intp_t(target.size), 0)
        else:
            view = context.make_array(target)(context, builder, values[0])
            cgutils.memset(builder, view.data, builder.mul(view.nitems, view.itemsize), 0)
        return context.get_dummy_value()

    return (types.none(target), emit) if isinstance(target, types.Record) or target.layout == "C" else None


@intrinsic
def fill_with_nan(typing_context: Any, target: Any) -> Any:
    """Fill a contiguous array of floats."""

    def emit(context: Any, builder: ir.IRBuilder, call: Any, values: Any) -> Any:
        view = context.make_array(target)(context, builder, values[0])
        cgutils.memset(builder, view.data, builder.mul(view.nitems, view.itemsize), 0xFF)
        return context.get_dummy_value()

    return types.none(target), emit


@intrinsic
def has_nan(typing_context: Any, floats: Any) -> Any:
    """Whether a contiguous array of float32 holds any, found a cache line at a time."""

    def emit(context: Any, builder: ir.IRBuilder, call: Any, values: Any) -> Any:
        view, index = context.make_array(floats)(context, builder, values[0]), cgutils.intp_t
        found, start = cgutils.alloca_once_value(builder, cgutils.false_bit), index(0)
        for count in (CACHE_LINE // 4, 1):
            stop, kind = builder.and_(view.nitems, index(-count)), ir.VectorType(ir.FloatType(), count)
            with cgutils.for_range_slice(builder, start, stop, index(count)) as (at, _):
                some = builder.load(builder.bitcast(builder.gep(view.data, [at]), kind.as_pointer()), align=4)
                bits = builder.bitcast(builder.fcmp_unordered("uno", some, some), ir.IntType(count))
                builder.store(builder.or_(builder.load(found), cgutils.is_true(builder, bits)), found)
            start = stop
        return builder.load(found)

    return types.boolean(floats), emit


@intrinsic
def copy(typing_context: Any, target: Any, source: Any) -> Any:
    """Fill a contiguous array from another of its type and size. Unlike a loop, this need not read the target first."""

    def emit(context: Any, builder: ir.IRBuilder, call: Any, values: Any) -> Any:
        new, old = (context.make_array(target)(context, builder, value) for value in values)
        cgutils.raw_memcpy(builder, new.data, old.data, new.nitems, new.itemsize)
        return context.get_dummy_value()

    return (types.none(target, source), emit) if target == source and target.layout == "C" else None


@intrinsic
def overwrite(typing_context: Any, record: Any, offset: Any, word: Any, width: Any) -> Any:
    """Put the lowest `width` bytes of a word into a record, `offset` bytes in."""

    def emit(context: Any, builder: ir.IRBuilder, call: Any, values: Any) -> Any:
        target = builder.gep(builder.bitcast(values[0], cgutils.voidptr_t), [values[1]])
        source = builder.bitcast(cgutils.alloca_once_value(builder, values[2]), cgutils.voidptr_t)
        cgutils.raw_memcpy(builder, target, source, values[3], 1)
        return context.get_dummy_value()

    return types.none(record, types.int64, types.int64, types.int64), emit


@intrinsic
def prefetch(typing_context: Any, array: Any, offset: Any) -> Any:
    """Ask the CPU to fetch the line `offset` bytes into an array. It is only a hint, so it may lie past the end."""

    def emit(context: Any, builder: ir.IRBuilder, call: Any, values: Any) -> Any:
        start = builder.bitcast(context.make_array(array)(context, builder, values[0]).data, cgutils.voidptr_t)
        int32 = ir.IntType(32)
        kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, int32, int32, int32])
        fetch = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        for_reading, to_second_cache, as_data = int32(0), int32(2), int32(1)
        builder.call(fetch, [builder.gep(start, [values[1]]), for_reading, to_second_cache, as_data])
        return context.get_dummy_value()

    return types.none(array, types.int64), emit


@intrinsic
def are_large(typing_context: Any, games: Any) -> Any:
    """Whether these records are too large for the CPU to fetch ahead by itself. It is settled when compiling."""
    return types.boolean(games), lambda *_: cgutils.bool_t(games.dtype.size > SMALL_RECORD)


def lines_to_prefetch(games: np.ndarray, are_copied: bool = False) -> np.ndarray:
    """The offsets of the cache lines that a step is likely to use in each of these records, a few records ahead.

    Arrays in a record have room for the most extreme settings, and what an episode does not use stays zero. Records
    that `are_copied` need all their lines, and a batch that stays in the cache needs none.
    """
    if games.nbytes <= SMALL_BATCH:
        return np.zeros(0, np.int64)
    sample = as_bytes(games)[:: len(games) // SAMPLED or 1].reshape(-1, games.itemsize // CACHE_LINE, CACHE_LINE)
    return np.flatnonzero(sample.any(axis=(0, 2)) | are_copied) * CACHE_LINE + AHEAD * games.itemsize
