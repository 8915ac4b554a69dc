"""The compiled search behind Flood's expert: the best route through the rest of a level.

The water is forecast by the game's own rules. At each step the search keeps, for each cell of a grid, only the most
valuable route that ends there. So its cost is bounded, and a way to any dry ground is never crowded out by treasure.
"""

from typing import Any

import numpy as np

from raingym.engine.compiler import f32, rule, unsigned
from raingym.engine.episode import FIELD
from raingym.engine.lanes import LANES, block_at, blocks, clip, greater, length, lesser, span, spread, sqrt, squared
from raingym.engine.sets import SET_SIZE, each_member, holds, indices_below, members, without
from raingym.games.flood.prizes import prizes_on
from raingym.games.flood.puddles import HALF, drifter_count, entry, hazard_count, radii
from raingym.games.flood.rules import spread_water, velocity
from raingym.games.flood.state import UMBRELLA, Flood

ROUTE = np.dtype(
    [
        ("taken", "i8"),  # the set of prizes collected
        ("x", "f4"),
        ("y", "f4"),
        ("worth", "f4"),
        ("parent", "i2"),  # the cell that it was in one step before
        ("action", "i1"),
        ("has_umbrella", "?"),
        ("shelter", "i4"),  # frames
    ],
    align=True,
)
EMPTY = f32(-1e9)  # the worth of a cell that no route reaches
UMBRELLA_WORTH = f32(1.5)  # in points
MARGIN = f32(0.05)  # px kept from the water, against rounding


# The eight moves from one place are worked out together, in a table with a lane for each. Move 0 is action 1.
STAY = 0
DX, DY, END_X, END_Y = range(4)
MOVES_SHAPE = (4, LANES)

Table = np.ndarray  # of float32
Routes = np.ndarray  # of ROUTE
Step = tuple[int, int, float, float, bool, bool]  # from which cell, by which action, to where; if wet, if near a prize


@rule
def forecast(game: Flood, widest: Flood, frames: int) -> None:
    """Advance `game`, and give `widest` puddles that cover all that the real ones do during those frames."""
    for puddles in blocks(game.settings.puddles):
        widest.puddle_radius[puddles] = 0
    for _ in range(frames):
        spread_water(game)
        for puddles in blocks(game.settings.puddles):
            widest.puddle_radius[puddles] = greater(widest.puddle_radius[puddles], game.puddle_radius[puddles] + MARGIN)
    widest.water = game.water + MARGIN
    for drifter in range(drifter_count(game)):
        widest.puddle_x[drifter], widest.puddle_y[drifter] = game.puddle_x[drifter], game.puddle_y[drifter]
        widest.puddle_radius[drifter] += f32(frames - 1) * length(game.drift_x[drifter], game.drift_y[drifter])


@rule
def straight_moves(route: Any, moves: Table) -> int:
    """Note where the moves from the route end. Return the set of those that no wall bends, as it may a diagonal."""
    each = block_at(0)
    dx, dy = moves[DX][each], moves[DY][each]
    moves[END_X][each] = x = clip(route.x + dx, 0, FIELD)
    moves[END_Y][each] = y = clip(route.y + dy, 0, FIELD)
    stopped_by = greater(abs(x - (route.x + dx)), abs(y - (route.y + dy)))
    return members((stopped_by <= 0) | (lesser(abs(dx), abs(dy)) <= 0), each)


@rule
def puddles_near(water: Flood, route: Any, group: int, reach: float) -> int:
    """Of the 64 puddles from `group` on, the set of those whose edge is within reach of the route's end."""
    near = 0
    for places in blocks(min(water.settings.puddles - group, SET_SIZE)):
        puddles = block_at(group + places.start)
        squares = squared(water.puddle_x[puddles] - route.x, water.puddle_y[puddles] - route.y)
        limit = radii(water, puddles) + reach
        near |= members(squares <= limit * limit, places)
    return near


@rule
def wet_moves(water: Flood, route: Any, moves: Table, reach: float) -> int:
    """The set of the moves that touch a puddle. None of them is longer than `reach`."""
    wet, dx, dy = 0, moves[END_X][block_at(0)] - route.x, moves[END_Y][block_at(0)] - route.y
    for group in range(0, water.settings.puddles, SET_SIZE):
        for near in each_member(puddles_near(water, route, group, reach)):
            puddle = unsigned(group + near)
            x, y = spread(water.puddle_x[puddle] - route.x), spread(water.puddle_y[puddle] - route.y)
            radius = water.puddle_radius[puddle] if hazard_count(water) else water.water
            wet |= members(entry(x, y, radius, dx, dy) <= 1, block_at(0))
    return wet


@rule
def cell_at(x: float, y: float, cells_a_side: int) -> int:
    scale = f32(cells_a_side) / f32(FIELD + 1)
    return unsigned(int(y * scale) * cells_a_side + int(x * scale))


@rule
def has_prize_near(water: Flood, route: Any, reach: float) -> bool:
    near, limit = 0, HALF * water.settings.box_size + reach
    for prizes in blocks(water.prize_count):
        apart = greater(abs(water.prize_x[prizes] - route.x), abs(water.prize_y[prizes] - route.y))
        near |= members(apart < limit, prizes)
    return without(near & indices_below(water.prize_count), route.taken) != 0


@rule
def beats(worth: float, action: int, other: Any) -> bool:
    """Of two routes that are worth the same, the one whose last action comes first is kept."""
    return (worth > other.worth) | ((worth == other.worth) & (action < other.action))


@rule
def can_wade(water: Flood, route: Any, frames: int) -> bool:
    """Whether a shelter, or the one that an umbrella would give, outlasts these frames."""
    return route.shelter > frames or (route.has_umbrella and water.settings.shelter_frames > frames)


@rule
def arrive(water: Flood, route: Any, step: Step, frames: int, worths: np.ndarray, target: Any) -> None:
    """Put the route, with one more step, in place of the `target` if it is better."""
    parent, action, x, y, is_wet, may_find = step
    worth, has_umbrella, shelter, found = route.worth, route.has_umbrella, max(route.shelter - frames, 0), 0
    if is_wet:  # whatever lies in the water may have sunk, so it finds nothing
        if shelter == 0:
            worth, has_umbrella, shelter = worth - UMBRELLA_WORTH, False, water.settings.shelter_frames - frames + 1
    elif may_find:
        found = without(prizes_on(water, route.x, route.y, x - route.x, y - route.y), route.taken)
    for prize in each_member(found):
        worth += worths[prize]
        if water.prize_sort[prize] == UMBRELLA and not has_umbrella:
            worth, has_umbrella = worth + UMBRELLA_WORTH, True
    if action == STAY or beats(worth, action, target):
        target.taken, target.x, target.y, target.worth = route.taken | found, x, y, worth
        target.parent, target.action, target.has_umbrella, target.shelter = parent, action, has_umbrella, shelter


@rule
def stay(water: Flood, earlier: Routes, later: Routes, frames: int, worths: np.ndarray) -> None:
    """Begin the `later` routes with those that can stay where they are."""
    for cell in span(0, len(earlier)):
        route, later[cell].worth = earlier[cell], EMPTY
        if route.worth > EMPTY:
            is_wet = False
            for group in range(0, water.settings.puddles, SET_SIZE):
                is_wet |= puddles_near(water, route, group, f32(0)) != 0
            if not is_wet or can_wade(water, route, frames):
                step = (cell, STAY, route.x, route.y, is_wet, has_prize_near(water, route, f32(1)))
                arrive(water, route, step, frames, worths, later[cell])


@rule
def move(water: Flood, earlier: Routes, later: Routes, frames: int, worths: np.ndarray, moves: Table) -> None:
    """Add each of the eight moves to each route, and keep those that are the best in their cells."""
    reach, side = f32(1) + water.settings.max_speed * f32(frames), int(sqrt(len(later)))
    for cell in span(0, len(earlier)):
        route, better = earlier[cell], 0
        if route.worth <= EMPTY:
            continue
        tried, may_find = straight_moves(route, moves), has_prize_near(water, route, reach)
        if not may_find:  # most moves then have no chance, and need no test
            for n in range(LANES):
                better |= int(beats(route.worth, 1 + n, later[cell_at(moves[END_X, n], moves[END_Y, n], side)])) << n
            tried &= better
        wet = wet_moves(water, route, moves, reach) if tried else 0
        for n in each_member(tried if can_wade(water, route, frames) else without(tried, wet)):
            x, y = moves[END_X, unsigned(n)], moves[END_Y, unsigned(n)]
            step = (cell, 1 + n, x, y, holds(wet, n), may_find)
            arrive(water, route, step, frames, worths, later[cell_at(x, y, side)])


@rule
def has_any(routes: Routes) -> bool:
    cell = 0
    while cell < len(routes) and routes[cell].worth <= EMPTY:
        cell += 1
    return cell < len(routes)


def search(games: np.ndarray, controls: Table, worths: np.ndarray, stride: int, moves: Table, routes: Routes) -> int:
    """Fill `routes`, a row for each step of `stride` frames from `games[0]`. Return the last row that any reaches.

    Each row is a square grid of cells. `moves` is room to work in, of `MOVES_SHAPE`.
    """
    games[1] = games[0]
    game, water = games[0], games[1]
    for cell in span(0, routes.shape[1]):
        routes[0, cell].worth = EMPTY
    start = routes[0, cell_at(clip(game.x, 0, FIELD), clip(game.y, 0, FIELD), int(sqrt(routes.shape[1])))]
    start.x, start.y, start.worth, start.taken = game.x, game.y, 0, 0
    start.has_umbrella, start.shelter = game.has_umbrella, game.shelter_left
    for step in range(1, len(routes)):
        frames = min(stride, game.settings.level_frames - game.level_frame)
        forecast(game, water, frames)
        for n in range(LANES):
            vx, vy = velocity(game, controls[1 + n, 0], controls[1 + n, 1])
            moves[DX, n], moves[DY, n] = vx * f32(frames), vy * f32(frames)
        stay(water, routes[step - 1], routes[step], frames, worths)  # first, since most moves then have no chance
        move(water, routes[step - 1], routes[step], frames, worths, moves)
        if not has_any(routes[step]):
            return step - 1
    return len(routes) - 1
