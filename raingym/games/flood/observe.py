"""Flood's vector observation: what lies in each of the eight directions, and the nearest prizes."""

import numpy as np

from raingym.engine.compiler import f32, rule
from raingym.engine.episode import FIELD
from raingym.engine.lanes import (
    LANES,
    SET_SIZE,
    among,
    block_at,
    blocks,
    clip,
    first_member,
    greater,
    indices,
    length,
    lesser,
    lowest,
    members,
    spread,
    where,
)
from raingym.engine.spec import Feature
from raingym.games.flood.geometry import FAR, entry, prize_clearance
from raingym.games.flood.rules import drifter_count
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

_DRY = "The clearance that the place {} px this way will have when the level ends, over 32."
FEATURES = (
    *(
        Feature(f"room_{way}", 0, 1, "The distance this way to a puddle as it will be in 4 frames, over 64.")
        for way in DIRECTIONS
    ),
    *(Feature(f"dry_near_{way}", -1, 1, _DRY.format(NEAR)) for way in DIRECTIONS),
    *(Feature(f"dry_wide_{way}", -1, 1, _DRY.format(WIDE)) for way in DIRECTIONS),
    *(
        feature
        for n in range(NEAREST_PRIZES)
        for feature in (
            Feature(f"prize{n}_x", -1, 1, "The unit vector to a prize that is not sunk. Nearest first; 0 for none."),
            Feature(f"prize{n}_y", -1, 1, "The unit vector to a prize that is not sunk. Nearest first; 0 for none."),
            Feature(f"prize{n}_closeness", 0, 1, "64 / (64 + its distance)."),
            Feature(f"prize{n}_clearance", -1, 1, "The clearance at its centre, over 32."),
        )
    ),
    Feature("x", -1.25, 1.25, "The player's place from the middle, over 256."),
    Feature("y", -1.25, 1.25, "The player's place from the middle, over 256."),
    Feature("time_left", 0, 15, "Frames left in the level, over 256."),
    Feature("growth", 0, 8, "What a radius gains each frame, times 4."),
    Feature("clearance", -1, 1, "The distance to the nearest puddle's edge, over 32."),
    Feature("dry_here", -1, 1, "The clearance that this place will have when the level ends, over 32."),
)
STORM_FEATURES = (
    *FEATURES,
    *(Feature(f"prize{n}_is_gem", 0, 1, "1 if that prize is a gem.") for n in range(NEAREST_PRIZES)),
    Feature("gem_x", -1, 1, "As for a prize, for the nearest gem."),
    Feature("gem_y", -1, 1, "As for a prize, for the nearest gem."),
    Feature("gem_closeness", 0, 1, "As for a prize, for the nearest gem."),
    Feature("gem_clearance", -1, 1, "As for a prize, for the nearest gem."),
    Feature("umbrella", 0, 1, "1 while the player has an umbrella."),
    Feature("shelter", 0, 2, "Frames of shelter left, over 32."),
)
PER_PRIZE = 4
PRIZES_AT = 3 * LANES
STATUS_AT = PRIZES_AT + PER_PRIZE * NEAREST_PRIZES
STORM_AT = len(FEATURES)
GEM_AT = STORM_AT + NEAREST_PRIZES
SHELTER_UNIT, GROWTH_UNIT = 32, 0.25


@rule
def observe(game: Flood, out: np.ndarray) -> None:
    """Fill plain Flood's features, and Storm's too if `out` has room for them."""
    stormy, frames_left = len(out) > STORM_AT, f32(max(game.settings.level_frames - game.level_frame, 0))
    unseen = (1 << game.prize_count) - 1
    for n in range(NEAREST_PRIZES):
        prize, unseen = show_nearest(game, out, PRIZES_AT + PER_PRIZE * n, unseen)
        if stormy:
            out[STORM_AT + n] = prize >= 0 and game.prize_sort[prize] == GEM
    here = look_around(game, out, frames_left)
    out[STATUS_AT] = (game.x - f32(FIELD / 2)) / f32(DISTANCE)
    out[STATUS_AT + 1] = (game.y - f32(FIELD / 2)) / f32(DISTANCE)
    out[STATUS_AT + 2] = frames_left / f32(TIME)
    out[STATUS_AT + 3] = lesser(game.growth / f32(GROWTH_UNIT), 8)
    out[STATUS_AT + 4] = clip(here / f32(DEPTH), -1, 1)
    out[STATUS_AT + 5] = clip((here - game.growth * frames_left) / f32(DEPTH), -1, 1)
    if stormy:
        gems = 0
        for prize in range(game.prize_count):
            gems |= (game.prize_sort[prize] == GEM) << prize
        show_nearest(game, out, GEM_AT, gems)
        out[GEM_AT + PER_PRIZE] = game.has_umbrella
        out[GEM_AT + PER_PRIZE + 1] = f32(game.shelter_left) / f32(SHELTER_UNIT)


@rule
def look_around(game: Flood, out: np.ndarray, frames_left: float) -> float:
    """Fill the features of the eight directions, a lane each, from the puddles near enough to matter.

    Return the player's clearance from those puddles.
    """
    ways = block_at(0)
    unit_x, unit_y = UNIT_X[ways], UNIT_Y[ways]
    near_x, near_y = clip(game.x + NEAR * unit_x, 0, FIELD), clip(game.y + NEAR * unit_y, 0, FIELD)
    wide_x, wide_y = clip(game.x + WIDE * unit_x, 0, FIELD), clip(game.y + WIDE * unit_y, 0, FIELD)
    rise, drift_frames = game.growth * frames_left, lesser(frames_left, DRIFT_AHEAD)
    matters = greater(rise + f32(WIDE + DEPTH), game.growth * f32(SOON) + f32(SIGHT))
    matters += game.settings.drift_speed * f32(DRIFT_AHEAD)
    room, near, wide, here = spread(SIGHT), spread(DEPTH), spread(DEPTH), FAR
    for group in range(0, game.settings.puddles, SET_SIZE):
        close = puddles_within(game, group, matters)
        while close:
            puddle = group + first_member(close)
            close &= close - 1
            x, y, radius = game.puddle_x[puddle], game.puddle_y[puddle], game.puddle_radius[puddle]
            here = lesser(here, length(x - game.x, y - game.y) - radius)
            vx = vy = f32(0)
            if puddle < drifter_count(game):
                vx, vy = game.drift_x[puddle], game.drift_y[puddle]
            ox, oy = spread(x + vx * f32(SOON) - game.x), spread(y + vy * f32(SOON) - game.y)
            ahead = entry(ox, oy, radius + game.growth * f32(SOON), unit_x, unit_y)
            room = lesser(room, where(ox * unit_x + oy * unit_y > 0, ahead, FAR))  # leading away is always open
            x, y, radius = x + vx * drift_frames, y + vy * drift_frames, radius + rise
            near = lesser(near, length(near_x - x, near_y - y) - radius)
            wide = lesser(wide, length(wide_x - x, wide_y - y) - radius)
    out[ways] = room / SIGHT
    out[block_at(LANES)] = greater(near / DEPTH, -1)
    out[block_at(2 * LANES)] = greater(wide / DEPTH, -1)
    return here


@rule
def puddles_within(game: Flood, group: int, distance: float) -> int:
    """Of the 64 puddles from `group` on, the set of those whose edge is within this distance of the player."""
    found = 0
    for places in blocks(min(game.settings.puddles - group, SET_SIZE)):
        puddles = block_at(group + places.start)
        dx, dy = game.puddle_x[puddles] - game.x, game.puddle_y[puddles] - game.y
        limit = game.puddle_radius[puddles] + distance
        found |= members(dx * dx + dy * dy < limit * limit, places)
    return found


@rule
def show_nearest(game: Flood, out: np.ndarray, at: int, candidates: int) -> tuple[int, int]:
    """Write the nearest of a set of prizes that is not sunk. Return it, or -1, and the candidates beyond it."""
    while candidates:
        prize = nearest_prize(game, candidates)
        candidates &= ~(1 << prize)
        margin, sunk = prize_clearance(game, prize)
        if not sunk:
            x, y = game.prize_x[prize], game.prize_y[prize]
            distance = greater(length(x - game.x, y - game.y), 1)
            out[at], out[at + 1] = clip((x - game.x) / distance, -1, 1), clip((y - game.y) / distance, -1, 1)
            out[at + 2] = f32(SIGHT) / (f32(SIGHT) + distance)
            out[at + 3] = clip(margin / f32(DEPTH), -1, 1)
            return prize, candidates
    out[at] = out[at + 1] = out[at + 2] = out[at + 3] = 0
    return -1, 0


@rule
def nearest_prize(game: Flood, candidates: int) -> int:
    least, found = spread(FAR), spread(0)
    for prizes in blocks(game.prize_count):
        dx, dy = game.prize_x[prizes] - game.x, game.prize_y[prizes] - game.y
        squared = where(among(candidates, prizes), dx * dx + dy * dy, FAR)
        least, found = lesser(squared, least), where(squared < least, indices(prizes), found)
    return int(lowest(where(least <= lowest(least), found, FAR)))
