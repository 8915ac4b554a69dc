"""What Boomshine shows: the vector observation, and the entity table."""

import numpy as np

from raingym.engine.compiler import f32, rule
from raingym.engine.episode import FIELD
from raingym.engine.lanes import block_at, blocks, clip, greater, indices
from raingym.engine.scene import gauge, put, status
from raingym.engine.sets import count_members, each_member, holds
from raingym.engine.spec import Feature, feature_indices
from raingym.games.boomshine import look
from raingym.games.boomshine.physics import HALF, RADIUS
from raingym.games.boomshine.rules import LAST_LEVEL, free_bubbles, is_free_play
from raingym.games.boomshine.state import DIAMETERS, RATES, Boomshine

GRID = 16  # cells a side, in the observation and the discrete actions alike
CELL = FIELD // GRID
CELLS = list(np.ndindex(GRID, GRID))  # the row and the column of each
LEAD = 60  # frames that a click's burst takes to reach its full size
HEAT_RADIUS = 96  # px
HEAT_ROWS = 5  # of cells: enough to cover that radius
MAX_HEAT = 8
COUNT_UNIT, TIME_UNIT, LIVES_UNIT = 32, 1024, 4

_HEAT = (
    "How crowded the cell at this row and column will be in 60 frames, when a click's burst is largest. Each free "
    "bubble that will be at a distance d under 96 adds 1 - (d / 96)^2. A gold bubble adds twice that amount, and a "
    "mine subtracts half of it."
)
FEATURES = (
    *(Feature(f"heat_{row}_{column}", -MAX_HEAT, MAX_HEAT, _HEAT) for row, column in CELLS),
    Feature("clicks", 0, 4, "Unused clicks, up to 4. Free play counts as 4."),
    Feature("click_time", 0, 8, "Frames until unused clicks expire, if no burst occurs, divided by 1,024."),
    Feature("free", 0, 2, "Free bubbles, divided by 32."),
    Feature("bursts", 0, 9, "Bursts on the field, divided by 32."),
    Feature("needed", 0, 2, "Bubbles still needed for the goal, divided by 32."),
    Feature("level", 0, 1, "The level, divided by 12."),
    Feature("lives", 0, 5, "Lives left, divided by 4."),
    Feature("behind", 0, 8, "How far this attempt's points are below the level's best, divided by 32."),
)
AT = feature_indices(FEATURES)
FULL_CLICKS, FULL_LIVES = 10, 10  # what fills each bar


@rule
def observe(game: Boomshine, out: np.ndarray) -> None:
    for cells in blocks(GRID * GRID):
        out[cells] = 0
    for piece in each_member(game.free):
        add_heat(game, out, piece)
    for cells in blocks(GRID * GRID):
        out[cells] = clip(out[cells], -MAX_HEAT, MAX_HEAT)
    out[AT.clicks] = 4 if game.clicks and is_free_play(game) else min(game.clicks, 4)
    out[AT.click_time] = f32(max(game.settings.click_time - game.quiet_frames, 0)) / f32(TIME_UNIT)
    out[AT.free] = f32(count_members(free_bubbles(game))) / f32(COUNT_UNIT)
    out[AT.bursts] = f32(count_members(game.bursting) + game.click_count) / f32(COUNT_UNIT)
    out[AT.needed] = f32(max(game.goal - game.count, 0)) / f32(COUNT_UNIT)
    out[AT.level] = f32(game.level) / f32(LAST_LEVEL)
    out[AT.lives] = f32(game.lives) / f32(LIVES_UNIT)
    out[AT.behind] = clip(f32(game.best - game.points) / f32(COUNT_UNIT), 0, 8)


@rule
def add_heat(game: Boomshine, out: np.ndarray, piece: int) -> None:
    """Lengths here are in cells, from the centre of the first."""
    x = ahead(game.x[piece], game.vx[piece]) / f32(CELL) - HALF
    y = ahead(game.y[piece], game.vy[piece]) / f32(CELL) - HALF
    weight = -HALF if holds(game.mined, piece) else f32(2) if holds(game.golden, piece) else f32(1)
    radius = f32(HEAT_RADIUS / CELL)
    fade = f32(1) / (radius * radius)
    first_row = min(max(int(y + HALF) - HEAT_ROWS // 2, 0), GRID - HEAT_ROWS)
    for columns in blocks(GRID):
        across = 1 - (indices(columns) - x) * (indices(columns) - x) * fade
        for row in range(first_row, first_row + HEAT_ROWS):
            dy = f32(row) - y
            out[block_at(row * GRID + columns.start)] += weight * greater(across - dy * dy * fade, 0)


@rule
def ahead(place: float, speed: float) -> float:
    """Roughly where a bubble will be on one axis, allowing for one bounce."""
    straight = place + speed * f32(LEAD)
    wall = clip(straight, RADIUS, f32(FIELD) - RADIUS)
    return clip(wall + wall - straight, 0, FIELD)


@rule
def describe(game: Boomshine, table: np.ndarray) -> None:
    settings, zero, half = game.settings, f32(0), FIELD // 2
    clicks = -1 if game.clicks and is_free_play(game) else game.clicks
    row = status(table, 0, look.SCORE, game.score)
    row = status(table, row, look.GOAL, game.goal)
    row = gauge(table, row, look.CLOCK, settings.click_time - game.quiet_frames, settings.click_time, (0, 0, half))
    row = gauge(table, row, look.COUNT, game.count, game.goal, (half, 0, half))
    row = gauge(table, row, look.CLICKS, clicks, FULL_CLICKS, (0, 1, half // 2))
    if settings.levels:
        row = gauge(table, row, look.LIVES, game.lives, FULL_LIVES, (half // 2, 1, half // 2))
        row = gauge(table, row, look.LEVEL, game.level, LAST_LEVEL, (half, 1, half))
    for piece in range(game.piece_count):
        x, y, age = game.x[piece], game.y[piece], game.age[piece]
        if holds(game.bursting, piece):
            row = put(table, row, look.BURST, x, y, zero, zero, HALF * DIAMETERS[age], RATES[age])
        elif holds(game.free, piece):
            kind, points = look.BUBBLE, 1
            if holds(game.golden, piece):
                kind, points = look.GOLD, settings.gold_points
            elif holds(game.mined, piece):
                kind, points = look.MINE, -settings.mine_cost
            row = put(table, row, kind, x, y, game.vx[piece], game.vy[piece], RADIUS, f32(points))
    for click in range(game.click_count):
        x, y, age = f32(game.click_x[click]), f32(game.click_y[click]), game.click_age[click]
        row = put(table, row, look.CLICK, x, y, zero, zero, HALF * DIAMETERS[age], RATES[age])
