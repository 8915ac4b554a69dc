"""The list of a level's prizes, what is measured about each in advance, and which are touched, sunk or nearest."""

from raingym.engine.compiler import f32, rare_rule, rule
from raingym.engine.lanes import Lanes, blocks, greater, indices, lesser, lowest, spread, squared, where
from raingym.engine.sets import EMPTY, among, first_member, holds, members, only, without
from raingym.games.flood.puddles import FAR, HALF, clearance, gap_to_centres, hazard_count
from raingym.games.flood.state import Flood

NO_PRIZE = -1
SLACK = f32(0.01)  # px, for rounding
HALF_DIAGONAL = f32(0.70711)  # of a square of side 1, rounded up
FINEST_CUT = 6  # `is_covered` halves a prize this many times, so it may miss a dry speck under 1/64 of its side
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


@rule
def prizes_on(game: Flood, x: float, y: float, dx: float, dy: float) -> int:
    """The set of prizes that a point is inside at some moment of the move by (dx, dy)."""
    half, found = HALF * game.settings.box_size, EMPTY
    for prizes in blocks(game.prize_count):
        ox, oy = game.prize_x[prizes] - (x + HALF * dx), game.prize_y[prizes] - (y + HALF * dy)
        # The move misses a square if they are apart along either side of the square, or across the move.
        level = (abs(ox) < half + HALF * abs(dx)) & (abs(oy) < half + HALF * abs(dy))
        crossing = abs(ox * dy - oy * dx) <= half * (abs(dx) + abs(dy))
        found |= members(level & crossing & (indices(prizes) < game.prize_count), prizes)
    return found


@rule
def is_sunk(game: Flood, prize: int) -> bool:
    """Whether a prize is wholly under water, be it one puddle or several."""
    return not is_surely_afloat(game, prize) and is_covered(game, prize)


@rule
def is_surely_afloat(game: Flood, prize: int) -> bool:
    """Whether `survey` has shown that it is not sunk. With hazards there is no survey, so its memory is not touched."""
    return not hazard_count(game) and game.water < game.prize_afloat[prize]


@rare_rule
def is_covered(game: Flood, prize: int) -> bool:
    """A square is under water if its centre is deeper than half its diagonal. One in doubt is cut into four."""
    size = game.settings.box_size
    left, top = game.prize_x[prize] - HALF * size, game.prize_y[prize] - HALF * size
    cuts = column = row = 0  # a square of the grid that halving the prize so many times gives
    while True:
        side = size / f32(1 << cuts)
        depth = -clearance(game, left + (f32(column) + HALF) * side, top + (f32(row) + HALF) * side)
        if depth < 0:
            return False
        if depth < HALF_DIAGONAL * side and cuts < FINEST_CUT:
            cuts, column, row = cuts + 1, 2 * column, 2 * row
        else:
            cuts, column, row = next_square(cuts, column, row)
            if cuts == 0:
                return True


@rule
def next_square(cuts: int, column: int, row: int) -> tuple[int, int, int]:
    """Where `is_covered` goes on from a square under water: the next quarter in reading order, or no cuts when done."""
    while column % 2 and row % 2:  # the last of four quarters, so the square that they make up is done too
        cuts, column, row = cuts - 1, column // 2, row // 2
    return (cuts, column - 1, row + 1) if column % 2 else (cuts, column + 1, row)


@rule
def nearest_afloat(game: Flood, candidates: int) -> tuple[int, float, int]:
    """The nearest of a set of prizes that is not sunk, the clearance at its centre, and the candidates beyond it."""
    while candidates:
        prize = nearest_prize(game, candidates)
        candidates = without(candidates, only(prize))
        clearance, sunk = prize_clearance(game, prize)
        if not sunk:
            return prize, clearance, candidates
    return NO_PRIZE, f32(0), EMPTY


@rule
def nearest_prize(game: Flood, candidates: int) -> int:
    """Of two that are as near, it is the earlier."""
    each_least, nearest = spread(FAR), EMPTY
    for prizes in blocks(game.prize_count):
        each_least = lesser(where(among(candidates, prizes), squares_to(game, prizes), FAR), each_least)
    least = lowest(each_least)
    for prizes in blocks(game.prize_count):
        nearest |= members(squares_to(game, prizes) <= least, prizes)
    return first_member(nearest & candidates)


@rule
def squares_to(game: Flood, prizes: slice) -> Lanes:
    return squared(game.prize_x[prizes] - game.x, game.prize_y[prizes] - game.y)
