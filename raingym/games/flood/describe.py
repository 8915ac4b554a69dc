"""Flood's entity table."""

import numpy as np

from raingym.engine.compiler import f32, rule
from raingym.engine.episode import FIELD
from raingym.engine.lanes import span
from raingym.engine.scene import VX, gauge, put, status
from raingym.games.flood import look
from raingym.games.flood.geometry import HALF, is_sunk
from raingym.games.flood.puddles import drifter_count, hazard_count
from raingym.games.flood.rules import points_for
from raingym.games.flood.state import MAX_BOXES, MAX_PRIZES, MAX_PUDDLES, Flood

ROWS = 5 + MAX_BOXES + MAX_PUDDLES  # the player and four status rows
STORM_ROWS = 8 + MAX_PRIZES + MAX_PUDDLES
FULL_LEVEL, FULL_SHELTER = 20, 60  # what fills each bar
BAR_LENGTH = FIELD // 2  # px, of the clock and the level when full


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
