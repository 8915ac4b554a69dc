"""Raindrop by night: what the dark hides."""

import numpy as np

from raingym.engine.compiler import rule
from raingym.engine.lanes import blocks
from raingym.engine.sets import EMPTY, members
from raingym.games.raindrop.drops import remove_drops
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


def veil(games: np.ndarray) -> None:
    for n in range(len(games)):
        remove_drops(games[n], hidden_drops(games[n]))
