"""Boomshine's two lists: the pieces, which are bubbles and mines, and the bursts that clicks made."""

import numpy as np

from raingym.checks import brief
from raingym.engine.compiler import f32, rule
from raingym.engine.episode import FIELD
from raingym.engine.lanes import greater, length
from raingym.engine.sets import EMPTY, only
from raingym.engine.spec import Edit
from raingym.games.boomshine.state import MAX_BUBBLES, MAX_CLICK_BURSTS, MAX_SPEED, Boomshine


@rule
def clear_pieces(game: Boomshine) -> None:
    game.piece_count, game.top_speed, game.free = 0, f32(0), EMPTY


@rule
def add_piece(game: Boomshine, x: float, y: float, vx: float, vy: float) -> None:
    """Put a free piece at the end of the list."""
    piece = game.piece_count
    game.x[piece], game.y[piece], game.vx[piece], game.vy[piece] = x, y, vx, vy
    game.top_speed = greater(game.top_speed, length(vx, vy))
    game.free |= only(piece)
    game.piece_count += 1


@rule
def refresh(game: Boomshine) -> None:
    for piece in range(game.piece_count):
        game.top_speed = greater(game.top_speed, length(game.vx[piece], game.vy[piece]))


@rule
def add_click(game: Boomshine, x: int, y: int) -> None:
    n = game.click_count
    if n == MAX_CLICK_BURSTS:
        raise IndexError("there is no room for another burst")
    game.click_x[n], game.click_y[n], game.click_age[n] = x, y, 0
    game.click_count, game.click_rest = n + 1, 0


# Laying out a level by hand, with the reset option `bubbles`. These run as plain Python.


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


def lay_by_hand(value: object) -> Edit:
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
