"""Raindrop's expert by night: the kinematic catcher, given back the drops that it saw before the dark hid them."""

import numpy as np

from raingym.games.raindrop.observe import AT, CLOCK, NEXT_DROPS, TIME
from raingym.games.raindrop.state import MAX_DROPS
from raingym_agents.base import Memory, Recurrent
from raingym_agents.raindrop.expert import Kinematic

SAME_PLACE = 1e-5  # in the observation's unit: two drops this close in x are taken for one
SETTLED = 4  # frames: a drop this close to landing is as good as caught or missed, which the dark does not show
_DX, _TIME = (slice(first, first + NEXT_DROPS) for first in (AT.drop0_dx, AT.drop0_time))


class NightCatcher(Recurrent, Kinematic):
    """It remembers each drop's place, and counts down its time to land by the game's clock."""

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
