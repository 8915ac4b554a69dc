"""What compiled code does to whole runs of bytes: wiping them, copying them and fetching them ahead of need."""

from typing import Any

import numpy as np
from llvmlite import ir
from llvmlite.ir import IRBuilder, Value

from raingym.engine.jit.intrinsics import BIT, BYTE, I32, I64, Operand, bits_of, call, intrinsic, pointer
from raingym.engine.jit.lazy_numba import cgutils, types
from raingym.engine.records import CACHE_LINE, as_bytes

SMALL_RECORD, SMALL_BATCH = 512, 2**19  # bytes
AHEAD, SAMPLED = 12, 16  # records


def _if_contiguous(*kinds: Any) -> Any:
    return types.none if all(isinstance(kind, types.Record) or kind.layout == "C" for kind in kinds) else None


def _size(builder: IRBuilder, run: Operand) -> Value:
    is_record = isinstance(run.kind, types.Record)
    return I64(run.kind.size) if is_record else builder.mul(run.part("nitems"), run.part("itemsize"))


@intrinsic(_if_contiguous)
def wipe(builder: IRBuilder, target: Operand) -> None:
    """Zero a record or an array."""
    cgutils.memset(builder, target.at(0), _size(builder, target), 0)


@intrinsic(_if_contiguous)
def fill_with_nan(builder: IRBuilder, floats: Operand) -> None:
    cgutils.memset(builder, floats.at(0), _size(builder, floats), 0xFF)


@intrinsic("boolean")
def has_nan(builder: IRBuilder, floats: Operand) -> Value:
    """Whether a contiguous array of float32 holds any, found a cache line at a time."""
    found, start = cgutils.alloca_once_value(builder, BIT(0)), I64(0)
    for count in (CACHE_LINE // 4, 1):
        stop = builder.and_(floats.part("nitems"), I64(-count))
        with cgutils.for_range_slice(builder, start, stop, I64(count)) as (at, _):
            some = builder.load(floats.run_at(at, ir.VectorType(ir.FloatType(), count)), align=4)
            bits = bits_of(builder, builder.fcmp_unordered("uno", some, some))
            builder.store(builder.or_(builder.load(found), cgutils.is_true(builder, bits)), found)
        start = stop
    return builder.load(found)


@intrinsic(_if_contiguous)
def copy(builder: IRBuilder, target: Operand, source: Operand) -> None:
    """Fill an array from another of its type and size. Unlike a loop, this need not read the target first."""
    cgutils.raw_memcpy(builder, target.at(0), source.at(0), _size(builder, target), 1)


@intrinsic()
def overwrite(builder: IRBuilder, target: Operand, offset: Operand, word: Operand, width: Operand) -> None:
    """Put the lowest `width` bytes of a word into a record or an array, `offset` bytes in."""
    source = pointer(builder, cgutils.alloca_once_value(builder, word.integer()), 0, BYTE)
    cgutils.raw_memcpy(builder, target.at(offset.integer()), source, width.integer(), 1)


@intrinsic()
def prefetch(builder: IRBuilder, array: Operand, offset: Operand) -> None:
    """Ask the CPU to fetch the line `offset` bytes into an array. It is only a hint, so it may lie past the end."""
    for_reading, to_second_cache, as_data = I32(0), I32(2), I32(1)
    call(builder, "llvm.prefetch.p0", ir.VoidType(), array.at(offset.integer()), for_reading, to_second_cache, as_data)


@intrinsic("boolean")
def are_large(builder: IRBuilder, games: Operand) -> Value:
    """Whether these records are too large for the CPU to fetch ahead by itself. It is settled when compiling."""
    return BIT(games.kind.dtype.size > SMALL_RECORD)


def lines_to_prefetch(games: np.ndarray, are_copied: bool = False) -> np.ndarray:
    """The offsets of the cache lines that a step is likely to use in each of these records, a few records ahead.

    Arrays in a record have room for the most extreme settings, and what an episode does not use stays zero. Records
    that `are_copied` need all their lines, and a batch that stays in the cache needs none.
    """
    if games.nbytes <= SMALL_BATCH:
        return np.zeros(0, np.int64)
    sample = as_bytes(games)[:: len(games) // SAMPLED or 1].reshape(-1, games.itemsize // CACHE_LINE, CACHE_LINE)
    return np.flatnonzero(sample.any(axis=(0, 2)) | are_copied) * CACHE_LINE + AHEAD * games.itemsize
