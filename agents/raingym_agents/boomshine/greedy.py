"""Boomshine's reflex: click the hottest cell once it is hot enough, and ask for less heat as time runs out."""

import numpy as np

from raingym.games.boomshine.observe import GRID, TIME_UNIT
from raingym_agents.base import Agent

WAIT = 0
HOT, CROWD_HEAT, TIME_HEAT = 1.0, 3.0, 1.5  # the heat to wait for, and what each unit of `free` and `click_time` adds
LAST_CALL = 20  # frames: with no more than this, or one step, until the click expires, any cell will do


class Hottest(Agent):
    def act(self, observations: np.ndarray) -> np.ndarray:
        heat = observations[:, : GRID * GRID]
        free, time_left = self.read(observations, "free", "click_time").T
        is_hot = heat.max(axis=1) >= HOT + CROWD_HEAT * free + TIME_HEAT * time_left
        is_late = time_left * TIME_UNIT <= max(LAST_CALL, self.settings["frameskip"])
        return self.as_actions(np.where(is_hot | is_late, 1 + heat.argmax(axis=1), WAIT))
