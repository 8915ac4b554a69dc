"""Raindrop by night: what the dark hides."""

import numpy as np

from raingym.engine.compiler import rule
from raingym.engine.lanes import LANES, blocks
from raingym.engine.sets import EMPTY, count_members, indices_below, members
from raingym.games.raindrop.drops import move_up, remove_drops
from raingym.games.raindrop.rules import stun_left
from raingym.games.raindrop.state import Raindrop

DARK_Y = 200  # px; only the sky above this is lit


@rule
def hidden_drops(game: Raindrop) -> int:
    """The set of drops that cannot be seen. A strike lights the whole sky while it lasts."""
    hidden = EMPTY
    for drops in blocks(game.drop_count):
        hidden |= members(game.drop_y[drops] >= DARK_Y, drops)
    return EMPTY if stun_left(game) else hidden


@rule
def hide_drops(game: Raindrop) -> None:
    hidden = hidden_drops(game)
    count = count_members(hidden)
    if hidden == indices_below(count) and game.drop_count <= LANES:  # the usual case: they are the first in the list
        move_up(game, 0, count)
        game.drop_count -= count
    else:
        remove_drops(game, hidden)


def veil(games: np.ndarray) -> None:
    for n in range(len(games)):
        hide_drops(games[n])
