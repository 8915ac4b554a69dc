"""A shortcut for most frames: a disc around a place that the player passed, with no puddle or prize in it.

A move that stays inside the disc need not be tested against anything. The disc shrinks as the water rises.
"""

from raingym.engine.compiler import rule
from raingym.engine.lanes import blocks, greater, indices, lesser, lowest, spread, squared, where
from raingym.games.flood.puddles import FAR, HALF, gap_to_centres, hazard_count
from raingym.games.flood.state import Flood

SLACK = HALF  # px, for rounding


@rule
def stays_in_the_open(game: Flood) -> bool:
    """Whether the player's next move is sure to meet nothing, whichever way it goes."""
    room = greater(game.open_gap - game.water - game.settings.max_speed, 0)
    return squared(game.x - game.open_x, game.y - game.open_y) < room * room


@rule
def measure_open_ground(game: Flood) -> None:
    """Centre the disc on the player. Where puddles drift or pulse, there is no such disc."""
    if hazard_count(game):
        return
    nearest = spread(FAR)
    for prizes in blocks(game.prize_count):
        apart = greater(abs(game.prize_x[prizes] - game.x), abs(game.prize_y[prizes] - game.y))
        nearest = lesser(nearest, where(indices(prizes) < game.prize_count, apart, FAR))
    to_prize = lowest(nearest) - HALF * game.settings.box_size
    game.open_x, game.open_y = game.x, game.y
    game.open_gap = greater(lesser(gap_to_centres(game, game.x, game.y), to_prize + game.water) - SLACK, 0)


@rule
def forget_open_ground(game: Flood) -> None:
    game.open_gap = 0
