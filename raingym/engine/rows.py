"""Finding a game among the rows of bytes that the entry is given, and going through them in groups."""

from typing import Any

import numpy as np

from raingym.engine.compiler import rule, signed, unsigned
from raingym.engine.jit import memory
from raingym.engine.jit.pointers import view
from raingym.engine.lanes import span

# Games are played in groups, and each group is then observed. Two short loops run faster than one long one, as long as
# the group's records stay in the CPU's first cache. Most of a large record is room that a step does not touch.
GROUP_BYTES = 16_384

Like = np.ndarray  # some array of the game's records, which is passed only for its type
Span = tuple[int, int]  # the first game of a group, and the one after its last
Ahead = tuple[np.ndarray, np.ndarray]  # the games' rows, and the cache lines to fetch ahead of each


@rule
def group_size(record_bytes: int) -> int:
    return max(GROUP_BYTES // record_bytes, 1)


@rule
def game_in(rows: np.ndarray, index: int, like: Like) -> Any:
    return view(rows, signed(index) * rows.shape[1], 1, like.dtype)[0]


@rule
def index_of(indices: np.ndarray, n: int) -> int:
    return indices[n] if len(indices) else signed(n)


@rule
def slot_of(slots: np.ndarray, index: int) -> Any:
    return slots[unsigned(index) if len(slots) > 1 else unsigned(0)]


@rule
def fetch_ahead(like: Like, ahead: Ahead, index: int) -> None:
    """Called in a group's last loop, which leaves the CPU time to fetch the next group before it is played."""
    rows, lines = ahead
    if memory.are_large(like):
        for n in span(0, len(lines)):
            memory.prefetch(rows, signed(index) * rows.shape[1] + lines[n])
