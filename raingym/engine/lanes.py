"""Work on eight float32 values at once, in rules that read like NumPy.

    for drops in blocks(game.drop_count):
        game.drop_y[drops] += game.drop_speed[drops]

A block indexes an array as a slice of eight would. Arithmetic and comparisons apply to each lane, and a plain number
counts as float32. The bodies below say in NumPy what each function means; `simd` compiles it to vector instructions,
which give the same bits on every CPU. LLVM's own vectoriser gives up on loops as short as ours.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np

from raingym.engine import simd
from raingym.engine.compiler import rule
from raingym.engine.simd import LANES

SET_SIZE = 64  # a set of indices is the bits of one word
Lanes = Any  # eight float32 values, or eight truth values


@simd.compiled_as(simd.blocks)
def blocks(count: int) -> Iterator[slice]:
    """The blocks that cover the first `count` items. The last may reach past them."""
    return (block_at(start) for start in range(0, count, LANES))


@simd.compiled_as(simd.block_at)
def block_at(start: int) -> slice:
    """The block that begins at any index."""
    return slice(start, start + LANES)


@simd.compiled_as(simd.indices)
def indices(block: slice) -> Lanes:
    """Each lane's index in the array."""
    return np.arange(block.start, block.stop, dtype=np.float32)


@simd.compiled_as(simd.spread)
def spread(value: float) -> Lanes:
    """The same value in every lane."""
    return np.full(LANES, value, np.float32)


@simd.compiled_as(simd.where)
def where(condition: Lanes, then: Lanes, otherwise: Lanes) -> Lanes:
    """Choose lane by lane."""
    return np.asarray(np.where(condition, then, otherwise), np.float32)


@simd.compiled_as(simd.lesser)
def lesser(a: Lanes, b: Lanes) -> Lanes:
    """The smaller value as float32, of lanes or of plain numbers."""
    return np.minimum(a, b, dtype=np.float32)


@simd.compiled_as(simd.greater)
def greater(a: Lanes, b: Lanes) -> Lanes:
    """The larger value as float32, of lanes or of plain numbers."""
    return np.maximum(a, b, dtype=np.float32)


@simd.compiled_as(simd.sqrt)
def sqrt(value: Lanes) -> Lanes:
    """The square root as float32, of lanes or of a plain number."""
    return np.sqrt(value, dtype=np.float32)


@simd.compiled_as(simd.lowest)
def lowest(values: Lanes) -> float:
    """The smallest of the eight."""
    return values.min()


@simd.compiled_as(simd.members)
def members(condition: Lanes, block: slice) -> int:
    """The set of indices, all under 64, where the condition holds: bit `i` stands for index `i`."""
    return sum(1 << index for index in range(block.start, block.stop) if condition[index - block.start])


@simd.compiled_as(simd.among)
def among(indices_set: int, block: slice) -> Lanes:
    """Which lanes are in the set: the reverse of `members`."""
    return np.array([bool(indices_set >> index & 1) for index in range(block.start, block.stop)])


@simd.compiled_as(simd.first_member)
def first_member(indices_set: int) -> int:
    """The lowest index in a set that is not empty."""
    return (indices_set & -indices_set).bit_length() - 1


@simd.compiled_as(simd.count_members)
def count_members(indices_set: int) -> int:
    """The size of a set."""
    return (indices_set % 2**64).bit_count()


@rule
def clip(value: Lanes, low: Lanes, high: Lanes) -> Lanes:
    """Hold lanes, or a plain number, between two limits."""
    return lesser(greater(value, low), high)


@rule
def length(x: Lanes, y: Lanes) -> Lanes:
    """The length of a vector. Unlike `hypot`, this is the same on every machine."""
    return sqrt(x * x + y * y)
