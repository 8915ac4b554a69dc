"""Questions about where Flood's water and prizes lie. Rules, observations and the planner all ask them here."""

from raingym.engine.compiler import f32, rare_rule, rule
from raingym.engine.lanes import (
    LANES,
    Lanes,
    block_at,
    blocks,
    greater,
    indices,
    length,
    lesser,
    lowest,
    spread,
    sqrt,
    squared,
    where,
)
from raingym.engine.sets import EMPTY, SET_SIZE, indices_below, members, without
from raingym.games.flood.puddles import hazard_count, radii
from raingym.games.flood.state import Flood

HALF = f32(0.5)
FAR = f32(1e6)
NO_TOUCH = f32(2)  # any share of a move above 1
HALF_DIAGONAL = f32(0.70711)  # of a square of side 1, rounded up
FINEST_CUT = 6  # `is_covered` halves a prize this many times, so it may miss a dry speck under 1/64 of its side


@rule
def clearance(game: Flood, x: float, y: float) -> float:
    """The distance from a point to the nearest puddle's edge; negative under water."""
    if game.settings.pulsers == 0:  # all are of one size, so the nearest centre needs the only square root
        return gap_to_centres(game, x, y) - game.water
    nearest, steady = spread(FAR), 0
    for puddles in blocks(hazard_count(game)):
        gap = length(game.puddle_x[puddles] - x, game.puddle_y[puddles] - y) - game.puddle_radius[puddles]
        nearest, steady = lesser(nearest, gap), steady + LANES
    return lowest(lesser(nearest, sqrt(nearest_squares(game, steady, x, y)) - game.water))


@rule
def gap_to_centres(game: Flood, x: float, y: float) -> float:
    return sqrt(lowest(nearest_squares(game, 0, x, y)))


@rule
def nearest_squares(game: Flood, first: int, x: float, y: float) -> Lanes:
    """In each lane, the least squared distance from a point to the centres of the puddles from `first` on."""
    nearest = spread(FAR * FAR)
    for places in blocks(game.settings.puddles - first):
        puddles = block_at(first + places.start)
        nearest = lesser(nearest, squared(game.puddle_x[puddles] - x, game.puddle_y[puddles] - y))
    return nearest


@rule
def steady_puddles_within(game: Flood, group: int, distance: float) -> int:
    """Of the 64 puddles from `group` on, the set of steady ones whose edge is within this distance of the player."""
    found, limit = EMPTY, game.water + distance
    for places in blocks(min(game.settings.puddles - group, SET_SIZE)):
        puddles = block_at(group + places.start)
        squares = squared(game.puddle_x[puddles] - game.x, game.puddle_y[puddles] - game.y)
        found |= members(squares < limit * limit, places)
    return without(found, indices_below(max(hazard_count(game) - group, 0)))


@rule
def hazards_within(game: Flood, distance: float) -> int:
    """The set of drifters and pulsers whose edge is within this distance of the player."""
    found = EMPTY
    for puddles in blocks(hazard_count(game)):
        squares = squared(game.puddle_x[puddles] - game.x, game.puddle_y[puddles] - game.y)
        limit = game.puddle_radius[puddles] + distance
        found |= members(squares < limit * limit, puddles)
    return found & indices_below(hazard_count(game))


@rule
def first_touch(game: Flood, x: float, y: float, dx: float, dy: float) -> float:
    """The share of the move by (dx, dy) at which a point first touches a puddle. Above 1 if it never does."""
    span, first = length(dx, dy), NO_TOUCH
    for puddles in blocks(game.settings.puddles):
        ox, oy, radius = game.puddle_x[puddles] - x, game.puddle_y[puddles] - y, radii(game, puddles)
        limit = radius + (span + HALF)
        if any(squared(ox, oy) <= limit * limit):
            first = lesser(first, lowest(entry(ox, oy, radius, dx, dy)))
    return first


@rule
def entry(ox: Lanes, oy: Lanes, radius: Lanes, dx: Lanes, dy: Lanes) -> Lanes:
    """How many moves of (dx, dy) take a point to the edge of a disc at offset (ox, oy): 0 from inside, FAR if none."""
    outside = squared(ox, oy) - radius * radius
    towards, across = ox * dx + oy * dy, ox * dy - oy * dx
    overlap = radius * radius * squared(dx, dy) - across * across
    share = outside / (towards + sqrt(greater(overlap, 0)))
    return where(outside <= 0, 0, where((towards > 0) & (overlap >= 0), share, FAR))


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
