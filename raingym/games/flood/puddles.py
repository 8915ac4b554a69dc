"""The list of a level's puddles, drifters first and pulsers next, and all questions about where their water lies."""

from raingym.engine.compiler import f32, rule
from raingym.engine.lanes import Lanes, block_at, blocks, greater, length, lesser, lowest, spread, sqrt, squared, where
from raingym.engine.records import LANES
from raingym.engine.sets import EMPTY, SET_SIZE, indices_below, members, without
from raingym.games.flood.state import Flood

HALF = f32(0.5)
FAR = f32(1e6)
NO_TOUCH = f32(2)  # any share of a move above 1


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
def steady_within(game: Flood, group: int, distance: float) -> int:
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
