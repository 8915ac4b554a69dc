"""The compiled search behind Flood's expert: the best route through the rest of a level.

The water is forecast by the game's own rules. At each step the search keeps, for each cell of a grid, only the most
valuable route that ends there. So its cost is bounded, and a way to any dry ground is never crowded out by treasure.
"""

import numpy as np

from raingym.engine.compiler import f32, rule
from raingym.engine.episode import FIELD
from raingym.engine.lanes import blocks, clip, greater, length
from raingym.engine.sets import each_member, without
from raingym.games.flood.geometry import first_touch, prizes_on
from raingym.games.flood.puddles import drifter_count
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
def extend(
    water: Flood,
    routes: np.ndarray,
    following: np.ndarray,
    cell: int,
    action: int,
    move: tuple[float, float, int],
    worths: np.ndarray,
    cells_a_side: int,
) -> None:
    """Add one move to the route in `cell`, and keep it if it stays dry and is the best that ends where it does."""
    route, (dx, dy, frames) = routes[cell], move
    x, y = clip(route.x + dx, 0, FIELD), clip(route.y + dy, 0, FIELD)
    if dx != 0 and dy != 0 and (x != route.x + dx or y != route.y + dy):
        return  # a diagonal into a wall bends, and only straight moves are tested
    dx, dy = x - route.x, y - route.y
    scale = f32(cells_a_side) / f32(FIELD + 1)
    target = following[int(y * scale) * cells_a_side + int(x * scale)]
    found = without(prizes_on(water, route.x, route.y, dx, dy), route.taken)
    if not found and route.worth <= target.worth:
        return
    worth, has_umbrella, shelter = route.worth, route.has_umbrella, max(route.shelter - frames, 0)
    if first_touch(water, route.x, route.y, dx, dy) <= 1:
        found = 0  # whatever lies in the water may have sunk
        if shelter == 0:
            if not has_umbrella or water.settings.shelter_frames <= frames:
                return
            worth, has_umbrella, shelter = worth - UMBRELLA_WORTH, False, water.settings.shelter_frames - frames + 1
    taken = route.taken | found
    for prize in each_member(found):
        worth += worths[prize]
        if water.prize_sort[prize] == UMBRELLA and not has_umbrella:
            worth, has_umbrella = worth + UMBRELLA_WORTH, True
    if worth > target.worth:
        target.taken, target.x, target.y, target.worth = taken, x, y, worth
        target.parent, target.action, target.has_umbrella, target.shelter = cell, action, has_umbrella, shelter


def search(
    games: np.ndarray, controls: np.ndarray, worths: np.ndarray, stride: int, cells_a_side: int, routes: np.ndarray
) -> int:
    """Fill `routes`, a row for each step of `stride` frames from `games[0]`. Return the last row that any reaches."""
    games[1] = games[0]
    game, water, start = games[0], games[1], routes[0, 0]
    for cell in range(routes.shape[1]):
        routes[0, cell].worth = EMPTY
    start.x, start.y, start.worth, start.taken = game.x, game.y, 0, 0
    start.has_umbrella, start.shelter = game.has_umbrella, game.shelter_left
    for step in range(1, len(routes)):
        frames = min(stride, game.settings.level_frames - game.level_frame)
        forecast(game, water, frames)
        earlier, later = routes[step - 1], routes[step]
        for cell in range(len(later)):
            later[cell].worth = EMPTY
        for action in range(len(controls)):
            vx, vy = velocity(game, controls[action, 0], controls[action, 1])
            move = (vx * f32(frames), vy * f32(frames), frames)
            for cell in range(len(earlier)):
                if earlier[cell].worth > EMPTY:
                    extend(water, earlier, later, cell, action, move, worths, cells_a_side)
        reached = False
        for cell in range(len(later)):
            reached |= later[cell].worth > EMPTY
        if not reached:
            return step - 1
    return len(routes) - 1
