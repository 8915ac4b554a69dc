"""Flood by night: what the dark hides."""

import numpy as np

from raingym.engine.compiler import rule
from raingym.engine.lanes import block_at, blocks, greater, indices, length, where
from raingym.engine.sets import EMPTY, SET_SIZE, each_member, indices_below, members
from raingym.games.flood.prizes import remove_prizes, survey_all
from raingym.games.flood.puddles import HALF
from raingym.games.flood.state import NOWHERE, Flood

FLASH_FRAMES = 20  # the whole field shows for this long as a level begins
LANTERN = 80  # px; after that, a thing shows if any part of it is nearer than this to the player


@rule
def hide_puddles(game: Flood) -> None:
    """Move the lit puddles to the front of the list, and drop the rest."""
    count = 0
    for group in range(0, game.settings.puddles, SET_SIZE):
        for lit in each_member(lit_puddles(game, group)):
            game.puddle_x[count], game.puddle_y[count] = game.puddle_x[group + lit], game.puddle_y[group + lit]
            count += 1
    for puddles in blocks(game.settings.puddles):
        game.puddle_x[puddles] = where(indices(puddles) < count, game.puddle_x[puddles], NOWHERE)
        game.puddle_y[puddles] = where(indices(puddles) < count, game.puddle_y[puddles], NOWHERE)
    game.settings.puddles = count


@rule
def lit_puddles(game: Flood, group: int) -> int:
    """Of the 64 puddles from `group` on, the set of those that the lantern reaches."""
    lit = EMPTY
    for places in blocks(min(game.settings.puddles - group, SET_SIZE)):
        puddles = block_at(group + places.start)
        distances = length(game.puddle_x[puddles] - game.x, game.puddle_y[puddles] - game.y)
        lit |= members(distances - game.water < LANTERN, places)
    return lit & indices_below(game.settings.puddles - group)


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
