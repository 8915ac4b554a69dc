"""Flood's reflexes: make for the nearest prize, by a way that has room; by night, walk in a circle until one shows."""

import numpy as np

from raingym.games.flood.observe import DIRECTIONS, UNIT_X, UNIT_Y
from raingym_agents.base import Agent, length

CAUTION = 20  # how much any lack of room counts against a way
DRY_PULL = 0.5  # how much it counts that the way leads to ground that will stay dry
CIRCLE, CIRCLE_PULL = 0.6, 2  # the circle's radius, in the unit of `x` and `y`, and how hard it steers back to it


class Grabber(Agent):
    ENOUGH_ROOM = 0.45  # as the observation has it: a little more than one step

    def act(self, observations: np.ndarray) -> np.ndarray:
        room = self.read(observations, *(f"room_{way}" for way in DIRECTIONS))
        dry = self.read(observations, *(f"dry_near_{way}" for way in DIRECTIONS))
        x, y = self.heading(observations).T[..., np.newaxis]
        appeal = x * UNIT_X + y * UNIT_Y + DRY_PULL * dry - CAUTION * np.maximum(self.ENOUGH_ROOM - room, 0)
        return self.as_actions(1 + appeal.argmax(axis=1))  # action 0 is to stay

    def heading(self, observations: np.ndarray) -> np.ndarray:
        """The direction that it would take if there were no water, as columns of x and y."""
        return self.read(observations, "prize0_x", "prize0_y")


class Circler(Grabber):
    """While it sees no prize, it walks round the middle of the field, so that its lantern finds the next."""

    ENOUGH_ROOM = 0.75

    def heading(self, observations: np.ndarray) -> np.ndarray:
        x, y = self.read(observations, "x", "y").T
        outwards = CIRCLE_PULL * (CIRCLE - length(x, y))
        round_the_circle = np.column_stack([outwards * x - y, outwards * y + x])
        sees_prize = self.read(observations, "prize0_closeness") > 0
        return np.where(sees_prize, super().heading(observations), round_the_circle)
