"""Raindrop's rules, for Time Attack and Survival. Story builds on them."""

from raingym.engine.compiler import f32, rare_rule, rule
from raingym.engine.episode import FIELD, OVER
from raingym.engine.lanes import LANES, Lanes, between, block_at, blocks, clip, greater, lesser
from raingym.engine.rng import failures_before, integer, uniform
from raingym.engine.sets import EMPTY, count_members, members, without
from raingym.games.raindrop.drops import clear_drops, insert_drop, remove_drops
from raingym.games.raindrop.state import CATCHER_Y, DROP_MARGIN, MAX_FALL_SPEED, SPEEDUP_FRAMES, Raindrop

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
    game.began_at = game.frame
    clear_drops(game)
    begin_gap(game)
    schedule_strike(game)


@rule
def tick(game: Raindrop, push: float, unused: float) -> None:
    weather(game, push)
    if out_of_lives(game):
        game.phase, game.lost_last_life = OVER, True
    elif game.frame == game.settings.duration:
        game.phase = OVER
        game.is_success = game.score >= game.settings.goal
        game.fell_short = not game.is_success


@rule
def weather(game: Raindrop, push: float) -> None:
    """One frame of any mode."""
    if game.frame - game.strike_at >= game.stun_frames:  # the strike is over
        schedule_strike(game)
    move_catcher(game, push)
    move_drops(game)
    if game.frame >= game.drop_at:
        add_drop(game)
        begin_gap(game)


@rule
def out_of_lives(game: Raindrop) -> bool:
    return game.settings.lives > 0 and game.lives == 0


# The catcher slides with no friction. Walls and lightning stop it.


@rule
def move_catcher(game: Raindrop, push: float) -> None:
    game.frames_stunned += is_stunned(game)
    mobile = f32(not is_stunned(game))  # a factor, since the CPU would often guess a branch wrong
    speed, acceleration = game.catcher_speed * mobile, push * (game.thrust * mobile)
    x = game.catcher_x + (speed + HALF * acceleration)  # exact for a steady acceleration
    left, right = game.catcher_radius, f32(FIELD) - game.catcher_radius
    game.catcher_x = clip(x, left, right)
    game.catcher_speed = speed + acceleration if (x >= left) & (x <= right) else f32(0)


# Drops fall, and are caught or missed.


@rule
def move_drops(game: Raindrop) -> None:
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
    """A catch scores a point, and a miss costs a life."""
    caught = missed = EMPTY
    for drops in blocks(game.drop_count):
        caught |= members(are_caught(game, drops), drops)
        missed |= members(are_missed(game, drops), drops)
    catches, misses = count_members(caught), count_members(without(missed, caught))
    game.score += catches
    game.lives = max(game.lives - misses, 0)
    game.drops_caught += catches
    game.drops_missed += misses
    remove_drops(game, caught | missed)


# New drops come at random. With no clock, the rain thickens and then falls ever faster.


@rule
def add_drop(game: Raindrop) -> None:
    settings = game.settings
    x = uniform(game, DROP_MARGIN, FIELD - DROP_MARGIN)
    frames_at_thickest = greater(game.frame - game.began_at - settings.thicken_frames, 0)
    gain = settings.speedup * frames_at_thickest / f32(SPEEDUP_FRAMES)
    insert_drop(game, x, lesser(uniform(game, settings.min_speed, settings.max_speed) + gain, MAX_FALL_SPEED))


@rule
def begin_gap(game: Raindrop) -> None:
    """The gaps between drops start `calm` times longer, and shorten steadily."""
    settings, played, stretch = game.settings, game.frame - game.began_at, f32(1)
    if played < settings.thicken_frames:
        stretch += (settings.calm - f32(1)) * (f32(1) - f32(max(played, 0)) / f32(settings.thicken_frames))
    game.drop_earliest = game.frame + int(f32(settings.min_gap) * stretch)
    game.drop_latest = game.frame + int(f32(settings.max_gap) * stretch)
    schedule_drop(game)


@rule
def schedule_drop(game: Raindrop) -> None:
    game.drop_at = integer(game, max(game.drop_earliest, game.frame + 1), game.drop_latest)


# Lightning strikes at random, after a warning.


@rare_rule
def schedule_strike(game: Raindrop) -> None:
    """On each calm frame the sky may start to warn, and a warning ends in a strike."""
    calm_frames = failures_before(game, game.settings.lightning_rate)
    game.strike_at = game.frame + calm_frames + 1 + game.settings.warning_frames


@rule
def warning_left(game: Raindrop) -> int:
    """The frames until a strike, once the sky warns of it. Otherwise 0."""
    until = game.strike_at - game.frame
    return until if between(until, 0, game.settings.warning_frames) else 0


@rule
def is_stunned(game: Raindrop) -> bool:
    return game.frame >= game.strike_at


@rule
def stun_left(game: Raindrop) -> int:
    left = game.strike_at + game.stun_frames - game.frame
    return left if between(left, 0, game.stun_frames) else 0


@rule
def reroll(game: Raindrop) -> None:
    """The next drop and strike are scheduled ahead, since a random number on every frame would double its cost."""
    schedule_drop(game)
    if game.strike_at - game.frame > game.settings.warning_frames:
        schedule_strike(game)
