"""Raindrop's planner: keep a record of the game as it has been seen, and plan anew whenever it holds a surprise."""

import numpy as np

from raingym.engine.compiler import rule
from raingym.engine.jit.build import INDEX, array
from raingym.engine.records import allocate, as_bytes
from raingym.engine.scene import KIND, SIZE, VALUE, VX, VY, X, Y
from raingym.engine.sets import EMPTY, indices_below, without
from raingym.envs.core import Core
from raingym.games.raindrop import look
from raingym.games.raindrop.config import TIME_ATTACK
from raingym.games.raindrop.drops import remove_drops
from raingym.games.raindrop.night import hidden_drops
from raingym.games.raindrop.rules import move_catcher, move_drops
from raingym.games.raindrop.state import MAX_DROPS, MOVES, NOWHERE, Raindrop
from raingym_agents.base import Memory, Recurrent
from raingym_agents.raindrop.routes import CELLS, MOST_PUSHES, MOST_ROUTES, NEVER, ROUTE, next_frame, search

COAST = 1
LEAST_STRIDE = 4  # frames in one planned push
PLAN = np.dtype([("pushes", "i1", 2 * MOST_PUSHES), ("frame", "i4"), ("strides", "i4")], align=True)
RULES = TIME_ATTACK.rules  # every mode has the same weather
_TYPES = array(PLAN), array(np.float32, 3), INDEX, INDEX, array(RULES.dtype), array(ROUTE, 2), array(np.int16)


@rule
def outline(game: Raindrop) -> tuple[float, float, float, int, int, int]:
    """What a plan depends on, and an observation may find to be other than forecast."""
    return game.catcher_x, game.catcher_speed, game.thrust, game.drop_count, game.strike_at, game.stun_frames


@rule
def see_catcher(game: Raindrop, table: np.ndarray) -> None:
    warning = stun = 0
    for row in range(len(table)):
        kind, value = table[row, KIND], table[row, VALUE]
        if kind == look.WARNING:
            warning = int(value)
        elif kind == look.LIGHTNING:
            stun = int(value)
        elif kind == look.CATCHER:
            game.catcher_x, game.catcher_speed = table[row, X], table[row, VX]
            game.catcher_radius, game.thrust = table[row, SIZE], value
    see_lightning(game, warning, stun)


@rule
def see_lightning(game: Raindrop, warning: int, stun: int) -> None:
    """A warning does not say how long its strike will last, so that is learned from the last one."""
    if stun:
        if game.strike_at > game.frame:  # its warning was missed
            game.strike_at = game.frame - max(game.stun_frames - stun, 0)
        game.stun_frames = game.frame + stun - game.strike_at
        return
    if game.strike_at <= game.frame:  # it has ended early
        game.stun_frames = game.frame - game.strike_at
    game.strike_at = game.frame + warning if warning else NEVER


@rule
def see_drops(game: Raindrop, table: np.ndarray, remembered: int) -> None:
    """Replace the drops with those in the table, but for a set that are out of sight."""
    remove_drops(game, without(indices_below(game.drop_count), remembered))
    for row in range(len(table)):
        if table[row, KIND] == look.DROP and game.drop_count < MAX_DROPS:
            drop, game.drop_count = game.drop_count, game.drop_count + 1
            game.drop_x[drop], game.drop_y[drop], game.drop_speed[drop] = table[row, X], table[row, Y], table[row, VY]
            game.settings.drop_radius, game.settings.gravity = table[row, SIZE], table[row, VALUE]


def decide(
    games: np.ndarray,
    plans: np.ndarray,
    tables: np.ndarray,
    is_night: int,
    stride: int,
    skies: np.ndarray,
    routes: np.ndarray,
    holders: np.ndarray,
) -> None:
    """Play the last step on each record, correct it by its table, and leave the next push in its `held_x`."""
    for n in range(len(games)):
        game, plan = games[n], plans[n]
        for _ in range(game.settings.frameskip):
            next_frame(game)
            move_catcher(game, game.held_x)
            move_drops(game)
        expected = outline(game)
        see_catcher(game, tables[n])
        see_drops(game, tables[n], hidden_drops(game) if is_night else EMPTY)
        plan.frame += game.settings.frameskip
        if outline(game) != expected or plan.frame // stride >= plan.strides:
            skies[0] = game
            plan.frame, plan.strides = 0, search(skies[0], stride, routes, holders, plan.pushes)
        game.held_x = plan.pushes[plan.frame // stride]


class Planner(Recurrent):
    """It remembers its record of the game, and its plan. By day it can do without them, but plans at every step."""

    obs_type = "entities"

    def __init__(self, env: Core) -> None:
        super().__init__(env)
        self._stride = self.steps_in(LEAST_STRIDE) * self.settings["frameskip"]
        first = allocate(RULES.dtype, 1)
        first["settings"]["frameskip"], first["stun_frames"] = self.settings["frameskip"], self.settings["stun_frames"]
        first["strike_at"], first["drop_y"] = NEVER, NOWHERE
        self._first = as_bytes(first)
        routes = np.zeros((MOST_PUSHES + 1, MOST_ROUTES), ROUTE)
        self._room = allocate(RULES.dtype, 1), routes, np.zeros(CELLS, np.int16)  # for the search to work in

    def blank(self, count: int) -> Memory:
        return self._first.repeat(count, axis=0), np.zeros((count, PLAN.itemsize), np.uint8)

    def act_and_remember(self, observations: np.ndarray, memory: Memory) -> np.ndarray:
        games, plans = memory[0].view(RULES.dtype)[:, 0], memory[1].view(PLAN)[:, 0]
        tables = np.ascontiguousarray(observations, np.float32)
        RULES.kernel(decide, *_TYPES)(games, plans, tables, self.game.veil is not None, self._stride, *self._room)
        return self.as_actions(COAST + games["held_x"].astype(np.int64))


class Investor(Planner):
    """In Story's shop it buys all that it can, cheapest first."""

    def act_and_remember(self, observations: np.ndarray, memory: Memory) -> np.ndarray:
        kinds, values = observations[0, :, KIND], observations[:, :, VALUE]
        prices, money = values[:, kinds >= look.FIRST_UPGRADE], values[:, kinds == look.MONEY]
        affordable = (values[:, kinds == look.SHOP] > 0) & (prices > 0) & (prices <= money)
        purchases = MOVES + np.where(affordable, prices, np.inf).argmin(axis=1)
        return np.where(affordable.any(axis=1), purchases, super().act_and_remember(observations, memory))
