"""Flood's rules. Storm's hazards and rewards are in the same order of play, and plain Flood has none of them."""

from raingym.engine.compiler import f32, rare_rule, rule
from raingym.engine.episode import FIELD, OVER, PLAYING
from raingym.engine.lanes import block_at, blocks, clip, greater, indices, length, lesser, where
from raingym.engine.rng import random, uniform
from raingym.games.flood.geometry import HALF, first_touch, is_sunk, prizes_on, survey
from raingym.games.flood.state import BOX, GEM, MAX_WATER, NOWHERE, SPONGE, UMBRELLA, Flood


@rule
def reset(game: Flood) -> None:
    game.x = game.y = f32(FIELD / 2)
    lay_level(game)


@rule
def tick(game: Flood, steer_x: float, steer_y: float) -> None:
    spread_water(game)
    move_player(game, steer_x, steer_y)
    if game.phase == PLAYING and game.level_frame >= game.settings.level_frames:
        game.level += 1
        lay_level(game)


@rare_rule
def lay_level(game: Flood) -> None:
    settings = game.settings
    game.level_frame = game.shelter_left = 0
    game.water = settings.start_radius
    game.growth = settings.growth + settings.growth_step * f32(game.level)
    lay_puddles(game)
    lay_prizes(game)


@rule
def lay_puddles(game: Flood) -> None:
    settings = game.settings
    keep_off = settings.safe_distance + game.water * (f32(1) + settings.swell)
    for puddles in blocks(settings.puddles):
        game.puddle_x[puddles] = game.puddle_y[puddles] = NOWHERE
    for puddle in range(settings.puddles):
        x, y = game.x, game.y
        while length(x - game.x, y - game.y) < keep_off:
            x, y = uniform(game, 0, FIELD), uniform(game, 0, FIELD)
        game.puddle_x[puddle], game.puddle_y[puddle] = x, y
    for drifter in range(drifter_count(game)):
        x = y = f32(0)
        while not HALF <= length(x, y) <= 1:  # a point in a ring gives every direction the same chance
            x, y = uniform(game, -1, 1), uniform(game, -1, 1)
        scale = settings.drift_speed / length(x, y)
        game.drift_x[drifter], game.drift_y[drifter] = x * scale, y * scale
    for pulser in range(pulser_count(game)):
        game.pulse_phase[pulser] = random(game)
    size_puddles(game)


@rule
def lay_prizes(game: Flood) -> None:
    settings, half = game.settings, HALF * game.settings.box_size
    gems_end = settings.boxes + settings.gems
    sponges_end = gems_end + settings.sponges
    game.prize_count = sponges_end + (random(game) < settings.umbrella_chance)
    for n in range(game.prize_count):
        game.prize_x[n] = uniform(game, half, f32(FIELD) - half)
        game.prize_y[n] = uniform(game, half, f32(FIELD) - half)
        game.prize_sort[n] = (
            BOX if n < settings.boxes else GEM if n < gems_end else SPONGE if n < sponges_end else UMBRELLA
        )
        if settings.drifters == settings.pulsers == 0:
            survey(game, n)


@rule
def drifter_count(game: Flood) -> int:
    return min(game.settings.drifters, game.settings.puddles)


@rule
def pulser_count(game: Flood) -> int:
    return min(game.settings.pulsers, game.settings.puddles - drifter_count(game))


@rule
def spread_water(game: Flood) -> None:
    """One frame of all that happens whatever the player does: puddles grow, drift and pulse."""
    game.level_frame += 1
    game.water = lesser(game.water + game.growth, MAX_WATER)
    for drifters in blocks(drifter_count(game)):
        vx, vy = game.drift_x[drifters], game.drift_y[drifters]
        x, y = game.puddle_x[drifters] + vx, game.puddle_y[drifters] + vy
        game.puddle_x[drifters], game.puddle_y[drifters] = x, y
        game.drift_x[drifters] = where(x < 0, abs(vx), where(x > FIELD, -abs(vx), vx))
        game.drift_y[drifters] = where(y < 0, abs(vy), where(y > FIELD, -abs(vy), vy))
    for pulsers in blocks(pulser_count(game)):
        phase = game.pulse_phase[pulsers] + f32(1) / f32(game.settings.pulse_frames)
        game.pulse_phase[pulsers] = where(phase >= 1, phase - 1, phase)
    size_puddles(game)


@rule
def size_puddles(game: Flood) -> None:
    for puddles in blocks(game.settings.puddles):
        game.puddle_radius[puddles] = game.water
    for pulsers in blocks(pulser_count(game)):
        wave = 4 * abs(game.pulse_phase[pulsers] - HALF) - 1  # from 1 down to -1 and back
        swell = where(indices(pulsers) < pulser_count(game), game.settings.swell * wave, 0)
        game.puddle_radius[block_at(drifter_count(game) + pulsers.start)] = game.water * (1 + swell)


@rule
def velocity(game: Flood, steer_x: float, steer_y: float) -> tuple[float, float]:
    """Steering is a share of full speed, clipped to length 1, so diagonals are no faster."""
    scale = game.settings.max_speed / greater(length(steer_x, steer_y), 1)
    return steer_x * scale, steer_y * scale


@rule
def move_player(game: Flood, steer_x: float, steer_y: float) -> None:
    """The move is tested along its whole length, and ends at the first puddle that it touches."""
    vx, vy = velocity(game, steer_x, steer_y)
    dx, dy = clip(game.x + vx, 0, FIELD) - game.x, clip(game.y + vy, 0, FIELD) - game.y
    game.shelter_left = max(game.shelter_left - 1, 0)
    touch = first_touch(game, game.x, game.y, dx, dy)
    if touch <= 1 and game.shelter_left == 0:
        if game.has_umbrella:
            game.has_umbrella = False
            game.shelter_left = game.settings.shelter_frames
        else:
            game.phase = OVER
            dx, dy = dx * touch, dy * touch
    found = prizes_on(game, game.x, game.y, dx, dy)
    if found:
        collect(game, found)
    game.x, game.y, game.vx, game.vy = clip(game.x + dx, 0, FIELD), clip(game.y + dy, 0, FIELD), dx, dy


@rare_rule
def collect(game: Flood, found: int) -> None:
    """Take a set of prizes. A sheltered player can wade over a sunken one, and does not get it."""
    kept = 0
    for prize in range(game.prize_count):
        if found >> prize & 1 and not is_sunk(game, prize):
            reward(game, game.prize_sort[prize])
        else:
            game.prize_x[kept], game.prize_y[kept] = game.prize_x[prize], game.prize_y[prize]
            game.prize_sort[kept] = game.prize_sort[prize]
            game.prize_gap[kept], game.prize_afloat[kept] = game.prize_gap[prize], game.prize_afloat[prize]
            kept += 1
    game.prize_count = kept


@rule
def reward(game: Flood, sort: int) -> None:
    game.score += points_for(game, sort)
    if sort == SPONGE:
        game.water *= f32(1) - game.settings.sponge_share
        size_puddles(game)
    elif sort == UMBRELLA:
        game.has_umbrella = True


@rule
def points_for(game: Flood, sort: int) -> int:
    return 1 if sort == BOX else game.settings.gem_points if sort == GEM else 0
