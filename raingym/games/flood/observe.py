"""What Flood shows: the vector of its eight directions and its nearest prizes, and the entity table."""

import numpy as np

from raingym.engine.compiler import f32, rule
from raingym.engine.episode import FIELD
from raingym.engine.lanes import Lanes, block_at, clip, greater, length, lesser, span, spread, sqrt, squared, where
from raingym.engine.scene import VX, gauge, put, status
from raingym.engine.sets import EMPTY, SET_SIZE, each_member, indices_below, only
from raingym.engine.spec import Feature, feature_indices
from raingym.games.flood import look
from raingym.games.flood.prizes import NO_PRIZE, is_sunk, nearest_afloat
from raingym.games.flood.puddles import FAR, HALF, drifter_count, entry, hazard_count, hazards_within, steady_within
from raingym.games.flood.rules import points_for
from raingym.games.flood.state import GEM, Flood

DIRECTIONS = {
    "up": (0, -1),
    "up_right": (1, -1),
    "right": (1, 0),
    "down_right": (1, 1),
    "down": (0, 1),
    "down_left": (-1, 1),
    "left": (-1, 0),
    "up_left": (-1, -1),
}
UNIT_X, UNIT_Y = (
    np.array([way[axis] * (0.70710678 if all(way) else 1) for way in DIRECTIONS.values()], np.float32)
    for axis in (0, 1)
)

NEAREST_PRIZES = 3
SIGHT = 64  # px along a direction
NEAR, WIDE = 20, 56  # px to the two rings of places that are tested for dry ground
DEPTH = 32  # px of clearance that count as 1
SOON = 4  # frames ahead that `room` looks
DRIFT_AHEAD = 32  # the most frames of drift that a forecast allows for
DISTANCE, TIME = 256, 256

_ROOM = "The distance to water in this direction, with the puddles forecast 4 frames ahead, divided by 64."
_DRY = "The clearance at the end of the level, at the point {} px away in this direction, divided by 32."
_TOWARDS = "The unit vector to a prize that has not sunk, nearest first. 0 if there is none."
_GEM = "The same as the `prize0` feature, for the nearest gem."
_PRIZE = (
    Feature("x", -1, 1, _TOWARDS),
    Feature("y", -1, 1, _TOWARDS),
    Feature("closeness", 0, 1, "64 / (64 + the distance to that prize)."),
    Feature("clearance", -1, 1, "The clearance at that prize's centre, divided by 32."),
)
FEATURES = (
    *(Feature(f"room_{way}", 0, 1, _ROOM) for way in DIRECTIONS),
    *(Feature(f"dry_near_{way}", -1, 1, _DRY.format(NEAR)) for way in DIRECTIONS),
    *(Feature(f"dry_wide_{way}", -1, 1, _DRY.format(WIDE)) for way in DIRECTIONS),
    *(each._replace(name=f"prize{n}_{each.name}") for n in range(NEAREST_PRIZES) for each in _PRIZE),
    Feature("x", -1.25, 1.25, "The player's position relative to the middle, divided by 256."),
    Feature("y", -1.25, 1.25, "The player's position relative to the middle, divided by 256."),
    Feature("time_left", 0, 15, "Frames left in the level, divided by 256."),
    Feature("growth", 0, 8, "The growth of a puddle's radius per frame, multiplied by 4."),
    Feature("clearance", -1, 1, "The distance from the player to the nearest puddle's edge, divided by 32."),
    Feature("dry_here", -1, 1, "The clearance at the end of the level, at the player's position, divided by 32."),
)
STORM_FEATURES = (
    *FEATURES,
    *(Feature(f"prize{n}_is_gem", 0, 1, "1 if that prize is a gem.") for n in range(NEAREST_PRIZES)),
    *(each._replace(name=f"gem_{each.name}", doc=_GEM) for each in _PRIZE),
    Feature("umbrella", 0, 1, "1 while the player has an umbrella."),
    Feature("shelter", 0, 2, "Frames of shelter left, divided by 32."),
)
AT = feature_indices(STORM_FEATURES)
SHELTER_UNIT, GROWTH_UNIT = 32, 0.25
FULL_LEVEL, FULL_SHELTER = 20, 60  # what fills each bar
BAR_LENGTH = FIELD // 2  # px, of the clock and the level when full


@rule
def observe(game: Flood, out: np.ndarray) -> None:
    show_water(game, out)
    show_prizes(game, out)


@rule
def observe_storm(game: Flood, out: np.ndarray) -> None:
    show_water(game, out)
    gems = EMPTY
    for prize in range(game.prize_count):
        gems |= only(prize) if game.prize_sort[prize] == GEM else EMPTY
    for n, prize in enumerate(show_prizes(game, out)):
        out[AT.prize0_is_gem + n] = prize != NO_PRIZE and game.prize_sort[prize] == GEM
    gem, clearance, _ = nearest_afloat(game, gems)
    show_prize(game, out, AT.gem_x, gem, clearance)
    out[AT.umbrella] = game.has_umbrella
    out[AT.shelter] = f32(game.shelter_left) / f32(SHELTER_UNIT)


@rule
def show_water(game: Flood, out: np.ndarray) -> None:
    frames_left = f32(max(game.settings.level_frames - game.level_frame, 0))
    here = look_around(game, out, frames_left)
    out[AT.x] = (game.x - f32(FIELD / 2)) / f32(DISTANCE)
    out[AT.y] = (game.y - f32(FIELD / 2)) / f32(DISTANCE)
    out[AT.time_left] = frames_left / f32(TIME)
    out[AT.growth] = lesser(game.growth / f32(GROWTH_UNIT), 8)
    out[AT.clearance] = clip(here / f32(DEPTH), -1, 1)
    out[AT.dry_here] = clip((here - game.growth * frames_left) / f32(DEPTH), -1, 1)


@rule
def look_around(game: Flood, out: np.ndarray, frames_left: float) -> float:
    """Fill the features of the eight directions, a lane each, from the puddles near enough to matter.

    Return the player's clearance from those puddles.
    """
    rise = game.growth * frames_left
    matters = greater(rise + f32(WIDE + DEPTH), game.growth * f32(SOON) + f32(SIGHT))
    matters += game.settings.drift_speed * f32(DRIFT_AHEAD)
    room, near, wide, here = spread(SIGHT), spread(FAR * FAR), spread(FAR * FAR), FAR * FAR
    for group in range(0, game.settings.puddles, SET_SIZE):
        for close in each_member(steady_within(game, group, matters)):
            x, y = game.puddle_x[group + close], game.puddle_y[group + close]
            room = lesser(room, room_before(game, x, y, game.water))
            near, wide = lesser(near, ring_squares(game, NEAR, x, y)), lesser(wide, ring_squares(game, WIDE, x, y))
            here = lesser(here, squared(x - game.x, y - game.y))
    # Steady puddles are all of one size, so the nearest centre needs the only square root.
    near, wide, here = sqrt(near) - (game.water + rise), sqrt(wide) - (game.water + rise), sqrt(here) - game.water
    for puddle in each_member(hazards_within(game, matters)):
        x, y, radius = game.puddle_x[puddle], game.puddle_y[puddle], game.puddle_radius[puddle]
        vx, vy = (game.drift_x[puddle], game.drift_y[puddle]) if puddle < drifter_count(game) else (f32(0), f32(0))
        here = lesser(here, length(x - game.x, y - game.y) - radius)
        room = lesser(room, room_before(game, x + vx * f32(SOON), y + vy * f32(SOON), radius))
        x, y = x + vx * lesser(frames_left, DRIFT_AHEAD), y + vy * lesser(frames_left, DRIFT_AHEAD)
        near = lesser(near, sqrt(ring_squares(game, NEAR, x, y)) - (radius + rise))
        wide = lesser(wide, sqrt(ring_squares(game, WIDE, x, y)) - (radius + rise))
    out[block_at(AT.room_up)] = room / SIGHT
    out[block_at(AT.dry_near_up)] = clip(near / DEPTH, -1, 1)
    out[block_at(AT.dry_wide_up)] = clip(wide / DEPTH, -1, 1)
    return here


@rule
def room_before(game: Flood, x: float, y: float, radius: float) -> Lanes:
    """The distance in each direction to a puddle at (x, y), once it has grown for SOON frames."""
    unit_x, unit_y, ox, oy = UNIT_X[block_at(0)], UNIT_Y[block_at(0)], spread(x - game.x), spread(y - game.y)
    ahead = entry(ox, oy, radius + game.growth * f32(SOON), unit_x, unit_y)
    return where(ox * unit_x + oy * unit_y > 0, ahead, FAR)  # leading away is always open


@rule
def ring_squares(game: Flood, ring: int, x: float, y: float) -> Lanes:
    """The squared distances to (x, y) from the eight places that are `ring` px from the player, within the field."""
    ring_x = clip(game.x + ring * UNIT_X[block_at(0)], 0, FIELD)
    ring_y = clip(game.y + ring * UNIT_Y[block_at(0)], 0, FIELD)
    return squared(ring_x - x, ring_y - y)


@rule
def show_prizes(game: Flood, out: np.ndarray) -> tuple[int, int, int]:
    """Write the three nearest prizes that are not sunk, and return them."""
    first, first_clearance, others = nearest_afloat(game, indices_below(game.prize_count))
    second, second_clearance, others = nearest_afloat(game, others)
    third, third_clearance, _ = nearest_afloat(game, others)
    # With no search between them, the CPU overlaps the square roots and divisions of all three.
    show_prize(game, out, AT.prize0_x, first, first_clearance)
    show_prize(game, out, AT.prize1_x, second, second_clearance)
    show_prize(game, out, AT.prize2_x, third, third_clearance)
    return first, second, third


@rule
def show_prize(game: Flood, out: np.ndarray, at: int, prize: int, clearance: float) -> None:
    if prize == NO_PRIZE:
        out[at] = out[at + 1] = out[at + 2] = out[at + 3] = 0
        return
    dx, dy = game.prize_x[prize] - game.x, game.prize_y[prize] - game.y
    distance = greater(length(dx, dy), 1)
    out[at], out[at + 1] = dx / distance, dy / distance
    out[at + 2] = f32(SIGHT) / (f32(SIGHT) + distance)
    out[at + 3] = clip(clearance / f32(DEPTH), -1, 1)


# The entity table.


@rule
def describe(game: Flood, table: np.ndarray) -> None:
    describe_field(game, table, describe_status(game, table))


@rule
def describe_storm(game: Flood, table: np.ndarray) -> None:
    settings, zero = game.settings, f32(0)
    row = describe_status(game, table)
    row = put(table, row, look.PULSE, zero, zero, zero, zero, settings.swell, f32(settings.pulse_frames))
    row = gauge(table, row, look.UMBRELLA_HELD, int(game.has_umbrella), 1, (FIELD - 64, 0, 64))
    table[row - 1, VX] = settings.shelter_frames
    row = gauge(table, row, look.SHELTER, game.shelter_left, FULL_SHELTER, (FIELD - 128, 1, 128))
    describe_field(game, table, row)


@rule
def describe_status(game: Flood, table: np.ndarray) -> int:
    settings, zero = game.settings, f32(0)
    frames_left = settings.level_frames - game.level_frame
    row = status(table, 0, look.SCORE, game.score)
    row = gauge(table, row, look.CLOCK, frames_left, settings.level_frames, (0, 0, BAR_LENGTH))
    row = gauge(table, row, look.LEVEL, game.level, FULL_LEVEL, (0, 1, BAR_LENGTH))
    return put(table, row, look.WATER, zero, zero, zero, zero, game.water, game.growth)


@rule
def describe_field(game: Flood, table: np.ndarray, row: int) -> None:
    """Prizes come before puddles, which are drawn over them."""
    settings, zero = game.settings, f32(0)
    for prize in range(game.prize_count):
        if not is_sunk(game, prize):
            sort, x, y = game.prize_sort[prize], game.prize_x[prize], game.prize_y[prize]
            points = f32(points_for(game, sort))
            row = put(table, row, look.PRIZES[sort], x, y, zero, zero, HALF * settings.box_size, points)
    drifters, growth = drifter_count(game), game.growth
    for puddle in range(hazard_count(game)):
        x, y, radius = game.puddle_x[puddle], game.puddle_y[puddle], game.puddle_radius[puddle]
        if puddle < drifters:
            row = put(table, row, look.DRIFTER, x, y, game.drift_x[puddle], game.drift_y[puddle], radius, growth)
        else:
            row = put(table, row, look.PULSER, x, y, zero, zero, radius, game.pulse_phase[puddle - drifters])
    water = game.water
    for puddle in span(hazard_count(game), settings.puddles):
        row = put(table, row, look.PUDDLE, game.puddle_x[puddle], game.puddle_y[puddle], zero, zero, water, growth)
    put(table, row, look.PLAYER, game.x, game.y, game.vx, game.vy, zero, settings.max_speed)
