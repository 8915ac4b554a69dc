"""What Raindrop shows: the vector observation, and the entity table."""

import numpy as np

from raingym.engine.compiler import f32, rule
from raingym.engine.episode import DECIDING, FIELD
from raingym.engine.lanes import block_at, lesser, where
from raingym.engine.scene import VALUE, VX, gauge, put, status
from raingym.engine.spec import Feature, feature_indices
from raingym.games.raindrop import look
from raingym.games.raindrop.drops import time_to_land
from raingym.games.raindrop.rules import stun_left, warning_left
from raingym.games.raindrop.state import CATCHER_Y, MOVES, TOP_LEVEL, UPGRADES, Raindrop, RaindropStory
from raingym.games.raindrop.story import UPGRADE_COUNT, price_of

NEXT_DROPS = 5

# The vector's units are powers of two, so scaling loses nothing and needs no division.
LENGTH, SPEED, TIME, REACH, LIGHTNING, CLOCK, LIVES = 256, 8, 64, 64, 32, 8192, 16
MONEY, GAMES = 128, 4

_DX = "A drop's x minus the catcher's x, divided by 256. Drops are in landing order. 0 if there is no drop."
_TIME = "Frames until that drop reaches the catcher's height, divided by 64. 0 if it has, or if there is no drop."
FEATURES = (
    *(Feature(f"drop{n}_dx", -2.5, 2.5, _DX) for n in range(NEXT_DROPS)),
    *(Feature(f"drop{n}_time", 0, 4, _TIME) for n in range(NEXT_DROPS)),
    Feature("x", -1.25, 1.25, "The catcher's x relative to the middle, divided by 256."),
    Feature("speed", -16, 16, "The catcher's speed, divided by 8."),
    Feature("thrust", 0, 16, "The catcher's full acceleration."),
    Feature("reach", 0, 4, "The catcher's radius plus a drop's, divided by 64."),
    Feature("warning", 0, 4, "Frames until lightning strikes, divided by 32. 0 if there is no warning."),
    Feature("stun", 0, 19, "Frames of stun left, divided by 32."),
    Feature("time_left", 0, 27, "Frames on the clock, divided by 8,192. 0 with no clock."),
    Feature("lives", 0, 8, "Lives left, divided by 16. 0 if lives are unlimited."),
)
STORY_FEATURES = (
    *FEATURES,
    Feature("in_shop", 0, 1, "1 while the shop is open."),
    Feature("money", 0, 8, "Money divided by 128, up to 8."),
    Feature("games_left", 0, 25, "Games left, including this one, divided by 4."),
    *(Feature(f"{name}_level", 0, 1, "An upgrade's level, as a share of the top level.") for name in UPGRADES),
    *(Feature(f"can_buy_{name}", 0, 1, "1 if the shop is open and the upgrade is affordable.") for name in UPGRADES),
)
AT = feature_indices(STORY_FEATURES)
FULL_LIVES, FULL_WARNING, FULL_STUN, FULL_MONEY, FULL_GAMES = 20, 60, 90, 200, 10  # what fills each bar


@rule
def observe(game: Raindrop, out: np.ndarray) -> None:
    drops = block_at(0)
    falling = game.drop_y[drops] >= 0
    time = time_to_land(game, game.drop_y[drops], game.drop_speed[drops])
    # A block is wider than the drops that we show, so each write runs over into what the next one fills.
    out[block_at(AT.drop0_dx)] = where(falling, (game.drop_x[drops] - game.catcher_x) / LENGTH, 0)
    out[block_at(AT.drop0_time)] = where(falling, time / TIME, 0)
    out[AT.x] = (game.catcher_x - f32(FIELD / 2)) / f32(LENGTH)
    out[AT.speed] = game.catcher_speed / f32(SPEED)
    out[AT.thrust] = game.thrust
    out[AT.reach] = (game.catcher_radius + game.settings.drop_radius) / f32(REACH)
    out[AT.warning] = f32(warning_left(game)) / f32(LIGHTNING)
    out[AT.stun] = f32(stun_left(game)) / f32(LIGHTNING)
    out[AT.time_left] = f32(max(game.settings.duration - game.frame, 0)) / f32(CLOCK)
    out[AT.lives] = f32(game.lives) / f32(LIVES)


@rule
def observe_story(game: RaindropStory, out: np.ndarray) -> None:
    observe(game, out)
    out[AT.in_shop] = game.phase == DECIDING
    out[AT.money] = lesser(f32(game.money) / f32(MONEY), 8)
    out[AT.games_left] = f32(game.settings.games - game.games_played) / f32(GAMES)
    for upgrade in range(UPGRADE_COUNT):
        out[AT.size_level + upgrade] = f32(game.upgrades[upgrade]) / f32(TOP_LEVEL)
        out[AT.can_buy_size + upgrade] = game.action_mask[MOVES + upgrade]


@rule
def describe(game: Raindrop, table: np.ndarray) -> None:
    describe_rain(game, table, 0)


@rule
def describe_rain(game: Raindrop, table: np.ndarray, row: int) -> None:
    settings, zero = game.settings, f32(0)
    time_left = settings.duration - game.frame if settings.duration else -1
    row = status(table, row, look.SCORE, game.score)
    row = status(table, row, look.GOAL, settings.goal)
    row = gauge(table, row, look.CLOCK, time_left, settings.duration, (0, 0, FIELD))
    row = gauge(table, row, look.LIVES, game.lives if settings.lives else -1, FULL_LIVES, (0, 1, FIELD))
    row = gauge(table, row, look.WARNING, warning_left(game), FULL_WARNING, (0, 2, FIELD))
    row = gauge(table, row, look.LIGHTNING, stun_left(game), FULL_STUN, (0, 2, FIELD))
    x, speed, radius = game.catcher_x, game.catcher_speed, game.catcher_radius
    row = put(table, row, look.CATCHER, x, f32(CATCHER_Y), speed, zero, radius, game.thrust)
    for drop in range(game.drop_count):
        x, y, speed = game.drop_x[drop], game.drop_y[drop], game.drop_speed[drop]
        row = put(table, row, look.DROP, x, y, zero, speed, settings.drop_radius, settings.gravity)


@rule
def describe_story(game: RaindropStory, table: np.ndarray) -> None:
    half, eighth = FIELD // 2, FIELD // 8
    row = gauge(table, 0, look.MONEY, game.money, FULL_MONEY, (0, 0, half))
    row = gauge(table, row, look.GAMES, game.settings.games - game.games_played, FULL_GAMES, (half, 0, half))
    table[row - 1, VX] = game.games_played
    row = gauge(table, row, look.SHOP, int(game.phase == DECIDING), 1, (0, 20, FIELD))
    for upgrade in range(UPGRADE_COUNT):
        level = game.upgrades[upgrade]
        row = gauge(table, row, look.FIRST_UPGRADE + upgrade, level, TOP_LEVEL, (2 * eighth * upgrade, 3, eighth))
        table[row - 1, VX], table[row - 1, VALUE] = level, price_of(game, upgrade)
    describe_rain(game, table, row)
