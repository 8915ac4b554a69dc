"""The compiled search behind Raindrop's planner: the best way to push until every drop in sight has landed.

The game's own rules move the catcher and the drops. After each push the search keeps, for each cell of a grid of places
and speeds, only the most valuable route that ends there, so its cost is bounded.
"""

import numpy as np

from raingym.engine.compiler import f32, rule
from raingym.engine.episode import FIELD
from raingym.engine.lanes import Lanes, blocks, lesser, where
from raingym.engine.sets import count_members, members
from raingym.games.raindrop.rules import are_caught, are_missed, fall, is_stunned, move_catcher, stun_left
from raingym.games.raindrop.state import CATCHER_Y, NOWHERE, Raindrop

ROUTE = np.dtype(
    [
        ("x", "f4"),
        ("speed", "f4"),
        ("worth", "f4"),
        ("caught", "u2"),  # the set of drops
        ("parent", "i2"),  # the route that it grew from, one push before
        ("push", "i1"),
    ],
    align=True,
)
PLACES, SPEEDS = 28, 33  # the grid
CELLS = PLACES * SPEEDS
MOST_ROUTES = 3 * CELLS
FINE_PUSHES = 8  # the first pushes last one stride. Later ones last two, since most will be planned again
MOST_PUSHES = 40
NEVER = 2**30  # a frame
MIDDLE = f32(FIELD / 2)

# Worth is in drops.
HOPELESS = f32(1.25)  # a route this far behind the best is not followed further
DOUBT = f32(0.002)  # a frame: later drops count for less, since lightning and new rain may change the plan
CENTRE_PULL = f32(0.001)  # a frame spent at a wall: the middle is the best place to meet rain that is yet to come
GLIDE = f32(10)  # frames of its speed that count as part of the catcher's place


@rule
def next_frame(game: Raindrop) -> None:
    """Move the clock on. No strike is foreseen but one that the sky has warned of."""
    game.frame += 1
    if is_stunned(game) and not stun_left(game):
        game.strike_at = NEVER


@rule
def branch(earlier: np.ndarray, later: np.ndarray, least_worth: float) -> int:
    """Start three routes from each that is still worth following: left, coast and right. Return how many."""
    count = 0
    for parent in range(len(earlier)):
        if earlier[parent].worth >= least_worth:
            for push in range(-1, 2):
                later[count] = earlier[parent]
                later[count].parent, later[count].push = parent, push
                count += 1
    return count


@rule
def play_frame(sky: Raindrop, routes: np.ndarray) -> bool:
    """Move the drops, and each route's catcher. Say whether any rain is left."""
    next_frame(sky)
    for n in range(len(routes)):
        sky.catcher_x, sky.catcher_speed = routes[n].x, routes[n].speed
        move_catcher(sky, f32(routes[n].push))
        routes[n].x, routes[n].speed = sky.catcher_x, sky.catcher_speed
    raining = False
    for drops in blocks(sky.drop_count):
        fall(sky, drops)
        if any(are_within_reach(sky, drops)):
            for n in range(len(routes)):
                sky.catcher_x = routes[n].x
                routes[n].caught |= members(are_caught(sky, drops), drops)
        sky.drop_y[drops] = where(are_missed(sky, drops), NOWHERE, sky.drop_y[drops])  # not removed, so sets hold
        raining |= any(sky.drop_y[drops] >= 0)
    return raining


@rule
def are_within_reach(sky: Raindrop, drops: slice) -> Lanes:
    return sky.drop_y[drops] > f32(CATCHER_Y) - sky.catcher_radius - sky.settings.drop_radius


@rule
def judge(routes: np.ndarray, earlier: np.ndarray, drop_worth: float, frames: int) -> float:
    """Add what each route's last push was worth, and return the best worth."""
    best = f32(-np.inf)
    for n in range(len(routes)):
        route = routes[n]
        astray = (route.x + GLIDE * route.speed - MIDDLE) / MIDDLE
        catches = count_members(int(route.caught ^ earlier[route.parent].caught))
        route.worth += drop_worth * (f32(catches) - f32(frames) * CENTRE_PULL * astray * astray)
        best = max(best, route.worth)
    return best


@rule
def index_of(value: float, count: int) -> int:
    """It stays on the grid whatever the observation held, NaN included."""
    return int(lesser(value, count - 1)) if value > 0 else 0


@rule
def thin_out(routes: np.ndarray, holders: np.ndarray, speed_step: float) -> int:
    """Move the best route of each cell to the front, and return how many they are."""
    holders[:], count, per_speed = -1, 0, f32(1) / speed_step
    for n in range(len(routes)):
        place = index_of(routes[n].x * f32(PLACES / (FIELD + 1)), PLACES)
        cell = place * SPEEDS + index_of(routes[n].speed * per_speed + f32(SPEEDS / 2), SPEEDS)
        if holders[cell] < 0:
            holders[cell], routes[count] = count, routes[n]
            count += 1
        elif routes[n].worth > routes[holders[cell]].worth:
            routes[holders[cell]] = routes[n]
    return count


@rule
def strides_of(push: int) -> int:
    return 1 if push < FINE_PUSHES else 2


@rule
def search(sky: Raindrop, stride: int, routes: np.ndarray, holders: np.ndarray, plan: np.ndarray) -> int:
    """Write the best push for each `stride` of frames into `plan`, and return how many there are. `sky` is used up."""
    start = routes[0, 0]
    start.x, start.speed, start.worth, start.caught = sky.catcher_x, sky.catcher_speed, 0, 0
    pushes, strides, count, raining, drop_worth, best = 0, 0, 1, True, f32(1), f32(0)
    while pushes < FINE_PUSHES or (raining and pushes < MOST_PUSHES):
        earlier, frames = routes[pushes, :count], stride * strides_of(pushes)
        later = routes[pushes + 1, : branch(earlier, routes[pushes + 1], best - HOPELESS)]
        for _ in range(frames):
            raining = play_frame(sky, later)
        best = judge(later, earlier, drop_worth, frames)
        count = thin_out(later, holders, sky.thrust * f32(frames))
        drop_worth /= f32(1) + DOUBT * f32(frames)
        pushes, strides = pushes + 1, strides + strides_of(pushes)
    route, end = 0, strides
    while route < count - 1 and routes[pushes, route].worth < best:
        route += 1
    for push in range(pushes, 0, -1):
        for _ in range(strides_of(push - 1)):
            end -= 1
            plan[end] = routes[push, route].push
        route = routes[push, route].parent
    return strides
