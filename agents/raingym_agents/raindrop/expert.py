"""The kinematic catcher: Raindrop's baseline, which arrives under each drop at the moment that it lands."""

import numpy as np

from raingym.games.raindrop import observe
from raingym.games.raindrop.state import MOVES, UPGRADES
from raingym_agents.base import Agent

COAST = 1
_COLUMNS = {feature.name: column for column, feature in enumerate(observe.STORY_FEATURES)}
_DROPS = np.arange(observe.NEXT_DROPS)


class Kinematic(Agent):
    def act(self, observations: np.ndarray) -> np.ndarray:
        push = self.push(observations.astype(np.float64))
        if self.continuous:
            return np.clip(push, -1, 1).astype(np.float32)[:, np.newaxis]
        return COAST + np.sign(push).astype(np.int64)

    @staticmethod
    def push(seen: np.ndarray) -> np.ndarray:
        """The acceleration, as a share of full thrust, that meets the first drop within reach. With none, 0."""
        dx = seen[:, _COLUMNS["drop0_dx"] + _DROPS] * observe.LENGTH
        time = seen[:, _COLUMNS["drop0_time"] + _DROPS] * observe.TIME
        speed = seen[:, [_COLUMNS["speed"]]] * observe.SPEED
        reach = seen[:, [_COLUMNS["reach"]]] * observe.REACH
        thrust = seen[:, [_COLUMNS["thrust"]]]

        miss = dx - speed * time  # by how much coasting would miss
        sweep = thrust * time**2 / 2  # how far full thrust can shift that
        reachable = (time > 0) & (np.abs(miss) < sweep + reach)
        push = np.divide(miss, sweep, out=np.zeros_like(miss), where=reachable)  # a = 2 (dx - v t) / t^2
        return push[np.arange(len(seen)), reachable.argmax(axis=1)]


class Shopper(Kinematic):
    """In Story's shop it buys all that it can, always the most wanted upgrade of those that it can afford."""

    WANTED = ("thrust", "size", "life", "rod")

    def act(self, observations: np.ndarray) -> np.ndarray:
        levels = observations[:, [_COLUMNS[f"{name}_level"] for name in self.WANTED]]
        affordable = observations[:, [_COLUMNS[f"can_buy_{name}"] for name in self.WANTED]] > 0
        choice = np.where(affordable, levels, np.inf).argmin(axis=1)  # the lowest level is the cheapest
        purchases = MOVES + np.array([UPGRADES.index(name) for name in self.WANTED])
        return np.where(affordable.any(axis=1), purchases[choice], super().act(observations))
