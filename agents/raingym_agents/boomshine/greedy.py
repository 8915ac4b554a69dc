"""Boomshine's reflex: click the hottest cell, once it is hot enough."""

import numpy as np

from raingym.games.boomshine.observe import GRID
from raingym_agents.base import Agent

WAIT = 0
HOT, CROWD_HEAT = 1.5, 3.0  # the heat to wait for, and what each 32 free bubbles add to it
LAST_CALL = 0.125  # with this little `click_time` left, any cell will do


class Hottest(Agent):
    def act(self, observations: np.ndarray) -> np.ndarray:
        heat = observations[:, : GRID * GRID]
        free, time_left = self.read(observations, "free", "click_time").T
        ready = (heat.max(axis=1) >= HOT + CROWD_HEAT * free) | (time_left <= LAST_CALL)
        return self.as_actions(np.where(ready, 1 + heat.argmax(axis=1), WAIT))
