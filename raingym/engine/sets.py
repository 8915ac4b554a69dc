"""Sets of indices under 64, each held in one word: bit `i` stands for index `i`.

    for piece in each_member(without(game.free, game.mined)):
        ...

`|` is the union of two sets and `&` their intersection. As with Python's sets, only the empty one is false.
"""

from collections.abc import Iterator

import numpy as np

from raingym.engine.compiler import rule
from raingym.engine.jit.intrinsics import in_vector_instructions
from raingym.engine.lanes import Lanes

SET_SIZE = 64
EMPTY, EVERY = 0, -1


@in_vector_instructions
def members(condition: Lanes, block: slice) -> int:
    """The set of a block's indices where the condition holds."""
    return sum(1 << index for index in range(block.start, block.stop) if condition[index - block.start])


@in_vector_instructions
def among(chosen: int, block: slice) -> Lanes:
    """Which lanes of a block are in the set: the reverse of `members`."""
    return np.array([holds(chosen, index) for index in range(block.start, block.stop)])


@in_vector_instructions
def each_member(chosen: int) -> Iterator[int]:
    """The indices in a set, lowest first."""
    return (index for index in range(SET_SIZE) if holds(chosen, index))


@in_vector_instructions
def first_member(chosen: int) -> int:
    """The lowest index in a set that is not empty."""
    return next(each_member(chosen))


@in_vector_instructions
def count_members(chosen: int) -> int:
    """The size of a set."""
    return len(list(each_member(chosen)))


@rule
def only(index: int) -> int:
    """The set of one index."""
    return 1 << index


@rule
def indices_below(count: int) -> int:
    """The set of the first `count` indices."""
    return (1 << count) - 1 if count < SET_SIZE else EVERY


@rule
def holds(chosen: int, index: int) -> bool:
    """Whether an index is in a set."""
    return chosen >> index & 1 == 1


@rule
def without(chosen: int, others: int) -> int:
    """The members of the first set that are not in the second."""
    return chosen & ~others


@rule
def members_after(chosen: int, index: int) -> int:
    """The members of a set that are higher than this index."""
    return chosen & (-2 << index)
