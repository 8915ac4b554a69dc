"""Raindrop's reflexes: by day, push towards the next drop and brake on the way; by night, sweep from wall to wall."""

import numpy as np

from raingym.games.raindrop.state import MOVES, UPGRADES
from raingym_agents.base import Agent

LEFT, COAST, RIGHT = range(MOVES)
BRAKING = 0.45
OVERSHOOT = 0.3


class Chaser(Agent):
    """It gives up a drop that has already reached the catcher's height."""

    def act(self, observations: np.ndarray) -> np.ndarray:
        time, first, second, speed = self.read(observations, "drop0_time", "drop0_dx", "drop1_dx", "speed").T
        dx = np.where(time > 0, first, second)
        return self.as_actions(COAST + np.sign(dx - BRAKING * speed).astype(np.int64))


class Spender(Chaser):
    """In Story's shop it buys the first thing that it can afford."""

    def act(self, observations: np.ndarray) -> np.ndarray:
        affordable = self.read(observations, *(f"can_buy_{name}" for name in UPGRADES))
        return np.where(affordable.any(axis=1), MOVES + affordable.argmax(axis=1), super().act(observations))


class Sweeper(Agent):
    """It reads no drop. At night a fast catcher runs into more drops than it catches by chasing the lit ones."""

    def act(self, observations: np.ndarray) -> np.ndarray:
        x, speed = self.read(observations, "x", "speed").T
        return self.as_actions(np.where(x - OVERSHOOT * speed > 0, LEFT, RIGHT))
