"""Raindrop's rules, for Time Attack and Survival. Story builds on them."""

import numpy as np

from raingym.engine.compiler import f32, rare_rule, rule
from raingym.engine.episode import FIELD, OVER
from raingym.engine.lanes import (
    LANES,
    Lanes,
    block_at,
    blocks,
    clip,
    count_members,
    first_member,
    greater,
    lesser,
    members,
    sqrt,
)
from raingym.engine.rng import failures_before, integer, uniform
from raingym.games.raindrop.state import (
    CATCHER_Y,
    DROP_MARGIN,
    MAX_DROPS,
    MAX_FALL_SPEED,
    NOWHERE,
    SPEEDUP_FRAMES,
    Raindrop,
)

HALF = f32(0.5)


@rule
def reset(game: Raindrop) -> None:
    game.catcher_radius = game.settings.catcher_radius
    game.thrust = game.settings.thrust
    game.stun_frames = game.settings.stun_frames
    game.lives = game.settings.lives
    clear_sky(game)


@rule
def clear_sky(game: Raindrop) -> None:
    """Begin a game: the catcher at rest in the middle, and no rain yet."""
    game.catcher_x, game.catcher_speed = f32(FIELD / 2), f32(0)
    game.began_at, game.drop_count = game.frame, 0
    for drops in blocks(MAX_DROPS):
        game.drop_y[drops] = NOWHERE
    begin_gap(game)
    draw_next_strike(game)


@rule
def reroll(game: Raindrop) -> None:
    """The times of the next drop and strike are drawn ahead, since a draw on every frame would double its cost."""
    draw_next_drop(game)
    if game.strike_at - game.frame > game.settings.warning_frames:
        draw_next_strike(game)


@rule
def tick(game: Raindrop, push: float, unused: float) -> None:
    weather(game, push)
    if out_of_lives(game):
        game.phase = OVER
    elif game.frame == game.settings.duration:
        game.phase = OVER
        game.is_success = game.score >= game.settings.goal


@rule
def weather(game: Raindrop, push: float) -> None:
    """One frame of any mode."""
    if game.frame - game.strike_at >= game.stun_frames:
        draw_next_strike(game)
    move_catcher(game, push)
    move_and_settle_drops(game)
    if game.frame >= game.drop_at:
        add_drop(game)
        begin_gap(game)


@rule
def out_of_lives(game: Raindrop) -> bool:
    return game.settings.lives > 0 and game.lives == 0


@rare_rule
def draw_next_strike(game: Raindrop) -> None:
    """On each calm frame the sky may start to warn, and a warning ends in a strike."""
    calm_frames = failures_before(game, game.settings.lightning_rate)
    game.strike_at = game.frame + calm_frames + 1 + game.settings.warning_frames


@rule
def warning_left(game: Raindrop) -> int:
    """The frames until a strike, once the sky warns of it. Otherwise 0."""
    until = game.strike_at - game.frame
    return until * int(np.uint64(until) <= np.uint64(game.settings.warning_frames))  # unsigned tests both ends


@rule
def is_stunned(game: Raindrop) -> bool:
    return game.frame >= game.strike_at


@rule
def stun_left(game: Raindrop) -> int:
    return max(game.strike_at + game.stun_frames - game.frame, 0) * is_stunned(game)


@rule
def move_catcher(game: Raindrop, push: float) -> None:
    mobile = f32(not is_stunned(game))  # a factor, since the CPU would often guess a branch wrong
    speed, acceleration = game.catcher_speed * mobile, push * game.thrust * mobile
    x = game.catcher_x + (speed + HALF * acceleration)  # exact for a steady acceleration
    left, right = game.catcher_radius, f32(FIELD) - game.catcher_radius
    game.catcher_x = clip(x, left, right)
    game.catcher_speed = speed + acceleration if (x >= left) & (x <= right) else f32(0)


@rule
def move_and_settle_drops(game: Raindrop) -> None:
    """Drops fall, and are caught or missed. One pass does both, since this is most of a frame's work."""
    crowded = game.drop_count > LANES  # seldom, so the second block is kept out of the usual path
    if crowded:
        fall(game, block_at(LANES))
    if fall(game, block_at(0)) or crowded:
        settle_drops(game)


@rule
def fall(game: Raindrop, drops: slice) -> bool:
    """Move a block of drops, and say whether any of them is now caught or missed."""
    game.drop_y[drops] += game.drop_speed[drops] + HALF * game.settings.gravity
    game.drop_speed[drops] += game.settings.gravity
    return any(are_caught(game, drops) | are_missed(game, drops))


@rule
def are_caught(game: Raindrop, drops: slice) -> Lanes:
    dx, dy = game.drop_x[drops] - game.catcher_x, game.drop_y[drops] - CATCHER_Y
    reach = game.catcher_radius + game.settings.drop_radius
    return dx * dx + dy * dy < reach * reach


@rule
def are_missed(game: Raindrop, drops: slice) -> Lanes:
    return game.drop_y[drops] > f32(FIELD) + game.settings.drop_radius


@rule
def settle_drops(game: Raindrop) -> None:
    caught = gone = 0
    for drops in blocks(game.drop_count):
        caught |= members(are_caught(game, drops), drops)
        gone |= members(are_missed(game, drops), drops) | caught
    game.score += count_members(caught)
    game.lives = max(game.lives - count_members(gone & ~caught), 0)
    while gone and game.drop_count:
        first = first_member(gone)
        remove_drop(game, first)
        gone = (gone ^ 1 << first) >> 1


@rule
def remove_drop(game: Raindrop, drop: int) -> None:
    game.drop_count -= 1
    if drop < LANES and game.drop_count < LANES:  # the usual case, in which one block moves up with no loop
        rest, place = block_at(drop + 1), block_at(drop)
        game.drop_x[place], game.drop_y[place] = game.drop_x[rest], game.drop_y[rest]
        game.drop_speed[place] = game.drop_speed[rest]
        return
    for later in range(drop, game.drop_count):
        copy_drop(game, later + 1, later)
    game.drop_y[game.drop_count] = NOWHERE


@rule
def begin_gap(game: Raindrop) -> None:
    """In the modes with no clock, the gaps between drops start long and shorten."""
    settings, played, stretch = game.settings, game.frame - game.began_at, f32(1)
    if played < settings.thicken_frames:
        stretch += (settings.calm - f32(1)) * (f32(1) - f32(max(played, 0)) / f32(settings.thicken_frames))
    game.drop_earliest = game.frame + int(f32(settings.min_gap) * stretch)
    game.drop_latest = game.frame + int(f32(settings.max_gap) * stretch)
    draw_next_drop(game)


@rule
def draw_next_drop(game: Raindrop) -> None:
    game.drop_at = integer(game, max(game.drop_earliest, game.frame + 1), game.drop_latest)


@rule
def add_drop(game: Raindrop) -> None:
    """Once the rain is at its thickest, new drops come ever faster."""
    settings = game.settings
    x = uniform(game, DROP_MARGIN, FIELD - DROP_MARGIN)
    gain = settings.speedup * greater(game.frame - game.began_at - settings.thicken_frames, 0) / f32(SPEEDUP_FRAMES)
    speed = lesser(uniform(game, settings.min_speed, settings.max_speed) + gain, MAX_FALL_SPEED)
    place = game.drop_count
    if place == len(game.drop_x):
        raise IndexError("there is no room for another drop")
    arrival = time_to_land(game, f32(0), speed)
    while place > 0 and time_to_land(game, game.drop_y[place - 1], game.drop_speed[place - 1]) > arrival:
        copy_drop(game, place - 1, place)
        place -= 1
    game.drop_x[place], game.drop_y[place], game.drop_speed[place] = x, 0, speed
    game.drop_count += 1


@rule
def copy_drop(game: Raindrop, source: int, target: int) -> None:
    game.drop_x[target] = game.drop_x[source]
    game.drop_y[target] = game.drop_y[source]
    game.drop_speed[target] = game.drop_speed[source]


@rule
def time_to_land(game: Raindrop, y: Lanes, speed: Lanes) -> Lanes:
    """Solve the fall for the frames until a drop is at the catcher's height: 0 once it has got there."""
    twice_height = f32(2) * greater(f32(CATCHER_Y) - y, 0)
    return twice_height / (speed + sqrt(speed * speed + game.settings.gravity * twice_height))
