"""The list of a level's prizes, and what is measured about each in advance."""

from raingym.engine.compiler import f32, rare_rule, rule
from raingym.engine.lanes import greater
from raingym.engine.sets import holds
from raingym.games.flood.geometry import FINEST_CUT, clearance, gap_to_centres, is_covered, is_surely_afloat
from raingym.games.flood.puddles import hazard_count
from raingym.games.flood.state import Flood

SLACK = f32(0.01)  # px, for rounding
OUTERMOST = f32((1 - 2**-FINEST_CUT) / 2)  # of a side: from a prize's centre to the last points that are tested


@rule
def add_prize(game: Flood, sort: int, x: float, y: float) -> None:
    prize = game.prize_count
    game.prize_x[prize], game.prize_y[prize], game.prize_sort[prize] = x, y, sort
    game.prize_count += 1
    survey(game, prize)


@rule
def remove_prizes(game: Flood, taken: int) -> None:
    """Take a set of prizes out of the list. The rest keep their order."""
    kept = 0
    for prize in range(game.prize_count):
        if not holds(taken, prize):
            game.prize_x[kept], game.prize_y[kept] = game.prize_x[prize], game.prize_y[prize]
            game.prize_sort[kept] = game.prize_sort[prize]
            game.prize_gap[kept], game.prize_afloat[kept] = game.prize_gap[prize], game.prize_afloat[prize]
            kept += 1
    game.prize_count = kept


@rule
def survey_all(game: Flood) -> None:
    for prize in range(game.prize_count):
        survey(game, prize)


@rare_rule
def survey(game: Flood, prize: int) -> None:
    """Where puddles neither drift nor pulse, measure once what every observation would ask about a prize.

    That is the gap from its centre to the nearest puddle's, and a radius below which it is sure not to be sunk.
    """
    if hazard_count(game):
        return
    x, y = game.prize_x[prize], game.prize_y[prize]
    reach = OUTERMOST * game.settings.box_size
    game.prize_gap[prize] = driest = gap_to_centres(game, x, y)
    for dx in (-reach, reach):
        for dy in (-reach, reach):
            driest = greater(driest, gap_to_centres(game, x + dx, y + dy))
    game.prize_afloat[prize] = greater(driest - SLACK, 0)


@rule
def prize_clearance(game: Flood, prize: int) -> tuple[float, bool]:
    """The clearance at a prize's centre, and whether it is sunk."""
    if is_surely_afloat(game, prize):
        return game.prize_gap[prize] - game.water, False
    margin = clearance(game, game.prize_x[prize], game.prize_y[prize])
    return margin, margin <= 0 and is_covered(game, prize)
