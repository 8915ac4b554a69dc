"""Flood's expert by night: the day's planner, given a map of all that the flash and the lantern have shown."""

import numpy as np

from raingym.engine.scene import KIND, PADDING, SIZE, VALUE, X, Y
from raingym.games.flood import look
from raingym.games.flood.night import LANTERN
from raingym_agents.base import Memory, Recurrent, first_rows
from raingym_agents.flood.expert import Planner, moments


class NightPlanner(Recurrent, Planner):
    """It remembers the map, as an entity table, and the plan that it is following."""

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
