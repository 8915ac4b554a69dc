"""Flood's rules. Storm's hazards and rewards are in the same order of play, and plain Flood has none of them."""

from raingym.engine.compiler import f32, rare_rule, rule, signed
from raingym.engine.episode import FIELD, OVER
from raingym.engine.lanes import blocks, clip, greater, indices, length, lesser, where
from raingym.engine.rng import random, uniform
from raingym.engine.sets import EMPTY, each_member, only
from raingym.games.flood.open_ground import forget_open_ground, measure_open_ground, stays_in_the_open
from raingym.games.flood.prizes import add_prize, is_sunk, prizes_on, remove_prizes, survey_all
from raingym.games.flood.puddles import HALF, drifter_count, first_touch, hazard_count, puddles_of, pulser_count
from raingym.games.flood.state import BOX, GEM, MAX_WATER, NOWHERE, SPONGE, UMBRELLA, Flood


@rule
def reset(game: Flood) -> None:
    game.x = game.y = f32(FIELD / 2)
    lay_level(game)


@rule
def tick(game: Flood, steer_x: float, steer_y: float) -> None:
    spread_water(game)
    move_player(game, steer_x, steer_y)
    if game.phase == OVER:
        count_lost_boxes(game)
    elif game.level_frame >= game.settings.level_frames:
        count_lost_boxes(game)
        game.level += 1
        lay_level(game)


# Puddles grow. In Storm, some also drift or pulse.


@rule
def spread_water(game: Flood) -> None:
    """One frame of all that happens whatever the player does."""
    game.level_frame += 1
    game.water = lesser(game.water + game.growth, MAX_WATER)
    if hazard_count(game):
        drift(game)
        pulse(game)
        size_puddles(game)


@rule
def drift(game: Flood) -> None:
    """A drifter moves in a straight line, and turns back when its centre passes a wall."""
    for drifters in blocks(drifter_count(game)):
        vx, vy = game.drift_x[drifters], game.drift_y[drifters]
        x, y = game.puddle_x[drifters] + vx, game.puddle_y[drifters] + vy
        game.puddle_x[drifters], game.puddle_y[drifters] = x, y
        game.drift_x[drifters] = where(x < 0, abs(vx), where(x > FIELD, -abs(vx), vx))
        game.drift_y[drifters] = where(y < 0, abs(vy), where(y > FIELD, -abs(vy), vy))


@rule
def pulse(game: Flood) -> None:
    for pulsers in blocks(pulser_count(game)):
        phase = game.pulse_phase[pulsers] + f32(1) / f32(game.settings.pulse_frames)
        game.pulse_phase[pulsers] = where(phase >= 1, phase - 1, phase)


@rule
def size_puddles(game: Flood) -> None:
    """All puddles have one radius, around which the pulsers swell and shrink."""
    if not hazard_count(game):
        return
    for puddles in blocks(game.settings.puddles):
        game.puddle_radius[puddles] = game.water
    for pulsers in blocks(pulser_count(game)):
        wave = 4 * abs(game.pulse_phase[pulsers] - HALF) - 1  # from 1 down to -1 and back
        swell = where(indices(pulsers) < pulser_count(game), game.settings.swell * wave, 0)
        game.puddle_radius[puddles_of(game, pulsers)] = game.water * (1 + swell)


# The player moves, dies at the first puddle, and collects the prizes on the way.


@rule
def move_player(game: Flood, steer_x: float, steer_y: float) -> None:
    """The move is tested along its whole length, so nothing is jumped over."""
    vx, vy = velocity(game, steer_x, steer_y)
    dx, dy = clip(game.x + vx, 0, FIELD) - game.x, clip(game.y + vy, 0, FIELD) - game.y
    game.shelter_left = max(game.shelter_left - 1, 0)
    if stays_in_the_open(game):
        move_by(game, dx, dy)
        return
    dx, dy = meet_puddles(game, dx, dy)
    found = prizes_on(game, game.x, game.y, dx, dy)
    if found:
        collect(game, found)
    move_by(game, dx, dy)
    measure_open_ground(game)


@rule
def move_by(game: Flood, dx: float, dy: float) -> None:
    game.x, game.y, game.vx, game.vy = clip(game.x + dx, 0, FIELD), clip(game.y + dy, 0, FIELD), dx, dy


@rule
def velocity(game: Flood, steer_x: float, steer_y: float) -> tuple[float, float]:
    """Steering is a share of full speed, clipped to length 1, so diagonals are no faster."""
    scale = game.settings.max_speed / greater(length(steer_x, steer_y), 1)
    return steer_x * scale, steer_y * scale


@rule
def meet_puddles(game: Flood, dx: float, dy: float) -> tuple[float, float]:
    """A touch ends the game and the move, unless an umbrella forgives it. Return the move that is made."""
    touch = first_touch(game, game.x, game.y, dx, dy)
    if touch <= 1 and game.shelter_left == 0:
        if not game.has_umbrella:
            game.phase = OVER
            game.ran_into_puddle, game.was_overtaken = touch > 0, touch <= 0  # at 0, it was wet before it moved
            return dx * touch, dy * touch
        game.has_umbrella = False
        game.umbrellas_used += 1
        game.shelter_left = game.settings.shelter_frames
    return dx, dy


@rare_rule
def collect(game: Flood, found: int) -> None:
    """Take a set of prizes. A sheltered player can wade over a sunken one, and does not get it."""
    taken = EMPTY
    for prize in each_member(found):
        if not is_sunk(game, prize):
            reward(game, game.prize_sort[prize])
            taken |= only(prize)
    remove_prizes(game, taken)


@rule
def reward(game: Flood, sort: int) -> None:
    game.score += points_for(game, sort)
    if sort == BOX:
        game.boxes_collected += 1
    elif sort == GEM:
        game.gems_collected += 1
    elif sort == SPONGE:
        game.sponges_collected += 1
        game.water *= f32(1) - game.settings.sponge_share
        size_puddles(game)
    else:
        game.umbrellas_collected += 1
        game.has_umbrella = True


@rule
def points_for(game: Flood, sort: int) -> int:
    return 1 if sort == BOX else game.settings.gem_points if sort == GEM else 0


# Each level lays puddles and prizes anew, and its puddles grow faster.


@rare_rule
def count_lost_boxes(game: Flood) -> None:
    """Only now is a box lost for good, since in Storm the water can leave it again."""
    for prize in range(game.prize_count):
        if game.prize_sort[prize] == BOX:
            sunk = is_sunk(game, signed(prize))
            game.boxes_sunk += sunk
            game.boxes_left += not sunk


@rare_rule
def lay_level(game: Flood) -> None:
    settings = game.settings
    game.level_frame = game.shelter_left = 0
    game.water = settings.start_radius
    game.growth = settings.growth + settings.growth_step * f32(game.level)
    lay_puddles(game)
    lay_prizes(game)
    forget_open_ground(game)


@rule
def lay_puddles(game: Flood) -> None:
    """Puddles start at random places, none near the player."""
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
        game.drift_x[drifter], game.drift_y[drifter] = random_velocity(game, settings.drift_speed)
    for pulser in range(pulser_count(game)):
        game.pulse_phase[pulser] = random(game)
    size_puddles(game)


@rule
def random_velocity(game: Flood, speed: float) -> tuple[float, float]:
    x = y = f32(0)
    while not HALF <= length(x, y) <= 1:  # a point in a ring gives every direction the same chance
        x, y = uniform(game, -1, 1), uniform(game, -1, 1)
    scale = speed / length(x, y)
    return x * scale, y * scale


@rule
def lay_prizes(game: Flood) -> None:
    settings = game.settings
    game.prize_count = 0
    umbrellas = 1 if random(game) < settings.umbrella_chance else 0
    scatter(game, BOX, settings.boxes)
    scatter(game, GEM, settings.gems)
    scatter(game, SPONGE, settings.sponges)
    scatter(game, UMBRELLA, umbrellas)


@rare_rule
def scatter(game: Flood, sort: int, count: int) -> None:
    """Prizes lie at random places, wholly inside the field."""
    half = HALF * game.settings.box_size
    for _ in range(count):
        add_prize(game, sort, uniform(game, half, f32(FIELD) - half), uniform(game, half, f32(FIELD) - half))


@rule
def refresh(game: Flood) -> None:
    """Work out again what a snapshot does not hold."""
    size_puddles(game)
    survey_all(game)
