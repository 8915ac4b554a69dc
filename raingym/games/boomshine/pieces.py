"""Boomshine's two lists: the pieces, which are bubbles and mines, and the bursts that clicks made."""

from raingym.engine.compiler import f32, rule
from raingym.engine.lanes import greater, length
from raingym.engine.sets import EMPTY, only
from raingym.games.boomshine.state import MAX_CLICK_BURSTS, Boomshine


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
def find_top_speed(game: Boomshine) -> None:
    for piece in range(game.piece_count):
        game.top_speed = greater(game.top_speed, length(game.vx[piece], game.vy[piece]))


@rule
def add_click(game: Boomshine, x: int, y: int) -> None:
    n = game.click_count
    if n == MAX_CLICK_BURSTS:
        raise IndexError("there is no room for another burst")
    game.click_x[n], game.click_y[n], game.click_age[n] = x, y, 0
    game.click_count, game.click_rest = n + 1, 0
