"""Boomshine's physics, which is fixed: it matches the original Processing sketch bit for bit.

The sketch visits one list in order, moving each free bubble and spreading each burst. Here all bubbles move first,
eight at a time, and a burst sees those later in the list where they were before. The outcome is the same.
"""

from raingym.engine.compiler import f32, rule
from raingym.engine.episode import FIELD
from raingym.engine.lanes import Lanes, blocks, clip, greater, indices, lesser, lowest, span, spread, sqrt, where
from raingym.engine.sets import among, each_member, first_member, members, members_after, only, without
from raingym.games.boomshine.state import BUBBLE_AGE, BUBBLE_DIAMETER, DIAMETERS, MAX_BUBBLES, RATES, SPENT, Boomshine

HALF = f32(0.5)
RADIUS = f32(BUBBLE_DIAMETER / 2)
MIDDLE = f32(FIELD / 2)
FAR = f32(1e7)  # a squared distance
SLACK = f32(0.01)  # px, for rounding
LONGEST_REST = 127
END_OF_LIST = MAX_BUBBLES


@rule
def play_physics(game: Boomshine) -> int:
    """One frame. Return the set of pieces that were hit."""
    free_before = game.free
    move_bubbles(game)
    waiting = game.bursting
    while waiting:
        piece = first_member(waiting)
        spread_bubble_burst(game, piece)
        waiting = members_after(game.bursting, piece)  # including any that it has just burst
    spread_click_bursts(game)
    return without(free_before, game.free)


@rule
def move_bubbles(game: Boomshine) -> None:
    for pieces in blocks(game.piece_count):
        free, x, y = among(game.free, pieces), game.x[pieces], game.y[pieces]
        game.was_x[pieces], game.was_y[pieces] = x, y
        x, y = x + where(free, game.vx[pieces], 0), y + where(free, game.vy[pieces], 0)
        if any(free & (greater(abs(x - MIDDLE), abs(y - MIDDLE)) > MIDDLE - RADIUS - SLACK)):  # seldom
            x, game.vx[pieces] = bounce(x, game.vx[pieces], free)
            y, game.vy[pieces] = bounce(y, game.vy[pieces], free)
        game.x[pieces], game.y[pieces] = x, y


@rule
def bounce(place: Lanes, speed: Lanes, free: Lanes) -> tuple[Lanes, Lanes]:
    """On one axis, a bubble whose edge is past a wall is set against it, and turns back."""
    high, low = free & (place + RADIUS > FIELD), free & (place - RADIUS < 0)
    return where(high, FIELD - RADIUS, where(low, RADIUS, place)), where(high | low, -speed, speed)


@rule
def spread_bubble_burst(game: Boomshine, piece: int) -> None:
    age = game.age[piece]
    if age == SPENT:
        game.bursting = without(game.bursting, only(piece))
        return
    if game.rest[piece] > 0:
        game.rest[piece] -= 1
    else:
        game.rest[piece] = rest_for(game, burst_neighbours(game, game.x[piece], game.y[piece], age, piece), age)
    game.age[piece] = age + 1


@rule
def spread_click_bursts(game: Boomshine) -> None:
    if game.click_rest > 0:
        game.click_rest -= 1
        for click in span(0, game.click_count):
            game.click_age[click] += 1
        return
    kept, rest = 0, LONGEST_REST
    for click in range(game.click_count):
        x, y, age = game.click_x[click], game.click_y[click], game.click_age[click]
        if age < SPENT:
            gap = burst_neighbours(game, f32(x), f32(y), age, END_OF_LIST)
            rest = min(rest, rest_for(game, gap, age), SPENT - 1 - age)
            game.click_x[kept], game.click_y[kept], game.click_age[kept] = x, y, age + 1
            kept += 1
    game.click_count, game.click_rest = kept, rest if kept else 0


@rule
def rest_for(game: Boomshine, gap: float, age: int) -> int:
    """Most of a burst's life reaches nothing, so it skips the frames in which nothing can close the gap."""
    closing = greater(game.top_speed + HALF * RATES[age], 0) + SLACK
    return int(clip((gap - SLACK) / closing, 0, LONGEST_REST))


@rule
def burst_neighbours(game: Boomshine, x: float, y: float, age: int, place: int) -> float:
    """Burst what the burst at this place in the list touches. Return the gap to the nearest bubble that was free."""
    reach, nearest = HALF * DIAMETERS[age] + RADIUS, spread(FAR)
    for pieces in blocks(game.piece_count):
        nearest = lesser(nearest, squared_distances(game, pieces, x, y, place))
    gap = sqrt(lowest(nearest)) - reach
    if gap < 0:
        for pieces in blocks(game.piece_count):
            for piece in each_member(members(sqrt(squared_distances(game, pieces, x, y, place)) < reach, pieces)):
                burst(game, piece, place)
    return gap


@rule
def squared_distances(game: Boomshine, pieces: slice, x: float, y: float, place: int) -> Lanes:
    has_moved = indices(pieces) < place
    dx = where(has_moved, game.x[pieces], game.was_x[pieces]) - x
    dy = where(has_moved, game.y[pieces], game.was_y[pieces]) - y
    return where(among(game.free, pieces), dx * dx + dy * dy, FAR)


@rule
def burst(game: Boomshine, piece: int, place: int) -> None:
    """A bubble becomes a burst. A mine is simply gone."""
    if piece > place:  # its turn had not come, so it does not move in this frame
        game.x[piece], game.y[piece] = game.was_x[piece], game.was_y[piece]
    game.free = without(game.free, only(piece))
    game.bursting |= without(only(piece), game.mined)
    game.age[piece], game.rest[piece] = BUBBLE_AGE, 0
