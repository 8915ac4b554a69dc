"""Flood's expert: rebuild the level from the entity table, plan a route to its end, and follow it."""

import itertools
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from raingym.engine.episode import FIELD
from raingym.engine.jit.build import INDEX, array
from raingym.engine.records import allocate
from raingym.engine.scene import KIND, PADDING, SIZE, VALUE, VX, VY, Scene, X, Y
from raingym.envs.core import Core
from raingym.games.flood import look
from raingym.games.flood.night import LANTERN
from raingym.games.flood.state import NOWHERE, SPONGE
from raingym_agents.base import Agent, Memory, Recurrent, first_rows, length
from raingym_agents.flood.routes import EMPTY, MARGIN, MOVES_SHAPE, ROUTE, STAY, search

NUMBERS_AND_PLAYER = (look.CLOCK, look.WATER, look.PULSE, look.UMBRELLA_HELD, look.SHELTER, look.PLAYER)
LEAST_STRIDE = 4  # frames in one planned move
CRUISE = 8  # px a frame: the most that it uses with continuous actions, so that its moves stay short
MOST_CELLS, LEAST_CELLS = 64, 16  # a side of the search's grid
SPONGE_WORTH = 1.5  # in points
URGENCY = 0.1  # the extra worth of a prize that the water will soon reach, which puts it first
CENTRE_PULL = 1e-4  # points a px: between equal routes, end near the middle, ready for the next level
TOLERANCE = 0.02  # px by which a scene may differ from the plan
MEMORY = 2**14  # levels whose plans are kept
_SEARCH_TYPES = array(np.float32, 2), array(np.float32), INDEX, array(np.float32, 2), array(ROUTE, 2)


class Moment(NamedTuple):
    frames_left: int
    player: list[float]
    water: float
    growth: float


@dataclass(frozen=True)
class Plan:
    frames_left: int  # in the level, when it starts
    water: float
    actions: list[int]  # for each frame
    places: list[list[float]]  # where the player is before each

    def action(self, frames_left: int, player: list[float], water: float, growth: float) -> int | None:
        """The action for this moment, or None if things are not as planned."""
        frame = self.frames_left - frames_left
        if not 0 <= frame < len(self.actions):
            return None
        (x, y), expected_water = self.places[frame], self.water + growth * frame
        strayed = max(abs(x - player[0]), abs(y - player[1]), abs(expected_water - water)) > TOLERANCE
        return None if strayed else self.actions[frame]


class Planner(Agent):
    obs_type = "entities"

    def __init__(self, env: Core) -> None:
        super().__init__(env)
        self._stride = self.steps_in(LEAST_STRIDE) * self.settings["frameskip"]
        steering = self.controls[:, :2]
        self._controls = np.ascontiguousarray(steering / np.maximum(np.linalg.norm(steering, axis=1, keepdims=True), 1))
        self._plans: dict[tuple[float, ...], Plan] = {}

    def act(self, observations: np.ndarray) -> np.ndarray:
        tables = observations.astype(np.float32)
        last_puddles = tables[np.arange(len(tables)), (tables[:, :, KIND] == look.PLAYER).argmax(axis=1) - 1]
        choices = []
        for table, moment, puddle in zip(tables, moments(tables), last_puddles.tolist(), strict=True):
            # One puddle tells levels apart: by its place, or by its speed if it drifts.
            marks = (abs(puddle[VX]), abs(puddle[VY])) if puddle[KIND] == look.DRIFTER else (puddle[X], puddle[Y])
            level = (*marks, moment.growth)
            choice = self._plans[level].action(*moment) if level in self._plans else None
            if choice is None:
                plan = self._plans[level] = self.plan(table)
                choice = plan.actions[0]
            choices.append(choice)
        if len(self._plans) > MEMORY:
            self._plans = dict(itertools.islice(self._plans.items(), MEMORY // 2, None))
        return self.steer(choices, tables)

    def steer(self, choices: list[int], tables: np.ndarray) -> np.ndarray:
        """The actions that make the planned moves."""
        if self.continuous:
            return self._controls[choices] * self._throttle(first_rows(tables, look.PLAYER)[:, [VALUE]])
        return np.array(choices, np.int64)

    def _throttle(self, max_speed: Any) -> Any:
        return np.minimum(CRUISE / max_speed, 1) if self.continuous else 1

    def plan(self, table: np.ndarray) -> Plan:
        scene, stride = Scene(_rows(table, NUMBERS_AND_PLAYER)), self._stride
        player, water, frames_left = scene.one(look.PLAYER), scene.one(look.WATER), int(scene.value(look.CLOCK))
        if frames_left <= 0:  # the game ended on a level's last frame
            return Plan(frames_left, water.size, [STAY], [[player.x, player.y]])
        speed = player.value * self._throttle(player.value)
        cells_a_side = int(np.clip(FIELD / (speed * stride) + 2, LEAST_CELLS, MOST_CELLS))  # no move stays in its cell
        routes = np.empty((-(-frames_left // stride) + 1, cells_a_side**2), ROUTE)
        games, worths = self._rebuild(table, scene, speed), _worths(table, frames_left, water.value)
        room = np.zeros(MOVES_SHAPE, np.float32), routes
        steps = self.game.rules.kernel(search, *_SEARCH_TYPES)(games, self._controls, worths, stride, *room)

        if steps < len(routes) - 1:  # no way out, so take the most treasure
            steps = int(steps - routes["worth"][steps::-1].max(axis=1).argmax())
        ends = np.flatnonzero(routes["worth"][steps] > EMPTY)
        worth, x, y = (routes[name][steps, ends] for name in ("worth", "x", "y"))
        cell = ends[(worth - CENTRE_PULL * length(x - FIELD / 2, y - FIELD / 2)).argmax()]
        moves, last_actions, parents = list[int](), routes["action"], routes["parent"]
        for step in range(steps, 0, -1):
            moves.append(last_actions.item(step, cell))
            cell = parents.item(step, cell)
        actions = np.array(moves[::-1] or [STAY]).repeat(stride)
        path = np.concatenate([[[player.x, player.y]], self._controls[actions] * speed])  # a start, and then steps
        places = path.cumsum(axis=0)
        for axis in np.flatnonzero((abs(places - FIELD / 2) > FIELD / 2).any(axis=0)):  # a wall stops it
            places[:, axis] = list(itertools.accumulate(path[:, axis].tolist(), _within_the_field))
        return Plan(frames_left, water.size, actions.tolist(), places.tolist())

    def _rebuild(self, table: np.ndarray, scene: Scene, speed: float) -> np.ndarray:
        """Two records, the first holding the level in the table."""
        games = allocate(self.game.rules.dtype, 2)
        game, settings = games[0], games["settings"]
        puddles, prizes = _rows(table, look.PUDDLES), _rows(table, look.PRIZES)
        drifters, pulsers = _rows(table, (look.DRIFTER,)), _rows(table, (look.PULSER,))
        player, water = scene.one(look.PLAYER), scene.one(look.WATER)
        game["x"], game["y"], game["water"], game["growth"] = player.x, player.y, water.size, water.value
        settings["puddles"], settings["drifters"], settings["pulsers"] = len(puddles), len(drifters), len(pulsers)
        settings["max_speed"], settings["level_frames"] = speed, scene.value(look.CLOCK)
        settings["box_size"] = 2 * prizes[:, SIZE].max(initial=0) - MARGIN
        game["puddle_x"][:] = game["puddle_y"][:] = NOWHERE
        game["puddle_x"][: len(puddles)], game["puddle_y"][: len(puddles)] = puddles[:, X], puddles[:, Y]
        game["drift_x"][: len(drifters)], game["drift_y"][: len(drifters)] = drifters[:, VX], drifters[:, VY]
        game["pulse_phase"][: len(pulsers)] = pulsers[:, VALUE]
        game["prize_count"] = count = len(prizes)
        game["prize_x"][:count], game["prize_y"][:count] = prizes[:, X], prizes[:, Y]
        game["prize_sort"][:count] = [look.PRIZES.index(kind) for kind in prizes[:, KIND]]
        for pulse in scene.all(look.PULSE):
            settings["swell"], settings["pulse_frames"] = pulse.size, pulse.value
        for held in scene.all(look.UMBRELLA_HELD):
            game["has_umbrella"], game["shelter_left"] = held.value, scene.value(look.SHELTER)
            settings["shelter_frames"] = held.vx
        return games


class NightPlanner(Recurrent, Planner):
    """It plans on a map of all that the flash and the lantern have shown, and remembers that and its plan."""

    def blank(self, count: int) -> Memory:
        return np.zeros((count, *self.env.observation_space.shape), np.float32), np.full(count, None)

    def act_and_remember(self, observations: np.ndarray, memory: Memory) -> np.ndarray:
        (maps, plans), tables = memory, observations.astype(np.float32)
        plans[_add_to_maps(maps, tables)] = None
        choices = []
        for row, moment in enumerate(moments(tables)):
            choice = plans[row] and plans[row].action(*moment)
            if choice is None:
                plans[row] = self.plan(maps[row])
                choice = plans[row].actions[0]
            choices.append(choice)
        return self.steer(choices, tables)


def moments(tables: np.ndarray) -> list[Moment]:
    """What a plan is checked against, for each table of a batch."""
    rows = zip(*(first_rows(tables, kind).tolist() for kind in (look.CLOCK, look.PLAYER, look.WATER)), strict=True)
    return [Moment(int(clock[VALUE]), player[X : Y + 1], water[SIZE], water[VALUE]) for clock, player, water in rows]


def _within_the_field(place: float, step: float) -> float:
    place += step
    return 0 if place < 0 else FIELD if place > FIELD else place


def _worths(table: np.ndarray, frames_left: int, growth: float) -> np.ndarray:
    """What each prize is worth to the search. It does not foresee a sponge's effect, and plans anew after one."""
    prizes, puddles = _rows(table, look.PRIZES), _rows(table, look.PUDDLES)
    offsets = prizes[:, np.newaxis, [X, Y]] - puddles[:, [X, Y]]
    clearance = (np.sqrt((offsets * offsets).sum(axis=2)) - puddles[:, SIZE]).min(axis=1, initial=np.inf)
    dry_share = np.clip(clearance / max(growth * frames_left, 1), 0, 1)
    points = np.where(prizes[:, KIND] == look.PRIZES[SPONGE], SPONGE_WORTH, prizes[:, VALUE])
    return (points + URGENCY * (1 - dry_share)).astype(np.float32)


def _rows(table: np.ndarray, kinds: tuple[int, ...]) -> np.ndarray:
    return table[sum(1 << kind for kind in kinds) >> table[:, KIND].astype(np.int64) & 1 == 1]


def _add_to_maps(maps: np.ndarray, tables: np.ndarray) -> np.ndarray:
    """Make each map its table, followed by what it held that is now in the dark. Say which tables had news."""
    is_new_level = _value(tables, look.LEVEL) != _value(maps, look.LEVEL)
    for row in np.flatnonzero(_value(tables, look.CLOCK) >= _value(maps, look.CLOCK)):
        shown = tables[row, :, KIND] != PADDING  # with no time gone by, only the same sight is the same level
        is_new_level[row] |= (tables[row, shown] != maps[row, shown]).any()
    maps[is_new_level] = PADDING
    known, lit = (each[:, : (each[:, :, KIND] != PADDING).sum(axis=1).max()] for each in (maps, tables))
    same = _are_things(known)[:, :, np.newaxis] & _are_things(lit)[:, np.newaxis]
    for axis in (X, Y):
        same &= known[:, :, np.newaxis, axis] == lit[:, np.newaxis, :, axis]
    has_news = is_new_level | (_are_things(lit) & ~same.any(axis=1)).any(axis=1)

    offsets = known[:, :, X : Y + 1] - first_rows(tables, look.PLAYER)[:, np.newaxis, X : Y + 1]
    is_far = (offsets * offsets).sum(axis=2) > LANTERN**2  # one that is near, and yet not seen, has gone
    dark = np.where((_are_things(known) & is_far & ~same.any(axis=2))[:, :, np.newaxis], known, PADDING)
    water = first_rows(tables, look.WATER)[:, [SIZE]]
    dark[:, :, SIZE] = np.where(dark[:, :, KIND] == look.PUDDLE, water, dark[:, :, SIZE])
    both = np.concatenate([lit, dark], axis=1)
    order = (both[:, :, KIND] == PADDING).argsort(axis=1, kind="stable")[:, : maps.shape[1]]
    maps[:, : order.shape[1]] = both[np.arange(len(both))[:, np.newaxis], order]
    return has_news


def _are_things(tables: np.ndarray) -> np.ndarray:
    return (tables[:, :, KIND] == look.BOX) | (tables[:, :, KIND] == look.PUDDLE)


def _value(tables: np.ndarray, kind: int) -> np.ndarray:
    return first_rows(tables, kind)[:, VALUE]
