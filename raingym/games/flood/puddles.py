"""The list of a level's puddles: the drifters, then the pulsers, then the rest."""

from raingym.engine.compiler import rule
from raingym.engine.lanes import Lanes, block_at, blocks, spread
from raingym.games.flood.state import NOWHERE, Flood


@rule
def clear_puddles(game: Flood) -> None:
    for puddles in blocks(game.settings.puddles):
        game.puddle_x[puddles] = game.puddle_y[puddles] = NOWHERE


@rule
def drifter_count(game: Flood) -> int:
    return min(game.settings.drifters, game.settings.puddles)


@rule
def pulser_count(game: Flood) -> int:
    return min(game.settings.pulsers, game.settings.puddles - drifter_count(game))


@rule
def hazard_count(game: Flood) -> int:
    """How many puddles drift or pulse. The others are steady: they lie still, and their radius is `game.water`."""
    return min(game.settings.drifters + game.settings.pulsers, game.settings.puddles)


@rule
def radii(game: Flood, puddles: slice) -> Lanes:
    return game.puddle_radius[puddles] if hazard_count(game) else spread(game.water)


@rule
def puddles_of(game: Flood, pulsers: slice) -> slice:
    """Where a block of the pulsers lies in the list of puddles."""
    return block_at(drifter_count(game) + pulsers.start)
