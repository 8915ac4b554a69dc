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

from raingym.engine.compiler import rule
from raingym.engine.jit.intrinsics import in_vector_instructions
from raingym.engine.records import LANES as LANES

Lanes = Any  # eight float32 values, or eight truth values


@in_vector_instructions
def blocks(count: int) -> Iterator[slice]:
    """The blocks that cover the first `count` items. The last may reach past them."""
    return (block_at(start) for start in range(0, count, LANES))


@in_vector_instructions
def span(start: int, stop: int) -> range:
    """A `range` of indices. Compiled, they are unsigned, and the loop keeps one counter where Numba's keeps two."""
    return range(start, stop)


@in_vector_instructions
def block_at(start: int) -> slice:
    """The block that begins at any index."""
    return slice(start, start + LANES)


@in_vector_instructions
def indices(block: slice) -> Lanes:
    """Each lane's index in the array."""
    return np.arange(block.start, block.stop, dtype=np.float32)


@in_vector_instructions
def spread(value: float) -> Lanes:
    """The same value in every lane."""
    return np.full(LANES, value, np.float32)


@in_vector_instructions
def where(condition: Lanes, then: Lanes, otherwise: Lanes) -> Lanes:
    """Choose lane by lane."""
    return np.asarray(np.where(condition, then, otherwise), np.float32)


@in_vector_instructions
def lesser(a: Lanes, b: Lanes) -> Lanes:
    """The smaller value as float32, of lanes or of plain numbers."""
    return np.minimum(a, b, dtype=np.float32)


@in_vector_instructions
def greater(a: Lanes, b: Lanes) -> Lanes:
    """The larger value as float32, of lanes or of plain numbers."""
    return np.maximum(a, b, dtype=np.float32)


@in_vector_instructions
def sqrt(value: Lanes) -> Lanes:
    """The square root as float32, of lanes or of a plain number."""
    return np.sqrt(value, dtype=np.float32)


@in_vector_instructions
def lowest(values: Lanes) -> float:
    """The smallest of the eight."""
    return values.min()


@in_vector_instructions
def total(values: Lanes) -> float:
    """The sum of the eight, in a fixed order."""
    fours = values[:4] + values[4:]
    return (fours[0] + fours[2]) + (fours[1] + fours[3])


@rule
def clip(value: Lanes, low: Lanes, high: Lanes) -> Lanes:
    """Hold lanes, or a plain number, between two limits."""
    return lesser(greater(value, low), high)


@rule
def between(number: int, low: int, high: int) -> bool:
    """Whether a whole number is from `low` to `high`, by one comparison. `high` must not be below `low`."""
    return bool(np.uint64(number - low) <= np.uint64(high - low))


@rule
def squared(x: Lanes, y: Lanes) -> Lanes:
    """The square of a vector's length, which is enough to compare two."""
    return x * x + y * y


@rule
def length(x: Lanes, y: Lanes) -> Lanes:
    """The length of a vector. Unlike `hypot`, this is the same on every machine."""
    return sqrt(x * x + y * y)
