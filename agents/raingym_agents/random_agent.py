"""The `random` agent."""

from typing import Any

import numpy as np

from raingym.checks import whole_number
from raingym_agents.base import Agent


class Random(Agent):
    """Picks every action with equal chance, from a generator of its own. It takes any observation type."""

    def __init__(self, env_id: str, seed: int | None = 0, **keywords: Any) -> None:
        self.obs_type = keywords.get("obs_type", self.obs_type)
        super().__init__(env_id, **keywords)
        self._rng = np.random.default_rng(None if seed is None else whole_number("seed", seed, 0))

    def act(self, observations: np.ndarray) -> np.ndarray:
        if self.continuous:
            return self._rng.uniform(-1, 1, (len(observations), len(self.game.axes))).astype(np.float32)
        return self._rng.integers(len(self.game.actions), size=len(observations))
