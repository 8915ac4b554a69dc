"""The compiled search behind Flood's expert: the best route through the rest of a level.

The water is forecast by the game's own rules. At each step the search keeps, for each cell of a grid, only the most
valuable route that ends there. So its cost is bounded, and a way to any dry ground is never crowded out by treasure.
"""

from typing import Any

import numpy as np

from raingym.engine.compiler import f32, rule, unsigned
from raingym.engine.episode import FIELD
from raingym.engine.lanes import LANES, block_at, blocks, clip, greater, length, lesser, span, spread, squared
from raingym.engine.sets import each_member, holds, indices_below, members, without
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

# All the moves from one place are worked out together, in a table with a column for each action.
ACTIONS = 1 + LANES
DX, DY, END_X, END_Y = range(4)
MOVES_SHAPE = (4, 2 * LANES)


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
def straight_moves(route: Any, moves: np.ndarray, actions: slice) -> int:
    """Note where these moves from the route end. Return the set of those that no wall bends, as it may a diagonal."""
    dx, dy = moves[DX][actions], moves[DY][actions]
    x, y = clip(route.x + dx, 0, FIELD), clip(route.y + dy, 0, FIELD)
    moves[END_X][actions], moves[END_Y][actions] = x, y
    stopped_by = greater(abs(x - (route.x + dx)), abs(y - (route.y + dy)))
    return members((stopped_by <= 0) | (lesser(abs(dx), abs(dy)) <= 0), actions)


@rule
def wet_moves(water: Flood, route: Any, moves: np.ndarray, actions: slice, reach: float) -> int:
    """The set of these moves that touch a puddle. None of them is longer than `reach`."""
    wet, dx, dy = 0, moves[END_X][actions] - route.x, moves[END_Y][actions] - route.y
    for puddles in blocks(water.settings.puddles):
        ox, oy = water.puddle_x[puddles] - route.x, water.puddle_y[puddles] - route.y
        limit = radii(water, puddles) + reach
        for lane in each_member(members(squared(ox, oy) <= limit * limit, block_at(0))):
            puddle = puddles.start + lane
            x, y = spread(water.puddle_x[puddle] - route.x), spread(water.puddle_y[puddle] - route.y)
            radius = water.puddle_radius[puddle] if hazard_count(water) else water.water
            wet |= members(entry(x, y, radius, dx, dy) <= 1, actions)
    return wet


@rule
def end_of(moves: np.ndarray, action: int, cells_a_side: int) -> tuple[float, float, int]:
    """The place at which a move ends, and its cell."""
    x, y, scale = moves[END_X, unsigned(action)], moves[END_Y, unsigned(action)], f32(cells_a_side) / f32(FIELD + 1)
    return x, y, unsigned(int(y * scale) * cells_a_side + int(x * scale))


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
def extend(
    water: Flood,
    routes: np.ndarray,
    following: np.ndarray,
    cell: int,
    moves: np.ndarray,
    is_stay: bool,
    frames: int,
    worths: np.ndarray,
    cells_a_side: int,
) -> None:
    """Add the stay, or each of the eight moves, to the route in `cell`. Keep those that are the best in their cells."""
    route, first, count = routes[cell], 0 if is_stay else 1, 1 if is_stay else LANES
    reach = f32(1) + (f32(0) if is_stay else water.settings.max_speed * f32(frames))
    straight, may_find, tried = straight_moves(route, moves, block_at(first)), has_prize_near(water, route, reach), 0
    for action in range(first, first + count):
        is_better = beats(route.worth, action, following[end_of(moves, action, cells_a_side)[2]])
        tried |= int(may_find | is_better) << action
    if not tried & straight:
        return
    wet, shelter_left = wet_moves(water, route, moves, block_at(first), reach), max(route.shelter - frames, 0)
    if shelter_left == 0 and (not route.has_umbrella or water.settings.shelter_frames <= frames):
        tried = without(tried, wet)
    for action in each_member(tried & straight):
        x, y, end = end_of(moves, action, cells_a_side)
        target = following[end]
        worth, has_umbrella, shelter, found = route.worth, route.has_umbrella, shelter_left, 0
        if holds(wet, action):  # whatever lies in the water may have sunk, so it finds nothing
            if shelter == 0:
                worth, has_umbrella, shelter = worth - UMBRELLA_WORTH, False, water.settings.shelter_frames - frames + 1
        elif may_find:
            found = without(prizes_on(water, route.x, route.y, x - route.x, y - route.y), route.taken)
        for prize in each_member(found):
            worth += worths[prize]
            if water.prize_sort[prize] == UMBRELLA and not has_umbrella:
                worth, has_umbrella = worth + UMBRELLA_WORTH, True
        if beats(worth, action, target):
            target.taken, target.x, target.y, target.worth = route.taken | found, x, y, worth
            target.parent, target.action, target.has_umbrella, target.shelter = cell, action, has_umbrella, shelter


def search(
    games: np.ndarray,
    controls: np.ndarray,
    worths: np.ndarray,
    stride: int,
    cells_a_side: int,
    moves: np.ndarray,
    routes: np.ndarray,
) -> int:
    """Fill `routes`, a row for each step of `stride` frames from `games[0]`. Return the last row that any reaches.

    `moves` is room to work in, of zeros in `MOVES_SHAPE`.
    """
    games[1] = games[0]
    game, water, start = games[0], games[1], routes[0, 0]
    for cell in span(0, routes.shape[1]):
        routes[0, cell].worth = EMPTY
    start.x, start.y, start.worth, start.taken = game.x, game.y, 0, 0
    start.has_umbrella, start.shelter = game.has_umbrella, game.shelter_left
    for step in range(1, len(routes)):
        frames = min(stride, game.settings.level_frames - game.level_frame)
        forecast(game, water, frames)
        earlier, later, reached = routes[step - 1], routes[step], False
        for action in range(ACTIONS):
            vx, vy = velocity(game, controls[action, 0], controls[action, 1])
            moves[DX, action], moves[DY, action] = vx * f32(frames), vy * f32(frames)
        for cell in span(0, len(later)):
            later[cell].worth = EMPTY
        for cell in span(0, len(earlier)):  # the stays go first, since most moves then have no chance
            if earlier[cell].worth > EMPTY:
                extend(water, earlier, later, cell, moves, True, frames, worths, cells_a_side)
        for cell in span(0, len(earlier)):
            if earlier[cell].worth > EMPTY:
                extend(water, earlier, later, cell, moves, False, frames, worths, cells_a_side)
        for cell in span(0, len(later)):
            reached = later[cell].worth > EMPTY
            if reached:
                break
        if not reached:
            return step - 1
    return len(routes) - 1
