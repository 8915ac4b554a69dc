"""Flood by night: what the dark hides."""

import numpy as np

from raingym.engine.compiler import rule
from raingym.engine.lanes import blocks, greater, length
from raingym.engine.sets import EMPTY, members
from raingym.games.flood.geometry import HALF
from raingym.games.flood.prizes import remove_prizes, survey_all
from raingym.games.flood.state import NOWHERE, Flood

FLASH_FRAMES = 20  # the whole field shows for this long as a level begins
LANTERN = 80  # px; after that, a thing shows if any part of it is nearer than this to the player


@rule
def hide_puddles(game: Flood) -> None:
    lit = 0
    for puddle in range(game.settings.puddles):
        x, y = game.puddle_x[puddle], game.puddle_y[puddle]
        game.puddle_x[puddle] = game.puddle_y[puddle] = NOWHERE
        if length(x - game.x, y - game.y) - game.water < LANTERN:
            game.puddle_x[lit], game.puddle_y[lit] = x, y
            lit += 1
    game.settings.puddles = lit


@rule
def hide_prizes(game: Flood) -> None:
    half, hidden = HALF * game.settings.box_size, EMPTY
    for prizes in blocks(game.prize_count):
        across, down = abs(game.prize_x[prizes] - game.x) - half, abs(game.prize_y[prizes] - game.y) - half
        hidden |= members(length(greater(across, 0), greater(down, 0)) >= LANTERN, prizes)
    remove_prizes(game, hidden)
    survey_all(game)  # what was measured before would tell of hidden puddles


def veil(games: np.ndarray) -> None:
    for n in range(len(games)):
        if games[n].level_frame >= FLASH_FRAMES:
            hide_puddles(games[n])
            hide_prizes(games[n])
