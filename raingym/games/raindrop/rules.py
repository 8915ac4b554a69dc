"""Raindrop's rules, for Time Attack and Survival. Story builds on them."""

from raingym.engine.compiler import f32, rule
from raingym.engine.episode import FIELD, OVER
from raingym.engine.lanes import (
    Lanes,
    blocks,
    clip,
    count_members,
    first_member,
    greater,
    indices,
    lesser,
    members,
    sqrt,
    where,
)
from raingym.engine.rng import random, uniform
from raingym.games.raindrop.state import CATCHER_Y, DROP_MARGIN, MAX_FALL_SPEED, SPEEDUP_FRAMES, State

HALF = f32(0.5)


@rule
def reset(game: State) -> None:
    game.catcher_radius = game.settings.catcher_radius
    game.thrust = game.settings.thrust
    game.stun_frames = game.settings.stun_frames
    game.lives = game.settings.lives
    clear_sky(game)


@rule
def clear_sky(game: State) -> None:
    """Begin a game: the catcher at rest in the middle, and no rain yet."""
    game.catcher_x, game.catcher_speed = f32(FIELD / 2), f32(0)
    game.rain_frame = game.warning_left = game.stun_left = game.drop_count = 0
    begin_gap(game)


@rule
def tick(game: State, push: float, unused: float) -> None:
    weather(game, push)
    if out_of_lives(game):
        game.phase = OVER
    elif game.frame == game.settings.duration:
        game.phase = OVER
        game.is_success = game.score >= game.settings.goal


@rule
def weather(game: State, push: float) -> None:
    """One frame of any mode."""
    game.rain_frame += 1
    advance_lightning(game)
    move_catcher(game, push)
    move_and_settle_drops(game)
    spawn_drop(game)


@rule
def out_of_lives(game: State) -> bool:
    return game.settings.lives > 0 and game.lives == 0


@rule
def advance_lightning(game: State) -> None:
    """A calm sky may start to warn, a warning ends in a strike, and a strike passes."""
    gathers = random(game) < game.settings.lightning_rate  # drawn on every frame, so the rain never depends on it
    if game.stun_left > 0:
        game.stun_left -= 1
    elif game.warning_left > 0:
        game.warning_left -= 1
        if game.warning_left == 0:
            game.stun_left = game.stun_frames
    elif gathers:
        game.warning_left = game.settings.warning_frames


@rule
def move_catcher(game: State, push: float) -> None:
    if game.stun_left > 0:
        game.catcher_speed = f32(0)
        return
    acceleration = push * game.thrust
    x = game.catcher_x + (game.catcher_speed + HALF * acceleration)  # exact for a steady acceleration
    game.catcher_x = clip(x, game.catcher_radius, f32(FIELD) - game.catcher_radius)
    game.catcher_speed = game.catcher_speed + acceleration if game.catcher_x == x else f32(0)


@rule
def move_and_settle_drops(game: State) -> None:
    """Drops fall, and are caught or missed. One pass does both, since this is most of a frame's work."""
    gravity, radius = game.settings.gravity, game.settings.drop_radius
    reach = game.catcher_radius + radius
    caught = gone = 0
    for drops in blocks(game.drop_count):
        falling = indices(drops) < game.drop_count
        y = game.drop_y[drops] + (game.drop_speed[drops] + HALF * gravity)
        game.drop_y[drops] = where(falling, y, 0)
        game.drop_speed[drops] = where(falling, game.drop_speed[drops] + gravity, 0)
        dx, dy = game.drop_x[drops] - game.catcher_x, y - CATCHER_Y
        touching = falling & (dx * dx + dy * dy < reach * reach)
        caught |= members(touching, drops)
        gone |= members(touching | (falling & (y - radius > FIELD)), drops)
    if gone:
        game.score += count_members(caught)
        game.lives = max(game.lives - count_members(gone & ~caught), 0)
        remove_drops(game, gone)


@rule
def remove_drops(game: State, gone: int) -> None:
    kept = first_member(gone)
    for drop in range(kept + 1, game.drop_count):
        if not gone >> drop & 1:
            copy_drop(game, drop, kept)
            kept += 1
    game.drop_count = kept


@rule
def spawn_drop(game: State) -> None:
    """Every length of gap is equally likely, and none is fixed in advance, so the state holds no secret of it."""
    game.gap_left -= 1
    due = random(game) * f32(game.gap_left + 1) < 1
    if due & (game.gap_left <= game.gap_window):
        add_drop(game)
        begin_gap(game)


@rule
def begin_gap(game: State) -> None:
    """In the modes with no clock, the gaps start long and shorten."""
    settings, stretch = game.settings, f32(1)
    if game.rain_frame < settings.thicken_frames:
        stretch += (settings.calm - f32(1)) * (f32(1) - f32(game.rain_frame) / f32(settings.thicken_frames))
    game.gap_left = int(f32(settings.max_gap) * stretch)
    game.gap_window = game.gap_left - int(f32(settings.min_gap) * stretch)


@rule
def add_drop(game: State) -> None:
    """Once the rain is at its thickest, new drops come ever faster."""
    settings = game.settings
    x = uniform(game, DROP_MARGIN, FIELD - DROP_MARGIN)
    gain = settings.speedup * greater(game.rain_frame - settings.thicken_frames, 0) / f32(SPEEDUP_FRAMES)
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
def copy_drop(game: State, source: int, target: int) -> None:
    game.drop_x[target] = game.drop_x[source]
    game.drop_y[target] = game.drop_y[source]
    game.drop_speed[target] = game.drop_speed[source]


@rule
def time_to_land(game: State, y: Lanes, speed: Lanes) -> Lanes:
    """Solve the fall for the frames until a drop is at the catcher's height: 0 once it has got there."""
    twice_height = f32(2) * greater(f32(CATCHER_Y) - y, 0)
    return twice_height / (speed + sqrt(speed * speed + game.settings.gravity * twice_height))
