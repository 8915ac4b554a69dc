"""Flood's reflex: make for the nearest prize, by a way that has room."""

import numpy as np

from raingym.games.flood.observe import DIRECTIONS, UNIT_X, UNIT_Y
from raingym_agents.base import Agent

ENOUGH_ROOM = 0.45  # as the observation has it: a little more than one step
CAUTION = 20  # how much any lack of that counts against a way
DRY_PULL = 0.5  # how much it counts that the way leads to ground that will stay dry


class Grabber(Agent):
    def act(self, observations: np.ndarray) -> np.ndarray:
        room = self.read(observations, *(f"room_{way}" for way in DIRECTIONS))
        dry = self.read(observations, *(f"dry_near_{way}" for way in DIRECTIONS))
        towards = self.read(observations, "prize0_x") * UNIT_X + self.read(observations, "prize0_y") * UNIT_Y
        appeal = towards + DRY_PULL * dry - CAUTION * np.maximum(ENOUGH_ROOM - room, 0)
        return self.as_actions(1 + appeal.argmax(axis=1))  # action 0 is to stay
