"""Raindrop's expert: the kinematic catcher, which arrives under each drop at the moment that it lands."""

import numpy as np

from raingym.games.raindrop.observe import AT, CLOCK, LENGTH, NEXT_DROPS, REACH, SPEED, TIME
from raingym.games.raindrop.state import MAX_DROPS, MOVES, UPGRADES
from raingym_agents.base import Agent, Memory, Recurrent

COAST = 1
SAME_PLACE = 1e-5  # in the observation's unit: two drops this close in x are taken for one
SETTLED = 4  # frames: a drop this close to landing is as good as caught or missed, which the dark does not show
_DX, _TIME = (slice(first, first + NEXT_DROPS) for first in (AT.drop0_dx, AT.drop0_time))


class Kinematic(Agent):
    def act(self, observations: np.ndarray) -> np.ndarray:
        push = self.push(observations.astype(np.float64))
        if self.continuous:
            return np.clip(push, -1, 1).astype(np.float32)[:, np.newaxis]
        return COAST + np.sign(push).astype(np.int64)

    @staticmethod
    def push(seen: np.ndarray) -> np.ndarray:
        """The acceleration, as a share of full thrust, that meets the first drop within reach. With none, 0."""
        dx, time = seen[:, _DX] * LENGTH, seen[:, _TIME] * TIME
        speed, reach, thrust = seen[:, [AT.speed]] * SPEED, seen[:, [AT.reach]] * REACH, seen[:, [AT.thrust]]
        miss = dx - speed * time  # by how much coasting would miss
        sweep = thrust * time**2 / 2  # how far full thrust can shift that
        reachable = (time > 0) & (np.abs(miss) < sweep + reach)
        push = np.divide(miss, sweep, out=np.zeros_like(miss), where=reachable)  # a = 2 (dx - v t) / t^2
        return push[np.arange(len(seen)), reachable.argmax(axis=1)]


class Shopper(Kinematic):
    """In Story's shop it buys all that it can, always the most wanted upgrade of those that it can afford."""

    WANTED = ("thrust", "size", "life", "rod")

    def act(self, observations: np.ndarray) -> np.ndarray:
        levels = self.read(observations, *(f"{name}_level" for name in self.WANTED))
        affordable = self.read(observations, *(f"can_buy_{name}" for name in self.WANTED)) > 0
        choice = np.where(affordable, levels, np.inf).argmin(axis=1)  # the lowest level is the cheapest
        purchases = MOVES + np.array([UPGRADES.index(name) for name in self.WANTED])
        return np.where(affordable.any(axis=1), purchases[choice], super().act(observations))


class NightCatcher(Recurrent, Kinematic):
    """It remembers the place of each drop that the dark has hidden, and counts down its time to land by the clock."""

    def blank(self, count: int) -> Memory:
        return np.zeros((count, MAX_DROPS)), np.zeros((count, MAX_DROPS)), np.zeros((count, 1))

    def act_and_remember(self, observations: np.ndarray, memory: Memory) -> np.ndarray:
        (places, times, clock), seen = memory, observations.astype(np.float64)
        catcher = seen[:, [AT.x]]
        lit_places, lit_times = catcher + seen[:, _DX], seen[:, _TIME]
        same = np.abs(places[:, :, np.newaxis] - lit_places[:, np.newaxis]) < SAME_PLACE
        is_lit = (same & (lit_times[:, np.newaxis] > 0)).any(axis=2)
        all_places = np.hstack([lit_places, places])
        dark_times = times - np.abs(clock - seen[:, [AT.time_left]]) * (CLOCK / TIME)
        clock[:] = seen[:, [AT.time_left]]
        all_times = np.hstack([lit_times, np.where(is_lit | (dark_times < SETTLED / TIME), 0, dark_times)])
        order = np.where(all_times > 0, all_times, np.inf).argsort(axis=1, kind="stable")[:, :MAX_DROPS]
        places[:] = np.take_along_axis(all_places, order, axis=1)
        times[:] = np.take_along_axis(all_times, order, axis=1).clip(min=0)
        seen[:, _DX], seen[:, _TIME] = places[:, :NEXT_DROPS] - catcher, times[:, :NEXT_DROPS]
        return Kinematic.act(self, seen)
