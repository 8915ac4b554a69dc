"""Raindrop's reflex: push towards the next drop, and brake on the way."""

import numpy as np

from raingym.games.raindrop.state import MOVES, UPGRADES
from raingym_agents.base import Agent

COAST = 1
BRAKING = 0.5


class Chaser(Agent):
    def act(self, observations: np.ndarray) -> np.ndarray:
        dx, speed = self.read(observations, "drop0_dx", "speed").T
        return self.as_actions(COAST + np.sign(dx - BRAKING * speed).astype(np.int64))


class Spender(Chaser):
    """In Story's shop it buys the first thing that it can afford."""

    def act(self, observations: np.ndarray) -> np.ndarray:
        affordable = self.read(observations, *(f"can_buy_{name}" for name in UPGRADES))
        return np.where(affordable.any(axis=1), MOVES + affordable.argmax(axis=1), super().act(observations))
