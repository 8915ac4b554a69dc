"""Laying out a level by hand, with the reset option `bubbles`."""

from typing import Any

import numpy as np

from raingym.checks import brief
from raingym.engine.episode import FIELD
from raingym.engine.lanes import length
from raingym.engine.spec import Edit
from raingym.games.boomshine.state import MAX_BUBBLES, MAX_SPEED, Boomshine


def as_set(chosen: np.ndarray) -> int:
    """The places at which `chosen` is true, as the bits of a signed word."""
    return int(np.bitwise_or.reduce(np.int64(1) << np.flatnonzero(chosen), initial=0))


def place_pieces(game: Boomshine, pieces: np.ndarray) -> None:
    """Make the list these rows of x, y, vx and vy, all free and plain."""
    count = len(pieces)
    for field, column in zip((game.x, game.y, game.vx, game.vy), pieces.T, strict=True):
        field[:count], field[count:] = column, 0
    game.piece_count, game.top_speed = count, length(game.vx, game.vy).max()
    game.free, game.golden, game.mined = as_set(np.ones(count)), 0, 0


def lay_by_hand(value: Any) -> Edit:
    try:
        pieces = np.array(value, np.float64)
    except (TypeError, ValueError, OverflowError):
        pieces = np.zeros(0)
    if pieces.ndim != 2 or pieces.shape[1] != 4 or not 1 <= len(pieces) <= MAX_BUBBLES:
        raise ValueError(f"bubbles must be a list of 1 to {MAX_BUBBLES} rows of [x, y, vx, vy], not {brief(value)}")
    allowed = (pieces >= [0, 0, -MAX_SPEED, -MAX_SPEED]) & (pieces <= [FIELD, FIELD, MAX_SPEED, MAX_SPEED])
    if not allowed.all():
        row = int(allowed.all(axis=1).argmin())
        raise ValueError(
            f"bubbles[{row}] must have x and y from 0 to {FIELD}, and vx and vy from -{MAX_SPEED} to {MAX_SPEED}, "
            f"not {pieces[row].tolist()}"
        )
    return lambda game: place_pieces(game, pieces)
